//===- Accumulators.cpp - Keep each sum in its own registers --------------===//

#include "Accumulators.h"

#include "Workarounds/MachineCode.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/CodeGen/MachineInstrBuilder.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"

using namespace llvm;
using namespace mlir::pto;

static constexpr unsigned kResult = 0, kAddend = 3;

static bool isMfma(const MachineInstr &inst) {
  return amdgpu::getOpcodeName(inst).starts_with("V_MFMA_");
}

static bool passesOn(const MachineInstr &inst) {
  return inst.isPHI() || inst.isFullCopy();
}

static bool takesAgprs(const MachineOperand &use) {
  const MachineInstr &user = *use.getParent();
  return user.isPHI() || user.isCopy() ||
         (isMfma(user) && use.getOperandNo() == kAddend);
}

/// Gives `value` the class `wanted`. Arithmetic gets a copy in the old one, as
/// late as its block allows.
static void moveToClass(Register value, const TargetRegisterClass *wanted,
                        MachineRegisterInfo &registers) {
  const TargetRegisterClass *old = registers.getRegClass(value);
  if (old == wanted)
    return;
  registers.setRegClass(value, wanted);
  registers.clearKillFlags(value);
  SmallMapVector<MachineBasicBlock *, SmallVector<MachineOperand *>, 2> others;
  for (MachineOperand &use : registers.use_nodbg_operands(value))
    if (!takesAgprs(use))
      others[use.getParent()->getParent()].push_back(&use);
  for (auto &[block, uses] : others) {
    Register copy = registers.createVirtualRegister(old);
    for (MachineOperand *use : uses)
      use->setReg(copy);
    auto first = find_if(*block, [&](const MachineInstr &inst) {
      return inst.readsRegister(copy, /*TRI=*/nullptr);
    });
    const TargetInstrInfo &info =
        *block->getParent()->getSubtarget().getInstrInfo();
    BuildMI(*block, first, block->findDebugLoc(first),
            info.get(TargetOpcode::COPY), copy)
        .addReg(value);
  }
}

/// Selection gives every phi VGPRs, so all sums would pass through those where
/// two paths join. This gives the class of `sum` to what passes it on.
static void spreadClass(Register sum, MachineRegisterInfo &registers,
                        DenseSet<Register> &seen) {
  const TargetRegisterClass *wanted = registers.getRegClass(sum);
  for (SmallVector<Register> pending = {sum}; !pending.empty();) {
    Register value = pending.pop_back_val();
    const MachineInstr *source =
        value.isVirtual() ? registers.getVRegDef(value) : nullptr;
    if (!source || !seen.insert(value).second ||
        !registers.getTargetRegisterInfo()->isDivergentRegClass(
            registers.getRegClass(value)))
      continue;
    if (source->isPHI() ||
        ((source->isFullCopy() || source->isImplicitDef()) &&
         all_of(registers.use_nodbg_operands(value), takesAgprs))) {
      moveToClass(value, wanted, registers);
      for (const MachineOperand &operand : source->uses())
        if (operand.isReg() && !operand.getSubReg() && !operand.isImplicit())
          pending.push_back(operand.getReg());
    }
    if (registers.getRegClass(value) == wanted)
      for (MachineOperand &use : registers.use_nodbg_operands(value))
        if (passesOn(*use.getParent()) && !use.getSubReg())
          pending.push_back(use.getParent()->getOperand(kResult).getReg());
  }
}

// The result of an MFMA of 16 rows is a new value, which the allocator may
// place apart from its addend. The sums then wander, and take more registers
// than they need. LLVM's passes heed a tie that the opcode does not declare,
// though `-verify-machineinstrs` objects to it.
bool amdgpu::pinAccumulators(MachineFunction &function) {
  DenseSet<Register> seen;
  MachineRegisterInfo &registers = function.getRegInfo();
  bool changed = false;
  for (MachineBasicBlock &block : function) {
    for (MachineInstr &inst : block) {
      if (!isMfma(inst))
        continue;
      MachineOperand &result = inst.getOperand(kResult),
                     &addend = inst.getOperand(kAddend);
      if (!addend.isReg() || !addend.getReg().isVirtual() || addend.isUndef() ||
          addend.getSubReg())
        continue;
      // The other form keeps its sums in AGPRs.
      if (!getOpcodeName(inst).contains("vgprcd")) {
        for (Register sum : {addend.getReg(), result.getReg()})
          spreadClass(sum, registers, seen);
        changed = true;
      }
      if (addend.isTied() || result.isEarlyClobber() ||
          !registers.hasOneNonDBGUse(addend.getReg()) ||
          registers.getRegClass(addend.getReg()) !=
              registers.getRegClass(result.getReg()))
        continue;
      inst.tieOperands(kResult, kAddend);
      changed = true;
    }
  }
  return changed;
}
