//===- FuzzCodeObject.cpp - Fuzzes the code-object loader -----------------===//

#include "pto/Emulator/Launch.h"

using namespace mlir::pto::emu;

/// What loads is also disassembled and run for a few steps.
extern "C" int LLVMFuzzerTestOneInput(const char *data, size_t size) {
  llvm::Expected<CodeObject> object = CodeObject::load({data, size});
  if (llvm::errorToBool(object.takeError()))
    return 0;
  for (const Kernel &kernel : object->getKernels()) {
    object->disassemble(kernel);
    object->getWavesPerSimd(kernel, kernel.maxWorkgroupSize);

    std::vector<uint8_t> memory(1 << 16);
    std::vector<Argument> arguments;
    for (const Parameter &parameter : kernel.parameters) {
      if (parameter.kind == Parameter::Kind::Buffer) {
        arguments.emplace_back(Buffer{memory.data(), memory.size()});
        continue;
      }
      Value value = {64};
      value.resize(std::min(parameter.size, 64U));
      arguments.emplace_back(value);
    }
    LaunchOptions options{
        .dynamicLdsBytes = 32768, .stepLimit = 1000, .threads = 1};
    if (size % 2 == 0)
      options.timing.emplace();
    llvm::consumeError(launch(*object, kernel, arguments, options).takeError());
  }
  return 0;
}
