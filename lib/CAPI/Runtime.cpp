//===- Runtime.cpp - The C API for devices --------------------------------===//

#include "pto-c/Runtime.h"

#include "pto/Runtime/Device.h"

#include "mlir/CAPI/Support.h"
#include "mlir/CAPI/Wrap.h"

using namespace mlir::pto;

DEFINE_C_API_PTR_METHODS(MlirPTODevice, Device)

static MlirLogicalResult report(llvm::Error error, MlirStringCallback onError,
                                void *userData) {
  if (!error)
    return mlirLogicalResultSuccess();
  std::string message = llvm::toString(std::move(error));
  if (onError)
    onError(wrap(message), userData);
  return mlirLogicalResultFailure();
}

static emu::Dim3 convert(const uint32_t (&extents)[3]) {
  return {std::max(extents[0], 1U), std::max(extents[1], 1U),
          std::max(extents[2], 1U)};
}

static llvm::Error run(Device &device, llvm::StringRef codeObject,
                       const MlirPTOLaunch &launch) {
  llvm::Expected<emu::CodeObject> object = emu::CodeObject::load(codeObject);
  if (!object)
    return object.takeError();
  llvm::Expected<const emu::Kernel &> kernel =
      object->findKernel(unwrap(launch.kernel));
  if (!kernel)
    return kernel.takeError();

  std::vector<emu::Argument> arguments;
  for (const MlirPTOArgument &argument :
       llvm::ArrayRef(launch.arguments, launch.numArguments)) {
    auto *bytes = static_cast<uint8_t *>(argument.data);
    if (argument.kind == MlirPTOArgumentValue)
      arguments.emplace_back(emu::Value(bytes, bytes + argument.size));
    else
      arguments.emplace_back(emu::Buffer{bytes, argument.size});
  }

  emu::LaunchOptions options;
  options.grid = convert(launch.grid);
  if (launch.workgroup[0] || launch.workgroup[1] || launch.workgroup[2])
    options.workgroup = convert(launch.workgroup);
  options.dynamicLdsBytes = launch.dynamicLdsBytes;
  if (launch.stepLimit != 0)
    options.stepLimit = launch.stepLimit;
  return device.run(*object, *kernel, arguments, options).takeError();
}

MlirPTODevice mlirPTODeviceCreateEmulator() {
  return wrap(createEmulatorDevice().release());
}

MlirPTODevice mlirPTODeviceCreateHip(MlirStringCallback onError,
                                     void *userData) {
  std::unique_ptr<Device> device;
  report(createHipDevice().moveInto(device), onError, userData);
  return wrap(device.release());
}

void mlirPTODeviceDestroy(MlirPTODevice device) { delete unwrap(device); }

MlirLogicalResult mlirPTODeviceRun(MlirPTODevice device,
                                   MlirStringRef codeObject,
                                   MlirPTOLaunch launch,
                                   MlirStringCallback onError, void *userData) {
  return report(run(*unwrap(device), unwrap(codeObject), launch), onError,
                userData);
}
