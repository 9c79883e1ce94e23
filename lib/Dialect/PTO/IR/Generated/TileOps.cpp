//===- TileOps.cpp - Generated op definitions -----------------------------===//

#include "pto/Dialect/PTO/IR/TileOps.h"

#include "../KnownProperties.h"
#include "../OpHooks.h"
#include "mlir/IR/Builders.h"

#define GET_OP_CLASSES
#include "pto/Dialect/PTO/IR/TileOps.cpp.inc"

void mlir::pto::PTODialect::registerTileOps() {
  addOpsWithKnownProperties<
#define GET_OP_LIST
#include "pto/Dialect/PTO/IR/TileOps.cpp.inc"
      >(*this);
}
