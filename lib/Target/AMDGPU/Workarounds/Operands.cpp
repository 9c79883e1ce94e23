//===- Operands.cpp - Mends the operands of machine instructions ----------===//

#include "MachineCode.h"
#include "Workarounds.h"

#include "llvm/CodeGen/MachineInstrBuilder.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"

using namespace llvm;
using namespace mlir::pto;

//===----------------------------------------------------------------------===//
// Scalar operands of inline assembly
//===----------------------------------------------------------------------===//

static unsigned getWordIndex(const TargetRegisterInfo &registers,
                             unsigned word) {
  for (unsigned index = 1; index < registers.getNumSubRegIndices(); ++index)
    if (registers.getSubRegIdxSize(index) == 32 &&
        registers.getSubRegIdxOffset(index) == 32 * word)
      return index;
  llvm_unreachable("no register has so many words");
}

/// Returns a register of class `scalars` with the first lane of `operand`.
static Register readFirstLane(MachineOperand &operand,
                              const TargetRegisterClass *scalars) {
  MachineInstr &user = *operand.getParent();
  MachineFunction &function = *user.getMF();
  MachineRegisterInfo &virtuals = function.getRegInfo();
  const TargetInstrInfo &info = *function.getSubtarget().getInstrInfo();
  const TargetRegisterInfo &registers = *virtuals.getTargetRegisterInfo();
  static const unsigned kRead = amdgpu::findOpcode(info, "V_READFIRSTLANE_B32");

  auto build = [&](unsigned opcode, const TargetRegisterClass *result) {
    return BuildMI(
        *user.getParent(), user, user.getDebugLoc(), info.get(opcode),
        virtuals.createVirtualRegister(registers.getAllocatableClass(result)));
  };
  unsigned words = registers.getRegSizeInBits(*scalars) / 32;
  SmallVector<Register> parts;
  for (unsigned word = 0; word < words; ++word) {
    unsigned index = registers.composeSubRegIndices(
        operand.getSubReg(), words > 1 ? getWordIndex(registers, word) : 0);
    // The copy also serves a value that is in AGPRs.
    Register lanes =
        build(TargetOpcode::COPY, info.getRegClass(info.get(kRead), 1))
            .addReg(operand.getReg(), {}, index)
            .getReg(0);
    parts.push_back(build(kRead, info.getRegClass(info.get(kRead), 0))
                        .addReg(lanes)
                        .getReg(0));
  }
  if (words == 1)
    return build(TargetOpcode::COPY, scalars).addReg(parts[0]).getReg(0);
  MachineInstrBuilder whole = build(TargetOpcode::REG_SEQUENCE, scalars);
  for (auto [word, part] : enumerate(parts))
    whole.addReg(part).addImm(getWordIndex(registers, word));
  return whole.getReg(0);
}

// A value that is the same in all lanes may still be computed in vector
// registers. Other instructions then get it moved, but inline assembly ends in
// "illegal VGPR to SGPR copy". We found no report of this case; 144008 and
// 131752 are others.
bool amdgpu::legalizeScalarAsmOperands(MachineFunction &function) {
  MachineRegisterInfo &virtuals = function.getRegInfo();
  const TargetInstrInfo *info = function.getSubtarget().getInstrInfo();
  const TargetRegisterInfo *registers = virtuals.getTargetRegisterInfo();
  bool changed = false;
  for (MachineBasicBlock &block : function) {
    for (MachineInstr &inst : block) {
      if (!inst.isInlineAsm())
        continue;
      for (MachineOperand &use : inst.all_uses()) {
        if (!use.getReg().isVirtual())
          continue;
        const TargetRegisterClass *wanted =
            inst.getRegClassConstraint(use.getOperandNo(), info, registers);
        if (!wanted || registers->isDivergentRegClass(wanted) ||
            !registers->isDivergentRegClass(virtuals.getRegClass(use.getReg())))
          continue;
        use.setReg(readFirstLane(use, wanted));
        use.setSubReg(0);
        changed = true;
      }
    }
  }
  return changed;
}

//===----------------------------------------------------------------------===//
// SCC of a masked comparison
//===----------------------------------------------------------------------===//

