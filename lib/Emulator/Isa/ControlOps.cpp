//===- ControlOps.cpp - Branches, waits, barriers and modes ---------------===//

#include "Machine/Workgroup.h"

#include "llvm/Support/MathExtras.h"

using namespace llvm;
using namespace mlir::pto::emu;

namespace {
class BranchOpcode : public Opcode {
public:
  using Condition = bool (*)(const Wave &);

  explicit BranchOpcode(Condition condition)
      : Opcode(Unit::Branch), condition(condition) {}

  bool bind(Instruction &inst) const override {
    inst.branchTarget = inst.address + 4 + 4 * int16_t(inst.getImmediate());
    return true;
  }
  void execute(Wave &wave, const Instruction &inst) const override {
    bool isTaken = condition(wave);
    if (isTaken)
      wave.jumpTo(*inst.branchTarget);
    if (inst.closesPollingLoop)
      wave.closePollingLoop(isTaken);
  }

private:
  Condition condition;
};

/// The operand `hwreg(id, offset, width)`.
struct HardwareField {
  explicit HardwareField(uint16_t immediate)
      : isMode((immediate & 63) == 1), shift(immediate >> 6 & 31),
        mask(maskTrailingOnes<uint32_t>((immediate >> 11) + 1) << shift) {}

  bool isMode;
  unsigned shift;
  uint32_t mask;
};
} // namespace

static void setHardwareRegister(Wave &wave, const Instruction &inst) {
  constexpr uint32_t kDenormalFields = 0xF0;
  HardwareField field(inst.getImmediate());
  uint32_t value = wave.read32(inst.operands[1]) << field.shift & field.mask;
  if (!field.isMode || (value & ~kDenormalFields))
    return wave.fail(Fault::UnknownInstruction,
                     "the emulator can set only the denormal modes");
  wave.mode = (wave.mode & ~field.mask) | value;
}

static void getHardwareRegister(Wave &wave, const Instruction &inst) {
  HardwareField field(inst.getImmediate());
  if (!field.isMode)
    return wave.fail(Fault::UnknownInstruction,
                     "the emulator can read only the MODE register");
  wave.writeScalar(inst.operands[0], (wave.mode & field.mask) >> field.shift);
}

static void saveNextAddress(Wave &wave, const Instruction &inst) {
  wave.writeScalar(inst.operands[0], wave.workgroup.dispatch.imageAddress +
                                         inst.address + inst.size);
}

static void jumpToOperand(Wave &wave, const Instruction &inst) {
  wave.jumpTo(wave.read64(inst.operands.back()) -
              wave.workgroup.dispatch.imageAddress);
}

/// Copies between scalar registers, with M0 added to the number of one.
template <unsigned Indexed>
static void moveRelative(Wave &wave, const Instruction &inst) {
  std::array<Operand, 2> operands = {inst.operands[0], inst.operands[1]};
  Operand &indexed = operands[Indexed];
  if (uint64_t(wave.sgprs[kM0]) + indexed.reg + indexed.count > kVcc)
    return wave.fail(Fault::OutOfBounds, "M0 leads past the last SGPR");
  indexed.reg += wave.sgprs[kM0];
  wave.writeScalar(operands[0], wave.read64(operands[1]));
}

/// Instructions that index an array which is kept in registers.
static void addIndexingOps(OpcodeTable &table) {
  for (StringRef type : {"b32", "b64"}) {
    table.add<SimpleOpcode>("s_movreld_" + type, Unit::Scalar, 1, 1,
                            moveRelative<0>);
    table.add<SimpleOpcode>("s_movrels_" + type, Unit::Scalar, 1, 1,
                            moveRelative<1>);
  }
  table.add<SimpleOpcode>("s_set_gpr_idx_on", Unit::Scalar, 0, 1,
                          [](Wave &wave, const Instruction &inst) {
                            wave.sgprs[kM0] =
                                wave.read32(inst.operands[0]) & 0xFF;
                            wave.indexedOperands = inst.words[0] >> 8 & 15;
                          });
  table.add<SimpleOpcode>(
      "s_set_gpr_idx_off", Unit::Scalar, 0, 0,
      [](Wave &wave, const Instruction &) { wave.indexedOperands = 0; });
}

void mlir::pto::emu::addControlOps(OpcodeTable &table) {
  addIndexingOps(table);
  auto branch = [&](StringRef name, BranchOpcode::Condition condition) {
    table.add<BranchOpcode>(name, condition);
  };
  branch("s_branch", [](const Wave &) { return true; });
  branch("s_cbranch_scc0", [](const Wave &wave) { return !wave.scc; });
  branch("s_cbranch_scc1", [](const Wave &wave) { return wave.scc; });
  branch("s_cbranch_vccz",
         [](const Wave &wave) { return wave.readPair(kVcc) == 0; });
  branch("s_cbranch_vccnz",
         [](const Wave &wave) { return wave.readPair(kVcc) != 0; });
  branch("s_cbranch_execz",
         [](const Wave &wave) { return wave.getExec() == 0; });
  branch("s_cbranch_execnz",
         [](const Wave &wave) { return wave.getExec() != 0; });

  table.add<SimpleOpcode>("s_getpc_b64", Unit::Scalar, 1, 0, saveNextAddress);
  table.add<SimpleOpcode>("s_setpc_b64", Unit::Branch, 0, 1, jumpToOperand);
  table.add<SimpleOpcode>("s_swappc_b64", Unit::Branch, 1, 1,
                          [](Wave &wave, const Instruction &inst) {
                            jumpToOperand(wave, inst);
                            saveNextAddress(wave, inst);
                          });

  auto op = [&](StringRef name, Unit unit, SimpleOpcode::Function function) {
    table.add<SimpleOpcode>(name, unit, 0, 0, function);
  };
  op("s_waitcnt", Unit::Wait, [](Wave &wave, const Instruction &inst) {
    wave.counters.wait(WaitCount(inst.getImmediate()));
  });
  op("s_barrier", Unit::Barrier, [](Wave &wave, const Instruction &) {
    wave.state = Wave::State::AtBarrier;
  });
  op("s_endpgm", Unit::Scalar, [](Wave &wave, const Instruction &) {
    wave.counters.retireAll();
    wave.state = Wave::State::Ended;
  });
  op("s_trap", Unit::Scalar, [](Wave &wave, const Instruction &) {
    wave.fail(Fault::Trap, "the kernel traps");
  });

  // These matter to timing and caches only.
  auto doNothing = [](Wave &, const Instruction &) {};
  op("s_nop", Unit::Nop, doNothing);
  op("v_nop", Unit::Vector, doNothing);
  op("s_setprio", Unit::Priority, doNothing);
  for (StringRef name : {"s_sleep", "s_icache_inv", "s_dcache_inv",
                         "s_dcache_wb", "buffer_inv", "buffer_wbl2"})
    op(name, Unit::Scalar, doNothing);

  for (StringRef name : {"s_setreg_b32", "s_setreg_imm32_b32"})
    table.add<SimpleOpcode>(name, Unit::Scalar, 0, 2, setHardwareRegister);
  table.add<SimpleOpcode>("s_getreg_b32", Unit::Scalar, 1, 1,
                          getHardwareRegister);
}
