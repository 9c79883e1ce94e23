//===- SignedBytes.cpp - Convert a signed byte where it is in its word ----===//
//
// LLVM's pass for SDWA does this too. But it also composes selections, and gets
// some of those wrong (218512).
//
//===----------------------------------------------------------------------===//

#include "SignedBytes.h"

#include "Workarounds/MachineCode.h"

#include "llvm/CodeGen/MachineInstrBuilder.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"

using namespace llvm;
using namespace mlir::pto::amdgpu;

/// As LLVM encodes a source's modifier, and the selection of a whole result.
static constexpr int64_t kSignExtend = 16, kWholeWord = 6;

namespace {
struct Byte {
  MachineOperand *word;
  int64_t number;
};
} // namespace

static bool isImmediate(const MachineOperand &operand, int64_t value) {
  return operand.isImm() && operand.getImm() == value;
}

/// The byte whose sign `inst` extends, if it does just that.
static std::optional<Byte> findByte(MachineInstr &inst) {
  StringRef name = getOpcodeName(inst);
  if (name == "V_ASHRREV_I32_e32" && isImmediate(inst.getOperand(1), 24))
    return Byte{&inst.getOperand(2), 3};
  if (name == "V_BFE_I32_e64" && isImmediate(inst.getOperand(3), 8))
    for (int64_t number = 0; number < 4; ++number)
      if (isImmediate(inst.getOperand(2), 8 * number))
        return Byte{&inst.getOperand(1), number};
  return std::nullopt;
}

static bool isVirtual(const MachineOperand &operand) {
  return operand.isReg() && operand.getReg().isVirtual();
}

bool mlir::pto::amdgpu::selectSignedBytes(MachineFunction &function) {
  MachineRegisterInfo &virtuals = function.getRegInfo();
  const TargetInstrInfo &info = *function.getSubtarget().getInstrInfo();
  const MCInstrDesc *selecting = nullptr;
  for (MachineBasicBlock &block : function) {
    for (MachineInstr &inst : make_early_inc_range(block)) {
      if (getOpcodeName(inst) != "V_CVT_F32_I32_e32" ||
          !isVirtual(inst.getOperand(1)))
        continue;
      Register extended = inst.getOperand(1).getReg();
      MachineInstr *source = virtuals.getUniqueVRegDef(extended);
      std::optional<Byte> byte = source && source->getParent() == &block
                                     ? findByte(*source)
                                     : std::nullopt;
      if (!byte || !isVirtual(*byte->word) || !virtuals.hasOneUse(extended))
        continue;
      if (!selecting)
        selecting = &info.get(findOpcode(info, "V_CVT_F32_I32_sdwa"));
      virtuals.clearKillFlags(byte->word->getReg());
      BuildMI(block, inst, inst.getDebugLoc(), *selecting)
          .add(inst.getOperand(0))
          .addImm(kSignExtend)
          .add(*byte->word)
          .addImm(/*clamp=*/0)
          .addImm(/*omod=*/0)
          .addImm(/*dst_sel=*/kWholeWord)
          .addImm(/*dst_unused=*/0)
          .addImm(/*src0_sel=*/byte->number)
          .setMIFlags(inst.getFlags());
      inst.eraseFromParent();
      source->eraseFromParent();
    }
  }
  return selecting != nullptr;
}
