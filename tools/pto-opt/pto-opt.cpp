//===- pto-opt.cpp - The optimizer driver ---------------------------------===//

#include "Tools/OptTool.h"
#include "Tools/Process.h"
#include "pto/Pipelines/Registration.h"

#include "mlir/IR/DialectRegistry.h"
#include "mlir/InitAllDialects.h"
#include "mlir/InitAllExtensions.h"
#include "mlir/InitAllPasses.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"

using namespace mlir;

int main(int argc, char **argv) {
  DialectRegistry registry;
  registerAllDialects(registry);
  registerAllExtensions(registry);
  registerAllPasses();
  pto::registerDialects(registry);
  pto::registerPasses();

  auto [input, output] = registerAndParseCLIOptions(
      argc, argv, "PTO optimizer driver\n", registry);
  MlirOptMainConfig config = MlirOptMainConfig::createFromCLOptions();
  if (config.shouldShowDialects() || config.shouldListPasses())
    return asMainReturnCode(MlirOptMain(argc, argv, input, output, registry));

  pto::ToolProcess process(argc, argv);
  return pto::reportResult(pto::runOptTool(input, output, registry, config));
}