// Before a branch, `vcc = exec & vcc` is removed if a vector comparison wrote
// VCC, even if a select uses its SCC (215829).
bool amdgpu::recomputeSccOfMasks(MachineFunction &function) {
  const TargetInstrInfo &info = *function.getSubtarget().getInstrInfo();
  const TargetRegisterInfo *registers =
      function.getSubtarget().getRegisterInfo();
  static const unsigned kAnd = findOpcode(info, "S_AND_B64");
  static const unsigned kCompare = findOpcode(info, "S_CMP_LG_U64");

  bool changed = false;
  for (MachineBasicBlock &block : function) {
    for (MachineInstr &inst : block) {
      if (inst.getOpcode() != kAnd || inst.allImplicitDefsAreDead())
        continue;
      MachineOperand &mask = inst.getOperand(0);
      if (StringRef(registers->getName(mask.getReg())) != "VCC" ||
          !inst.readsRegister(mask.getReg(), registers))
        continue;
      mask.setIsDead(false);
      BuildMI(block, std::next(inst.getIterator()), inst.getDebugLoc(),
              info.get(kCompare))
          .addReg(mask.getReg())
          .addImm(0);
      changed = true;
    }
  }
  return changed;
}

//===----------------------------------------------------------------------===//
// A bit that is tested twice
//===----------------------------------------------------------------------===//

static bool masksOneBit(const MachineInstr &inst) {
  auto isOneBit = [&](const MachineOperand &operand) {
    const MachineOperand *number = &operand;
    if (operand.isReg() && operand.getReg().isVirtual())
      if (const MachineInstr *move =
              inst.getMF()->getRegInfo().getVRegDef(operand.getReg());
          move && move->isMoveImmediate())
        number = &move->getOperand(1);
    return number->isImm() &&
           (isPowerOf2_64(number->getImm()) || number->getImm() == INT32_MIN);
  };
  return amdgpu::getOpcodeName(inst).starts_with("S_AND_B") &&
         any_of(inst.explicit_uses(), isOneBit);
}

// A first comparison gives way to the SCC of the `and`. A second one, for the
// opposite, then turns that `and` into `s_bitcmp0`, which reverses the first
// too. We found no report.
bool amdgpu::separateBitTests(MachineFunction &function) {
  MachineRegisterInfo &virtuals = function.getRegInfo();
  const TargetInstrInfo &info = *function.getSubtarget().getInstrInfo();
  bool changed = false;
  for (MachineBasicBlock &block : function) {
    SmallDenseSet<Register> tested;
    for (MachineInstr &inst : block) {
      if (!getOpcodeName(inst).starts_with("S_CMP") ||
          !inst.getOperand(0).isReg())
        continue;
      Register bit = inst.getOperand(0).getReg();
      MachineInstr *mask = bit.isVirtual() ? virtuals.getVRegDef(bit) : nullptr;
      if (!mask || !masksOneBit(*mask) || tested.insert(bit).second)
        continue;
      Register copy = virtuals.cloneVirtualRegister(bit);
      BuildMI(block, inst, inst.getDebugLoc(), info.get(TargetOpcode::COPY),
              copy)
          .addReg(bit);
      inst.getOperand(0).setReg(copy);
      virtuals.clearKillFlags(bit);
      changed = true;
    }
  }
  return changed;
}

//===----------------------------------------------------------------------===//
// Packed f32
//===----------------------------------------------------------------------===//

/// Whether the low result takes the low half of the first source and the high
/// half of the second: `op_sel:[0,1]`.
static bool hasErratumForm(const MachineInstr &inst) {
  // The result is followed by each source's modifiers and the source.
  constexpr unsigned kFirstModifiers = 1, kSecondModifiers = 3, kOpSel = 1 << 2;
  return is_contained({"V_PK_ADD_F32", "V_PK_MUL_F32", "V_PK_FMA_F32"},
                      amdgpu::getOpcodeName(inst)) &&
         !(inst.getOperand(kFirstModifiers).getImm() & kOpSel) &&
         (inst.getOperand(kSecondModifiers).getImm() & kOpSel);
}

// While MFMAs run on its compute unit, gfx950 can read that high half as zero
// (pull request 2459 to ROCm/rocMLIR). `op_sel:[1,0]` is right, and is free.
bool amdgpu::commutePackedF32(MachineFunction &function) {
  const TargetInstrInfo &info = *function.getSubtarget().getInstrInfo();
  bool changed = false;
  for (MachineBasicBlock &block : function) {
    for (MachineInstr &inst : block.instrs()) {
      if (!hasErratumForm(inst))
        continue;
      if (!info.commuteInstruction(inst) || hasErratumForm(inst))
        inst.emitGenericError("cannot avoid the packed f32 erratum");
      changed = true;
    }
  }
  return changed;
}
