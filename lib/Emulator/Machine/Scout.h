//===- Scout.h - Follows a wave without its data ----------------*- C++ -*-===//

#ifndef PTO_LIB_EMULATOR_MACHINE_SCOUT_H
#define PTO_LIB_EMULATOR_MACHINE_SCOUT_H

#include "Machine/Wave.h"

#include "llvm/ADT/ArrayRef.h"

namespace mlir::pto::emu {

/// Steps a wave, computing only some of its registers. That is many times
/// faster than running it, and stores nothing to LDS or to a buffer.
class Scout {
public:
  enum class Depth {
    /// Computes what can steer a branch.
    Branches,
    /// Also computes addresses, and gives each step its cost.
    Addresses,
    /// Also loads from global memory into registers.
    Loads,
  };

  Scout(const Workgroup &workgroup, Depth depth);

  /// All registers of `wave` are known at first.
  void follow(Wave &wave);
  /// Returns false once the wave has stopped running, or needs a value that is
  /// not known.
  bool step();

private:
  enum class Role : uint8_t;

  Role classify(const Instruction &inst) const;
  uint64_t getUnknownLanes(const Operand &operand) const;
  uint64_t getUnknownLanes(llvm::ArrayRef<Operand> operands) const;
  bool knowsSources(const Instruction &inst) const;
  /// Of `lanes`, those in `unknown` become so, and the others known.
  void setResults(const Instruction &inst, uint64_t unknown,
                  uint64_t lanes = kAllLanes);
  void compute(const Instruction &inst);
  void computeScalar(const Instruction &inst);
  bool computeVector(const Instruction &inst, Role role);
  bool accessLds(const Instruction &inst);
  bool accessMemory(const Instruction &inst, Role role);

  Depth depth;
  Wave *wave = nullptr;
  /// For each instruction. That of the LDS costs what it did the first time.
  std::vector<Role> roles;
  std::vector<Step> ldsSteps;
  std::array<bool, kScalarRegisters> unknownScalars;
  std::array<uint64_t, kVectorRegisters> unknownLanes;
  bool unknownScc = false;
};

/// How many more instructions `wave` is certain to execute, unless it faults
/// first, and at most `limit`. The count ends at the first branch that depends
/// on data, or once `keepGoing` returns false.
uint64_t countCertainSteps(const Wave &wave, uint64_t limit,
                           llvm::function_ref<bool()> keepGoing);

} // namespace mlir::pto::emu

#endif // PTO_LIB_EMULATOR_MACHINE_SCOUT_H
