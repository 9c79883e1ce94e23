//===- Chip.h - What the compiler knows about each chip -------------------===//

#ifndef PTO_TARGET_AMDGPU_CHIP_H
#define PTO_TARGET_AMDGPU_CHIP_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

#include <optional>

namespace mlir::pto::amdgpu {

/// The counters of `s_waitcnt`.
struct WaitCounters {
  /// The operand that leaves so many instructions in flight, or any number.
  uint32_t encode(std::optional<int64_t> memory, int64_t lds) const;

  /// The most instructions that a wait can leave in flight. One more than this
  /// means no wait.
  int64_t maxMemory, maxLds;
  /// The memory count is in two fields.
  unsigned memoryLowBits, memoryHighShift;
  unsigned ldsShift;
  /// The bits that turn the other counters off.
  uint32_t unusedBits;
};

/// How far instructions are kept from one another, in MFMAs of 16 cycles.
struct IssueDistances {
  /// How far ahead of its first use a read may go, and must go.
  size_t earliestRead, latestRead;
  /// How long a read takes while the LDS has little queued.
  size_t readLatency;
  /// How many MFMAs' reads one wait covers, in a long run.
  size_t waitSpan;
  /// How many MFMAs are held back until after a barrier, and how many more
  /// cover a loop's branch before it.
  size_t held, heldForBranch;
  /// The share of a run that its loads are spread over. They have the rest of
  /// it to arrive in.
  size_t loadPercent;
  /// With fewer MFMAs than this for each load, memory sets the pace, and loads
  /// that go out early only stall the wave. They take the next share instead.
  size_t productsPerLoad, crowdedLoadPercent;
  /// The share on either side of a barrier that frees slots within the run.
  size_t refillLoadPercent;
  /// In a run of fewer MFMAs, their pipe is not what takes the time.
  size_t pacedRun;
  /// The cycles of work that the LDS can queue without stalling a wave.
  size_t ldsQueueCycles;
  /// The latency of memory under load, and how long the widest direct load then
  /// holds its part of what may be in flight.
  size_t memoryLatency, loadInterval;
  /// How many MFMAs pass between the last that a store needs and the store.
  size_t storeLag;
  /// How many pass before arithmetic on an MFMA's result needs no wait states.
  size_t resultLag;
  /// The issue slots while one runs, and how many of them any MFMA takes.
  size_t slots, ownSlots;
  /// How many of the widest direct loads, of all waves together, keep the
  /// memory path busy for a latency: what it has in flight, and most of its
  /// queue.
  size_t loadsInFlight;
};

/// Code asks for these facts, and never compares names.
struct Chip {
  llvm::StringRef name;
  /// The LDS of a compute unit, which is also the limit for a workgroup.
  unsigned ldsBytes;
  /// A workgroup's LDS is rounded up to a multiple of this.
  unsigned ldsGranule;
  unsigned ldsBanks;
  /// What the LDS takes in each cycle. A read gets a word from each bank.
  unsigned ldsWriteBytes;
  /// The lanes that a 16-byte LDS read serves first, as a bit mask. The other
  /// groups are this one with lane bits flipped.
  uint64_t wideReadPhase;
  /// The most bytes that one lane of a direct-to-LDS load moves.
  unsigned directLoadBytes;
  /// `v_permlane16_swap_b32` and `v_permlane32_swap_b32`.
  bool hasLaneSwaps;
  /// `ds_read_b64_tr_b16` and `ds_read_b64_tr_b8`.
  bool hasTransposingReads;
  /// `v_mfma_scale_*_f8f6f4`.
  bool hasScaledMfma;
  /// `v_cvt_scalef32_pk_*`, to and from 4-bit and OCP 8-bit floats.
  bool hasScaledConversions;
  /// MFMAs that take 16 bytes of f16, bf16 or i8 from each lane.
  bool hasWideMfma;
  /// Whether 8-bit floats are the OCP formats, as opposed to FNUZ.
  bool hasOcpFp8;
  /// `buffer_atomic_pk_add_bf16`.
  bool hasBf16BufferAtomics;
  unsigned simds;
  /// The registers of a SIMD, for each lane. Its waves share them.
  unsigned registers;
  /// The levels of `s_setprio`.
  unsigned priorities;
  WaitCounters waits;
  IssueDistances distances;
};

/// Every supported chip. The first is the default.
llvm::ArrayRef<Chip> getChips();

/// Null if `name` is not supported.
const Chip *lookupChip(llvm::StringRef name);

} // namespace mlir::pto::amdgpu

#endif // PTO_TARGET_AMDGPU_CHIP_H
