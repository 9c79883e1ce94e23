//===- ScalarMemoryOps.cpp - Scalar loads, stores and atomics -------------===//

#include "Isa/Transfer.h"
#include "Machine/Workgroup.h"

using namespace llvm;
using namespace mlir::pto::emu;

/// Whether the operands are data, a base of `baseRegisters`, and an offset.
static bool hasScalarOperands(const Instruction &inst, unsigned baseRegisters) {
  return inst.operands.size() == 3 &&
         inst.operands[0].kind == Operand::Scalar &&
         inst.operands[1].count == baseRegisters;
}

namespace {
/// `s_load sdst, base, offset` and `s_buffer_load sdst, descriptor, offset`.
class ScalarLoadOpcode : public Opcode {
public:
  explicit ScalarLoadOpcode(bool isBuffer)
      : Opcode(Unit::ScalarMemory), isBuffer(isBuffer) {}

  bool bind(Instruction &inst) const override {
    inst.numResults = 1;
    return hasScalarOperands(inst, isBuffer ? 4 : 2);
  }
  void execute(Wave &wave, const Instruction &inst) const override;

private:
  bool isBuffer;
};

/// `s_store sdata, base, offset`.
class ScalarStoreOpcode : public Opcode {
public:
  ScalarStoreOpcode() : Opcode(Unit::ScalarMemory) {}

  bool bind(Instruction &inst) const override {
    return hasScalarOperands(inst, 2);
  }
  void execute(Wave &wave, const Instruction &inst) const override;
};

/// `s_atomic sdata, base, offset`. With `glc`, the old value replaces the first
/// registers of the data.
class ScalarAtomicOpcode : public Opcode {
public:
  explicit ScalarAtomicOpcode(const AtomicOperation &operation)
      : Opcode(Unit::ScalarMemory), operation(operation) {}

  bool bind(Instruction &inst) const override;
  void execute(Wave &wave, const Instruction &inst) const override;
  bool isGlobalAtomic() const override { return true; }

private:
  const AtomicOperation &operation;
};
} // namespace

static uint64_t getScalarOffset(const Wave &wave, const Instruction &inst) {
  const Operand &offset = inst.operands.back();
  return (offset.isRegister() ? wave.read32(offset) : offset.bits64) +
         inst.modifiers.offset;
}

static uint64_t getScalarAddress(const Wave &wave, const Instruction &inst) {
  return (wave.read64(inst.operands.end()[-2]) + getScalarOffset(wave, inst)) &
         ~uint64_t(3);
}

void ScalarStoreOpcode::execute(Wave &wave, const Instruction &inst) const {
  const Operand &data = inst.operands[0];
  wave.workgroup.memory.write(wave, getScalarAddress(wave, inst),
                              4 * data.count, &wave.sgprs[data.reg]);
  wave.counters.issue(kScalarQueue, inst);
}

bool ScalarAtomicOpcode::bind(Instruction &inst) const {
  if (!hasScalarOperands(inst, 2))
    return false;
  inst.numResults = inst.modifiers.glc;
  if (inst.numResults)
    inst.operands.insert(inst.operands.begin(),
                         Operand::makeRegister(Operand::Scalar,
                                               inst.operands[0].reg,
                                               operation.bytes / 4));
  return true;
}

void ScalarAtomicOpcode::execute(Wave &wave, const Instruction &inst) const {
  unsigned bytes = operation.bytes;
  uint8_t *host =
      wave.workgroup.memory.update(wave, getScalarAddress(wave, inst), bytes);
  if (!host)
    return;
  const uint32_t *data = &wave.sgprs[inst.operands[inst.numResults].reg];
  uint64_t old = 0, value = 0, compared = 0;
  std::memcpy(&old, host, bytes);
  std::memcpy(&value, data, bytes);
  if (operation.compares)
    std::memcpy(&compared, data + bytes / 4, bytes);
  uint64_t updated = operation.apply(old, value, compared);
  std::memcpy(host, &updated, bytes);
  if (inst.numResults)
    wave.writeScalar(inst.operands[0], old);
  wave.counters.issue(kScalarQueue, inst);
}

void ScalarLoadOpcode::execute(Wave &wave, const Instruction &inst) const {
  const Operand &result = inst.operands[0], &base = inst.operands[1];
  uint64_t offset = getScalarOffset(wave, inst);
  unsigned dwords = result.count;
  uint64_t address = wave.read64(base) + offset;
  if (isBuffer) {
    Descriptor descriptor(wave, base);
    address = descriptor.base + offset;
    dwords = descriptor.clip(offset, 4 * dwords) / 4;
  }
  address &= ~uint64_t(3);

  // LLVM widens a scalar load up to its alignment, which is safe on hardware.
  // What an aligned load finds past the end of a buffer is poison here.
  const AddressSpace &space = wave.workgroup.dispatch.memory;
  std::array<uint32_t, 16> data = {};
  unsigned bytes = 4 * dwords;
  std::fill_n(data.begin(), dwords, kPoison);
  if (bytes && address % bytes == 0 && space.translate(address, 1))
    while (!space.translate(address, bytes))
      --bytes;
  if (bytes)
    wave.workgroup.memory.read(wave, address, bytes, data.data());
  std::copy_n(data.begin(), result.count, &wave.sgprs[result.reg]);
  wave.counters.issue(kScalarQueue, inst);
}

void mlir::pto::emu::addScalarMemoryOps(OpcodeTable &table) {
  for (StringRef width : {"", "x2", "x4", "x8", "x16"}) {
    table.add<ScalarLoadOpcode>("s_load_dword" + width, /*isBuffer=*/false);
    table.add<ScalarLoadOpcode>("s_buffer_load_dword" + width,
                                /*isBuffer=*/true);
  }
  for (StringRef width : {"", "x2", "x4"})
    table.add<ScalarStoreOpcode>("s_store_dword" + width);
  for (const AtomicOperation &operation : getAtomicOperations())
    if (!StringRef(operation.ldsType).contains('f'))
      table.add<ScalarAtomicOpcode>(Twine("s_atomic_") + operation.memoryName,
                                    operation);
}
