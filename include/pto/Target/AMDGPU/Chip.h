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
  /// How many MFMAs are held back until after a barrier. A wave that has its
  /// SIMD to itself holds more at the end of a trip. Some of those go before
  /// the barrier, to cover the loop's branch.
  size_t held, heldAlone, heldForBranch;
  /// The arithmetic on the results of so many more MFMAs is held with them.
  size_t heldArithmetic, heldArithmeticAlone;
  /// The share of a run that its loads are spread over, unless they have a
  /// later run to arrive in.
  size_t loadPercent;
  /// The share on either side of a barrier that frees slots within the run.
  size_t refillLoadPercent;
  /// The share of the time before that barrier which goes to MFMAs, if there is
  /// arithmetic too.
  size_t releasePercent;
  /// The share in a run that follows a branch, late in its trip.
  size_t lateLoadPercent;
  /// The share of a run by which the scales of its held MFMAs are read.
  size_t scaleReadPercent;
  /// With fewer MFMAs than this for each load, memory sets the pace.
  size_t productsPerLoad;
  /// The latency of memory under load, and how long the widest direct load then
  /// holds its part of what may be in flight.
  size_t memoryLatency, loadInterval;
  /// How many MFMAs pass before their results are stored or computed on.
  size_t resultLag;
  /// The issue slots while one runs.
  size_t slots;
  /// The other instructions that follow a wave's turn on the vector unit.
  size_t slotsAfterTurn;
  /// How many steps of arithmetic are tried for one that need not wait.
  size_t lookAhead;
  /// How many of the widest direct loads, of all waves together, keep the
  /// memory path busy for a latency: what it has in flight, and most of its
  /// queue.
  size_t loadsInFlight;
  /// An unrolled body has at most so many MFMAs on a SIMD, and so many trips.
  size_t unrolled, unrolledTrips;
};

/// The cycles by which a schedule allows for waves that are not in step.
struct IssueMargins {
  /// How long before it is due a read or a load may go. Waves that share a SIMD
  /// drift further apart.
  int64_t earlyRead, earlySharedRead, earlyLoad;
  /// And so much more, in a slot that arithmetic cannot use.
  int64_t earlyInSpareSlot;
  /// How long after that it may hold up an MFMA.
  int64_t lateRead, lateLoad;
  /// These are for each wave of a SIMD: what is added to a read's latency, how
  /// long a load gives way to late reads, and how much later than its share of
  /// the loads a barrier frees slots.
  int64_t readLatency, yielding, release;
  /// How much memory must have left to do for a chore to go before a load.
  int64_t backlog;
  /// What the queue and the reads before its use add to a refill's latency.
  int64_t refill;
  /// The factor by which arithmetic may be planned faster or slower than it is.
  int64_t stretch;
};

/// What instructions take, in cycles.
struct IssueCosts {
  int64_t getLeastLoadCycles(int64_t laneBytes) const {
    return laneBytes > 4 ? wideLoad : narrowLoad;
  }

  /// A wave starts one instruction in each slot.
  int64_t slot;
  /// The shortest MFMA, and how long any MFMA keeps the vector unit.
  int64_t mfma, mfmaIssue;
  int64_t barrier;
  /// From the LDS serving a read to its result.
  int64_t ldsLatency;
  int64_t scalarLatency;
  /// From a load to the barrier that shows its data, if memory is not crowded,
  /// and how much of that its bytes are in flight.
  int64_t memoryLatency, flight;
  /// The memory path takes a cycle for each segment that a load touches, and
  /// at least these for one of 4 bytes a lane and for a wider one.
  int64_t segmentBytes, narrowLoad, wideLoad;
  /// The instructions of all waves that may wait for the LDS, and for memory.
  int64_t ldsQueue, memoryQueue;
  /// What the memory path has in flight at most.
  int64_t bytesInFlight;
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
  /// `ds_read_b64_tr_b16`, `_b8` and `_b4`.
  bool hasTransposingReads;
  /// `v_mfma_scale_*_f8f6f4`.
  bool hasScaledMfma;
  /// `v_cvt_scalef32_pk_*`, to and from 4-bit and OCP 8-bit floats.
  bool hasScaledConversions;
  /// `v_cvt_pk_bf16_f32`.
  bool hasBf16Conversion;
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
  IssueCosts costs;
  IssueDistances distances;
  IssueMargins margins;
};

/// Every supported chip. The first is the default.
llvm::ArrayRef<Chip> getChips();

/// Null if `name` is not supported.
const Chip *lookupChip(llvm::StringRef name);

} // namespace mlir::pto::amdgpu

#endif // PTO_TARGET_AMDGPU_CHIP_H
