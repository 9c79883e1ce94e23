//===- ViewOps.cpp - Generated op definitions -----------------------------===//

#include "pto/Dialect/PTO/IR/ViewOps.h"

#include "../KnownProperties.h"
#include "../OpHooks.h"
#include "mlir/IR/Builders.h"

#define GET_OP_CLASSES
#include "pto/Dialect/PTO/IR/ViewOps.cpp.inc"

void mlir::pto::PTODialect::registerViewOps() {
  addOpsWithKnownProperties<
#define GET_OP_LIST
#include "pto/Dialect/PTO/IR/ViewOps.cpp.inc"
      >(*this);
}
