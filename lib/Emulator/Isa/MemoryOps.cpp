//===- MemoryOps.cpp - Vector memory instructions -------------------------===//

#include "Isa/Transfer.h"
#include "Machine/Workgroup.h"
#include "Timing/MemoryCost.h"
#include "Timing/Traffic.h"

#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace mlir::pto::emu;

namespace {
enum class Segment { Buffer, Global, Scratch, Flat };

/// Where the lanes of an instruction go, as flat addresses, and how many bytes
/// of each lane's access are in range.
struct Targets {
  std::array<uint64_t, kLanes> addresses;
  std::array<uint8_t, kLanes> sizes;
};

/// Binding puts the operands of every segment in one order:
///
///   [result] [data] vaddr base [soffset]
class VectorMemoryOpcode : public Opcode {
public:
  VectorMemoryOpcode(Segment segment, unsigned bytes)
      : Opcode(Unit::VectorMemory), segment(segment), bytes(bytes) {}

  void rehearse(Wave &wave, const Instruction &inst) const override;

protected:
  /// Completes the operands from `vaddr` on, and checks their form.
  bool bindAddress(Instruction &inst, unsigned vaddr) const;
  /// Finds the targets, and notes their cost. Returns false after a fault.
  bool locate(Wave &wave, const Instruction &inst, Targets &targets) const;
  /// A flat instruction counts as an LDS access too.
  Lds::Access issue(Wave &wave, const Instruction &inst) const;

  Segment segment;
  unsigned bytes;
};

class LoadOpcode : public VectorMemoryOpcode {
public:
  LoadOpcode(Segment segment, TransferFormat format, bool isDirect = false)
      : VectorMemoryOpcode(segment, format.bytes), format(format),
        isDirect(isDirect) {}

  bool bind(Instruction &inst) const override;
  void execute(Wave &wave, const Instruction &inst) const override;

private:
  TransferFormat format;
  /// The mnemonic says that the data goes to LDS; a modifier can too.
  bool isDirect;
};

class StoreOpcode : public VectorMemoryOpcode {
public:
  StoreOpcode(Segment segment, TransferFormat format)
      : VectorMemoryOpcode(segment, format.bytes), format(format) {}

  bool bind(Instruction &inst) const override;
  void execute(Wave &wave, const Instruction &inst) const override;

private:
  TransferFormat format;
};

class AtomicOpcode : public VectorMemoryOpcode {
public:
  AtomicOpcode(Segment segment, const AtomicOperation &operation)
      : VectorMemoryOpcode(segment, operation.bytes), operation(operation) {}

  bool bind(Instruction &inst) const override;
  void execute(Wave &wave, const Instruction &inst) const override;
  bool isGlobalAtomic() const override { return true; }

private:
  const AtomicOperation &operation;
};
} // namespace

bool VectorMemoryOpcode::bindAddress(Instruction &inst, unsigned vaddr) const {
  if (segment == Segment::Flat)
    inst.operands.emplace_back();
  if (segment != Segment::Buffer)
    return inst.operands.size() == vaddr + 2;
  return inst.operands.size() == vaddr + 3 &&
         inst.operands[vaddr + 1].count == 4;
}

bool VectorMemoryOpcode::locate(Wave &wave, const Instruction &inst,
                                Targets &targets) const {
  ArrayRef<Operand> operands =
      ArrayRef(inst.operands).take_back(segment == Segment::Buffer ? 3 : 2);
  const Operand &vaddr = operands[0], &base = operands[1];
  static constexpr Lanes kZeros = {};
  const Lanes &low = vaddr.count > 0 ? wave.getLanes(vaddr) : kZeros;
  const Lanes &high = vaddr.count > 1 ? wave.getLanes(vaddr, 1) : kZeros;
  int32_t offset = inst.modifiers.offset;
  targets.sizes.fill(bytes);

  if (segment == Segment::Buffer) {
    Descriptor descriptor(wave, base);
    bool isIndexed = inst.modifiers.idxen;
    if ((!descriptor.isLinear || (isIndexed && !descriptor.stride)) &&
        wave.getExec()) {
      wave.fail(Fault::UnknownInstruction,
                descriptor.isLinear
                    ? "the emulator does not know an index with a stride of 0"
                    : "the emulator does not know descriptors that swizzle, or "
                      "that add the lane to the index");
      return false;
    }
    // The lane's offset wraps at 32 bits; adding `soffset` does not.
    uint64_t soffset = wave.read32(operands[2]);
    for (unsigned lane = 0; lane < kLanes; ++lane) {
      uint32_t own =
          isIndexed ? low[lane] * descriptor.stride + high[lane] : low[lane];
      uint64_t position = uint32_t(own + offset) + soffset;
      targets.addresses[lane] = descriptor.base + position;
      if (!isIndexed)
        targets.sizes[lane] = descriptor.clip(position, bytes);
      else if (low[lane] >= descriptor.records)
        targets.sizes[lane] = 0;
    }
  } else if (segment == Segment::Scratch) {
    for (unsigned lane = 0; lane < kLanes; ++lane)
      targets.addresses[lane] =
          kScratchAperture + uint32_t(wave.read32(base) + low[lane] + offset);
  } else {
    for (unsigned lane = 0; lane < kLanes; ++lane)
      targets.addresses[lane] =
          wave.read64(base) + Make_64(high[lane], low[lane]) + offset;
  }

  if (!wave.workgroup.dispatch.isTimed())
    return true;
  Segments segments = setVectorMemoryCost(wave.step, targets.addresses,
                                          targets.sizes, wave.getExec(), bytes);
  if (!wave.traffic)
    return true;
  if (isGlobalAtomic())
    wave.traffic->atomicBytes += wave.step.bytes;
  else if (inst.numResults || inst.modifiers.lds)
    wave.traffic->addLoad(segments);
  else
    wave.traffic->storedBytes += wave.step.bytes;
  return true;
}

