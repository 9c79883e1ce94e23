//===- LdsOps.cpp - DS instructions ---------------------------------------===//

#include "Isa/Transfer.h"
#include "Machine/Workgroup.h"
#include "Timing/MemoryCost.h"

using namespace llvm;
using namespace mlir::pto::emu;

static Lds::Access issue(Wave &wave, const Instruction &inst) {
  return {wave, kLdsQueue, wave.counters.issue(kLdsQueue, inst)};
}

/// The addresses of one access of an instruction, whose cost is noted too.
static Lanes locate(Wave &wave, const Operand &base, uint32_t offset,
                    unsigned bytes, bool isWrite) {
  Lanes addresses = wave.getLanes(base);
  for (uint32_t &address : addresses)
    address += offset;
  const Dispatch &dispatch = wave.workgroup.dispatch;
  if (dispatch.isTimed())
    addLdsCost(wave.step, *dispatch.program.chip, addresses, wave.getExec(),
               bytes, isWrite);
  return addresses;
}

namespace {
/// `ds_read vdst, vaddr` and `ds_write vaddr, vdata`, and the forms that make
/// two accesses, whose offsets count in units of `pairStride` bytes.
class LdsTransferOpcode : public Opcode {
public:
  LdsTransferOpcode(bool isWrite, TransferFormat format,
                    unsigned pairStride = 0)
      : Opcode(Unit::Lds), isWrite(isWrite), format(format),
        pairStride(pairStride) {}

  bool bind(Instruction &inst) const override {
    inst.numResults = !isWrite;
    if (inst.modifiers.gds ||
        inst.operands.size() != 1 + (isWrite ? getAccesses() : 1))
      return false;
    if (isWrite)
      return all_of(drop_begin(inst.operands),
                    [&](const Operand &data) { return format.fits(data); });
    return inst.operands[0].count == getAccesses() * format.getDwords();
  }

  void execute(Wave &wave, const Instruction &inst) const override {
    Lds &lds = wave.workgroup.lds;
    Lds::Access access = issue(wave, inst);
    // A result may overwrite the address.
    std::array<Lanes, 2> addresses;
    for (unsigned i = 0; i < getAccesses(); ++i)
      addresses[i] = locate(wave, inst.operands[!isWrite], getOffset(inst, i),
                            format.bytes, isWrite);

    for (unsigned i = 0; i < getAccesses(); ++i) {
      Operand registers = inst.operands[isWrite ? 1 + i : 0];
      if (!isWrite)
        registers.reg += i * format.getDwords();
      forEachLane(wave.getExec(), [&](unsigned lane) {
        LaneData data = {};
        if (isWrite) {
          data = format.gather(wave, registers, lane);
          lds.write(access, addresses[i][lane], format.bytes, data.data());
        } else {
          lds.read(access, addresses[i][lane], format.bytes, data.data());
          format.scatter(wave, registers, lane, data);
        }
      });
    }
  }

  void rehearse(Wave &wave, const Instruction &inst) const override {
    for (unsigned i = 0; i < getAccesses(); ++i)
      locate(wave, inst.operands[!isWrite], getOffset(inst, i), format.bytes,
             isWrite);
  }

  bool writesLdsBytes(const Instruction &) const override {
    return isWrite && format.bytes < 4;
  }

private:
  unsigned getAccesses() const { return pairStride ? 2 : 1; }
  uint32_t getOffset(const Instruction &inst, unsigned access) const {
    if (!pairStride)
      return inst.modifiers.offset;
    return pairStride *
           (access ? inst.modifiers.offset1 : inst.modifiers.offset0);
  }

  bool isWrite;
  TransferFormat format;
  unsigned pairStride;
};

/// `ds_<op> [vdst,] vaddr, [compared,] value`.
class LdsAtomicOpcode : public Opcode {
public:
  LdsAtomicOpcode(const AtomicOperation &operation, bool returnsOld)
      : Opcode(Unit::Lds), operation(operation), returnsOld(returnsOld) {}

  bool bind(Instruction &inst) const override {
    inst.numResults = returnsOld;
    return !inst.modifiers.gds &&
           inst.operands.size() == returnsOld + 2u + operation.compares;
  }

  void execute(Wave &wave, const Instruction &inst) const override {
    Lds::Access access = issue(wave, inst);
    access.isAtomic = true;
    unsigned bytes = operation.bytes;
    Lanes addresses = locate(wave, inst.operands[returnsOld],
                             inst.modifiers.offset, bytes, /*isWrite=*/true);
    forEachLane(wave.getExec(), [&](unsigned lane) {
      uint64_t old = 0;
      wave.workgroup.lds.read(access, addresses[lane], bytes, &old);
      uint64_t updated = operation.apply(
          old, readAtomicValue(wave, inst.operands.back(), 0, bytes, lane),
          readAtomicValue(wave, inst.operands[returnsOld + 1], 0, bytes, lane));
      wave.workgroup.lds.write(access, addresses[lane], bytes, &updated);
      if (returnsOld)
        TransferFormat{bytes}.scatter(wave, inst.operands[0], lane,
                                      {Lo_32(old), Hi_32(old)});
    });
  }

  void rehearse(Wave &wave, const Instruction &inst) const override {
    locate(wave, inst.operands[returnsOld], inst.modifiers.offset,
           operation.bytes, /*isWrite=*/true);
  }

private:
  const AtomicOperation &operation;
  bool returnsOld;
};

class TransposeOpcode : public SimpleOpcode {
public:
  explicit TransposeOpcode(Function function)
      : SimpleOpcode(Unit::Lds, 1, 1, function) {}

  void rehearse(Wave &wave, const Instruction &inst) const override {
    locate(wave, inst.operands[1], inst.modifiers.offset, 8, /*isWrite=*/false);
  }
};
} // namespace

