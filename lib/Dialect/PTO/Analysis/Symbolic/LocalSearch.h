//===- LocalSearch.h - Guesses a solution of integer inequalities ---------===//

#ifndef PTO_LIB_DIALECT_PTO_ANALYSIS_SYMBOLIC_LOCALSEARCH_H
#define PTO_LIB_DIALECT_PTO_ANALYSIS_SYMBOLIC_LOCALSEARCH_H

#include "Budget.h"
#include "Expr.h"

namespace mlir::pto::ordering {

/// Whether a short, seeded local search finds values that make all of
/// `constraints` at least zero. Most systems that have a solution have a small
/// one, and finding it is far cheaper than failing to refute them.
bool guessSolution(ArrayRef<Expr> constraints, Budget &budget);

} // namespace mlir::pto::ordering

#endif // PTO_LIB_DIALECT_PTO_ANALYSIS_SYMBOLIC_LOCALSEARCH_H
