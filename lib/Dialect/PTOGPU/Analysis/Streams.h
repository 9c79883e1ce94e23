//===- Streams.h - Factors that go from memory straight to registers ------===//
//
// If the waves of a product lie side by side along a factor, each has rows of
// it that no other uses. It can load those itself, and needs no LDS for them.
//
//   x = load(0)                   Each instruction of a load replaces the
//   for t, carrying x:            registers that an MFMA has just used. So a
//     multiply by take(x)         whole step is always in flight, and needs no
//     x = load(t + 1)             second set of registers.
//
//===----------------------------------------------------------------------===//

#ifndef PTO_LIB_DIALECT_PTOGPU_ANALYSIS_STREAMS_H
#define PTO_LIB_DIALECT_PTOGPU_ANALYSIS_STREAMS_H

#include "Kernel.h"

namespace mlir::ptogpu {

/// What a lane gets from each instruction.
inline constexpr int64_t kPieceBits = ViewType::kChunkBytes * 8;

/// The side whose factor each wave has a part of for itself, if that is asked.
std::optional<unsigned> getUnsharedSide(MmaOp product);

/// Whether `op` is a load that refills the registers of an earlier trip's, in
/// such pieces.
bool isStream(Operation *op);

/// Whether a tile can be loaded in `layout` at 16 bytes a lane, and in no more
/// time than it would take to LDS.
bool canStream(const Layout &layout, int64_t elementBits, const Chip &chip);

/// The instructions that each wave has for a load of such a tile.
int64_t countStreamLoads(Value tile);

} // namespace mlir::ptogpu

#endif // PTO_LIB_DIALECT_PTOGPU_ANALYSIS_STREAMS_H
