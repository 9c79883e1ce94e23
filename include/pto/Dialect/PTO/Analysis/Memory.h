//===- Memory.h - Whether a program fits an Ascend chip's memory ----------===//

#ifndef PTO_DIALECT_PTO_ANALYSIS_MEMORY_H
#define PTO_DIALECT_PTO_ANALYSIS_MEMORY_H

#include "pto/Dialect/PTO/Analysis/Ordering.h"

namespace mlir::pto {

/// Checks the kernel `root`, or all kernels under it, against the capacity and
/// alignment of their target's on-chip buffers, and warns of scalar stores of
/// different blocks that share a cache line. Fails if it emits an error.
LogicalResult verifyMemory(Operation *root,
                           const OrderingOptions &options = {});

} // namespace mlir::pto

#endif // PTO_DIALECT_PTO_ANALYSIS_MEMORY_H
