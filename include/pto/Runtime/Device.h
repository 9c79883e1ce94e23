//===- Device.h - The devices that run code objects -------------*- C++ -*-===//

#ifndef PTO_RUNTIME_DEVICE_H
#define PTO_RUNTIME_DEVICE_H

#include "pto/Device/Device.h"
#include "pto/Emulator/Launch.h"

#include <memory>

namespace mlir::pto {

std::unique_ptr<Device> createEmulatorDevice();

/// Loads the HIP runtime and opens its current GPU. The error says which of the
/// two is missing.
llvm::Expected<std::unique_ptr<Device>> createHipDevice();

} // namespace mlir::pto

#endif // PTO_RUNTIME_DEVICE_H
