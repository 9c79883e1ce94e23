//===- MatmulOps.cpp - Generated op definitions ---------------------------===//

#include "pto/Dialect/PTO/IR/MatmulOps.h"

#include "../KnownProperties.h"
#include "../OpHooks.h"
#include "mlir/IR/Builders.h"

#define GET_OP_CLASSES
#include "pto/Dialect/PTO/IR/MatmulOps.cpp.inc"

void mlir::pto::PTODialect::registerMatmulOps() {
  addOpsWithKnownProperties<
#define GET_OP_LIST
#include "pto/Dialect/PTO/IR/MatmulOps.cpp.inc"
      >(*this);
}
