//===- Wave.cpp - Steps a wave through its instructions -------------------===//

#include "Machine/Workgroup.h"

#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace mlir::pto::emu;

std::string mlir::pto::emu::describe(const Instruction *inst) {
  if (!inst)
    return "an earlier instruction";
  std::string text = formatv("'{0}' at {1:x}", inst->text, inst->address);
  return inst->source ? text + " (" + inst->source.str() + ")" : text;
}

static StringRef getTag(Fault fault) {
  switch (fault) {
  case Fault::MissingWait:
    return "missing-wait";
  case Fault::LdsRace:
    return "lds-race";
  case Fault::GlobalRace:
    return "global-race";
  case Fault::OutOfBounds:
    return "out-of-bounds";
  case Fault::PartialExec:
    return "partial-exec";
  case Fault::StoreHazard:
    return "store-hazard";
  case Fault::WaitStates:
    return "wait-states";
  case Fault::PackedF32:
    return "packed-f32";
  case Fault::UnknownInstruction:
    return "unknown-instruction";
  case Fault::StepLimit:
    return "step-limit";
  case Fault::Trap:
    return "trap";
  }
  llvm_unreachable("unknown fault");
}

static std::string getRegisterName(Operand::Kind file, unsigned reg) {
  if (file == Operand::Scalar)
    return "s" + std::to_string(reg);
  return (reg < kFirstAgpr ? "v" : "a") + std::to_string(reg % kFirstAgpr);
}

void Wave::reset() {
  const Dispatch &dispatch = workgroup.dispatch;
  Lanes poison;
  poison.fill(kPoison);
  std::fill_n(&vgprs[0], dispatch.vgprs, poison);
  std::fill_n(&vgprs[kFirstAgpr], dispatch.agprs, poison);
  sgprs.fill(kPoison);
  scc = false;
  indexedOperands = 0;
  lastPoll = {};
  scratch.resize(size_t(dispatch.scratchBytes) * kLanes);
  fillWithPoison(scratch);
  counters.reset();
  steps.clear();
  waitStates.reset();
  current = next = &dispatch.entry.body.front();
  state = State::Running;
}

void Wave::fail(Fault fault, const Twine &message) {
  if (state == State::Faulted)
    return;
  state = State::Faulted;
  const Dim3 &id = workgroup.getId();
  workgroup.setReport(fault,
                      formatv("{0}: {1} (kernel '{2}', workgroup ({3}, {4}, "
                              "{5}), wave {6}) [emu-{7}]",
                              describe(current), message.str(),
                              workgroup.dispatch.kernel.name, id[0], id[1],
                              id[2], index, getTag(fault)));
}

bool Wave::requireFullExec() {
  if (getExec() == kAllLanes)
    return true;
  fail(Fault::PartialExec,
       formatv("needs all lanes active, but EXEC is {0:x16}", getExec()));
  return false;
}

void Wave::jumpTo(uint64_t address) {
  step.isTakenBranch = true;
  next = workgroup.dispatch.program.findInstruction(address);
  if (!next)
    fail(Fault::OutOfBounds,
         formatv("jumps to {0:x}, where no instruction starts", address));
}

void Wave::closePollingLoop(bool repeats) {
  // A compare-and-swap loop loses a lane with each trip, and waits for nobody.
  std::pair poll(repeats ? current : nullptr, getExec());
  if (std::exchange(lastPoll, poll) == poll && repeats &&
      state == State::Running)
    state = State::Polling;
}

void Wave::leavePollingLoop() {
  const Instruction *start = next;
  state = State::Running;
  next = current + 1;
  if (!current->getMnemonic().starts_with("s_branch"))
    return;
  for (const Instruction &inst : ArrayRef(start, current))
    if (inst.branchTarget > current->address)
      return jumpTo(*inst.branchTarget);
}

bool Wave::hasRegistersFor(const Instruction &inst) const {
  return inst.vgprsNeeded <= workgroup.dispatch.vgprs &&
         inst.agprsNeeded <= workgroup.dispatch.agprs;
}

void Wave::writeLanes(const Operand &operand, unsigned dword,
                      const Lanes &value, uint64_t mask) {
  Lanes &target = getLanes(operand, dword);
  if (mask == kAllLanes)
    target = value;
  else
    forEachLane(mask, [&](unsigned lane) { target[lane] = value[lane]; });
}

