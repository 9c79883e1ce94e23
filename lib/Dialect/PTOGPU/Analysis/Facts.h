//===- Facts.h - What is known of integers before they are computed -------===//

#ifndef PTO_LIB_DIALECT_PTOGPU_ANALYSIS_FACTS_H
#define PTO_LIB_DIALECT_PTOGPU_ANALYSIS_FACTS_H

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::ptogpu {

/// The signed range of an integer, and its remainder by some modulus.
struct Facts {
  bool isConstant() const { return min == max; }
  bool isWithin(int64_t low, int64_t high) const {
    return low <= min && max <= high;
  }
  bool isMultipleOf(int64_t n) const {
    return modulus % n == 0 && residue % n == 0;
  }
  /// The largest power of two, up to `limit`, that divides the integer.
  int64_t getAlignment(int64_t limit) const;

  int64_t min, max;
  /// Zero for a constant.
  int64_t modulus = 1;
  int64_t residue = 0;
};

/// Looks through `arith`, and through the values that `scf` passes on. It does
/// a bounded amount of work and keeps no state, so the IR may change freely.
Facts getFacts(Value value);

/// The outcome of a comparison, if the facts decide it.
std::optional<bool> decide(arith::CmpIPredicate predicate, Value lhs,
                           Value rhs);

/// The values that `value` may be a copy of, if it is chosen by `arith.select`
/// or passed on by `scf`. Returns false for any other value.
bool getChoices(Value value, SmallVectorImpl<Value> &choices);

} // namespace mlir::ptogpu

#endif // PTO_LIB_DIALECT_PTOGPU_ANALYSIS_FACTS_H
