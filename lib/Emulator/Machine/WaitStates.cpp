//===- WaitStates.cpp - The instructions that a wave has just run ---------===//

#include "Machine/WaitStates.h"

#include "llvm/ADT/STLExtras.h"

using namespace mlir::pto::emu;

std::optional<WaitStates::Shortfall> WaitStates::find(const Instruction &inst,
                                                      const Chip &chip) const {
  std::optional<Shortfall> worst;
  for (auto [earlier, elapsed] : recent) {
    unsigned required = getRequiredWaitStates(*earlier, inst, chip);
    assert(required <= earlier->reach && "a rule outlasts its instruction");
    if (required > elapsed + (worst ? worst->missing : 0))
      worst = {earlier, required, required - elapsed};
  }
  return worst;
}

void WaitStates::advance(const Instruction &inst) {
  unsigned waitStates = getWaitStates(inst);
  for (Entry &entry : recent)
    entry.elapsed += waitStates;
  llvm::erase_if(recent, [](const Entry &entry) {
    return entry.elapsed >= entry.inst->reach;
  });
  if (inst.reach)
    recent.push_back({&inst, 0});
}
