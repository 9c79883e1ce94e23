//===- Parameters.h - The numbers of the timing model -----------*- C++ -*-===//
//
// All times are in shader cycles. "Assumed" marks a figure for which we found
// no source. docs/emulator.md has the rules that use these numbers.
//
//===----------------------------------------------------------------------===//

#ifndef PTO_LIB_EMULATOR_TIMING_PARAMETERS_H
#define PTO_LIB_EMULATOR_TIMING_PARAMETERS_H

#include "Chip.h"

namespace mlir::pto::emu::timing {

// Issue. A wave issues at most one instruction in each slot, and a SIMD one of
// each kind: scalar, vector or matrix, LDS, vector memory.
inline constexpr unsigned kSlotCycles = 4;
inline constexpr unsigned kTakenBranchCycles = 16; // Assumed.
inline constexpr unsigned kBarrierCycles = 16;     // Assumed.
inline constexpr unsigned kScalarLatency = 100;    // Assumed.

// The vector ALU.
inline constexpr unsigned kLaneSwapCycles = 8;
struct VectorAlu {
  unsigned transcendentalCycles;
  /// How long an MFMA keeps other vector instructions from issuing.
  unsigned matrixIssueCycles;
  bool packedF32OverlapsMatrix;
};
inline constexpr VectorAlu getVectorAlu(const Chip &chip) {
  return chip.generation == Generation::Cdna4 ? VectorAlu{8, 8, false}
                                              : VectorAlu{16, 4, true};
}

// The LDS, which all SIMDs share. It serves one phase a cycle.
inline constexpr unsigned kLdsLatency = 60;
inline constexpr unsigned kLdsQueuePerSimdPair = 8;
inline constexpr unsigned kLaneExchangeCycles = 2; // Assumed.
inline constexpr unsigned kLdsWriteBytesPerCycle = 128;

// The vector memory path, which all SIMDs share. An instruction holds it for a
// cycle for each segment that it touches, and at least for these times.
inline constexpr unsigned kSegmentBytes = 64;
inline constexpr unsigned kDwordAccessCycles = 4;
inline constexpr unsigned kWideAccessCycles = 16;
inline constexpr unsigned kMemoryQueue = 12;
inline constexpr unsigned kMaxBytesInFlight = 32 << 10;

// The caches, which only a prediction looks at. Each compute unit has an L1,
// and each XCD an L2.
inline constexpr unsigned kLineBytes = 128;
inline constexpr unsigned kL1Bytes = 32 << 10;
inline constexpr unsigned kL2Bytes = 4 << 20;
inline constexpr unsigned kLastLevelBytes = 256 << 20;
inline constexpr unsigned kXcds = 8;

} // namespace mlir::pto::emu::timing

#endif // PTO_LIB_EMULATOR_TIMING_PARAMETERS_H
