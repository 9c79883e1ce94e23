//===- Induction.h - How integers change from trip to trip ----------------===//

#ifndef PTO_LIB_DIALECT_PTOGPU_ANALYSIS_INDUCTION_H
#define PTO_LIB_DIALECT_PTOGPU_ANALYSIS_INDUCTION_H

#include "Facts.h"

#include "llvm/ADT/MapVector.h"

namespace mlir::ptogpu {

/// A constant plus constant multiples of other values. Casts between integer
/// types are looked through, on the view that indices do not wrap around.
struct LinearForm {
  static LinearForm of(Value value);
  LinearForm &add(const LinearForm &other, int64_t factor);

  llvm::SmallMapVector<Value, int64_t, 2> terms;
  int64_t constant = 0;
};

/// `lhs - rhs`, if that is a constant.
std::optional<int64_t> getDifference(Value lhs, Value rhs);

/// What each trip of `loop` adds to `value`, if that is a constant.
std::optional<int64_t> getIncrement(Value value, scf::ForOp loop);

/// Whether `value` is defined outside `loop`, or is computed by pure ops
/// from such values and from `roots`.
bool isComputableFrom(Value value, Operation *loop, ValueRange roots);

} // namespace mlir::ptogpu

#endif // PTO_LIB_DIALECT_PTOGPU_ANALYSIS_INDUCTION_H
