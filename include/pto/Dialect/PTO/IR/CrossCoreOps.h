//===- CrossCoreOps.h - Queues between cube and vector cores --------------===//

#ifndef PTO_DIALECT_PTO_IR_CROSSCOREOPS_H
#define PTO_DIALECT_PTO_IR_CROSSCOREOPS_H

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "pto/Dialect/PTO/IR/PTODialect.h"
#include "pto/Dialect/PTO/IR/PTOInterfaces.h"
#include "pto/Dialect/PTO/IR/QueueInterface.h"

namespace mlir::pto::detail {
Pipe getTransferPipe(Operation *op);
void getTransferAccesses(Operation *op, SmallVectorImpl<Access> &accesses);
} // namespace mlir::pto::detail

#define GET_OP_CLASSES
#include "pto/Dialect/PTO/IR/CrossCoreOps.h.inc"

#endif // PTO_DIALECT_PTO_IR_CROSSCOREOPS_H
