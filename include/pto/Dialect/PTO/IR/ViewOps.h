//===- ViewOps.h - Views, allocation and program structure ----------------===//

#ifndef PTO_DIALECT_PTO_IR_VIEWOPS_H
#define PTO_DIALECT_PTO_IR_VIEWOPS_H

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "mlir/Interfaces/InferIntRangeInterface.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/ViewLikeInterface.h"
#include "pto/Dialect/PTO/IR/HandleInterface.h"
#include "pto/Dialect/PTO/IR/PTODialect.h"
#include "pto/Dialect/PTO/IR/PTOInterfaces.h"

#define GET_OP_CLASSES
#include "pto/Dialect/PTO/IR/ViewOps.h.inc"

#endif // PTO_DIALECT_PTO_IR_VIEWOPS_H
