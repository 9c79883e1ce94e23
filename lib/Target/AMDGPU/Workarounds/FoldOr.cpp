//===- FoldOr.cpp - An `or` with all ones, or of separate words -----------===//
//
// When LLVM folds machine operands, it takes `x | -1` for x (189655). Such an
// `or` is left where a wider one was split into words. It folds constants as it
// goes, so we find every one that it could, and fold the `or` first.
//
// Selection.cpp turns off the combine that splits a wide `or`. So we also fold
// those that only join two words, as each wide scalar product ends in one.
//
//===----------------------------------------------------------------------===//

#include "MachineCode.h"
#include "Workarounds.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/CodeGen/MachineInstrBuilder.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"

using namespace llvm;
using namespace mlir::pto::amdgpu;

/// 32 bits, if they are known.
using Word = std::optional<uint32_t>;
static constexpr uint32_t kAllOnes = ~0U;

namespace {
/// The words of virtual registers that hold constants.
class KnownWords {
public:
  explicit KnownWords(const MachineRegisterInfo &virtuals)
      : virtuals(virtuals), registers(*virtuals.getTargetRegisterInfo()) {}

  /// Learns of the result of `inst`, whose sources have been visited.
  void visit(const MachineInstr &inst);
  Word get(const MachineOperand &operand, unsigned word = 0) const;

private:
  void copy(Register to, unsigned index, const MachineOperand &from);

  const MachineRegisterInfo &virtuals;
  const TargetRegisterInfo &registers;
  DenseMap<std::pair<Register, unsigned>, uint32_t> words;
};
} // namespace

/// `operation` is an opcode's name without its `S_` or `V_`, type and encoding.
static Word evaluate(StringRef operation, Word x, Word y) {
  if (operation == "AND" && (x == 0U || y == 0U))
    return 0;
  if (operation == "OR" && (x == kAllOnes || y == kAllOnes))
    return kAllOnes;
  if (!x || !y)
    return std::nullopt;
  if (operation.consume_back("REV"))
    std::swap(x, y);
  return StringSwitch<Word>(operation)
      .Case("NOT", ~*x)
      .Case("AND", *x & *y)
      .Case("OR", *x | *y)
      .Case("XOR", *x ^ *y)
      .Case("NAND", ~(*x & *y))
      .Case("NOR", ~(*x | *y))
      .Case("XNOR", ~(*x ^ *y))
      .Case("ANDN2", *x & ~*y)
      .Case("ORN2", *x | ~*y)
      .Case("LSHL", *x << *y % 32)
      .Case("LSHR", *x >> *y % 32)
      .Case("ASHR", int32_t(*x) >> *y % 32)
      .Default(std::nullopt);
}

/// What the name of an ALU instruction says, such as `OR` and `B32`. Both are
/// empty for the encodings that move lanes or parts of a register.
static std::pair<StringRef, StringRef> parseName(const MachineInstr &inst) {
  StringRef name = getOpcodeName(inst);
  if (name.contains("dpp") || name.contains("DPP") || name.contains("sdwa"))
    return {};
  auto [operation, rest] = name.split('_').second.split('_');
  return {operation, rest.split('_').first};
}

Word KnownWords::get(const MachineOperand &operand, unsigned word) const {
  if (operand.isImm())
    return word < 2 ? Word(operand.getImm() >> 32 * word) : std::nullopt;
  if (!operand.isReg())
    return std::nullopt;
  if (operand.getSubReg())
    word += registers.getSubRegIdxOffset(operand.getSubReg()) / 32;
  auto found = words.find({operand.getReg(), word});
  return found == words.end() ? std::nullopt : Word(found->second);
}

/// Into the part of `to` that the subregister `index` names, or all of it.
void KnownWords::copy(Register to, unsigned index, const MachineOperand &from) {
  unsigned first = index ? registers.getSubRegIdxOffset(index) / 32 : 0;
  unsigned bits = index ? registers.getSubRegIdxSize(index)
                        : registers.getRegSizeInBits(to, virtuals);
  for (unsigned word = 0; word < bits / 32; ++word)
    if (Word value = get(from, word))
      words[{to, first + word}] = *value;
}

