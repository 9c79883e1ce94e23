//===- QueueOrdering.h - Checks the queues between cores alone ------------===//
//
// The rules are described in docs/queues.md.
//
//===----------------------------------------------------------------------===//

#ifndef PTO_DIALECT_PTO_ANALYSIS_QUEUEORDERING_H
#define PTO_DIALECT_PTO_ANALYSIS_QUEUEORDERING_H

#include "pto/Dialect/PTO/Analysis/Ordering.h"

namespace mlir::pto {

/// What is left of `verifySync` if each core of `kernel` runs in program order:
/// its queues, and races between its cores. Flags, events and barriers are
/// passed over. Succeeds at once if there are no queues.
LogicalResult verifyQueues(func::FuncOp kernel,
                           const OrderingOptions &options = {});

} // namespace mlir::pto

#endif // PTO_DIALECT_PTO_ANALYSIS_QUEUEORDERING_H
