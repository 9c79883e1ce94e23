//===- WaitCounters.cpp - A wave's memory operations in flight ------------===//

#include "Machine/WaitCounters.h"

using namespace mlir::pto::emu;

void WaitCounters::reset() {
  issued = retired = lastLoad = {};
  loads = {};
}

Ticket WaitCounters::issue(Queue queue, const Instruction &inst) {
  Ticket ticket = ++issued[queue];
  history[queue][ticket % kHistory] = &inst;
  // A full counter holds the wave up until its oldest operation is done.
  unsigned capacity =
      queue == kVectorMemoryQueue ? WaitCount::kAnyVm : WaitCount::kAnyLgkm;
  if (queue != kScalarQueue && ticket - retired[queue] > capacity)
    retired[queue] = ticket - capacity;
  if (inst.numResults) {
    const Operand &result = inst.operands.front();
    std::fill_n(&loads[queue][result.reg], result.count, ticket);
    lastLoad[queue] = ticket;
  }
  return ticket;
}

void WaitCounters::wait(WaitCount count) {
  auto leave = [&](Queue queue, unsigned inFlight) {
    if (issued[queue] - retired[queue] > inFlight)
      retired[queue] = issued[queue] - inFlight;
  };
  if (count.vm != WaitCount::kAnyVm)
    leave(kVectorMemoryQueue, count.vm);
  if (count.lgkm != WaitCount::kAnyLgkm)
    leave(kLdsQueue, count.lgkm);
  // Scalar loads return in any order, so only zero says anything of them.
  if (count.lgkm == 0)
    leave(kScalarQueue, 0);
}

const Instruction *WaitCounters::getIssuer(Queue queue, Ticket ticket) const {
  return issued[queue] - ticket < kHistory ? history[queue][ticket % kHistory]
                                           : nullptr;
}

std::string WaitCounters::describeWait(Queue queue, Ticket ticket) const {
  unsigned later = queue == kScalarQueue ? 0 : issued[queue] - ticket;
  bool isVm = queue == kVectorMemoryQueue;
  later = std::min(later, (isVm ? WaitCount::kAnyVm : WaitCount::kAnyLgkm) - 1);
  return (isVm ? "vmcnt(" : "lgkmcnt(") + std::to_string(later) + ")";
}

std::optional<WaitCounters::PendingLoad>
WaitCounters::findPendingLoad(const Instruction &inst, Queue queue) const {
  Operand::Kind file =
      queue == kScalarQueue ? Operand::Scalar : Operand::Vector;
  // A load may overwrite an earlier one of its queue, which keeps their order.
  Unit unit = inst.opcode->unit;
  bool isInOrder =
      (queue == kVectorMemoryQueue && unit == Unit::VectorMemory) ||
      (queue == kLdsQueue && unit == Unit::Lds);
  for (size_t i = isInOrder ? inst.numResults : 0; i < inst.operands.size();
       ++i) {
    const Operand &operand = inst.operands[i];
    if (operand.kind != file)
      continue;
    for (unsigned reg = operand.reg; reg < operand.reg + operand.count; ++reg)
      if (loads[queue][reg] > retired[queue])
        return PendingLoad{file, reg, queue, loads[queue][reg]};
  }
  return std::nullopt;
}
