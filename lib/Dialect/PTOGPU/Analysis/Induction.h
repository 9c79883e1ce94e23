//===- Induction.h - How integers change from trip to trip ----------------===//

#ifndef PTO_LIB_DIALECT_PTOGPU_ANALYSIS_INDUCTION_H
#define PTO_LIB_DIALECT_PTOGPU_ANALYSIS_INDUCTION_H

#include "LinearForm.h"

namespace mlir::ptogpu {

/// Whether `loop` counts in signed `index`, as `ptogpu-normalize-loops` leaves
/// loops. The loop optimizer works on no others.
inline bool isNormalized(scf::ForOp loop) {
  return loop.getInductionVar().getType().isIndex() && !loop.getUnsignedCmp();
}

/// The number of trips, if constants decide it.
std::optional<uint64_t> getConstantTripCount(scf::ForOp loop);

/// A value that changes by `increment` modulo its width on each trip, and has
/// to stay within its type for some other increment to hold.
struct RangeCondition {
  Value value;
  int64_t increment;
  /// Whether it must not be negative either.
  bool isNatural;
};

/// What each trip of `loop` adds to `value` modulo 2^64, if that is a constant.
/// What the facts do not show is added to `conditions`, if the caller can see
/// to it, and otherwise leaves the increment unknown.
std::optional<int64_t>
getIncrement(Value value, scf::ForOp loop,
             SmallVectorImpl<RangeCondition> *conditions = nullptr);

/// Whether each trip adds the same to `value`, though only the launch may know
/// how much.
bool isLinear(Value value, scf::ForOp loop, unsigned depth = 0);

/// What `value` is on the first trip, in terms of values from outside the loop.
std::optional<LinearForm> getFirstValue(Value value, scf::ForOp loop);

/// True if `condition` holds on the first trip and no other, and false if it
/// holds on all trips but the first.
std::optional<bool> holdsOnFirstTripOnly(Value condition, scf::ForOp loop);

/// Whether `value` is defined outside `loop`, or is computed by ops without
/// effects from such values and from `roots`.
bool isComputableFrom(Value value, Operation *loop, ValueRange roots);

inline bool isDefinedWithin(Value value, Operation *op) {
  return op->isAncestor(value.getParentBlock()->getParentOp());
}

} // namespace mlir::ptogpu

#endif // PTO_LIB_DIALECT_PTOGPU_ANALYSIS_INDUCTION_H
