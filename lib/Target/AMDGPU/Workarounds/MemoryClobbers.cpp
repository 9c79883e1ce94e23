//===- MemoryClobbers.cpp - Select barriers without a search --------------===//
//
// Selection compares each clobber with the name of every register in every
// class, which takes a millisecond for each of our barriers. So the clobber is
// taken off before it, and what it means is put back after.
//
//===----------------------------------------------------------------------===//

#include "Workarounds.h"

#include "llvm/CodeGen/MachineFunction.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"

using namespace llvm;
using namespace mlir::pto;

bool amdgpu::removeMemoryClobbers(Function &function) {
  bool changed = false;
  for (Instruction &instruction : instructions(function)) {
    auto *call = dyn_cast<CallInst>(&instruction);
    auto *text = call ? dyn_cast<InlineAsm>(call->getCalledOperand()) : nullptr;
    if (!text || !text->getAsmString().empty() || !text->hasSideEffects() ||
        text->getConstraintString() != "~{memory}")
      continue;
    call->setCalledOperand(InlineAsm::get(text->getFunctionType(), "", "",
                                          /*hasSideEffects=*/true));
    changed = true;
  }
  return changed;
}

bool amdgpu::restoreMemoryClobbers(MachineFunction &function) {
  bool changed = false;
  for (MachineBasicBlock &block : function)
    for (MachineInstr &instruction : block) {
      if (!instruction.isInlineAsm() ||
          llvm::any_of(instruction.explicit_operands(),
                       [](MachineOperand &each) { return each.isReg(); }))
        continue;
      MachineOperand &flags = instruction.getOperand(InlineAsm::MIOp_ExtraInfo);
      flags.setImm(flags.getImm() | InlineAsm::Extra_MayLoad |
                   InlineAsm::Extra_MayStore);
      changed = true;
    }
  return changed;
}
