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

#include "Budget.h"
#include "Expr.h"

namespace mlir::pto::ordering {

/// Expressions that are all at least zero.
using Constraints = SmallVector<Expr, 8>;

/// False only if no integers meet `constraints`.
bool maySatisfy(ArrayRef<Expr> constraints, Budget &budget);

/// While it lives, each query of this thread goes to `intercept`, which may
/// call `solve` for our answer. Tests hold the solver against another with
/// this.
class SolverInterceptor {
public:
  SolverInterceptor();
  SolverInterceptor(const SolverInterceptor &) = delete;
  SolverInterceptor &operator=(const SolverInterceptor &) = delete;
  virtual ~SolverInterceptor();

  virtual bool intercept(ArrayRef<Expr> constraints,
                         function_ref<bool()> solve) = 0;
};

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
