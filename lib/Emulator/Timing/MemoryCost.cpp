//===- MemoryCost.cpp - What a memory access's addresses cost -------------===//

#include "Timing/MemoryCost.h"
#include "Machine/Wave.h"
#include "Timing/Parameters.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

using namespace llvm;
using namespace mlir::pto::emu;

/// The LDS serves a wave in phases. Returns the lanes of each.
static SmallVector<uint64_t, 8> getPhases(const Chip &chip, unsigned bytes,
                                          bool isWrite) {
  bool isWide = !isWrite && chip.generation == Generation::Cdna4;
  SmallVector<uint64_t, 8> phases;
  if (!isWrite && bytes > 8) {
    static constexpr uint64_t kCdna4[] = {0x0FF0F00F, 0xF00F0FF0};
    static constexpr uint64_t kCdna3[] = {0x00F0000F, 0x000F00F0, 0xF0000F00,
                                          0x0F00F000};
    for (uint64_t lanes : isWide ? ArrayRef(kCdna4) : ArrayRef(kCdna3))
      phases.append({lanes, lanes << 32});
    return phases;
  }
  unsigned width = (isWide ? 64 : 32) / PowerOf2Ceil(divideCeil(bytes, 4));
  for (unsigned lane = 0; lane < kLanes; lane += width)
    phases.push_back(maskTrailingOnes<uint64_t>(width) << lane);
  return phases;
}

void mlir::pto::emu::addLdsCost(Step &step, const Chip &chip,
                                const std::array<uint32_t, kLanes> &addresses,
                                uint64_t exec, unsigned bytes, bool isWrite) {
  constexpr unsigned kMaxBanks = 64;
  for (uint64_t phase : getPhases(chip, bytes, isWrite)) {
    // A phase takes a cycle for each distinct dword of its fullest bank.
    std::array<std::array<uint32_t, kLanes>, kMaxBanks> dwords;
    std::array<uint8_t, kMaxBanks> counts = {};
    uint8_t cycles = 1;
    forEachLane(phase & exec, [&](unsigned lane) {
      uint64_t end = divideCeil(uint64_t(addresses[lane]) + bytes, 4);
      for (uint32_t dword = addresses[lane] / 4; dword < end; ++dword) {
        unsigned bank = dword & (chip.ldsBanks - 1);
        if (is_contained(ArrayRef(dwords[bank].data(), counts[bank]), dword))
          continue;
        dwords[bank][counts[bank]] = dword;
        cycles = std::max(cycles, ++counts[bank]);
      }
    });
    step.cycles += cycles;
    step.conflictCycles += cycles - 1;
  }
}

void mlir::pto::emu::addLaneExchangeCost(Step &step) {
  step.cycles += timing::kLaneExchangeCycles;
}

Segments mlir::pto::emu::setVectorMemoryCost(
    Step &step, const std::array<uint64_t, kLanes> &addresses,
    const std::array<uint8_t, kLanes> &sizes, uint64_t exec, unsigned bytes) {
  Segments segments;
  forEachLane(exec, [&](unsigned lane) {
    if (!sizes[lane])
      return;
    step.bytes += sizes[lane];
    // The scratch memory of the lanes is interleaved, so it coalesces.
    uint64_t first = addresses[lane];
    if (first >= kScratchAperture)
      first = first * kLanes + lane * bytes;
    for (uint64_t address : {first, first + sizes[lane] - 1})
      if (segments.empty() ||
          segments.back() != address / timing::kSegmentBytes)
        segments.push_back(address / timing::kSegmentBytes);
  });
  sort(segments);
  segments.erase(llvm::unique(segments), segments.end());
  step.segments = segments.size();
  step.bytesPerLane = bytes;
  return segments;
}
