//===- FuzzLaunchFile.cpp - Fuzzes the launch-file reader -----------------===//

#include "Runtime/LaunchFile.h"

extern "C" int LLVMFuzzerTestOneInput(const char *data, size_t size) {
  llvm::consumeError(
      mlir::pto::parseLaunchFile({data, size}, "launch.json").takeError());
  return 0;
}
