//===- VectorOps.cpp - Generated op definitions ---------------------------===//

#include "pto/Dialect/PTO/IR/VectorOps.h"

#include "../KnownProperties.h"
#include "../OpHooks.h"
#include "mlir/IR/Builders.h"

#define GET_OP_CLASSES
#include "pto/Dialect/PTO/IR/VectorOps.cpp.inc"

void mlir::pto::PTODialect::registerVectorOps() {
  addOpsWithKnownProperties<
#define GET_OP_LIST
#include "pto/Dialect/PTO/IR/VectorOps.cpp.inc"
      >(*this);
}