void VectorMemoryOpcode::rehearse(Wave &wave, const Instruction &inst) const {
  Targets targets;
  if (!locate(wave, inst, targets))
    return;
  const AddressSpace &space = wave.workgroup.dispatch.memory;
  forEachLane(wave.getExec(), [&](unsigned lane) {
    if (targets.sizes[lane] &&
        !space.translate(targets.addresses[lane], targets.sizes[lane]))
      wave.state = Wave::State::Faulted;
  });
}

Lds::Access VectorMemoryOpcode::issue(Wave &wave,
                                      const Instruction &inst) const {
  Ticket ticket = wave.counters.issue(kVectorMemoryQueue, inst);
  if (segment != Segment::Flat)
    return {wave, kVectorMemoryQueue, ticket};
  return {wave, kLdsQueue, wave.counters.issue(kLdsQueue, inst)};
}

static bool isIn(uint64_t aperture, uint64_t address) {
  return address >> 32 == aperture >> 32;
}

/// The host address of a lane's scratch memory, or null after a fault.
static uint8_t *findScratch(Wave &wave, unsigned lane, uint32_t offset,
                            unsigned size) {
  uint64_t limit = wave.workgroup.dispatch.scratchBytes;
  if (uint64_t(offset) + size <= limit)
    return &wave.scratch[lane * limit + offset];
  wave.fail(Fault::OutOfBounds,
            formatv("accesses {0} bytes at scratch offset {1}, but a work-item "
                    "has {2} bytes of scratch",
                    size, offset, limit));
  return nullptr;
}

static void readFlat(const Lds::Access &access, unsigned lane, uint64_t address,
                     unsigned size, void *data) {
  Wave &wave = access.wave;
  if (isIn(kScratchAperture, address)) {
    if (const uint8_t *host = findScratch(wave, lane, address, size))
      std::memcpy(data, host, size);
  } else if (isIn(kLdsAperture, address) && access.queue == kLdsQueue) {
    wave.workgroup.lds.read(access, address, size, data);
  } else if (size) {
    wave.workgroup.memory.read(wave, address, size, data);
  }
}

static void writeFlat(const Lds::Access &access, unsigned lane,
                      uint64_t address, unsigned size, const void *data) {
  Wave &wave = access.wave;
  if (isIn(kScratchAperture, address)) {
    if (uint8_t *host = findScratch(wave, lane, address, size))
      std::memcpy(host, data, size);
  } else if (isIn(kLdsAperture, address) && access.queue == kLdsQueue) {
    wave.workgroup.lds.write(access, address, size, data);
  } else if (size) {
    wave.workgroup.memory.write(wave, address, size, data);
  }
}

bool LoadOpcode::bind(Instruction &inst) const {
  inst.modifiers.lds |= isDirect;
  inst.numResults = !inst.modifiers.lds;
  return bindAddress(inst, inst.numResults) &&
         (inst.modifiers.lds || format.fits(inst.operands[0]));
}

void LoadOpcode::execute(Wave &wave, const Instruction &inst) const {
  Targets targets;
  if (!locate(wave, inst, targets))
    return;
  Lds::Access access = issue(wave, inst);
  // A direct load gives each lane a slot of 4 or 16 bytes.
  uint32_t firstSlot = wave.sgprs[kM0] + inst.modifiers.offset;
  unsigned slotBytes = bytes > 4 ? 16 : 4;

  forEachLane(wave.getExec(), [&](unsigned lane) {
    LaneData data = {};
    readFlat(access, lane, targets.addresses[lane], targets.sizes[lane],
             data.data());
    if (!inst.modifiers.lds)
      return format.scatter(wave, inst.operands[0], lane, data);
    if (bytes < 4)
      format.widen(wave, data[0], data[0]);
    wave.workgroup.lds.write(access, firstSlot + lane * slotBytes,
                             4 * format.getDwords(), data.data());
  });
}

