//===- CrossCoreOps.cpp - Generated op definitions ------------------------===//

#include "pto/Dialect/PTO/IR/CrossCoreOps.h"

#include "../OpHooks.h"
#include "mlir/IR/Builders.h"

#define GET_OP_CLASSES
#include "pto/Dialect/PTO/IR/CrossCoreOps.cpp.inc"

void mlir::pto::PTODialect::registerCrossCoreOps() {
  addOperations<
#define GET_OP_LIST
#include "pto/Dialect/PTO/IR/CrossCoreOps.cpp.inc"
      >();
}
