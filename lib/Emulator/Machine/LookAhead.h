//===- LookAhead.h - Counts a wave's steps before it takes them -*- C++ -*-===//

#ifndef PTO_LIB_EMULATOR_MACHINE_LOOKAHEAD_H
#define PTO_LIB_EMULATOR_MACHINE_LOOKAHEAD_H

#include "Machine/Wave.h"

namespace mlir::pto::emu {

/// How many more instructions `wave` is certain to execute, unless it faults
/// first, and at most `limit`. Only what can steer a branch is computed, so
/// this is many times faster than running. The count ends at the first branch
/// that depends on anything else, or once `keepGoing` returns false.
uint64_t countCertainSteps(const Wave &wave, uint64_t limit,
                           llvm::function_ref<bool()> keepGoing);

} // namespace mlir::pto::emu

#endif // PTO_LIB_EMULATOR_MACHINE_LOOKAHEAD_H
