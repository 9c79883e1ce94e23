//===- LeftOut.cpp - Stands for the parts of LLVM that the package omits --===//

#include "llvm/Plugins/PassPlugin.h"

/// The link makes this the initializer of each back end but AMDGPU.
extern "C" void ptoLeaveTargetOut() {}

/// Debian's LLVM asks for Polly in link-time optimization, which we never run.
llvm::PassPluginLibraryInfo getPollyPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "Polly", "", [](llvm::PassBuilder &) {}};
}
