//===- MemoryCost.h - What a memory access's addresses cost -----*- C++ -*-===//

#ifndef PTO_LIB_EMULATOR_TIMING_MEMORYCOST_H
#define PTO_LIB_EMULATOR_TIMING_MEMORYCOST_H

#include "Chip.h"
#include "Timing/Step.h"

#include "llvm/ADT/SmallVector.h"

#include <array>

namespace mlir::pto::emu {

/// Adds the LDS cycles of one access of `bytes` bytes by the lanes in `exec`.
void addLdsCost(Step &step, const Chip &chip,
                const std::array<uint32_t, kLanes> &addresses, uint64_t exec,
                unsigned bytes, bool isWrite);

/// Adds the LDS cycles of a permute or swizzle, which has no conflicts.
void addLaneExchangeCost(Step &step);

/// Addresses over `timing::kSegmentBytes`, in rising order.
using Segments = llvm::SmallVector<uint64_t, 2 * kLanes>;

/// Notes what a vector memory instruction of width `bytes` moves, when lane `l`
/// of `exec` accesses `sizes[l]` bytes at `addresses[l]`.
Segments setVectorMemoryCost(Step &step,
                             const std::array<uint64_t, kLanes> &addresses,
                             const std::array<uint8_t, kLanes> &sizes,
                             uint64_t exec, unsigned bytes);

} // namespace mlir::pto::emu

#endif // PTO_LIB_EMULATOR_TIMING_MEMORYCOST_H
