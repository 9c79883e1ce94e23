//===- Scout.cpp - Follows a wave without its data ------------------------===//

#include "Machine/Scout.h"
#include "Machine/Workgroup.h"

using namespace llvm;
using namespace mlir::pto::emu;

enum class Scout::Role : uint8_t {
  Unclassified,
  /// Skipped, which makes its results unknown.
  Data,
  /// Computed as far as its sources are known.
  Scalar,
  Vector,
  /// Like `Vector`, and may read its results and other lanes.
  Mixing,
  ReadLane,
  WriteLane,
  /// Has an effect that no operand names, so it cannot be skipped.
  Control,
  BranchOnScc,
  BranchOnVcc,
  Lds,
  Memory,
  /// Executed, since spilled registers may hold addresses.
  Scratch,
  /// Cannot be followed.
  Opaque,
};

Scout::Scout(const Workgroup &workgroup, Depth depth)
    : depth(depth), roles(workgroup.dispatch.program.instructions.size()),
      ldsSteps(depth == Depth::Branches ? 0 : roles.size()) {}

void Scout::follow(Wave &wave) {
  this->wave = &wave;
  unknownScalars = {};
  unknownLanes = {};
  unknownScc = false;
}

Scout::Role Scout::classify(const Instruction &inst) const {
  StringRef name = inst.getMnemonic();
  bool isShallow = depth == Depth::Branches;
  if (!inst.opcode || name.starts_with("s_movrel"))
    return Role::Opaque;
  if (name.starts_with("s_set_gpr_idx"))
    return isShallow ? Role::Opaque : Role::Control;
  Unit unit = inst.opcode->unit;
  if (unit == Unit::Branch)
    return name.contains("scc")   ? Role::BranchOnScc
           : name.contains("vcc") ? Role::BranchOnVcc
                                  : Role::Control;
  if (unit == Unit::Scalar)
    return name.contains("saveexec") || name.starts_with("s_setreg")
               ? Role::Control
               : Role::Scalar;

  // Uniform values pass through vector registers to be compared or spilled.
  if (inst.roles.picksLane)
    return name.starts_with("v_write") ? Role::WriteLane : Role::ReadLane;
  bool mixes = inst.modifiers.dpp || inst.roles.swaps ||
               !inst.modifiers.resultField.isWhole() || name.contains("mac_") ||
               name.contains("permute") || name.contains("swizzle");
  if (!mixes && (name.starts_with("v_cmp") || name.starts_with("v_mov_b")))
    return Role::Vector;
  if (isShallow || inst.passes)
    return Role::Data;

  if (mixes)
    return Role::Mixing;
  if (isVectorAlu(unit))
    return Role::Vector;
  if (unit == Unit::Lds)
    return Role::Lds;
  if (unit == Unit::VectorMemory)
    return name.starts_with("scratch_") ? Role::Scratch : Role::Memory;
  return name.contains("_load_") ? Role::Control : Role::Data;
}

uint64_t Scout::getUnknownLanes(const Operand &operand) const {
  if (operand.kind == Operand::Condition)
    return unknownScc ? kAllLanes : 0;
  uint64_t lanes = 0;
  for (unsigned reg = operand.reg; reg < operand.reg + operand.count; ++reg)
    lanes |= operand.kind == Operand::Vector ? unknownLanes[reg]
             : unknownScalars[reg]           ? kAllLanes
                                             : 0;
  return lanes;
}

uint64_t Scout::getUnknownLanes(ArrayRef<Operand> operands) const {
  uint64_t lanes = 0;
  for (const Operand &operand : operands)
    lanes |= getUnknownLanes(operand);
  return lanes;
}

bool Scout::knowsSources(const Instruction &inst) const {
  return !getUnknownLanes(ArrayRef(inst.operands).drop_front(inst.numResults));
}

void Scout::setResults(const Instruction &inst, uint64_t unknown,
                       uint64_t lanes) {
  unknown &= lanes;
  for (const Operand &result :
       ArrayRef(inst.operands).take_front(inst.numResults))
    for (unsigned reg = result.reg; reg < result.reg + result.count; ++reg)
      if (result.kind == Operand::Vector)
        unknownLanes[reg] = (unknownLanes[reg] & ~lanes) | unknown;
      else
        unknownScalars[reg] = unknown;
}

void Scout::compute(const Instruction &inst) {
  inst.opcode->execute(*wave, inst);
  setResults(inst, 0);
}

