//===- Device.h - Where code objects run ------------------------*- C++ -*-===//

#ifndef PTO_RUNTIME_DEVICE_H
#define PTO_RUNTIME_DEVICE_H

#include "pto/Emulator/Launch.h"

#include <memory>
#include <optional>

namespace mlir::pto {

/// What a device observed of one launch.
struct RunReport {
  /// From the emulator.
  std::optional<emu::Counters> counters;
  /// The kernel's measured time, from a GPU.
  std::optional<double> milliseconds;
};

/// Something that runs code objects on arguments in host memory.
class Device {
public:
  virtual ~Device() = default;

  /// The chip whose code the device runs; empty if it runs that of any.
  virtual std::string getChip() const = 0;

  /// Runs `kernel`, one of the kernels of `object`, to its end, and leaves the
  /// results in the buffers of `arguments`. A GPU heeds the grid, the workgroup
  /// size and the dynamic LDS of `options`; the rest is for the emulator.
  virtual llvm::Expected<RunReport> run(const emu::CodeObject &object,
                                        const emu::Kernel &kernel,
                                        llvm::ArrayRef<emu::Argument> arguments,
                                        const emu::LaunchOptions &options) = 0;
};

std::unique_ptr<Device> createEmulatorDevice();

/// Loads the HIP runtime and opens its current GPU. The error says which of the
/// two is missing.
llvm::Expected<std::unique_ptr<Device>> createHipDevice();

} // namespace mlir::pto

#endif // PTO_RUNTIME_DEVICE_H
