//===- GlobalOps.cpp - Generated op definitions ---------------------------===//

#include "pto/Dialect/PTO/IR/GlobalOps.h"

#include "../KnownProperties.h"
#include "../OpHooks.h"
#include "mlir/IR/Builders.h"

#define GET_OP_CLASSES
#include "pto/Dialect/PTO/IR/GlobalOps.cpp.inc"

void mlir::pto::PTODialect::registerGlobalOps() {
  addOpsWithKnownProperties<
#define GET_OP_LIST
#include "pto/Dialect/PTO/IR/GlobalOps.cpp.inc"
      >(*this);
}
