//===- WaitStates.h - The instructions that a wave has just run -*- C++ -*-===//

#ifndef PTO_LIB_EMULATOR_MACHINE_WAITSTATES_H
#define PTO_LIB_EMULATOR_MACHINE_WAITSTATES_H

#include "Isa/Spacing.h"

namespace mlir::pto::emu {

/// Finds instructions that follow another too closely on a wave's path.
class WaitStates {
public:
  struct Shortfall {
    const Instruction *earlier;
    unsigned required, missing;
  };

  void reset() { recent.clear(); }
  /// The largest shortfall, were `inst` to run now.
  std::optional<Shortfall> find(const Instruction &inst,
                                const Chip &chip) const;
  /// Notes that `inst` runs, and keeps its address for `inst.reach` more.
  void advance(const Instruction &inst);

private:
  struct Entry {
    const Instruction *inst;
    /// The wait states since.
    unsigned elapsed;
  };
  llvm::SmallVector<Entry, 24> recent;
};

} // namespace mlir::pto::emu

#endif // PTO_LIB_EMULATOR_MACHINE_WAITSTATES_H
