//===- BlockScaleOps.cpp - Generated op definitions -----------------------===//

#include "pto/Dialect/PTO/IR/BlockScaleOps.h"

#include "../KnownProperties.h"
#include "../OpHooks.h"
#include "mlir/IR/Builders.h"

#define GET_OP_CLASSES
#include "pto/Dialect/PTO/IR/BlockScaleOps.cpp.inc"

void mlir::pto::PTODialect::registerBlockScaleOps() {
  addOpsWithKnownProperties<
#define GET_OP_LIST
#include "pto/Dialect/PTO/IR/BlockScaleOps.cpp.inc"
      >(*this);
}
