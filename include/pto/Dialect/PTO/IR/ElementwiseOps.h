//===- ElementwiseOps.h - Elementwise tile ops and reductions -------------===//

#ifndef PTO_DIALECT_PTO_IR_ELEMENTWISEOPS_H
#define PTO_DIALECT_PTO_IR_ELEMENTWISEOPS_H

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "pto/Dialect/PTO/IR/PTODialect.h"
#include "pto/Dialect/PTO/IR/PTOInterfaces.h"

#define GET_OP_CLASSES
#include "pto/Dialect/PTO/IR/ElementwiseOps.h.inc"

#endif // PTO_DIALECT_PTO_IR_ELEMENTWISEOPS_H
