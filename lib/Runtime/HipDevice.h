//===- HipDevice.h - A GPU, through the HIP runtime -------------*- C++ -*-===//

#ifndef PTO_LIB_RUNTIME_HIPDEVICE_H
#define PTO_LIB_RUNTIME_HIPDEVICE_H

#include "CodeObjectDevice.h"
#include "HipLibrary.h"

#include <mutex>

namespace mlir::pto {

/// What only a launch on a GPU can be told.
struct HipOptions {
  struct Use {
    /// The buffer is in the GPU's memory, and is passed as it is.
    bool isOnGpu = false;
    bool isWritten = true;
  };

  /// Empty, or one for each argument.
  std::vector<Use> uses;
  /// A `hipStream_t`.
  void *stream = nullptr;
  /// Only measures the time, and leaves all buffers as they were.
  bool isTrial = false;
};

class HipDevice final : public CodeObjectDevice {
public:
  /// By default, the current GPU of this thread.
  static llvm::Expected<std::unique_ptr<HipDevice>>
  open(std::optional<int> ordinal = std::nullopt);

  HipDevice(HipLibrary hip, int ordinal, std::string chip)
      : hip(hip), ordinal(ordinal), chip(std::move(chip)) {}

  std::string getChip() const override { return chip; }

  /// If all buffers are on the GPU and no time is asked for, by a trial or by
  /// `options.timing`, this returns once the kernel is in the stream.
  llvm::Expected<RunReport> launch(const emu::CodeObject &object,
                                   const emu::Kernel &kernel,
                                   llvm::ArrayRef<KernelArgument> arguments,
                                   const LaunchOptions &options,
                                   const HipOptions &hipOptions);

private:
  llvm::Expected<RunReport> launch(const emu::CodeObject &object,
                                   const emu::Kernel &kernel,
                                   llvm::ArrayRef<KernelArgument> arguments,
                                   const LaunchOptions &options) override {
    return launch(object, kernel, arguments, options, {});
  }

  llvm::Expected<hipFunction_t> load(const emu::CodeObject &object,
                                     const emu::Kernel &kernel);

  HipLibrary hip;
  int ordinal;
  std::string chip;
  std::mutex mutex;
  /// By their code objects. They stay loaded, as a kernel may still be running.
  std::map<std::string, std::shared_ptr<ihipModule_t>, std::less<>> modules;
};

} // namespace mlir::pto

#endif // PTO_LIB_RUNTIME_HIPDEVICE_H
