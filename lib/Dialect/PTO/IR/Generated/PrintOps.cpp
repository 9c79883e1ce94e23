//===- PrintOps.cpp - Generated op definitions ----------------------------===//

#include "pto/Dialect/PTO/IR/PrintOps.h"

#include "../KnownProperties.h"
#include "../OpHooks.h"
#include "mlir/IR/Builders.h"

#define GET_OP_CLASSES
#include "pto/Dialect/PTO/IR/PrintOps.cpp.inc"

void mlir::pto::PTODialect::registerPrintOps() {
  addOpsWithKnownProperties<
#define GET_OP_LIST
#include "pto/Dialect/PTO/IR/PrintOps.cpp.inc"
      >(*this);
}
