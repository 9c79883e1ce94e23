//===- HipDevice.cpp - A GPU, through the HIP runtime ---------------------===//

#include "HipDevice.h"

#include "Device/Buffers.h"
#include "Support/Error.h"
#include "pto/Runtime/Array.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;
using namespace mlir::pto;

namespace {
/// What one run holds on the GPU.
class HipLaunch {
public:
  HipLaunch(const HipLibrary &hip, hipFunction_t function,
            const emu::Kernel &kernel, const LaunchOptions &options,
            const HipOptions &hipOptions)
      : hip(hip), function(function), kernel(kernel), options(options),
        hipOptions(hipOptions),
        stream(static_cast<hipStream_t>(hipOptions.stream)) {}

  /// Returns the kernel's milliseconds, unless it is only enqueued.
  Expected<std::optional<double>> perform(ArrayRef<KernelArgument> arguments);

private:
  /// Bytes that are both in host memory and on the GPU.
  struct Mirror {
    void *host, *device;
    uint64_t size;
    bool isWritten;
  };

  Error setArguments(ArrayRef<KernelArgument> arguments);
  Expected<void *> allocate(const Buffer &buffer, bool isWritten);
  Error save(const Buffer &buffer);
  Error upload(ArrayRef<Mirror> mirrors);
  Error download(ArrayRef<Mirror> mirrors);
  Error createEvents();
  hipError_t enqueue();
  Expected<double> measure();

  const HipLibrary &hip;
  hipFunction_t function;
  const emu::Kernel &kernel;
  const LaunchOptions &options;
  const HipOptions &hipOptions;
  hipStream_t stream;

  /// Each releases a handle when the launch ends.
  std::vector<std::shared_ptr<void>> resources;
  /// The host's buffers, and the GPU's that a trial has to put back.
  std::vector<Mirror> copied, saved;
  std::vector<Array> savedBytes;
  std::vector<ScalarBytes> values;
  bool usesGpuMemory = false;
  hipEvent_t start = nullptr, stop = nullptr;
};
} // namespace

Expected<void *> HipLaunch::allocate(const Buffer &buffer, bool isWritten) {
  if (!buffer.data || !buffer.size)
    return nullptr;
  for (Mirror &known : copied)
    if (known.host == buffer.data) {
      known.isWritten |= isWritten;
      return known.device;
    }
  void *device;
  if (Error error = hip.check(hip.hipMalloc(&device, buffer.size),
                              "allocate " + Twine(buffer.size) + " bytes"))
    return error;
  resources.emplace_back(device, hip.hipFree);
  copied.push_back({buffer.data, device, buffer.size, isWritten});
  return device;
}

Error HipLaunch::save(const Buffer &buffer) {
  Expected<Array> bytes = Array::zeros(ElementType::U8, int64_t(buffer.size));
  if (!bytes)
    return bytes.takeError();
  saved.push_back({bytes->getBytes().data(), buffer.data, buffer.size, true});
  savedBytes.push_back(std::move(*bytes));
  return Error::success();
}

Error HipLaunch::setArguments(ArrayRef<KernelArgument> arguments) {
  // Buffers that overlap here must overlap on the GPU.
  std::vector<Buffer> buffers = joinOverlapping(getBuffers(arguments));
  for (auto [index, argument, buffer] : enumerate(arguments, buffers)) {
    if (const auto *value = std::get_if<ScalarBytes>(&argument)) {
      values.push_back(*value);
      continue;
    }
    HipOptions::Use use;
    if (!hipOptions.uses.empty())
      use = hipOptions.uses[index];
    void *device = buffer.data;
    usesGpuMemory |= use.isOnGpu;
    if (!use.isOnGpu) {
      if (Error error = allocate(buffer, use.isWritten).moveInto(device))
        return error;
    } else if (hipOptions.isTrial && use.isWritten && buffer.size != 0) {
      if (Error error = save(buffer))
        return error;
    }
    uint64_t address = reinterpret_cast<uintptr_t>(device) + buffer.offset;
    std::memcpy(values.emplace_back(sizeof(address)).data(), &address,
                sizeof(address));
  }
  return Error::success();
}

Error HipLaunch::upload(ArrayRef<Mirror> mirrors) {
  for (const Mirror &bytes : mirrors)
    if (Error error =
            hip.check(hip.hipMemcpyHtoD(bytes.device, bytes.host, bytes.size),
                      "copy a buffer to the GPU"))
      return error;
  return Error::success();
}

Error HipLaunch::download(ArrayRef<Mirror> mirrors) {
  for (const Mirror &bytes : mirrors)
    if (bytes.isWritten)
      if (Error error =
              hip.check(hip.hipMemcpyDtoH(bytes.host, bytes.device, bytes.size),
                        "copy a buffer from the GPU"))
        return error;
  return Error::success();
}

Error HipLaunch::createEvents() {
  for (hipEvent_t *event : {&start, &stop}) {
    if (Error error = hip.check(hip.hipEventCreate(event), "create an event"))
      return error;
    resources.emplace_back(*event, hip.hipEventDestroy);
  }
  return Error::success();
}

hipError_t HipLaunch::enqueue() {
  std::vector<void *> parameters;
  for (ScalarBytes &value : values)
    parameters.push_back(value.data());
  Dim3 grid = options.grid, workgroup = options.getWorkgroup(kernel);
  return hip.hipModuleLaunchKernel(function, grid[0], grid[1], grid[2],
                                   workgroup[0], workgroup[1], workgroup[2],
                                   options.dynamicLdsBytes, stream,
                                   parameters.data(), nullptr);
}

