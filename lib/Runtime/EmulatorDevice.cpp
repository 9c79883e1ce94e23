//===- EmulatorDevice.cpp - The emulator as a device ----------------------===//

#include "CodeObjectDevice.h"

using namespace llvm;
using namespace mlir::pto;

namespace {
class EmulatorDevice final : public CodeObjectDevice {
  Expected<RunReport> launch(const emu::CodeObject &object,
                             const emu::Kernel &kernel,
                             ArrayRef<KernelArgument> arguments,
                             const LaunchOptions &options) override {
    if (options.prediction) {
      Expected<Prediction> prediction =
          emu::predict(object, kernel, arguments, options);
      if (!prediction)
        return prediction.takeError();
      return RunReport{.prediction = std::move(*prediction),
                       .place = object.getChip().str()};
    }
    Expected<emu::Counters> counters =
        emu::launch(object, kernel, arguments, options);
    if (!counters)
      return counters.takeError();
    return RunReport{.counters = std::move(*counters),
                     .place = ("the " + object.getChip() + " emulator").str()};
  }
};
} // namespace

std::unique_ptr<Device> mlir::pto::createEmulatorDevice() {
  return std::make_unique<EmulatorDevice>();
}
