//===- ArgumentLoads.cpp - Load a kernel's arguments together -------------===//

#include "ArgumentLoads.h"

#include "Workarounds/MachineCode.h"

#include "llvm/CodeGen/MachineRegisterInfo.h"

using namespace llvm;
using namespace mlir::pto;

/// The copy of the register that `inst` loads arguments through, if it does. A
/// rare path has an address of its own, and so keeps its loads.
static MachineInstr *findSegment(MachineInstr &inst) {
  if (!inst.isDereferenceableInvariantLoad() ||
      !amdgpu::getOpcodeName(inst).starts_with("S_LOAD_") ||
      !hasSingleElement(inst.all_uses()))
    return nullptr;
  MachineInstr *source =
      inst.getMF()->getRegInfo().getVRegDef(inst.all_uses().begin()->getReg());
  return source->isCopy() && source->getParent()->isEntryBlock() &&
                 source->getOperand(1).getReg().isPhysical()
             ? source
             : nullptr;
}

bool amdgpu::hoistArgumentLoads(MachineFunction &function) {
  // More would crowd the scalar registers.
  constexpr uint64_t kMaxBytes = 128;
  SmallVector<std::pair<MachineInstr *, MachineInstr *>> loads;
  uint64_t bytes = 0;
  for (MachineBasicBlock &block : function)
    for (MachineInstr &inst : block)
      if (MachineInstr *segment = findSegment(inst);
          segment &&
          (bytes += inst.memoperands().front()->getSize().getValue()) <=
              kMaxBytes)
        loads.emplace_back(&inst, segment);
  for (auto [load, segment] : reverse(loads)) {
    segment->getParent()->insertAfter(segment, load->removeFromParent());
    function.getRegInfo().clearKillFlags(segment->getOperand(0).getReg());
  }
  return !loads.empty();
}
