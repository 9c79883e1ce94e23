//===- HipDevice.cpp - A GPU, through the HIP runtime ---------------------===//

#include "CodeObjectDevice.h"
#include "Device/Buffers.h"
#include "HipLibrary.h"
#include "Support/Error.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;
using namespace mlir::pto;

namespace {
/// What one run holds on the GPU.
class HipLaunch {
public:
  explicit HipLaunch(const HipLibrary &hip) : hip(hip) {}

  Error load(const emu::CodeObject &object, const emu::Kernel &kernel);
  Error setArguments(ArrayRef<KernelArgument> arguments);
  /// Uploads the buffers and runs the kernel. Returns its milliseconds.
  Expected<float> run(const Dim3 &grid, const Dim3 &workgroup,
                      uint32_t dynamicLdsBytes);
  Error download();

private:
  struct Allocation {
    Buffer host;
    void *device;
  };

  Expected<void *> allocate(const Buffer &buffer);

  const HipLibrary &hip;
  /// Each releases a handle when the launch ends.
  std::vector<std::shared_ptr<void>> resources;
  std::vector<Allocation> allocations;
  std::vector<ScalarBytes> values;
  hipFunction_t function = nullptr;
  hipEvent_t start = nullptr, stop = nullptr;
};

class HipDevice final : public CodeObjectDevice {
public:
  HipDevice(HipLibrary hip, std::string chip)
      : hip(hip), chip(std::move(chip)) {}

  std::string getChip() const override { return chip; }

private:
  Expected<RunReport> launch(const emu::CodeObject &object,
                             const emu::Kernel &kernel,
                             ArrayRef<KernelArgument> arguments,
                             const LaunchOptions &options) override;

  HipLibrary hip;
  std::string chip;
};
} // namespace

Error HipLaunch::load(const emu::CodeObject &object,
                      const emu::Kernel &kernel) {
  hipModule_t module;
  if (Error error =
          hip.check(hip.hipModuleLoadData(&module, object.getBytes().data()),
                    "load the code object"))
    return error;
  resources.emplace_back(module, hip.hipModuleUnload);
  for (hipEvent_t *event : {&start, &stop}) {
    if (Error error = hip.check(hip.hipEventCreate(event), "create an event"))
      return error;
    resources.emplace_back(*event, hip.hipEventDestroy);
  }
  return hip.check(
      hip.hipModuleGetFunction(&function, module, kernel.name.c_str()),
      "find kernel '" + kernel.name + "'");
}

Expected<void *> HipLaunch::allocate(const Buffer &buffer) {
  if (!buffer.data || !buffer.size)
    return nullptr;
  for (const Allocation &known : allocations)
    if (known.host.data == buffer.data)
      return known.device;
  void *device;
  if (Error error = hip.check(hip.hipMalloc(&device, buffer.size),
                              "allocate " + Twine(buffer.size) + " bytes"))
    return error;
  resources.emplace_back(device, hip.hipFree);
  allocations.push_back({buffer, device});
  return device;
}

Error HipLaunch::setArguments(ArrayRef<KernelArgument> arguments) {
  // Buffers that overlap here must overlap on the GPU.
  std::vector<Buffer> buffers = joinOverlapping(getBuffers(arguments));
  for (auto [argument, buffer] : zip(arguments, buffers)) {
    if (const auto *value = std::get_if<ScalarBytes>(&argument)) {
      values.push_back(*value);
      continue;
    }
    Expected<void *> device = allocate(buffer);
    if (!device)
      return device.takeError();
    uint64_t address = reinterpret_cast<uintptr_t>(*device) + buffer.offset;
    std::memcpy(values.emplace_back(sizeof(address)).data(), &address,
                sizeof(address));
  }
  return Error::success();
}

