//===- SpareVgprs.cpp - Move sums from AGPRs to the VGPRs that are left ---===//
//
// The vector unit needs a copy of each sum that is in an AGPR. Only after
// allocation is it known how many VGPRs a kernel leaves unused. The highest
// AGPRs are renamed to those, and their copies are dropped.
//
//===----------------------------------------------------------------------===//

#include "Accumulators.h"

#include "Workarounds/MachineCode.h"

#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/IR/InlineAsm.h"

using namespace llvm;
using namespace mlir::pto;

namespace {
/// Consecutive registers of one file, by their numbers.
struct Span {
  unsigned begin, end;
};

/// The VGPRs or the AGPRs.
class RegisterFile {
public:
  RegisterFile(const MachineFunction &function, StringRef className)
      : registers(function.getRegInfo()),
        info(*registers.getTargetRegisterInfo()),
        singles(**find_if(info.regclasses(), [&](auto *each) {
          return info.getRegClassName(each) == className;
        })) {
    for (auto [number, single] : enumerate(singles))
      numbers[single] = number;
  }

  /// None for a register of another file.
  std::optional<Span> find(MCRegister reg) const {
    Span span = {size(), 0};
    for (MCRegister part : info.subregs_inclusive(reg))
      if (auto found = numbers.find(part); found != numbers.end())
        span = {std::min(span.begin, found->second),
                std::max(span.end, found->second + 1)};
    return span.end == 0 ? std::nullopt : std::optional(span);
  }

  MCRegister get(Span span) const {
    return *find_if(info.superregs_inclusive(singles.getRegister(span.begin)),
                    [&](MCRegister tuple) {
                      Span own = *find(tuple);
                      return own.begin == span.begin && own.end == span.end;
                    });
  }

  /// The registers that are left above the highest that was allocated.
  Span findSpare() const {
    Span spare = {0, 0};
    for (; spare.end < size() &&
           !registers.isReserved(singles.getRegister(spare.end));
         ++spare.end)
      if (registers.isPhysRegUsed(singles.getRegister(spare.end)))
        spare.begin = spare.end + 1;
    return spare;
  }

private:
  unsigned size() const { return singles.getNumRegs(); }

  const MachineRegisterInfo &registers;
  const TargetRegisterInfo &info;
  const TargetRegisterClass &singles;
  DenseMap<MCRegister, unsigned> numbers;
};
} // namespace

/// The opcode that does to VGPRs what `inst` does to its AGPRs, if there is
/// one.
static std::optional<std::string> getVgprForm(const MachineInstr &inst) {
  StringRef name = amdgpu::getOpcodeName(inst);
  if (name.starts_with("V_MFMA_") && !name.contains("vgprcd") &&
      name.consume_back("_e64"))
    return (name + "_vgprcd_e64").str();
  if (name == "V_ACCVGPR_WRITE_B32_e64")
    return "V_MOV_B32_e32";
  if (inst.isTransient() || name.starts_with("AV_MOV_") ||
      (inst.isInlineAsm() &&
       !*inst.getOperand(InlineAsm::MIOp_AsmString).getSymbolName()))
    return name.str();
  return std::nullopt;
}

/// The lowest AGPR from `least` on, such that it and all above it can move.
static unsigned findFirstToMove(MachineFunction &function,
                                const RegisterFile &agprs, unsigned least,
                                unsigned count) {
  BitVector isInside(count + 1);
  for (MachineBasicBlock &block : function) {
    for (MachineInstr &inst : block) {
      Span all = {count, 0};
      for (MachineOperand &operand : inst.operands()) {
        std::optional<Span> span = operand.isReg() && operand.getReg()
                                       ? agprs.find(operand.getReg().asMCReg())
                                       : std::nullopt;
        if (!span)
          continue;
        if (!getVgprForm(inst))
          least = std::max(least, span->end);
        // Only a copy can have operands in both files.
        if (!inst.isCopy())
          span = all = {std::min(all.begin, span->begin),
                        std::max(all.end, span->end)};
        isInside.set(span->begin + 1, span->end);
      }
    }
  }
  // Tuples start at even numbers.
  while (least < count && (least % 2 != 0 || isInside[least]))
    ++least;
  return least;
}

