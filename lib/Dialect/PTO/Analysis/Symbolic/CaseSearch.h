//===- CaseSearch.h - Solves systems that hold many choices ---------------===//

#ifndef PTO_LIB_DIALECT_PTO_ANALYSIS_SYMBOLIC_CASESEARCH_H
#define PTO_LIB_DIALECT_PTO_ANALYSIS_SYMBOLIC_CASESEARCH_H

#include "Solver.h"

namespace mlir::pto::ordering {

/// A case of `constraints` that the solver does not refute, with their choices
/// and small remainders decided. Null only if no integers meet them. This goes
/// on where `maySatisfy` gives up, and decides the last constraints first.
std::optional<Constraints> findCase(ArrayRef<Expr> constraints, Budget &budget);

/// `expr` without the choices that `constraints` decide.
Expr simplify(Expr expr, ArrayRef<Expr> constraints, Budget &budget);

} // namespace mlir::pto::ordering

#endif // PTO_LIB_DIALECT_PTO_ANALYSIS_SYMBOLIC_CASESEARCH_H
