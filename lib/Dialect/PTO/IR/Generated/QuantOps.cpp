//===- QuantOps.cpp - Generated op definitions ----------------------------===//

#include "pto/Dialect/PTO/IR/QuantOps.h"

#include "../KnownProperties.h"
#include "../OpHooks.h"
#include "mlir/IR/Builders.h"

#define GET_OP_CLASSES
#include "pto/Dialect/PTO/IR/QuantOps.cpp.inc"

void mlir::pto::PTODialect::registerQuantOps() {
  addOpsWithKnownProperties<
#define GET_OP_LIST
#include "pto/Dialect/PTO/IR/QuantOps.cpp.inc"
      >(*this);
}
