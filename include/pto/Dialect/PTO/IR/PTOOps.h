//===- PTOOps.h - Every op of the pto dialect -----------------------------===//

#ifndef PTO_DIALECT_PTO_IR_PTOOPS_H
#define PTO_DIALECT_PTO_IR_PTOOPS_H

#include "pto/Dialect/PTO/IR/BlockScaleOps.h"
#include "pto/Dialect/PTO/IR/CrossCoreOps.h"
#include "pto/Dialect/PTO/IR/ElementwiseOps.h"
#include "pto/Dialect/PTO/IR/GlobalOps.h"
#include "pto/Dialect/PTO/IR/MatmulOps.h"
#include "pto/Dialect/PTO/IR/PermuteOps.h"
#include "pto/Dialect/PTO/IR/PrintOps.h"
#include "pto/Dialect/PTO/IR/QuantOps.h"
#include "pto/Dialect/PTO/IR/SyncOps.h"
#include "pto/Dialect/PTO/IR/TileOps.h"
#include "pto/Dialect/PTO/IR/VectorOps.h"
#include "pto/Dialect/PTO/IR/ViewOps.h"

#endif // PTO_DIALECT_PTO_IR_PTOOPS_H
