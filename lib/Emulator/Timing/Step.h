//===- Step.h - What execution tells the timing model -----------*- C++ -*-===//

#ifndef PTO_LIB_EMULATOR_TIMING_STEP_H
#define PTO_LIB_EMULATOR_TIMING_STEP_H

#include <cstdint>
#include <vector>

namespace mlir::pto::emu {

/// One execution of an instruction by one wave, with whatever its cost owes to
/// run-time values.
struct Step {
  /// The position in `Program::instructions`.
  uint32_t instruction = 0;
  /// Cycles of the matrix pipe or of the LDS, conflicts included.
  uint16_t cycles = 0;
  uint16_t conflictCycles = 0;
  /// For vector memory: the bytes that move, the 64-byte segments that they lie
  /// in, and the width of a lane's access.
  uint16_t bytes = 0;
  uint8_t segments = 0;
  uint8_t bytesPerLane : 7 = 0;
  uint8_t isTakenBranch : 1 = 0;
};

/// The steps of each wave of a workgroup.
using WorkgroupSteps = std::vector<std::vector<Step>>;

} // namespace mlir::pto::emu

#endif // PTO_LIB_EMULATOR_TIMING_STEP_H
