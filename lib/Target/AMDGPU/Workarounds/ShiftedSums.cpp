//===- ShiftedSums.cpp - Keep each lane's `(x << n) + y` its own ----------===//
//
// Selection takes the scalar instruction for shifts of 1 to 4, even if lanes
// differ (198508). A later pass moves a few of those to the vector unit. But
// for a longer chain it reads the first lane instead, whose result all get.
//
//===----------------------------------------------------------------------===//

#include "MachineCode.h"
#include "Workarounds.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/CodeGen/MachineInstrBuilder.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"

using namespace llvm;
using namespace mlir::pto::amdgpu;

/// The shift, if `inst` is such a sum on the scalar unit.
static std::optional<int64_t> getShift(const MachineInstr &inst) {
  StringRef name = getOpcodeName(inst);
  int64_t shift = 0;
  if (!name.consume_front("S_LSHL") || !name.consume_back("_ADD_U32") ||
      name.getAsInteger(10, shift))
    return std::nullopt;
  return shift;
}

/// Leaves a copy from the vector instruction's result in its place.
static void moveToVectorUnit(MachineInstr &sum, int64_t shift) {
  MachineRegisterInfo &virtuals = sum.getMF()->getRegInfo();
  const TargetInstrInfo &info = *sum.getMF()->getSubtarget().getInstrInfo();
  static const unsigned kSum = findOpcode(info, "V_LSHL_ADD_U32_e64");
  static const unsigned kMove = findOpcode(info, "V_MOV_B32_e32");
  auto build = [&](unsigned opcode) {
    return BuildMI(
        *sum.getParent(), sum, sum.getDebugLoc(), info.get(opcode),
        virtuals.createVirtualRegister(info.getRegClass(info.get(kSum), 0)));
  };
  // Folding puts back the scalar operands that the instruction can take.
  auto toVector = [&](MachineOperand operand) {
    if (operand.isReg())
      operand.setIsKill(false);
    return build(operand.isReg() ? TargetOpcode::COPY : kMove)
        .add(operand)
        .getReg(0);
  };
  Register x = toVector(sum.getOperand(1)), y = toVector(sum.getOperand(2));
  Register result = build(kSum).addReg(x).addImm(shift).addReg(y).getReg(0);
  BuildMI(*sum.getParent(), sum, sum.getDebugLoc(),
          info.get(TargetOpcode::COPY), sum.getOperand(0).getReg())
      .addReg(result);
  sum.eraseFromParent();
}

bool mlir::pto::amdgpu::keepShiftedSumsInLanes(MachineFunction &function) {
  MachineRegisterInfo &virtuals = function.getRegInfo();
  // Scalar registers that only pass on what vector ones hold.
  DenseSet<Register> passing;
  auto mayDiffer = [&](const MachineOperand &use) {
    Register source = use.getReg();
    return passing.contains(source) ||
           (source.isVirtual() &&
            virtuals.getTargetRegisterInfo()->isDivergentRegClass(
                virtuals.getRegClass(source)));
  };
  bool changed = false;
  for (MachineBasicBlock *block :
       ReversePostOrderTraversal<MachineFunction *>(&function)) {
    for (MachineInstr &inst : make_early_inc_range(*block)) {
      std::optional<int64_t> shift = getShift(inst);
      if (!(shift || inst.isCopy() || inst.isRegSequence() ||
            inst.isInsertSubreg()) ||
          none_of(inst.all_uses(), mayDiffer))
        continue;
      passing.insert(inst.getOperand(0).getReg());
      if (shift)
        moveToVectorUnit(inst, *shift);
      changed |= shift.has_value();
    }
  }
  return changed;
}