/// Has the users of a copy between VGPRs read its source, if all of them can.
/// LLVM propagates no copy into an instruction of the vector unit.
static void forwardCopy(MachineInstr &copy, const TargetRegisterInfo &info) {
  Register target = copy.getOperand(0).getReg(),
           source = copy.getOperand(1).getReg();
  if (copy.getNumOperands() != 2 || copy.getOperand(1).isUndef())
    return;
  // After a write to EXEC, a user may see lanes that the copy left alone.
  auto isReserved = [&](MachineOperand &def) {
    return copy.getMF()->getRegInfo().isReserved(def.getReg());
  };
  SmallVector<MachineOperand *> uses;
  for (MachineInstr &inst : make_range(std::next(copy.getIterator()),
                                       copy.getParent()->instr_end())) {
    for (MachineOperand &use : inst.all_uses()) {
      if (!use.getReg() || !info.regsOverlap(use.getReg(), target))
        continue;
      const TargetRegisterClass *allowed = inst.getRegClassConstraint(
          use.getOperandNo(), inst.getMF()->getSubtarget().getInstrInfo(),
          &info);
      if (use.getReg() != target || use.isTied() || !allowed ||
          !allowed->contains(source))
        return;
      uses.push_back(&use);
    }
    inst.clearRegisterKills(source, &info);
    if (inst.killsRegister(target, &info))
      break;
    if (inst.modifiesRegister(source, &info) ||
        inst.modifiesRegister(target, &info) ||
        any_of(inst.all_defs(), isReserved) ||
        &inst == &copy.getParent()->back())
      return;
  }
  if (uses.empty() || any_of(uses, [](MachineOperand *use) {
        return any_of(use->getParent()->all_defs(),
                      [](MachineOperand &def) { return def.isEarlyClobber(); });
      }))
    return;
  for (MachineOperand *use : uses) {
    use->setReg(source);
    use->setIsKill(false);
  }
  copy.eraseFromParent();
}

bool amdgpu::moveSumsToSpareVgprs(MachineFunction &function) {
  RegisterFile agprs(function, "AGPR_32");
  unsigned count = agprs.findSpare().begin;
  if (count == 0)
    return false;
  RegisterFile vgprs(function, "VGPR_32");
  Span spare = vgprs.findSpare();
  spare.begin = alignTo(spare.begin, 2);
  if (spare.begin >= spare.end)
    return false;
  unsigned first = findFirstToMove(
      function, agprs, count - std::min(count, spare.end - spare.begin), count);

  DenseMap<MCRegister, MCRegister> known;
  auto rename = [&](MCRegister reg) {
    auto [entry, isNew] = known.try_emplace(reg, reg);
    if (std::optional<Span> span = isNew ? agprs.find(reg) : std::nullopt;
        span && span->begin >= first)
      entry->second = vgprs.get(
          {span->begin - first + spare.begin, span->end - first + spare.begin});
    return entry->second;
  };
  const TargetInstrInfo &info = *function.getSubtarget().getInstrInfo();
  StringMap<unsigned> opcodes;
  SmallVector<MachineInstr *> copies;
  for (MachineBasicBlock &block : function) {
    std::vector<MachineBasicBlock::RegisterMaskPair> liveIns;
    block.clearLiveIns(liveIns);
    for (auto [reg, lanes] : liveIns)
      block.addLiveIn(rename(reg), lanes);
    for (MachineInstr &inst : block) {
      bool moves = false;
      for (MachineOperand &operand : inst.operands()) {
        if (!operand.isReg() || !operand.getReg())
          continue;
        MCRegister renamed = rename(operand.getReg().asMCReg());
        if (renamed != operand.getReg().asMCReg())
          operand.setReg(renamed), moves = true;
      }
      if (!moves)
        continue;
      auto [entry, isNew] = opcodes.try_emplace(*getVgprForm(inst));
      if (isNew)
        entry->second = findOpcode(info, entry->first());
      inst.setDesc(info.get(entry->second));
      if (inst.isCopy() && all_of(inst.operands(), [&](MachineOperand &each) {
            return vgprs.find(each.getReg().asMCReg());
          }))
        copies.push_back(&inst);
    }
  }
  for (MachineInstr *copy : copies)
    forwardCopy(*copy, *function.getSubtarget().getRegisterInfo());
  return first < count;
}