bool Wave::checkWaitStates(const Instruction &inst) {
  auto shortfall = waitStates.find(inst, *workgroup.dispatch.program.chip);
  if (!shortfall) {
    waitStates.advance(inst);
    return true;
  }
  auto [earlier, required, missing] = *shortfall;
  if (earlier->opcode->unit == Unit::VectorMemory)
    fail(Fault::StoreHazard,
         formatv("overwrites data that {0} is still reading; 's_nop {1}' is "
                 "missing before it",
                 describe(earlier), missing - 1));
  else
    fail(Fault::WaitStates,
         formatv("needs {0} wait state{1} after {2}, and has {3}", required,
                 required == 1 ? "" : "s", describe(earlier),
                 required - missing));
  return false;
}

/// From pull request 2459 to ROCm/rocMLIR. It takes an MFMA on the same compute
/// unit, and we know only of the kernel's own.
static bool meetsPackedF32Erratum(const Instruction &inst,
                                  const Dispatch &dispatch) {
  return inst.opcode->unit == Unit::PackedF32 &&
         (inst.modifiers.opSel & 3) == 2 && dispatch.entry.hasMfma &&
         dispatch.program.chip->generation == Generation::Cdna4;
}

bool Wave::mayExecute(const Instruction &inst) {
  if (!inst.opcode) {
    fail(Fault::UnknownInstruction,
         "the emulator does not know this instruction");
    return false;
  }
  const Dispatch &dispatch = workgroup.dispatch;
  if (!hasRegistersFor(inst)) {
    fail(Fault::OutOfBounds,
         formatv("names a register beyond the {0} VGPRs and {1} AGPRs that the "
                 "kernel's descriptor allocates",
                 dispatch.vgprs, dispatch.agprs));
    return false;
  }
  if (auto pending = counters.findPendingLoad(inst)) {
    fail(Fault::MissingWait,
         formatv("uses {0} while {1} may still be loading it; 's_waitcnt {2}' "
                 "is missing",
                 getRegisterName(pending->file, pending->reg),
                 describe(counters.getIssuer(pending->queue, pending->ticket)),
                 counters.describeWait(pending->queue, pending->ticket)));
    return false;
  }
  const CheckSet &disabled = dispatch.options.disabledChecks;
  if (meetsPackedF32Erratum(inst, dispatch) &&
      !disabled.contains(Check::PackedF32)) {
    fail(Fault::PackedF32,
         "beside MFMAs, gfx950 can get the low result of 'op_sel:[0,1]' wrong; "
         "exchange the first two sources");
    return false;
  }
  return disabled.contains(Check::WaitStates) || checkWaitStates(inst);
}

const Instruction &Wave::applyRegisterIndex(const Instruction &original) {
  Instruction &inst = indexedCopies[indexedCount++ % indexedCopies.size()];
  inst = original;
  for (auto [i, operand] : enumerate(inst.operands)) {
    unsigned bit = i < inst.numResults ? 3 : i - inst.numResults;
    if (operand.kind != Operand::Vector || !(indexedOperands >> bit & 1))
      continue;
    unsigned first = operand.reg < kFirstAgpr ? 0 : kFirstAgpr;
    uint16_t &needed = first ? inst.agprsNeeded : inst.vgprsNeeded;
    operand.reg += sgprs[kM0] & 0xFF;
    needed = std::max<uint16_t>(needed, operand.reg - first + operand.count);
  }
  return inst;
}

const Instruction *Wave::fetch() {
  ArrayRef<Instruction> code = workgroup.dispatch.program.instructions;
  if (next == code.end()) {
    fail(Fault::OutOfBounds, "execution runs past the end of the code");
    return nullptr;
  }
  current = next++;
  step = {.instruction = uint32_t(current - code.begin())};
  if (indexedOperands && current->opcode &&
      current->opcode->unit == Unit::Vector)
    return &applyRegisterIndex(*current);
  return current;
}

uint64_t Wave::run(uint64_t budget) {
  bool isTimed = workgroup.dispatch.isTimed();
  uint64_t executed = 0;
  for (; state == State::Running && executed < budget; ++executed) {
    const Instruction *inst = fetch();
    if (!inst || !mayExecute(*inst))
      break;
    inst->opcode->execute(*this, *inst);
    ++workgroup.executions[step.instruction];
    if (isTimed)
      steps.push_back(step);
  }
  return executed;
}
