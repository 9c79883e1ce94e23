//===- Dispatch.cpp - What all workgroups of a launch share ---------------===//

#include "Machine/Dispatch.h"
#include "Machine/Wave.h"

#include "llvm/Support/Endian.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace llvm::amdhsa;
using namespace llvm::support::endian;
using namespace mlir::pto::emu;

static std::string toString(const Dim3 &dim) {
  return formatv("{0}x{1}x{2}", dim[0], dim[1], dim[2]);
}

/// The product of the extents, or the largest number if that overflows.
static uint64_t getVolume(const Dim3 &dim) {
  return SaturatingMultiply<uint64_t>(uint64_t(dim[0]) * dim[1], dim[2]);
}

template <typename... Args>
static Error makeError(const char *format, Args &&...args) {
  return createStringError(formatv(format, std::forward<Args>(args)...).str());
}

Dispatch::Dispatch(const Program &program, const Kernel &kernel,
                   const LaunchOptions &options)
    : program(program), kernel(kernel), entry(program.getEntry(kernel)),
      options(options), vgprs(entry.getAllocatedVgprs()),
      agprs(std::min(entry.getAllocatedRegisters() - vgprs, kFirstAgpr)),
      image(program.image) {
  // Both kinds are one file, and the split says only where `a0` lies in it.
  if (none_of(entry.body,
              [](const Instruction &inst) { return inst.agprsNeeded; }))
    vgprs = std::min(entry.getAllocatedRegisters(), kFirstAgpr);
  imageAddress = memory.map("the code object", image.data(), image.size());
}

Expected<std::unique_ptr<Dispatch>>
Dispatch::create(const Program &program, const Kernel &kernel,
                 ArrayRef<Argument> arguments, const LaunchOptions &options) {
  if (none_of(program.kernels,
              [&](const Kernel &known) { return known.name == kernel.name; }))
    return makeError("the code object has no kernel '{0}'", kernel.name);
  // The timing model visits every cycle.
  constexpr unsigned kMaxLatency = 1'000'000;
  if (options.timing && options.timing->memoryLatency > kMaxLatency)
    return makeError("the memory latency is at most {0} cycles, not {1}",
                     kMaxLatency, options.timing->memoryLatency);
  std::unique_ptr<Dispatch> dispatch(new Dispatch(program, kernel, options));
  if (Error error = dispatch->setShape())
    return error;
  if (Error error = dispatch->setArguments(arguments))
    return error;
  if (Error error = dispatch->setUserSgprs())
    return error;
  return dispatch;
}

uint64_t Dispatch::countWorkgroups() const {
  return options.onlyWorkgroups.empty() ? getVolume(options.grid)
                                        : options.onlyWorkgroups.size();
}

Dim3 Dispatch::getWorkgroupId(uint64_t index) const {
  if (!options.onlyWorkgroups.empty())
    return options.onlyWorkgroups[index];
  uint64_t row = index / options.grid[0];
  return {uint32_t(index % options.grid[0]), uint32_t(row % options.grid[1]),
          uint32_t(row / options.grid[1])};
}

Error Dispatch::setShape() {
  uint32_t largest =
      std::min(kernel.maxWorkgroupSize, kMaxWavesPerWorkgroup * kLanes);
  workgroupSize = options.getWorkgroup(kernel);
  if (kernel.requiredWorkgroup && workgroupSize != *kernel.requiredWorkgroup)
    return makeError("kernel '{0}' requires a workgroup of {1}, not {2}",
                     kernel.name, toString(*kernel.requiredWorkgroup),
                     toString(workgroupSize));
  uint64_t workItems = getVolume(workgroupSize);
  if (workItems == 0 || workItems > largest)
    return makeError("kernel '{0}' takes workgroups of 1 to {1} work-items, "
                     "not {2}",
                     kernel.name, largest, toString(workgroupSize));
  waves = divideCeil(workItems, kLanes);

  for (auto [count, size] : zip(options.grid, workgroupSize))
    if (count == 0 || uint64_t(count) * size > UINT32_MAX)
      return makeError("a grid of {0} workgroups is not possible: each "
                       "dimension must have 1 to 2^32 - 1 work-items",
                       toString(options.grid));
  for (const Dim3 &id : options.onlyWorkgroups)
    for (auto [index, count] : zip(id, options.grid))
      if (index >= count)
        return makeError("workgroup ({0}, {1}, {2}) is outside the grid of {3}",
                         id[0], id[1], id[2], toString(options.grid));

  uint64_t lds = uint64_t(kernel.ldsBytes) + options.dynamicLdsBytes;
  if (lds > program.chip->ldsBytes)
    return makeError("kernel '{0}' needs {1} bytes of LDS, but {2} has {3}",
                     kernel.name, lds, program.chip->name,
                     program.chip->ldsBytes);
  ldsBytes = lds;
  if (!getResidentWorkgroups())
    return makeError("{0} waves of kernel '{1}', with {2} registers each, do "
                     "not fit in a compute unit",
                     waves, kernel.name, entry.getAllocatedRegisters());

  constexpr uint32_t kMaxScratchBytes = 128 << 10, kDynamicStackBytes = 1 << 10;
  if (kernel.scratchBytes > kMaxScratchBytes)
    return makeError("kernel '{0}' needs {1} bytes of scratch for each "
                     "work-item, but the limit is {2}",
                     kernel.name, kernel.scratchBytes, kMaxScratchBytes);
  scratchBytes = alignTo(kernel.scratchBytes, 4);
  if (entry.descriptor.kernel_code_properties &
      KERNEL_CODE_PROPERTY_USES_DYNAMIC_STACK)
    scratchBytes += kDynamicStackBytes;
  return Error::success();
}

