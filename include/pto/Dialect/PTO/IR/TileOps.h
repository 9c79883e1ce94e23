//===- TileOps.h - Tile ops that move, rearrange and convert --------------===//

#ifndef PTO_DIALECT_PTO_IR_TILEOPS_H
#define PTO_DIALECT_PTO_IR_TILEOPS_H

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "pto/Dialect/PTO/IR/PTODialect.h"
#include "pto/Dialect/PTO/IR/PTOInterfaces.h"

#define GET_OP_CLASSES
#include "pto/Dialect/PTO/IR/TileOps.h.inc"

#endif // PTO_DIALECT_PTO_IR_TILEOPS_H
