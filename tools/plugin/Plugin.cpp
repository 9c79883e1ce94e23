//===- Plugin.cpp - The dialects and passes, for a stock mlir-opt ---------===//

#include "pto/Pipelines/Registration.h"

#include "mlir/Tools/Plugins/DialectPlugin.h"
#include "mlir/Tools/Plugins/PassPlugin.h"

using namespace mlir;

/// Registers the passes too, so that one flag loads everything.
extern "C" LLVM_ATTRIBUTE_WEAK DialectPluginLibraryInfo
mlirGetDialectPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "PTO", PTO_VERSION,
          [](DialectRegistry *registry) {
            pto::registerDialects(*registry);
            pto::registerPasses();
          }};
}

extern "C" LLVM_ATTRIBUTE_WEAK PassPluginLibraryInfo mlirGetPassPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "PTO", PTO_VERSION, pto::registerPasses};
}
