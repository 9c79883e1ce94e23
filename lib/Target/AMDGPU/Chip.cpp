//===- Chip.cpp - The table of chip facts ---------------------------------===//

#include "pto/Target/AMDGPU/Chip.h"

using namespace mlir::pto::amdgpu;

static constexpr WaitCounters kCdnaWaits = {.maxMemory = 62,
                                            .maxLds = 14,
                                            .memoryLowBits = 4,
                                            .memoryHighShift = 14,
                                            .ldsShift = 8,
                                            .unusedBits = 0x70};

static constexpr IssueCosts kCdnaCosts = {.slot = 4,
                                          .mfma = 16,
                                          .mfmaIssue = 8,
                                          .barrier = 16,
                                          .ldsLatency = 60,
                                          .scalarLatency = 100,
                                          .memoryLatency = 600,
                                          .flight = 500,
                                          .segmentBytes = 64,
                                          .narrowLoad = 4,
                                          .wideLoad = 16,
                                          .ldsQueue = 16,
                                          .memoryQueue = 12,
                                          .bytesInFlight = 32768};

/// Tuned on the timing model of gfx950.
static constexpr IssueDistances kCdnaDistances = {.held = 12,
                                                  .heldAlone = 16,
                                                  .heldForBranch = 4,
                                                  .heldArithmetic = 12,
                                                  .heldArithmeticAlone = 8,
                                                  .loadPercent = 68,
                                                  .refillLoadPercent = 88,
                                                  .releasePercent = 84,
                                                  .lateLoadPercent = 22,
                                                  .scaleReadPercent = 75,
                                                  .productsPerLoad = 4,
                                                  .memoryLatency = 64,
                                                  .loadInterval = 2,
                                                  .resultLag = 3,
                                                  .slots = 4,
                                                  .slotsAfterTurn = 2,
                                                  .lookAhead = 6,
                                                  .loadsInFlight = 40,
                                                  .unrolled = 384,
                                                  .unrolledTrips = 6};
static constexpr IssueMargins kCdnaMargins = {.earlyRead = 48,
                                              .earlySharedRead = 192,
                                              .earlyLoad = 48,
                                              .earlyInSpareSlot = 128,
                                              .lateRead = 16,
                                              .lateLoad = 32,
                                              .readLatency = 32,
                                              .yielding = 64,
                                              .release = 48,
                                              .backlog = 64,
                                              .refill = 400,
                                              .stretch = 2};

static constexpr Chip kChips[] = {
    {.name = "gfx950",
     .ldsBytes = 163840,
     .ldsGranule = 1280,
     .ldsBanks = 64,
     .ldsWriteBytes = 128,
     .wideReadPhase = 0x0FF0F00F,
     .directLoadBytes = 16,
     .hasLaneSwaps = true,
     .hasTransposingReads = true,
     .hasScaledMfma = true,
     .hasScaledConversions = true,
     .hasBf16Conversion = true,
     .hasWideMfma = true,
     .hasOcpFp8 = true,
     .hasBf16BufferAtomics = true,
     .simds = 4,
     .registers = 512,
     .priorities = 4,
     .waits = kCdnaWaits,
     .costs = kCdnaCosts,
     .distances = kCdnaDistances,
     .margins = kCdnaMargins},
    {.name = "gfx942",
     .ldsBytes = 65536,
     .ldsGranule = 512,
     .ldsBanks = 32,
     .ldsWriteBytes = 128,
     .wideReadPhase = 0x00F0000F,
     .directLoadBytes = 4,
     .hasLaneSwaps = false,
     .hasTransposingReads = false,
     .hasScaledMfma = false,
     .hasScaledConversions = false,
     .hasBf16Conversion = false,
     .hasWideMfma = false,
     .hasOcpFp8 = false,
     .hasBf16BufferAtomics = false,
     .simds = 4,
     .registers = 512,
     .priorities = 4,
     .waits = kCdnaWaits,
     .costs = kCdnaCosts,
     .distances = kCdnaDistances,
     .margins = kCdnaMargins},
};

uint32_t WaitCounters::encode(std::optional<int64_t> memory,
                              int64_t lds) const {
  int64_t count = memory ? std::min(*memory, maxMemory) : maxMemory + 1;
  return (count & ((1 << memoryLowBits) - 1)) |
         (count >> memoryLowBits) << memoryHighShift |
         std::min(lds, maxLds) << ldsShift | unusedBits;
}

llvm::ArrayRef<Chip> mlir::pto::amdgpu::getChips() { return kChips; }

const Chip *mlir::pto::amdgpu::lookupChip(llvm::StringRef name) {
  for (const Chip &chip : kChips)
    if (chip.name == name)
      return &chip;
  return nullptr;
}
