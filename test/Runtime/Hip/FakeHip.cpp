//===- FakeHip.cpp - A HIP runtime for tests, backed by the emulator ------===//
//
// It is compiled against HIP's own headers. Device memory is apart from the
// caller's, so a missing copy shows, and whatever is never released is reported
// at exit. FAKE_HIP_CHIP names the GPU, and is empty for none. The function
// that FAKE_HIP_FAIL names fails. If FAKE_HIP_COMGR names a library, start-up
// compiles an OpenCL kernel with it, as the real runtime does.
//
//===----------------------------------------------------------------------===//

#include "Comgr.h"
#include "pto/Emulator/Launch.h"

#include "llvm/BinaryFormat/ELF.h"
#include "llvm/Support/raw_ostream.h"

#include <hip/hip_runtime_api.h>

// After HIP's header, whose types it then uses.
#include "Runtime/HipApi.h"

using namespace mlir::pto;

//===----------------------------------------------------------------------===//
// Our declarations against HIP's
//===----------------------------------------------------------------------===//

// Releases differ in whether the source of a copy is `const`.
template <typename Source>
Source getSource(hipError_t (*)(hipDeviceptr_t, Source, size_t));
using HostSource = decltype(getSource(hipMemcpyHtoD));

template <typename Function>
struct AsInHeader {
  using Pointer = Function *;
};
template <>
struct AsInHeader<hipError_t(void *, const void *, size_t)> {
  using Pointer = hipError_t (*)(void *, HostSource, size_t);
};

// The cast finds no function unless the whole type matches.
#define COMPARE(Result, name, parameters)                                      \
  static_assert(requires {                                                     \
    static_cast<AsInHeader<Result parameters>::Pointer>(name);                 \
  });
PTO_HIP_FUNCTIONS(COMPARE)
#undef COMPARE

//===----------------------------------------------------------------------===//
// The runtime
//===----------------------------------------------------------------------===//

struct ihipModuleSymbol_t {
  emu::CodeObject object;
  const emu::Kernel &kernel;
};
struct ihipModule_t {
  emu::CodeObject object;
  std::vector<std::unique_ptr<ihipModuleSymbol_t>> functions;
};
struct ihipEvent_t {
  std::optional<unsigned> launchesBefore;
};

namespace {
struct Gpu {
  ~Gpu() {
    if (handles || !memory.empty())
      llvm::errs() << "fake HIP: resources were leaked\n";
  }

  /// The allocation that `pointer` is in; null if it has not `size` more bytes.
  emu::Buffer find(const void *pointer, size_t size) {
    for (auto &[start, bytes] : memory) {
      uint64_t offset = uintptr_t(pointer) - uintptr_t(start);
      if (offset < bytes.size() && size <= bytes.size() - offset)
        return {start, bytes.size(), offset};
    }
    return {};
  }

  std::map<void *, std::vector<uint8_t>> memory;
  unsigned handles = 0, launches = 0;
  int lastDevice = 0;
  hipStream_t lastStream = nullptr;
} gpu;
} // namespace

/// They share their memory.
static constexpr int kDevices = 2;
static thread_local int currentDevice = 0;

static llvm::StringRef getChip() {
  const char *chip = std::getenv("FAKE_HIP_CHIP");
  return chip ? chip : "gfx950";
}

static bool mustFail(llvm::StringRef function) {
  return function == std::getenv("FAKE_HIP_FAIL");
}

const char *hipGetErrorString(hipError_t error) {
  switch (error) {
  case hipErrorNoDevice:
    return "no ROCm-capable device is detected";
  case hipErrorOutOfMemory:
    return "out of memory";
  case hipErrorLaunchFailure:
    return "unspecified launch failure";
  default:
    return "invalid argument";
  }
}

hipError_t hipGetDeviceCount(int *count) {
  if (const char *comgr = std::getenv("FAKE_HIP_COMGR"))
    if (!compileWithComgr(comgr))
      return hipErrorInvalidValue;
  *count = getChip().empty() ? 0 : kDevices;
  return *count ? hipSuccess : hipErrorNoDevice;
}

hipError_t hipGetDevice(int *device) {
  *device = currentDevice;
  return hipSuccess;
}

hipError_t hipSetDevice(int device) {
  if (device >= kDevices)
    return hipErrorInvalidDevice;
  currentDevice = device;
  return hipSuccess;
}

/// For tests: where the last kernel was launched, and how many were in all.
extern "C" unsigned fakeHipGetLastLaunch(int *device, hipStream_t *stream) {
  *device = gpu.lastDevice;
  *stream = gpu.lastStream;
  return gpu.launches;
}

hipError_t hipGetDeviceProperties(hipDeviceProp_t *properties, int device) {
  *properties = {};
  std::strcpy(properties->name, "A gfx emulator");
  std::snprintf(properties->gcnArchName, sizeof(properties->gcnArchName),
                "%s:sramecc+:xnack-", getChip().data());
  return device < kDevices ? hipSuccess : hipErrorInvalidDevice;
}