uint64_t Dispatch::getHiddenArgument(StringRef kind) const {
  auto select = [&](const Dim3 &dim) {
    return dim[kind == "y" ? 1 : kind == "z" ? 2 : 0];
  };
  if (kind.consume_front("hidden_block_count_"))
    return select(options.grid);
  if (kind.consume_front("hidden_group_size_"))
    return select(workgroupSize);
  if (kind == "hidden_dynamic_lds_size")
    return options.dynamicLdsBytes;
  if (kind == "hidden_grid_dims")
    return options.grid[2] * workgroupSize[2] > 1   ? 3
           : options.grid[1] * workgroupSize[1] > 1 ? 2
                                                    : 1;
  return 0;
}

Error Dispatch::setArguments(ArrayRef<Argument> arguments) {
  if (arguments.size() != kernel.parameters.size())
    return makeError("kernel '{0}' takes {1} arguments, but got {2}",
                     kernel.name, kernel.parameters.size(), arguments.size());

  // Scalar loads are widened, up to 64 bytes.
  kernarg.resize(alignTo(kernel.kernargBytes, 4) + 64);
  unsigned regionsLeft = AddressSpace::kMaxRegions - 3;
  for (auto [index, parameter, argument] :
       enumerate(kernel.parameters, arguments)) {
    std::string name = "argument " + std::to_string(index);
    if (!parameter.name.empty())
      name += " '" + parameter.name + "'";
    const auto *buffer = std::get_if<Buffer>(&argument);
    if (bool(buffer) != (parameter.kind == Parameter::Kind::Buffer))
      return makeError("{0} of kernel '{1}' must be a {2}", name, kernel.name,
                       buffer ? "value" : "buffer");

    if (!buffer) {
      const Value &value = std::get<Value>(argument);
      if (value.size() != parameter.size)
        return makeError("{0} of kernel '{1}' has {2} bytes, but got {3}", name,
                         kernel.name, parameter.size, value.size());
      copy(value, &kernarg[parameter.offset]);
    } else if (buffer->data) {
      if (buffer->size > AddressSpace::kMaxRegionBytes || regionsLeft-- == 0)
        return makeError("{0} is more than the emulator can map: up to {1} "
                         "buffers of 512 GiB each",
                         name, AddressSpace::kMaxRegions - 3);
      write64le(&kernarg[parameter.offset],
                memory.map(name, buffer->data, buffer->size) + buffer->offset);
    }
  }
  for (const HiddenArgument &hidden : entry.hiddenArguments) {
    uint64_t value = getHiddenArgument(hidden.kind);
    std::memcpy(&kernarg[hidden.offset], &value, std::min(hidden.size, 8u));
  }
  return Error::success();
}

/// Builds an `hsa_kernel_dispatch_packet_t`.
uint64_t Dispatch::mapPacket(uint64_t kernargAddress) {
  packet.resize(64);
  write16le(&packet[2], getHiddenArgument("hidden_grid_dims"));
  for (unsigned i = 0; i < 3; ++i) {
    write16le(&packet[4 + 2 * i], workgroupSize[i]);
    write32le(&packet[12 + 4 * i], workgroupSize[i] * options.grid[i]);
  }
  write32le(&packet[24], scratchBytes);
  write32le(&packet[28], ldsBytes);
  write64le(&packet[40], kernargAddress);
  return memory.map("the dispatch packet", packet.data(), packet.size());
}

