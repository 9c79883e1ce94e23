//===- WaitCounters.h - A wave's memory operations in flight ----*- C++ -*-===//
//
// Memory operations take effect at once in the emulator. What hardware would
// still have in flight is tracked here, so that relying on it is reported.
//
//===----------------------------------------------------------------------===//

#ifndef PTO_LIB_EMULATOR_MACHINE_WAITCOUNTERS_H
#define PTO_LIB_EMULATOR_MACHINE_WAITCOUNTERS_H

#include "Isa/Instruction.h"

namespace mlir::pto::emu {

/// `vmcnt` counts the first queue, and `lgkmcnt` the other two together.
enum Queue : uint8_t { kVectorMemoryQueue, kLdsQueue, kScalarQueue, kQueues };

/// An operation's position in its queue, from 1. Zero is none.
using Ticket = uint32_t;

/// The operand of `s_waitcnt`.
struct WaitCount {
  static constexpr unsigned kAnyVm = 63, kAnyLgkm = 15;

  explicit WaitCount(uint16_t immediate)
      : vm((immediate & 15) | (immediate >> 14) << 4),
        lgkm(immediate >> 8 & 15) {}

  unsigned vm, lgkm;
};

class WaitCounters {
public:
  /// A register whose load is not known to have finished.
  struct PendingLoad {
    Operand::Kind file;
    unsigned reg;
    Queue queue;
    Ticket ticket;
  };

  void reset();
  /// Puts `inst` in `queue`; its results are pending until it retires.
  Ticket issue(Queue queue, const Instruction &inst);
  void wait(WaitCount count);
  void retireAll() { retired = issued; }

  Ticket getIssued(Queue queue) const { return issued[queue]; }
  Ticket getRetired(Queue queue) const { return retired[queue]; }
  /// The instruction that got `ticket`, or null if that was too long ago.
  const Instruction *getIssuer(Queue queue, Ticket ticket) const;
  /// The operand of an `s_waitcnt` that retires `ticket`.
  std::string describeWait(Queue queue, Ticket ticket) const;

  /// Finds a register that `inst` may not touch yet.
  std::optional<PendingLoad> findPendingLoad(const Instruction &inst) const {
    // Most of the time, the last load into any register has retired.
    for (unsigned queue = 0; queue < kQueues; ++queue)
      if (lastLoad[queue] > retired[queue])
        if (auto pending = findPendingLoad(inst, Queue(queue)))
          return pending;
    return std::nullopt;
  }

private:
  static constexpr unsigned kHistory = 1024;

  std::optional<PendingLoad> findPendingLoad(const Instruction &inst,
                                             Queue queue) const;

  std::array<Ticket, kQueues> issued, retired, lastLoad;
  /// The last load into each register of the file that the queue fills.
  std::array<std::array<Ticket, kVectorRegisters>, kQueues> loads;
  std::array<std::array<const Instruction *, kHistory>, kQueues> history;
};

} // namespace mlir::pto::emu

#endif // PTO_LIB_EMULATOR_MACHINE_WAITCOUNTERS_H
