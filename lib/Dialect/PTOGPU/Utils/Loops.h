//===- Loops.h - Build the values of other trips --------------------------===//

#ifndef PTO_LIB_DIALECT_PTOGPU_UTILS_LOOPS_H
#define PTO_LIB_DIALECT_PTOGPU_UTILS_LOOPS_H

#include "Int.h"

#include "Dialect/PTOGPU/Analysis/Induction.h"

#include "mlir/IR/IRMapping.h"

namespace mlir::ptogpu {

/// The number of the current trip, from 0. Moves `b` to the start of the body.
Int createTripNumber(ImplicitLocOpBuilder &b, scf::ForOp loop);

/// Repeats that computation with the roots replaced as `mapping` says.
Value recompute(OpBuilder &b, Value value, Operation *loop, IRMapping &mapping);

} // namespace mlir::ptogpu

#endif // PTO_LIB_DIALECT_PTOGPU_UTILS_LOOPS_H
