//===- SyncOps.cpp - Generated op definitions -----------------------------===//

#include "pto/Dialect/PTO/IR/SyncOps.h"

#include "../KnownProperties.h"
#include "../OpHooks.h"
#include "mlir/IR/Builders.h"

#define GET_OP_CLASSES
#include "pto/Dialect/PTO/IR/SyncOps.cpp.inc"

void mlir::pto::PTODialect::registerSyncOps() {
  addOpsWithKnownProperties<
#define GET_OP_LIST
#include "pto/Dialect/PTO/IR/SyncOps.cpp.inc"
      >(*this);
}
