//===- Facts.h - What is known of integers before they are computed -------===//

#ifndef PTO_LIB_DIALECT_PTOGPU_ANALYSIS_FACTS_H
#define PTO_LIB_DIALECT_PTOGPU_ANALYSIS_FACTS_H

#include "pto/Dialect/PTOGPU/IR/PTOGPU.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::ptogpu {

/// No loop is taken to run more trips than this, which would take a GPU weeks.
/// So a 64-bit counter that starts low and takes small steps has a known range.
constexpr int64_t kMaxLoopTrips = int64_t{1} << 48;

/// The signed range of an integer, and its remainder by some modulus.
struct Facts {
  bool isConstant() const { return min == max; }
  bool isWithin(int64_t low, int64_t high) const {
    return low <= min && max <= high;
  }
  bool fitsI32() const { return isWithin(INT32_MIN, INT32_MAX); }
  /// Whether sums and differences of two such integers fit in 64 bits.
  bool isModerate() const { return isWithin(-kModerate, kModerate - 1); }
  bool isMultipleOf(int64_t n) const {
    return modulus % n == 0 && residue % n == 0;
  }
  /// The largest power of two, up to `limit`, that divides the integer.
  int64_t getAlignment(int64_t limit) const;

  static constexpr int64_t kModerate = int64_t{1} << 62;

  int64_t min, max;
  /// Zero for a constant.
  int64_t modulus = 1;
  int64_t residue = 0;
};

/// Looks through `arith`, and through the values that `scf` passes on. It does
/// a bounded amount of work and keeps no state, so the IR may change freely.
Facts getFacts(Value value);

/// Adds what the loops around `user` imply, by having reached it. That does not
/// hold for a copy of `user` that runs ahead of its trip.
Facts getFactsAt(Value value, Operation *user);

/// The outcome of a comparison, if the facts decide it.
std::optional<bool> decide(arith::CmpIPredicate predicate, Value lhs,
                           Value rhs);

/// Whether the true result of an integer op may be no signed number of its
/// type.
bool mayWrap(Operation *op);

/// Whether `op` may divide by zero, though MLIR takes it to be speculatable.
bool hidesDivisionByZero(Operation *op);

/// The outcome of `op`, if the facts decide it.
std::optional<bool> decide(HasTripOp op);

/// The width of an integer or an index.
inline unsigned getIntegerWidth(Type type) {
  return type.isIndex() ? 64 : type.getIntOrFloatBitWidth();
}

/// Whether the analyses follow values of `type`: integers of up to 64 bits.
inline bool isTrackedInteger(Type type) {
  return type.isIntOrIndex() && getIntegerWidth(type) <= 64;
}

/// The values that `value` may be a copy of, if it is chosen by `arith.select`
/// or passed on by `scf`. Returns false for any other value.
bool getChoices(Value value, SmallVectorImpl<Value> &choices);

/// A choice between two integers by their own order.
struct Extremum {
  /// Matches the result of an `arith.select` or an `scf.if`.
  static std::optional<Extremum> match(Value value);

  Value lhs, rhs;
  bool isMinimum, isSigned;
};

/// The values that `value` may be a copy of, and that are themselves no choice.
SmallVector<Value> getOrigins(Value value);

} // namespace mlir::ptogpu

#endif // PTO_LIB_DIALECT_PTOGPU_ANALYSIS_FACTS_H
