//===- QuantOps.h - Quantization by plain scales --------------------------===//

#ifndef PTO_DIALECT_PTO_IR_QUANTOPS_H
#define PTO_DIALECT_PTO_IR_QUANTOPS_H

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "pto/Dialect/PTO/IR/PTODialect.h"
#include "pto/Dialect/PTO/IR/PTOInterfaces.h"

#define GET_OP_CLASSES
#include "pto/Dialect/PTO/IR/QuantOps.h.inc"

#endif // PTO_DIALECT_PTO_IR_QUANTOPS_H