Error Dispatch::setUserSgprs() {
  const kernel_descriptor_t &descriptor = entry.descriptor;
  if (descriptor.compute_pgm_rsrc1 & (COMPUTE_PGM_RSRC1_FLOAT_ROUND_MODE_32 |
                                      COMPUTE_PGM_RSRC1_FLOAT_ROUND_MODE_16_64))
    return makeError("kernel '{0}' asks for a rounding mode other than nearest "
                     "even, which the emulator lacks",
                     kernel.name);

  uint64_t kernargAddress =
      memory.map("the kernel arguments", kernarg.data(), kernarg.size());
  auto add = [&](unsigned property, unsigned dwords, uint64_t value) {
    if (descriptor.kernel_code_properties & property)
      for (unsigned i = 0; i < dwords; ++i, value >>= 32)
        userSgprs.push_back(uint32_t(value));
  };
  add(KERNEL_CODE_PROPERTY_ENABLE_SGPR_PRIVATE_SEGMENT_BUFFER, 4, 0);
  add(KERNEL_CODE_PROPERTY_ENABLE_SGPR_DISPATCH_PTR, 2,
      mapPacket(kernargAddress));
  add(KERNEL_CODE_PROPERTY_ENABLE_SGPR_QUEUE_PTR, 2, 0);
  add(KERNEL_CODE_PROPERTY_ENABLE_SGPR_KERNARG_SEGMENT_PTR, 2, kernargAddress);
  add(KERNEL_CODE_PROPERTY_ENABLE_SGPR_DISPATCH_ID, 2, 0);
  add(KERNEL_CODE_PROPERTY_ENABLE_SGPR_FLAT_SCRATCH_INIT, 2, 0);
  add(KERNEL_CODE_PROPERTY_ENABLE_SGPR_PRIVATE_SEGMENT_SIZE, 1, scratchBytes);

  unsigned first =
      AMDHSA_BITS_GET(descriptor.kernarg_preload, KERNARG_PRELOAD_SPEC_OFFSET);
  unsigned length =
      AMDHSA_BITS_GET(descriptor.kernarg_preload, KERNARG_PRELOAD_SPEC_LENGTH);
  unsigned count =
      AMDHSA_BITS_GET(descriptor.compute_pgm_rsrc2,
                      COMPUTE_PGM_RSRC2_GFX6_GFX120_USER_SGPR_COUNT);
  if (4 * (first + length) > kernarg.size() ||
      userSgprs.size() + length > count)
    return makeError("the descriptor of kernel '{0}' asks for more user SGPRs "
                     "or arguments than it declares",
                     kernel.name);
  for (unsigned i = first; i < first + length; ++i)
    userSgprs.push_back(read32le(&kernarg[4 * i]));
  userSgprs.resize(count, kPoison);
  return Error::success();
}

void Dispatch::initializeRegisters(Wave &wave, const Dim3 &workgroupId) const {
  uint32_t rsrc1 = entry.descriptor.compute_pgm_rsrc1;
  uint32_t rsrc2 = entry.descriptor.compute_pgm_rsrc2;
  // MODE starts with the fields for rounding and denormals.
  wave.mode = rsrc1 >> COMPUTE_PGM_RSRC1_FLOAT_ROUND_MODE_32_SHIFT & 0xFF;

  uint32_t *sgpr = copy(userSgprs, wave.sgprs.data());
  for (unsigned i = 0; i < 3; ++i)
    if (rsrc2 & COMPUTE_PGM_RSRC2_ENABLE_SGPR_WORKGROUP_ID_X << i)
      *sgpr++ = workgroupId[i];

  unsigned extraDims =
      AMDHSA_BITS_GET(rsrc2, COMPUTE_PGM_RSRC2_ENABLE_VGPR_WORKITEM_ID);
  unsigned first = wave.index * kLanes;
  unsigned lanes = std::min<uint64_t>(kLanes, getVolume(workgroupSize) - first);
  for (unsigned lane = 0; lane < lanes; ++lane) {
    unsigned x = (first + lane) % workgroupSize[0];
    unsigned row = (first + lane) / workgroupSize[0];
    unsigned y = extraDims > 0 ? row % workgroupSize[1] : 0;
    unsigned z = extraDims > 1 ? row / workgroupSize[1] : 0;
    wave.vgprs[0][lane] = x | y << 10 | z << 20;
  }
  wave.writePair(kExec, kAllLanes >> (kLanes - lanes));
}
