//===- MatmulOps.h - Matrix products --------------------------------------===//

#ifndef PTO_DIALECT_PTO_IR_MATMULOPS_H
#define PTO_DIALECT_PTO_IR_MATMULOPS_H

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "pto/Dialect/PTO/IR/PTODialect.h"
#include "pto/Dialect/PTO/IR/PTOInterfaces.h"

#define GET_OP_CLASSES
#include "pto/Dialect/PTO/IR/MatmulOps.h.inc"

#endif // PTO_DIALECT_PTO_IR_MATMULOPS_H