hipError_t hipMalloc(void **pointer, size_t size) {
  if (mustFail(__func__))
    return hipErrorOutOfMemory;
  std::vector<uint8_t> bytes(size, 0xA5);
  *pointer = bytes.data();
  gpu.memory[*pointer] = std::move(bytes);
  return hipSuccess;
}

hipError_t hipFree(void *pointer) {
  return gpu.memory.erase(pointer) ? hipSuccess : hipErrorInvalidValue;
}

hipError_t hipMemcpyHtoD(hipDeviceptr_t device, HostSource host, size_t size) {
  if (!gpu.find(device, size).data || gpu.find(host, 1).data)
    return hipErrorInvalidValue;
  std::memcpy(device, host, size);
  return hipSuccess;
}

hipError_t hipMemcpyDtoH(void *host, hipDeviceptr_t device, size_t size) {
  if (!gpu.find(device, size).data || gpu.find(host, 1).data)
    return hipErrorInvalidValue;
  std::memcpy(host, device, size);
  return hipSuccess;
}

hipError_t hipModuleLoadData(hipModule_t *module, const void *image) {
  // The linker puts the section headers last.
  const auto *header = static_cast<const llvm::ELF::Elf64_Ehdr *>(image);
  size_t size = header->e_shoff + size_t(header->e_shnum) * header->e_shentsize;
  std::optional<emu::CodeObject> object = llvm::expectedToOptional(
      emu::CodeObject::load({static_cast<const char *>(image), size}));
  if (!object || object->getChip() != getChip())
    return hipErrorInvalidImage;
  *module = new ihipModule_t{*object};
  ++gpu.handles;
  return hipSuccess;
}

hipError_t hipModuleUnload(hipModule_t module) {
  delete module;
  --gpu.handles;
  return hipSuccess;
}

hipError_t hipModuleGetFunction(hipFunction_t *function, hipModule_t module,
                                const char *name) {
  llvm::Expected<const emu::Kernel &> kernel = module->object.findKernel(name);
  if (llvm::errorToBool(kernel.takeError()))
    return hipErrorNotFound;
  *function = new ihipModuleSymbol_t{module->object, *kernel};
  module->functions.emplace_back(*function);
  return hipSuccess;
}

hipError_t hipFuncGetAttribute(int *value, hipFunction_attribute attribute,
                               hipFunction_t function) {
  *value = function->kernel.maxWorkgroupSize;
  return attribute == HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK
             ? hipSuccess
             : hipErrorInvalidValue;
}

hipError_t hipModuleLaunchKernel(hipFunction_t function, unsigned gridX,
                                 unsigned gridY, unsigned gridZ,
                                 unsigned blockX, unsigned blockY,
                                 unsigned blockZ, unsigned sharedBytes,
                                 hipStream_t stream, void **parameters,
                                 void **extra) {
  if (extra)
    return hipErrorInvalidValue;
  std::vector<emu::Argument> arguments;
  for (const emu::Parameter &parameter : function->kernel.parameters) {
    const auto *bytes = static_cast<const uint8_t *>(*parameters++);
    if (parameter.kind == emu::Parameter::Kind::Value) {
      arguments.emplace_back(emu::Value(bytes, bytes + parameter.size));
      continue;
    }
    void *pointer;
    std::memcpy(&pointer, bytes, sizeof(pointer));
    arguments.emplace_back(gpu.find(pointer, 1));
  }
  ++gpu.launches;
  gpu.lastDevice = currentDevice;
  gpu.lastStream = stream;
  llvm::Expected<emu::Counters> counters =
      emu::launch(function->object, function->kernel, arguments,
                  {.grid = {gridX, gridY, gridZ},
                   .workgroup = emu::Dim3{blockX, blockY, blockZ},
                   .dynamicLdsBytes = sharedBytes});
  return llvm::errorToBool(counters.takeError()) ? hipErrorLaunchFailure
                                                 : hipSuccess;
}

hipError_t hipEventCreate(hipEvent_t *event) {
  *event = new ihipEvent_t;
  ++gpu.handles;
  return hipSuccess;
}

hipError_t hipEventDestroy(hipEvent_t event) {
  delete event;
  --gpu.handles;
  return hipSuccess;
}

hipError_t hipEventRecord(hipEvent_t event, hipStream_t) {
  event->launchesBefore = gpu.launches;
  return hipSuccess;
}

hipError_t hipEventSynchronize(hipEvent_t) { return hipSuccess; }

/// Every launch takes a quarter of a millisecond.
hipError_t hipEventElapsedTime(float *milliseconds, hipEvent_t start,
                               hipEvent_t stop) {
  if (!start->launchesBefore || !stop->launchesBefore)
    return hipErrorInvalidHandle;
  *milliseconds = 0.25f * float(*stop->launchesBefore - *start->launchesBefore);
  return hipSuccess;
}
