//===- LookAhead.cpp - Counts a wave's steps before it takes them ---------===//

#include "Machine/LookAhead.h"
#include "Machine/Workgroup.h"

using namespace llvm;
using namespace mlir::pto::emu;

namespace {
enum class Role : uint8_t {
  Unclassified,
  /// Skipped, which makes its results unknown.
  Data,
  /// Computed if its sources are known, and otherwise skipped.
  Scalar,
  Vector,
  /// Like `Vector`, and replaces all of its result in the active lanes.
  Move,
  /// Has an effect that no operand names, so it cannot be skipped.
  Control,
  BranchOnScc,
  BranchOnVcc,
  /// Cannot be followed.
  Opaque,
};

/// A copy of a wave that knows only some of its registers.
class Scout {
public:
  explicit Scout(const Wave &original)
      : wave(std::make_unique<Wave>(original)),
        code(original.workgroup.dispatch.program.instructions),
        roles(code.size()) {}

  /// Returns false if it is not certain that another instruction follows.
  bool step();

private:
  MutableArrayRef<bool> getUnknown(const Operand &operand);
  bool isKnown(const Operand &operand);
  bool knowsSources(const Instruction &inst);
  void setResultsKnown(const Instruction &inst, bool known);
  void computeScalar(const Instruction &inst);
  void computeVector(const Instruction &inst, Role role);

  std::unique_ptr<Wave> wave;
  ArrayRef<Instruction> code;
  std::vector<Role> roles;
  std::array<bool, kScalarRegisters> unknownScalars = {};
  std::array<bool, kVectorRegisters> unknownVectors = {};
  bool unknownScc = false;
};
} // namespace

static Role classify(const Instruction &inst) {
  StringRef name = inst.getMnemonic();
  if (!inst.opcode || name.starts_with("v_cmpx") ||
      name.starts_with("s_movrel") || name.starts_with("s_set_gpr_idx"))
    return Role::Opaque;
  if (inst.opcode->unit == Unit::Branch)
    return name.contains("scc")   ? Role::BranchOnScc
           : name.contains("vcc") ? Role::BranchOnVcc
                                  : Role::Control;
  if (inst.opcode->unit == Unit::Scalar)
    return name.contains("saveexec") || name.starts_with("s_setreg")
               ? Role::Control
               : Role::Scalar;
  // Uniform values pass through vector registers to be compared or spilled.
  if (name.starts_with("v_mov_b") && !inst.modifiers.dpp &&
      !inst.modifiers.sdwa)
    return Role::Move;
  return name.starts_with("v_cmp") || name.contains("lane_b32") ? Role::Vector
                                                                : Role::Data;
}

MutableArrayRef<bool> Scout::getUnknown(const Operand &operand) {
  switch (operand.kind) {
  case Operand::Scalar:
    return {&unknownScalars[operand.reg], operand.count};
  case Operand::Vector:
    return {&unknownVectors[operand.reg], operand.count};
  case Operand::Condition:
    return unknownScc;
  default:
    return {};
  }
}

bool Scout::isKnown(const Operand &operand) {
  return !is_contained(getUnknown(operand), true);
}

bool Scout::knowsSources(const Instruction &inst) {
  return all_of(drop_begin(inst.operands, inst.numResults),
                [&](const Operand &source) { return isKnown(source); });
}

void Scout::setResultsKnown(const Instruction &inst, bool known) {
  for (unsigned i = 0; i < inst.numResults; ++i)
    fill(getUnknown(inst.operands[i]), !known);
}

void Scout::computeScalar(const Instruction &inst) {
  if (!knowsSources(inst)) {
    unknownScc = true;
    return setResultsKnown(inst, false);
  }
  if (!unknownScc) {
    inst.opcode->execute(*wave, inst);
    return setResultsKnown(inst, true);
  }
  // What comes out the same for both values of SCC does not depend on it.
  Operand result = inst.numResults ? inst.operands[0] : Operand();
  uint64_t before = wave->read64(result), values[2];
  bool conditions[2];
  for (bool scc : {false, true}) {
    wave->writeScalar(result, before);
    wave->scc = scc;
    inst.opcode->execute(*wave, inst);
    values[scc] = wave->read64(result);
    conditions[scc] = wave->scc;
  }
  setResultsKnown(inst, values[0] == values[1]);
  unknownScc = conditions[0] != conditions[1];
}

void Scout::computeVector(const Instruction &inst, Role role) {
  if (!knowsSources(inst))
    return setResultsKnown(inst, false);
  inst.opcode->execute(*wave, inst);
  // A register of which some lanes stay is as well known as it was.
  if (inst.operands[0].kind == Operand::Scalar ||
      (role == Role::Move && wave->getExec() == kAllLanes))
    setResultsKnown(inst, true);
}

bool Scout::step() {
  const Instruction *inst = wave->fetch();
  if (!inst)
    return false;
  Role &role = roles[inst - code.begin()];
  if (role == Role::Unclassified)
    role = classify(*inst);

  switch (role) {
  case Role::Data:
    setResultsKnown(*inst, false);
    break;
  case Role::Scalar:
    computeScalar(*inst);
    break;
  case Role::Vector:
  case Role::Move:
    computeVector(*inst, role);
    break;
  case Role::Control:
  case Role::BranchOnScc:
  case Role::BranchOnVcc:
    if (!knowsSources(*inst) || (role == Role::BranchOnScc && unknownScc) ||
        (role == Role::BranchOnVcc &&
         (unknownScalars[kVcc] || unknownScalars[kVcc + 1])))
      return false;
    inst->opcode->execute(*wave, *inst);
    setResultsKnown(*inst, true);
    break;
  case Role::Unclassified:
  case Role::Opaque:
    return false;
  }
  return wave->state == Wave::State::Running && !unknownScalars[kExec] &&
         !unknownScalars[kExec + 1];
}

uint64_t mlir::pto::emu::countCertainSteps(const Wave &wave, uint64_t limit,
                                           function_ref<bool()> keepGoing) {
  constexpr uint64_t kStepsBetweenPolls = 1 << 22;
  if (wave.indexedOperands)
    return 0;
  Scout scout(wave);
  uint64_t steps = 0;
  while (steps < limit && scout.step())
    if (++steps % kStepsBetweenPolls == 0 && !keepGoing())
      break;
  return steps;
}
