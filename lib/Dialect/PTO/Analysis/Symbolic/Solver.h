//===- Solver.h - Refutes systems of integer inequalities -----------------===//
//
// Fourier-Motzkin elimination with integer tightening, extended by the axioms
// of division, products of inequalities and case splits. Unlike MLIR's exact
// Presburger test it takes products of unknowns, such as `trip * rowLength`,
// and does a bounded amount of work. The price is that it can only refute.
//
//===----------------------------------------------------------------------===//

#ifndef PTO_LIB_DIALECT_PTO_ANALYSIS_SYMBOLIC_SOLVER_H
#define PTO_LIB_DIALECT_PTO_ANALYSIS_SYMBOLIC_SOLVER_H

#include "Expr.h"

namespace mlir::pto::ordering {

/// Counts steps, so that the analysis ends at the same point on any machine.
class Budget {
public:
  explicit Budget(uint64_t steps = 0) : left(steps) {}

  /// Returns whether the steps were there.
  bool spend(uint64_t steps = 1) {
    left -= std::min(left, steps);
    return left > 0;
  }
  bool isExhausted() const { return left == 0; }

private:
  uint64_t left;
};

/// Expressions that are all at least zero.
using Constraints = SmallVector<Expr, 8>;

/// False only if no integers meet `constraints`.
bool maySatisfy(ArrayRef<Expr> constraints, Budget &budget);

/// A value that `expr` cannot exceed under `constraints`, if one is found.
std::optional<int64_t> findUpperBound(ArrayRef<Expr> constraints, Expr expr,
                                      Budget &budget);

/// Values of symbols, by symbol number.
using Model = llvm::SmallDenseMap<unsigned, int64_t, 8>;

/// Looks for small, and if possible non-negative, values that meet
/// `constraints`.
std::optional<Model> findModel(ArrayRef<Expr> constraints, Budget &budget);

} // namespace mlir::pto::ordering

#endif // PTO_LIB_DIALECT_PTO_ANALYSIS_SYMBOLIC_SOLVER_H
