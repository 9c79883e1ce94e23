//===- GlobalOps.h - Gathers from GM, scatters to it, and atomic modes ----===//

#ifndef PTO_DIALECT_PTO_IR_GLOBALOPS_H
#define PTO_DIALECT_PTO_IR_GLOBALOPS_H

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/Builders.h"
#include "pto/Dialect/PTO/IR/PTODialect.h"
#include "pto/Dialect/PTO/IR/PTOInterfaces.h"

#define GET_OP_CLASSES
#include "pto/Dialect/PTO/IR/GlobalOps.h.inc"

#endif // PTO_DIALECT_PTO_IR_GLOBALOPS_H
