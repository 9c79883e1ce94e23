//===- Accumulators.cpp - Keep each sum in its own registers --------------===//

#include "Accumulators.h"

#include "Workarounds/MachineCode.h"

#include "llvm/CodeGen/MachineRegisterInfo.h"

using namespace llvm;
using namespace mlir::pto;

static constexpr unsigned kResult = 0, kAddend = 3;

static bool isMfma(const MachineInstr &inst) {
  return amdgpu::getOpcodeName(inst).starts_with("V_MFMA_");
}

/// Selection gives every phi VGPRs, so all sums would pass through those where
/// two paths join. This gives the class of `sum` to what only leads to it.
static void spreadClass(Register sum, MachineRegisterInfo &registers,
                        DenseSet<Register> &seen) {
  auto passesOn = [](const MachineInstr &inst) {
    return inst.isPHI() || inst.isFullCopy();
  };
  const TargetRegisterClass *wanted = registers.getRegClass(sum);
  for (SmallVector<Register> pending = {sum}; !pending.empty();) {
    Register value = pending.pop_back_val();
    const MachineInstr *source =
        value.isVirtual() ? registers.getVRegDef(value) : nullptr;
    if (!source || !(passesOn(*source) || source->isImplicitDef()) ||
        !seen.insert(value).second ||
        !registers.getTargetRegisterInfo()->isDivergentRegClass(
            registers.getRegClass(value)) ||
        !all_of(registers.use_nodbg_operands(value), [&](MachineOperand &use) {
          return use.getParent()->isPHI() || use.getParent()->isCopy() ||
                 (isMfma(*use.getParent()) && use.getOperandNo() == kAddend);
        }))
      continue;
    registers.setRegClass(value, wanted);
    for (const MachineOperand &operand : source->uses())
      if (operand.isReg() && !operand.getSubReg() && !operand.isImplicit())
        pending.push_back(operand.getReg());
  }
}

// The result of an MFMA of 16 rows is a new value, which the allocator may
// place apart from its addend. The sums then wander, and take more registers
// than they need.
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
        spreadClass(addend.getReg(), registers, seen);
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
