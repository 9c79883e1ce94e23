//===- PermuteOps.cpp - Generated op definitions --------------------------===//

#include "pto/Dialect/PTO/IR/PermuteOps.h"

#include "../KnownProperties.h"
#include "../OpHooks.h"
#include "mlir/IR/Builders.h"

#define GET_OP_CLASSES
#include "pto/Dialect/PTO/IR/PermuteOps.cpp.inc"

void mlir::pto::PTODialect::registerPermuteOps() {
  addOpsWithKnownProperties<
#define GET_OP_LIST
#include "pto/Dialect/PTO/IR/PermuteOps.cpp.inc"
      >(*this);
}