void KnownWords::visit(const MachineInstr &inst) {
  if (inst.isInlineAsm() || inst.getNumExplicitDefs() != 1 ||
      inst.getNumExplicitOperands() < 2 ||
      !inst.getOperand(0).getReg().isVirtual())
    return;
  Register result = inst.getOperand(0).getReg();
  const MachineOperand &first = inst.getOperand(1);
  auto [operation, type] = parseName(inst);

  Word value;
  if (inst.isRegSequence()) {
    for (unsigned i = 1; i < inst.getNumOperands(); i += 2)
      copy(result, inst.getOperand(i + 1).getImm(), inst.getOperand(i));
  } else if (inst.isCopy() || operation == "MOV" ||
             operation == "READFIRSTLANE") {
    copy(result, 0, first);
  } else if (operation == "CNDMASK" && inst.getNumExplicitOperands() == 6) {
    // Each of the two values follows its modifiers.
    if (!first.getImm() && !inst.getOperand(3).getImm() &&
        get(inst.getOperand(2)) == get(inst.getOperand(4)))
      value = get(inst.getOperand(2));
  } else if (type == "B32" || type == "I32") {
    value = evaluate(operation, get(first),
                     get(inst.getOperand(inst.getNumExplicitOperands() - 1)));
  }
  if (value)
    words[{result, 0}] = *value;
}

/// Replaces a wide `or`, if one operand has the low word and one the high.
static bool joinWords(MachineInstr &inst, const KnownWords &known) {
  MachineRegisterInfo &virtuals = inst.getMF()->getRegInfo();
  MachineOperand *low = &inst.getOperand(1), *high = &inst.getOperand(2);
  auto areApart = [&] {
    return known.get(*high, 0) == 0U && known.get(*low, 1) == 0U;
  };
  if (!areApart())
    std::swap(low, high);
  if (!areApart())
    return false;
  SmallVector<MachineOperand, 4> parts;
  for (auto [word, source] : enumerate(std::array{low, high})) {
    MachineInstr *pair = source->isReg() && !source->getSubReg()
                             ? virtuals.getVRegDef(source->getReg())
                             : nullptr;
    if (!pair || !pair->isRegSequence() || pair->getNumOperands() != 5 ||
        virtuals.getTargetRegisterInfo()->getSubRegIdxOffset(
            pair->getOperand(2).getImm()) != 0)
      return false;
    MachineOperand &part = pair->getOperand(1 + 2 * word);
    virtuals.clearKillFlags(part.getReg());
    parts.append({part, pair->getOperand(2 + 2 * word)});
  }
  BuildMI(*inst.getParent(), inst, inst.getDebugLoc(),
          inst.getMF()->getSubtarget().getInstrInfo()->get(
              TargetOpcode::REG_SEQUENCE),
          inst.getOperand(0).getReg())
      .add(parts);
  inst.eraseFromParent();
  return true;
}

bool mlir::pto::amdgpu::foldOrs(MachineFunction &function) {
  const TargetInstrInfo &info = *function.getSubtarget().getInstrInfo();
  static const unsigned kScalarMove = findOpcode(info, "S_MOV_B32");
  static const unsigned kVectorMove = findOpcode(info, "V_MOV_B32_e32");

  KnownWords known(function.getRegInfo());
  bool changed = false;
  for (MachineBasicBlock *block :
       ReversePostOrderTraversal<MachineFunction *>(&function)) {
    for (MachineInstr &inst : make_early_inc_range(*block)) {
      known.visit(inst);
      auto [operation, type] = parseName(inst);
      // LLVM leaves an `or` alone whose SCC is used.
      if (operation != "OR" || !inst.allImplicitDefsAreDead())
        continue;
      if (type == "B64") {
        changed |= joinWords(inst, known);
        continue;
      }
      if (type != "B32" || known.get(inst.getOperand(0)) != kAllOnes)
        continue;
      bool isScalar = getOpcodeName(inst).starts_with("S_");
      BuildMI(*block, inst, inst.getDebugLoc(),
              info.get(isScalar ? kScalarMove : kVectorMove),
              inst.getOperand(0).getReg())
          .addImm(-1);
      inst.eraseFromParent();
      changed = true;
    }
  }
  return changed;
}
