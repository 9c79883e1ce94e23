//===- ElementwiseOps.cpp - Generated op definitions ----------------------===//

#include "pto/Dialect/PTO/IR/ElementwiseOps.h"

#include "../KnownProperties.h"
#include "../OpHooks.h"
#include "mlir/IR/Builders.h"

#define GET_OP_CLASSES
#include "pto/Dialect/PTO/IR/ElementwiseOps.cpp.inc"

void mlir::pto::PTODialect::registerElementwiseOps() {
  addOpsWithKnownProperties<
#define GET_OP_LIST
#include "pto/Dialect/PTO/IR/ElementwiseOps.cpp.inc"
      >(*this);
}