bool StoreOpcode::bind(Instruction &inst) const {
  if (!bindAddress(inst, 1) || inst.modifiers.lds)
    return false;
  if (segment != Segment::Buffer)
    std::swap(inst.operands[0], inst.operands[1]);
  return format.fits(inst.operands[0]);
}

void StoreOpcode::execute(Wave &wave, const Instruction &inst) const {
  Targets targets;
  if (!locate(wave, inst, targets))
    return;
  Lds::Access access = issue(wave, inst);
  forEachLane(wave.getExec(), [&](unsigned lane) {
    writeFlat(access, lane, targets.addresses[lane], targets.sizes[lane],
              format.gather(wave, inst.operands[0], lane).data());
  });
}

bool AtomicOpcode::bind(Instruction &inst) const {
  if (segment == Segment::Buffer) {
    // With `sc0`, the old value replaces the first registers of the data.
    if (inst.operands.empty())
      return false;
    inst.numResults = inst.modifiers.glc;
    if (inst.numResults)
      inst.operands.insert(inst.operands.begin(),
                           Operand::makeRegister(Operand::Vector,
                                                 inst.operands[0].reg,
                                                 bytes / 4));
    return bindAddress(inst, inst.numResults + 1);
  }
  inst.numResults = inst.operands.size() == (segment == Segment::Flat ? 3 : 4);
  if (!bindAddress(inst, inst.numResults + 1))
    return false;
  std::swap(inst.operands[inst.numResults], inst.operands[inst.numResults + 1]);
  return true;
}

void AtomicOpcode::execute(Wave &wave, const Instruction &inst) const {
  Targets targets;
  if (!locate(wave, inst, targets))
    return;
  Lds::Access access = issue(wave, inst);
  access.isAtomic = true;
  const Operand &data = inst.operands[inst.numResults];

  forEachLane(wave.getExec(), [&](unsigned lane) {
    uint64_t address = targets.addresses[lane], old = 0;
    auto getUpdated = [&] {
      unsigned compared = operation.compares ? bytes / 4 : 0;
      return operation.apply(
          old, readAtomicValue(wave, data, 0, bytes, lane),
          readAtomicValue(wave, data, compared, bytes, lane));
    };
    if (isIn(kLdsAperture, address)) {
      readFlat(access, lane, address, bytes, &old);
      uint64_t updated = getUpdated();
      writeFlat(access, lane, address, bytes, &updated);
    } else if (targets.sizes[lane] == bytes) {
      if (uint8_t *host = wave.workgroup.memory.update(wave, address, bytes)) {
        std::memcpy(&old, host, bytes);
        uint64_t updated = getUpdated();
        std::memcpy(host, &updated, bytes);
      }
    }
    if (inst.numResults)
      TransferFormat{bytes}.scatter(wave, inst.operands[0], lane,
                                    {Lo_32(old), Hi_32(old)});
  });
}

static void addSegment(OpcodeTable &table, StringRef prefix, Segment segment) {
  auto load = [&](const Twine &name, TransferFormat format) {
    table.add<LoadOpcode>(prefix + "_load_" + name, segment, format);
    if (segment == Segment::Global || segment == Segment::Scratch)
      table.add<LoadOpcode>(prefix + "_load_lds_" + name, segment, format,
                            /*isDirect=*/true);
  };
  auto store = [&](const Twine &name, TransferFormat format) {
    table.add<StoreOpcode>(prefix + "_store_" + name, segment, format);
  };
  for (unsigned dwords : {1, 2, 3, 4}) {
    std::string name =
        dwords == 1 ? "dword" : "dwordx" + std::to_string(dwords);
    load(name, {4 * dwords});
    store(name, {4 * dwords});
  }
  for (unsigned bytes : {1, 2}) {
    StringRef type = bytes == 1 ? "byte" : "short";
    store(type, {bytes});
    store(type + "_d16_hi", {bytes, false, TransferFormat::HighHalf});
    load("u" + type, {bytes, false});
    load("s" + type, {bytes, true});
  }
  for (auto part : {TransferFormat::LowHalf, TransferFormat::HighHalf}) {
    StringRef suffix = part == TransferFormat::LowHalf ? "_d16" : "_d16_hi";
    load("ubyte" + suffix, {1, false, part});
    load("sbyte" + suffix, {1, true, part});
    load("short" + suffix, {2, false, part});
  }
  if (segment != Segment::Scratch)
    for (const AtomicOperation &operation : getAtomicOperations())
      table.add<AtomicOpcode>(prefix + "_atomic_" + operation.memoryName,
                              segment, operation);
}

void mlir::pto::emu::addMemoryOps(OpcodeTable &table) {
  addSegment(table, "buffer", Segment::Buffer);
  addSegment(table, "global", Segment::Global);
  addSegment(table, "scratch", Segment::Scratch);
  addSegment(table, "flat", Segment::Flat);
}
