//===- Sums.h - Closed forms of sums over the trips of a loop -------------===//

#ifndef PTO_LIB_DIALECT_PTO_ANALYSIS_SYMBOLIC_SUMS_H
#define PTO_LIB_DIALECT_PTO_ANALYSIS_SYMBOLIC_SUMS_H

#include "Expr.h"

namespace mlir::pto::ordering {

/// The sum of `term` as the symbol `index` goes from 0 up to `count`, which is
/// not negative. The term may choose by thresholds and by small remainders of
/// the index: for `index + 2 < n ? 1 : 0` the sum is
/// `max(min(count, n - 2), 0)`. What it chooses among must be constants or,
/// with `allowsProducts`, free of the index. Null otherwise.
Expr getSum(Expr term, Expr index, Expr count, bool allowsProducts);

/// The least `index` from 0 on at which `condition`, which is 0 or 1, is 0.
/// Null unless thresholds decide that, and there always is one.
Expr findFirstZero(Expr condition, Expr index);

} // namespace mlir::pto::ordering

#endif // PTO_LIB_DIALECT_PTO_ANALYSIS_SYMBOLIC_SUMS_H
