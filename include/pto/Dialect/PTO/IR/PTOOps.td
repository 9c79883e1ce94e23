//===- PTOOps.td - Every op of the pto dialect ----------------------------===//

#ifndef PTO_DIALECT_PTO_IR_PTOOPS_TD
#define PTO_DIALECT_PTO_IR_PTOOPS_TD

include "pto/Dialect/PTO/IR/BlockScaleOps.td"
include "pto/Dialect/PTO/IR/CrossCoreOps.td"
include "pto/Dialect/PTO/IR/ElementwiseOps.td"
include "pto/Dialect/PTO/IR/GlobalOps.td"
include "pto/Dialect/PTO/IR/MatmulOps.td"
include "pto/Dialect/PTO/IR/PermuteOps.td"
include "pto/Dialect/PTO/IR/PrintOps.td"
include "pto/Dialect/PTO/IR/QuantOps.td"
include "pto/Dialect/PTO/IR/SyncOps.td"
include "pto/Dialect/PTO/IR/TileOps.td"
include "pto/Dialect/PTO/IR/VectorOps.td"
include "pto/Dialect/PTO/IR/ViewOps.td"

#endif // PTO_DIALECT_PTO_IR_PTOOPS_TD
