//===- Softmax.h - The cheaper forms of a softmax between products --------===//

#ifndef PTO_LIB_CONVERSION_PTOGPUTOROCDL_SOFTMAX_H
#define PTO_LIB_CONVERSION_PTOGPUTOROCDL_SOFTMAX_H

#include "Lowering.h"

namespace mlir::ptogpu {

/// Lowers `op` if it is a step of such a softmax that has a cheaper form, and
/// returns whether it is.
bool lowerSoftmaxStep(Lowering &l, Operation *op);

/// The same for the maximum of its scaled scores.
bool lowerMaximum(Lowering &l, ReduceOp op);

/// The registers of the result of `op`, with `source` in place of its own.
SmallVector<Value> reduce(Lowering &l, ReduceOp op, const Registers &source);

} // namespace mlir::ptogpu

#endif // PTO_LIB_CONVERSION_PTOGPUTOROCDL_SOFTMAX_H