Expected<float> HipLaunch::run(const Dim3 &grid, const Dim3 &workgroup,
                               uint32_t dynamicLdsBytes) {
  for (auto [host, device] : allocations)
    if (Error error = hip.check(hip.hipMemcpyHtoD(device, host.data, host.size),
                                "copy a buffer to the GPU"))
      return error;
  std::vector<void *> parameters;
  for (ScalarBytes &value : values)
    parameters.push_back(value.data());

  hipStream_t stream = nullptr;
  float milliseconds = 0;
  hipError_t status = hip.hipEventRecord(start, stream);
  if (!status)
    status = hip.hipModuleLaunchKernel(
        function, grid[0], grid[1], grid[2], workgroup[0], workgroup[1],
        workgroup[2], dynamicLdsBytes, stream, parameters.data(), nullptr);
  if (!status)
    status = hip.hipEventRecord(stop, stream);
  if (!status)
    status = hip.hipEventSynchronize(stop);
  if (!status)
    status = hip.hipEventElapsedTime(&milliseconds, start, stop);
  if (Error error = hip.check(status, "run the kernel"))
    return error;
  return milliseconds;
}

Error HipLaunch::download() {
  for (auto [host, device] : allocations)
    if (Error error = hip.check(hip.hipMemcpyDtoH(host.data, device, host.size),
                                "copy a buffer from the GPU"))
      return error;
  return Error::success();
}

Expected<RunReport> HipDevice::launch(const emu::CodeObject &object,
                                      const emu::Kernel &kernel,
                                      ArrayRef<KernelArgument> arguments,
                                      const LaunchOptions &options) {
  if (object.getChip() != chip)
    return makeError("the code object is for {0}, but the GPU is a {1}",
                     object.getChip(), chip);
  // HIP trusts its caller to pass what the kernel takes.
  if (Error error = emu::checkLaunch(object, kernel, arguments, options))
    return error;
  HipLaunch launch(hip);
  if (Error error = launch.load(object, kernel))
    return error;
  if (Error error = launch.setArguments(arguments))
    return error;

  // The first run pays for loading the code, so a second one is timed. Each
  // starts from the caller's data.
  float milliseconds = 0;
  for (unsigned i = 0; i < 2; ++i)
    if (Error error = launch
                          .run(options.grid, options.getWorkgroup(kernel),
                               options.dynamicLdsBytes)
                          .moveInto(milliseconds))
      return error;
  if (Error error = launch.download())
    return error;
  return RunReport{.milliseconds = milliseconds, .place = "a " + chip + " GPU"};
}

/// The layout of `hipDeviceProp_t` differs between releases, so the name of the
/// architecture is looked for, after the product's name that always leads.
static Expected<std::string> getCurrentChip(const HipLibrary &hip) {
  constexpr size_t kNameBytes = 256, kRoom = 16 << 10;
  std::vector<char> properties(kRoom);
  int device;
  hipError_t status = hip.hipGetDevice(&device);
  if (!status)
    status = hip.hipGetDeviceProperties(
        reinterpret_cast<hipDeviceProp_t *>(properties.data()), device);
  if (Error error = hip.check(status, "describe the GPU"))
    return error;
  StringRef fields(&properties[kNameBytes], kRoom - kNameBytes);
  StringRef chip = fields.substr(fields.find("gfx")).take_while(isAlnum);
  if (chip.empty())
    return makeError("the HIP runtime's GPU is not one of AMD's");
  return chip.str();
}

Expected<std::unique_ptr<Device>> mlir::pto::createHipDevice() {
  Expected<HipLibrary> hip = HipLibrary::load();
  if (!hip)
    return hip.takeError();
  int count = 0;
  hipError_t status = hip->hipGetDeviceCount(&count);
  if (status || !count)
    return makeError("the HIP runtime finds no GPU ({0}); check the driver and "
                     "the access to /dev/kfd, or use the emulator",
                     status ? hip->hipGetErrorString(status) : "none listed");
  Expected<std::string> chip = getCurrentChip(*hip);
  if (!chip)
    return chip.takeError();
  return std::make_unique<HipDevice>(*hip, std::move(*chip));
}