void Scout::computeScalar(const Instruction &inst) {
  if (!knowsSources(inst)) {
    unknownScc = true;
    return setResults(inst, kAllLanes);
  }
  if (!unknownScc)
    return compute(inst);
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
  setResults(inst, values[0] == values[1] ? 0 : kAllLanes);
  unknownScc = conditions[0] != conditions[1];
}

bool Scout::computeVector(const Instruction &inst, Role role) {
  ArrayRef<Operand> operands = inst.operands;
  uint64_t lanes = wave->getExec();
  uint64_t unknown = getUnknownLanes(operands.drop_front(inst.numResults));
  if (role == Role::Mixing) {
    unknown = getUnknownLanes(operands) ? kAllLanes : 0;
  } else if (role != Role::Vector && operands.size() == 2) {
    lanes = lanes ? lanes & -lanes : 1;
  } else if (role != Role::Vector) {
    lanes = getUnknownLanes(operands[2])
                ? kAllLanes
                : uint64_t(1) << wave->read32(operands[2]) % kLanes;
  }
  if ((unknown & lanes) && inst.roles.writesExec)
    return false;
  // A permute has a cost even so.
  if (!lanes || (lanes & ~unknown) || inst.opcode->unit == Unit::Lds)
    inst.opcode->execute(*wave, inst);
  setResults(inst, unknown, lanes);
  return true;
}

bool Scout::accessLds(const Instruction &inst) {
  Step &first = ldsSteps[wave->step.instruction];
  if (!first.cycles) {
    if (getUnknownLanes(inst.operands[inst.numResults]) & wave->getExec())
      return false;
    inst.opcode->rehearse(*wave, inst);
    first = wave->step;
  }
  wave->step = first;
  setResults(inst, kAllLanes, wave->getExec());
  return true;
}

bool Scout::accessMemory(const Instruction &inst, Role role) {
  bool isLoad = !inst.opcode->isGlobalAtomic() && inst.numResults;
  bool hasData = !isLoad && !inst.modifiers.lds;
  uint64_t exec = wave->getExec();
  if (exec & getUnknownLanes(
                 ArrayRef(inst.operands).drop_front(inst.numResults + hasData)))
    return false;
  bool movesData = role == Role::Scratch || (isLoad && depth == Depth::Loads);
  if (movesData)
    inst.opcode->execute(*wave, inst);
  else
    inst.opcode->rehearse(*wave, inst);
  setResults(inst, movesData ? 0 : kAllLanes, exec);
  return true;
}

bool Scout::step() {
  const Instruction *inst = wave->fetch();
  if (!inst || !wave->hasRegistersFor(*inst))
    return false;
  Role &role = roles[wave->step.instruction];
  if (role == Role::Unclassified)
    role = classify(*inst);

  bool isFollowed = true;
  switch (role) {
  case Role::Data:
    wave->step.cycles = 4 * inst->passes;
    setResults(*inst, kAllLanes);
    break;
  case Role::Scalar:
    computeScalar(*inst);
    break;
  case Role::Vector:
  case Role::Mixing:
  case Role::ReadLane:
  case Role::WriteLane:
    isFollowed = computeVector(*inst, role);
    break;
  case Role::Control:
  case Role::BranchOnScc:
  case Role::BranchOnVcc:
    if (!knowsSources(*inst) || (role == Role::BranchOnScc && unknownScc) ||
        (role == Role::BranchOnVcc &&
         (unknownScalars[kVcc] || unknownScalars[kVcc + 1])))
      return false;
    compute(*inst);
    break;
  case Role::Lds:
    isFollowed = accessLds(*inst);
    break;
  case Role::Memory:
  case Role::Scratch:
    isFollowed = accessMemory(*inst, role);
    break;
  case Role::Unclassified:
  case Role::Opaque:
    return false;
  }
  return isFollowed && wave->state == Wave::State::Running &&
         !unknownScalars[kExec] && !unknownScalars[kExec + 1];
}

uint64_t mlir::pto::emu::countCertainSteps(const Wave &wave, uint64_t limit,
                                           function_ref<bool()> keepGoing) {
  constexpr uint64_t kStepsBetweenPolls = 1 << 22;
  if (wave.indexedOperands)
    return 0;
  auto copy = std::make_unique<Wave>(wave);
  Scout scout(wave.workgroup, Scout::Depth::Branches);
  scout.follow(*copy);
  uint64_t steps = 0;
  while (steps < limit && scout.step())
    if (++steps % kStepsBetweenPolls == 0 && !keepGoing())
      break;
  return steps;
}
