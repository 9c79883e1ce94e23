//===- pto-opt.cpp - The optimizer driver ---------------------------------===//

#include "pto/Pipelines/Registration.h"

#include "mlir/IR/DialectRegistry.h"
#include "mlir/InitAllDialects.h"
#include "mlir/InitAllExtensions.h"
#include "mlir/InitAllPasses.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"

int main(int argc, char **argv) {
  mlir::DialectRegistry registry;
  mlir::registerAllDialects(registry);
  mlir::registerAllExtensions(registry);
  mlir::registerAllPasses();
  mlir::pto::registerDialects(registry);
  mlir::pto::registerPasses();
  return mlir::asMainReturnCode(
      mlir::MlirOptMain(argc, argv, "PTO optimizer driver\n", registry));
}
