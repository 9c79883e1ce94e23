//===- Wave.h - The state of one wave ---------------------------*- C++ -*-===//

#ifndef PTO_LIB_EMULATOR_MACHINE_WAVE_H
#define PTO_LIB_EMULATOR_MACHINE_WAVE_H

#include "Machine/WaitCounters.h"
#include "Machine/WaitStates.h"
#include "Timing/Step.h"

#include <bit>
#include <vector>

namespace mlir::pto::emu {

class Workgroup;
struct Traffic;

/// One vector register.
struct alignas(64) Lanes : std::array<uint32_t, kLanes> {};

inline constexpr uint64_t kAllLanes = ~uint64_t(0);

/// What nothing has written yet: NaN in every float format that has one but
/// FNUZ, and far out of range as an offset.
inline constexpr uint32_t kPoison = 0x7FFF7FFF;

/// Calls `function` with the number of each lane in `mask`, from the lowest.
template <typename Function>
void forEachLane(uint64_t mask, Function function) {
  for (; mask; mask &= mask - 1)
    function(unsigned(std::countr_zero(mask)));
}

enum class Fault {
  MissingWait,
  LdsRace,
  GlobalRace,
  OutOfBounds,
  PartialExec,
  StoreHazard,
  WaitStates,
  PackedF32,
  UnknownInstruction,
  StepLimit,
  Trap,
};

/// Names `inst` in a report, by its text and address.
std::string describe(const Instruction *inst);

class Wave {
public:
  enum class State { Running, AtBarrier, Polling, Ended, Faulted };

  Wave(Workgroup &workgroup, unsigned index)
      : workgroup(workgroup), index(index) {}

  /// Poisons the registers and stands before the kernel's first instruction.
  void reset();
  /// Executes up to `budget` instructions, until the wave stops running, and
  /// returns how many.
  uint64_t run(uint64_t budget);
  /// Makes the next instruction the current one, and returns it with its
  /// registers indexed. Past the end of the code, fails and returns null.
  const Instruction *fetch();
  /// Stops the launch with a report on the current instruction. Only the first
  /// report counts, so an instruction may go on to its end after one.
  void fail(Fault fault, const llvm::Twine &message);
  /// Returns true, or else reports that not all lanes are active.
  bool requireFullExec();
  void jumpTo(uint64_t address);
  /// Stops the wave if the loop that the current instruction closes is waiting
  /// for another workgroup.
  void closePollingLoop(bool repeats);
  /// Goes on as if the wait of the loop that it has just closed were over.
  void leavePollingLoop();
  bool hasRegistersFor(const Instruction &inst) const;

  uint64_t readPair(unsigned reg) const {
    return sgprs[reg] | uint64_t(sgprs[reg + 1]) << 32;
  }
  void writePair(unsigned reg, uint64_t value) {
    sgprs[reg] = uint32_t(value);
    sgprs[reg + 1] = uint32_t(value >> 32);
  }
  uint64_t getExec() const { return readPair(kExec); }

  /// The value of a scalar register or a constant.
  uint32_t read32(const Operand &operand) const {
    if (operand.kind == Operand::Scalar)
      return sgprs[operand.reg];
    return operand.kind == Operand::Condition ? scc : operand.bits32;
  }
  uint64_t read64(const Operand &operand) const {
    if (operand.kind == Operand::Scalar)
      return readPair(operand.reg);
    return operand.kind == Operand::Condition ? scc : operand.bits64;
  }
  /// Writes one scalar register or a pair, as `operand` has it.
  void writeScalar(const Operand &operand, uint64_t value) {
    if (operand.kind != Operand::Scalar)
      return;
    if (operand.count == 1)
      sgprs[operand.reg] = uint32_t(value);
    else
      writePair(operand.reg, value);
  }

  Lanes &getLanes(const Operand &operand, unsigned dword = 0) {
    return vgprs[operand.reg + dword];
  }
  /// Copies the lanes of `value` that are in `mask`.
  void writeLanes(const Operand &operand, unsigned dword, const Lanes &value,
                  uint64_t mask);

  Workgroup &workgroup;
  const unsigned index;
  State state = State::Ended;

  std::array<Lanes, kVectorRegisters> vgprs;
  /// One more, so that reading any register as a pair stays inside.
  std::array<uint32_t, kScalarRegisters + 1> sgprs;
  bool scc = false;
  /// The MODE register.
  uint32_t mode = 0;
  /// The operands of vector instructions whose register number M0 is added to:
  /// the sources in bits 0 to 2, and the result in bit 3.
  unsigned indexedOperands = 0;
  /// The scratch memory of one lane after another.
  std::vector<uint8_t> scratch;
  WaitCounters counters;

  /// The instruction being executed, which may add its cost.
  Step step;
  /// All steps so far, if the launch is timed.
  std::vector<Step> steps;
  /// If set, receives the global accesses of a timed launch.
  Traffic *traffic = nullptr;

private:
  /// Reports why `inst` may not run now, if there is a reason.
  bool mayExecute(const Instruction &inst);
  bool checkWaitStates(const Instruction &inst);
  const Instruction &applyRegisterIndex(const Instruction &original);

  const Instruction *current = nullptr, *next = nullptr;
  /// The branch that last repeated a polling loop, and EXEC at the time.
  std::pair<const Instruction *, uint64_t> lastPoll;

  WaitStates waitStates;
  /// The last instructions whose registers were indexed, as they ran. There
  /// are more than `waitStates` can refer to.
  std::array<Instruction, 8> indexedCopies;
  unsigned indexedCount = 0;
};

} // namespace mlir::pto::emu

#endif // PTO_LIB_EMULATOR_MACHINE_WAVE_H