/// Each row of 16 lanes reads a matrix of `Width`-bit elements that is 16 wide,
/// and each lane receives a column of it.
template <unsigned Width>
static void readTransposed(Wave &wave, const Instruction &inst) {
  constexpr unsigned kElements = 64 / Width;
  if (!wave.requireFullExec())
    return;
  Lds::Access access = issue(wave, inst);
  Lanes addresses = locate(wave, inst.operands[1], inst.modifiers.offset, 8,
                           /*isWrite=*/false);
  std::array<uint64_t, kLanes> read = {};
  for (unsigned lane = 0; lane < kLanes; ++lane)
    wave.workgroup.lds.read(access, addresses[lane], 8, &read[lane]);

  for (unsigned lane = 0; lane < kLanes; ++lane) {
    unsigned column = lane % 16;
    uint64_t value = 0;
    for (unsigned element = 0; element < kElements; ++element) {
      uint64_t source =
          read[lane - column + (16 * element + column) / kElements];
      value |= (source >> column % kElements * Width &
                maskTrailingOnes<uint64_t>(Width))
               << element * Width;
    }
    TransferFormat{8}.scatter(wave, inst.operands[0], lane,
                              {Lo_32(value), Hi_32(value)});
  }
}

/// Sets each lane of the result to lane `getSource(lane)` of `data`.
template <typename Function>
static void gatherLanes(Wave &wave, const Instruction &inst,
                        const Operand &data, Function getSource) {
  issue(wave, inst);
  addLaneExchangeCost(wave.step);
  uint64_t exec = wave.getExec();
  Lanes result;
  for (unsigned lane = 0; lane < kLanes; ++lane) {
    unsigned source = getSource(lane);
    result[lane] = exec >> source & 1 ? wave.getLanes(data)[source] : 0;
  }
  wave.writeLanes(inst.operands[0], 0, result, exec);
}

static unsigned getAddressedLane(Wave &wave, const Instruction &inst,
                                 unsigned lane) {
  return (wave.getLanes(inst.operands[1])[lane] + inst.modifiers.offset) / 4 %
         kLanes;
}

static void permuteBackward(Wave &wave, const Instruction &inst) {
  gatherLanes(wave, inst, inst.operands[2], [&](unsigned lane) {
    return getAddressedLane(wave, inst, lane);
  });
}

static void permuteForward(Wave &wave, const Instruction &inst) {
  issue(wave, inst);
  addLaneExchangeCost(wave.step);
  Lanes result = {};
  forEachLane(wave.getExec(), [&](unsigned lane) {
    result[getAddressedLane(wave, inst, lane)] =
        wave.getLanes(inst.operands[2])[lane];
  });
  wave.writeLanes(inst.operands[0], 0, result, wave.getExec());
}

static void swizzle(Wave &wave, const Instruction &inst) {
  unsigned pattern = inst.getImmediate();
  if (pattern >= 0xC000)
    return wave.fail(Fault::UnknownInstruction,
                     "the emulator lacks the rotate and FFT swizzles");
  gatherLanes(wave, inst, inst.operands[1], [&](unsigned lane) {
    if (pattern & 0x8000)
      return (lane & ~3) | (pattern >> 2 * (lane & 3) & 3);
    return (lane & 32) |
           ((((lane & pattern) | pattern >> 5) ^ pattern >> 10) & 31);
  });
}

void mlir::pto::emu::addLdsOps(OpcodeTable &table) {
  auto add = [&](const Twine &name, bool isWrite, TransferFormat format,
                 unsigned pairStride = 0) {
    table.add<LdsTransferOpcode>((isWrite ? "ds_write" : "ds_read") + name,
                                 isWrite, format, pairStride);
  };
  for (bool isWrite : {false, true}) {
    for (unsigned bytes : {4, 8, 12, 16})
      add("_b" + Twine(8 * bytes), isWrite, {bytes});
    for (unsigned bytes : {4, 8}) {
      add("2_b" + Twine(8 * bytes), isWrite, {bytes}, bytes);
      add("2st64_b" + Twine(8 * bytes), isWrite, {bytes}, 64 * bytes);
    }
  }
  for (unsigned bytes : {1, 2}) {
    std::string bits = std::to_string(8 * bytes);
    add("_b" + bits, true, {bytes});
    add("_b" + bits + "_d16_hi", true,
        {bytes, false, TransferFormat::HighHalf});
    for (bool isSigned : {false, true}) {
      std::string type = (isSigned ? "_i" : "_u") + bits;
      add(type, false, {bytes, isSigned});
      add(type + "_d16", false, {bytes, isSigned, TransferFormat::LowHalf});
      add(type + "_d16_hi", false, {bytes, isSigned, TransferFormat::HighHalf});
    }
  }

  for (const AtomicOperation &operation : getAtomicOperations())
    for (bool returnsOld : {false, true})
      table.add<LdsAtomicOpcode>(Twine("ds_") + operation.ldsName +
                                     (returnsOld ? "_rtn_" : "_") +
                                     operation.ldsType,
                                 operation, returnsOld);

  auto addSimple = [&](StringRef name, unsigned sources,
                       SimpleOpcode::Function function) {
    table.add<SimpleOpcode>(name, Unit::Lds, 1, sources, function);
  };
  table.add<TransposeOpcode>("ds_read_b64_tr_b16", readTransposed<16>);
  table.add<TransposeOpcode>("ds_read_b64_tr_b8", readTransposed<8>);
  table.add<TransposeOpcode>("ds_read_b64_tr_b4", readTransposed<4>);
  addSimple("ds_bpermute_b32", 2, permuteBackward);
  addSimple("ds_permute_b32", 2, permuteForward);
  addSimple("ds_swizzle_b32", 1, swizzle);
}