Expected<double> HipLaunch::measure() {
  float milliseconds = 0;
  hipError_t status = hip.hipEventRecord(start, stream);
  if (!status)
    status = enqueue();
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

Expected<std::optional<double>>
HipLaunch::perform(ArrayRef<KernelArgument> arguments) {
  if (Error error = setArguments(arguments))
    return error;
  if (usesGpuMemory && copied.empty() && !hipOptions.isTrial &&
      !options.timing) {
    if (Error error = hip.check(enqueue(), "launch the kernel"))
      return error;
    return std::nullopt;
  }

  if (Error error = createEvents())
    return error;
  if (!saved.empty()) {
    // Copies do not wait for the caller's stream.
    hipError_t status = hip.hipEventRecord(stop, stream);
    if (!status)
      status = hip.hipEventSynchronize(stop);
    if (Error error = hip.check(status, "wait for the stream"))
      return error;
    if (Error error = download(saved))
      return error;
  }

  // The first run pays for loading the code, so a second one is timed where
  // each can start from the caller's data.
  unsigned runs = usesGpuMemory && !hipOptions.isTrial ? 1 : 2;
  double milliseconds = 0;
  for (unsigned i = 0; i < runs; ++i) {
    if (Error error = upload(copied))
      return error;
    Error error = measure().moveInto(milliseconds);
    if ((error = joinErrors(std::move(error), upload(saved))))
      return error;
  }
  if (!hipOptions.isTrial)
    if (Error error = download(copied))
      return error;
  return milliseconds;
}

Expected<hipFunction_t> HipDevice::load(const emu::CodeObject &object,
                                        const emu::Kernel &kernel) {
  std::lock_guard lock(mutex);
  auto known = modules.find(object.getBytes());
  if (known == modules.end()) {
    hipModule_t module;
    // The runtime may read the bytes for as long as the module is loaded.
    known = modules.try_emplace(object.getBytes().str()).first;
    if (Error error =
            hip.check(hip.hipModuleLoadData(&module, known->first.data()),
                      "load the code object")) {
      modules.erase(known);
      return error;
    }
    known->second.reset(module, hip.hipModuleUnload);
  }
  hipFunction_t function;
  if (Error error =
          hip.check(hip.hipModuleGetFunction(&function, known->second.get(),
                                             kernel.name.c_str()),
                    "find kernel '" + kernel.name + "'"))
    return error;
  return function;
}

Expected<RunReport> HipDevice::launch(const emu::CodeObject &object,
                                      const emu::Kernel &kernel,
                                      ArrayRef<KernelArgument> arguments,
                                      const LaunchOptions &options,
                                      const HipOptions &hipOptions) {
  if (object.getChip() != chip)
    return makeError("the code object is for {0}, but the GPU is a {1}",
                     object.getChip(), chip);
  // HIP trusts its caller to pass what the kernel takes.
  if (Error error = emu::checkLaunch(object, kernel, arguments, options))
    return error;

  hip.enterThread();
  // Each thread has a current GPU, which is the caller's to keep.
  int current = ordinal;
  hipError_t status = hip.hipGetDevice(&current);
  if (!status && current != ordinal)
    status = hip.hipSetDevice(ordinal);
  if (Error error = hip.check(status, "choose the GPU"))
    return error;
  scope_exit restore([&] {
    if (current != ordinal)
      (void)hip.hipSetDevice(current);
  });

  Expected<hipFunction_t> function = load(object, kernel);
  if (!function)
    return function.takeError();
  RunReport report{.place = "a " + chip + " GPU"};
  if (Error error = HipLaunch(hip, *function, kernel, options, hipOptions)
                        .perform(arguments)
                        .moveInto(report.milliseconds))
    return error;
  return report;
}

/// The layout of `hipDeviceProp_t` differs between releases, so the name of the
/// architecture is looked for, after the product's name that always leads.
static Expected<std::string> getChipOf(const HipLibrary &hip, int ordinal) {
  constexpr size_t kNameBytes = 256, kRoom = 16 << 10;
  std::vector<char> properties(kRoom);
  hipError_t status = hip.hipGetDeviceProperties(
      reinterpret_cast<hipDeviceProp_t *>(properties.data()), ordinal);
  if (Error error = hip.check(status, "describe the GPU"))
    return error;
  StringRef fields(&properties[kNameBytes], kRoom - kNameBytes);
  StringRef chip = fields.substr(fields.find("gfx")).take_while(isAlnum);
  if (chip.empty())
    return makeError("the HIP runtime's GPU is not one of AMD's");
  return chip.str();
}

Expected<std::unique_ptr<HipDevice>>
HipDevice::open(std::optional<int> ordinal) {
  Expected<HipLibrary> hip = HipLibrary::load();
  if (!hip)
    return hip.takeError();
  int count = 0;
  hipError_t status = hip->hipGetDeviceCount(&count);
  if (status || !count)
    return makeError("the HIP runtime finds no GPU ({0}); check the driver and "
                     "the access to /dev/kfd, or use the emulator",
                     status ? hip->hipGetErrorString(status) : "none listed");
  if (!ordinal)
    if (Error error = hip->check(hip->hipGetDevice(&ordinal.emplace()),
                                 "find the current GPU"))
      return error;
  Expected<std::string> chip = getChipOf(*hip, *ordinal);
  if (!chip)
    return chip.takeError();
  return std::make_unique<HipDevice>(*hip, *ordinal, std::move(*chip));
}

Expected<std::unique_ptr<Device>> mlir::pto::createHipDevice() {
  return HipDevice::open();
}
