//===- EmulatorDevice.cpp - The emulator as a device ----------------------===//

#include "pto/Runtime/Device.h"

using namespace llvm;
using namespace mlir::pto;

namespace {
class EmulatorDevice final : public Device {
public:
  std::string getChip() const override { return {}; }

  Expected<RunReport> run(const emu::CodeObject &object,
                          const emu::Kernel &kernel,
                          ArrayRef<emu::Argument> arguments,
                          const emu::LaunchOptions &options) override {
    Expected<emu::Counters> counters =
        emu::launch(object, kernel, arguments, options);
    if (!counters)
      return counters.takeError();
    return RunReport{.counters = std::move(*counters)};
  }
};
} // namespace

std::unique_ptr<Device> mlir::pto::createEmulatorDevice() {
  return std::make_unique<EmulatorDevice>();
}
