//===- PermuteOps.h - Gathers, scatters and sorts -------------------------===//

#ifndef PTO_DIALECT_PTO_IR_PERMUTEOPS_H
#define PTO_DIALECT_PTO_IR_PERMUTEOPS_H

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "pto/Dialect/PTO/IR/PTODialect.h"
#include "pto/Dialect/PTO/IR/PTOInterfaces.h"

#define GET_OP_CLASSES
#include "pto/Dialect/PTO/IR/PermuteOps.h.inc"

#endif // PTO_DIALECT_PTO_IR_PERMUTEOPS_H
