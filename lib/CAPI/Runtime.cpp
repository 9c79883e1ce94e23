//===- Runtime.cpp - The C API for devices --------------------------------===//

#include "pto-c/Runtime.h"

#include "pto/Runtime/Device.h"

#include "mlir/CAPI/Support.h"
#include "mlir/CAPI/Wrap.h"

using namespace mlir::pto;

namespace {
struct OpenDevice {
  std::unique_ptr<Device> device;
  CheckSet disabledChecks;
};
} // namespace

DEFINE_C_API_PTR_METHODS(MlirPTODevice, OpenDevice)

static MlirLogicalResult report(llvm::Error error, MlirStringCallback onError,
                                void *userData) {
  if (!error)
    return mlirLogicalResultSuccess();
  std::string message = llvm::toString(std::move(error));
  if (onError)
    onError(wrap(message), userData);
  return mlirLogicalResultFailure();
}

static Dim3 convert(const uint32_t (&extents)[3]) {
  return {std::max(extents[0], 1U), std::max(extents[1], 1U),
          std::max(extents[2], 1U)};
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
  options.grid = convert(launch.grid);
  if (launch.workgroup[0] || launch.workgroup[1] || launch.workgroup[2])
    options.workgroup = convert(launch.workgroup);
  options.dynamicLdsBytes = launch.dynamicLdsBytes;
  options.stepLimit = launch.stepLimit;
  options.disabledChecks = open.disabledChecks;
  return open.device->run(*object, *kernel, arguments, options).takeError();
}

MlirPTODevice mlirPTODeviceCreateEmulator() {
  return wrap(new OpenDevice{createEmulatorDevice()});
}

MlirPTODevice mlirPTODeviceCreateHip(MlirStringCallback onError,
                                     void *userData) {
  std::unique_ptr<Device> device;
  report(createHipDevice().moveInto(device), onError, userData);
  return wrap(device ? new OpenDevice{std::move(device)} : nullptr);
}

void mlirPTODeviceDestroy(MlirPTODevice device) { delete unwrap(device); }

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
