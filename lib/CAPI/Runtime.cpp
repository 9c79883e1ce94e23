//===- Runtime.cpp - The C API for devices --------------------------------===//

#include "pto-c/Runtime.h"

#include "CAPI/Wrap.h"
#include "Runtime/HipDevice.h"

using namespace mlir::pto;
using capi::OpenDevice;

static MlirLogicalResult report(llvm::Error error, MlirStringCallback onError,
                                void *userData) {
  if (!error)
    return mlirLogicalResultSuccess();
  std::string message = llvm::toString(std::move(error));
  if (onError)
    onError(wrap(message), userData);
  return mlirLogicalResultFailure();
}

Dim3 capi::convertExtents(const uint32_t (&extents)[3]) {
  return {std::max(extents[0], 1U), std::max(extents[1], 1U),
          std::max(extents[2], 1U)};
}

std::optional<Dim3> capi::convertWorkgroup(const uint32_t (&extents)[3]) {
  if (extents[0] || extents[1] || extents[2])
    return convertExtents(extents);
  return std::nullopt;
}

static llvm::Error run(OpenDevice &open, llvm::StringRef codeObject,
                       const MlirPTOLaunch &launch) {
  llvm::Expected<emu::CodeObject> object = emu::CodeObject::load(codeObject);
  if (!object)
    return object.takeError();
  llvm::Expected<const emu::Kernel &> kernel =
      object->findKernel(unwrap(launch.kernel));
  if (!kernel)
    return kernel.takeError();

  std::vector<KernelArgument> arguments;
  for (const MlirPTOArgument &argument :
       llvm::ArrayRef(launch.arguments, launch.numArguments)) {
    auto *bytes = static_cast<uint8_t *>(argument.data);
    if (argument.kind == MlirPTOArgumentValue)
      arguments.emplace_back(ScalarBytes(bytes, bytes + argument.size));
    else
      arguments.emplace_back(Buffer{bytes, argument.size});
  }

  LaunchOptions options;
  options.grid = capi::convertExtents(launch.grid);
  options.workgroup = capi::convertWorkgroup(launch.workgroup);
  options.dynamicLdsBytes = launch.dynamicLdsBytes;
  options.stepLimit = launch.stepLimit;
  options.disabledChecks = open.disabledChecks;
  return open.device->run(*object, *kernel, arguments, options).takeError();
}

MlirPTODevice mlirPTODeviceCreateEmulator() {
  return wrap(new OpenDevice{DeviceKind::Emulator, createEmulatorDevice()});
}

MlirPTODevice mlirPTODeviceCreateSimulator() {
  return wrap(new OpenDevice{DeviceKind::Simulator, createSimulatorDevice()});
}

static MlirPTODevice openHip(std::optional<int> ordinal,
                             MlirStringCallback onError, void *userData) {
  std::unique_ptr<Device> device;
  report(HipDevice::open(ordinal).moveInto(device), onError, userData);
  return wrap(device ? new OpenDevice{DeviceKind::Hip, std::move(device)}
                     : nullptr);
}

MlirPTODevice mlirPTODeviceCreateHip(MlirStringCallback onError,
                                     void *userData) {
  return openHip(std::nullopt, onError, userData);
}

MlirPTODevice mlirPTODeviceCreateHipAt(int ordinal, MlirStringCallback onError,
                                       void *userData) {
  return openHip(ordinal, onError, userData);
}

void mlirPTODeviceDestroy(MlirPTODevice device) { delete unwrap(device); }

MlirStringRef mlirPTODeviceGetChip(MlirPTODevice device) {
  return wrap(unwrap(device)->chip);
}

MlirLogicalResult mlirPTODeviceDisableCheck(MlirPTODevice device,
                                            MlirStringRef name,
                                            MlirStringCallback onError,
                                            void *userData) {
  llvm::Expected<Check> check = parseCheck(unwrap(name));
  if (check)
    unwrap(device)->disabledChecks.insert(*check);
  return report(check.takeError(), onError, userData);
}

MlirLogicalResult mlirPTODeviceRun(MlirPTODevice device,
                                   MlirStringRef codeObject,
                                   MlirPTOLaunch launch,
                                   MlirStringCallback onError, void *userData) {
  return report(run(*unwrap(device), unwrap(codeObject), launch), onError,
                userData);
}
