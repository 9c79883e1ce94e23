//===- SyncOps.h - Flags, events and barriers -----------------------------===//

#ifndef PTO_DIALECT_PTO_IR_SYNCOPS_H
#define PTO_DIALECT_PTO_IR_SYNCOPS_H

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "pto/Dialect/PTO/IR/PTODialect.h"
#include "pto/Dialect/PTO/IR/PTOInterfaces.h"

#define GET_OP_CLASSES
#include "pto/Dialect/PTO/IR/SyncOps.h.inc"

#endif // PTO_DIALECT_PTO_IR_SYNCOPS_H
