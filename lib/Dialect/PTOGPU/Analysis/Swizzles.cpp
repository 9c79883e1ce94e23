//===- Swizzles.cpp - Spread the rows of a view over the banks of LDS -----===//

#include "Swizzles.h"

#include "AccessPlans.h"
#include "Buffers.h"

#include <numeric>

using namespace mlir;
using namespace mlir::ptogpu;

namespace {
/// The lanes that LDS serves together for one instruction. Layouts are linear,
/// so the other phases conflict just as the first does.
struct Phase {
  bool operator==(const Phase &) const = default;
  SmallVector<Coord> addresses;
  int64_t bytes;
};
} // namespace

static Phase getFirstPhase(Operation *op, ViewType view, const Chip &chip) {
  AccessPlan plan = AccessPlan::get(op, chip);
  Phase phase;
  phase.bytes = llvm::divideCeilSigned(
      countIndices(plan.vector) * view.getElementBits(), 8);
  uint64_t lanes = llvm::maskTrailingOnes<uint64_t>(
      chip.ldsBanks * 4 / std::max<int64_t>(phase.bytes, 4));
  if (phase.bytes == 16)
    lanes = isa<ReadOp>(op) ? chip.wideReadPhase : 0xFF;
  for (int64_t lane = 0; lane < kWaveSize; ++lane)
    if (lanes >> lane & 1)
      phase.addresses.push_back(getCoord(plan.addressLanes, lane));
  return phase;
}

static SmallVector<Phase> getPhases(AllocOp alloc, ViewType view,
                                    const Chip &chip) {
  SmallVector<Phase> phases;
  for (Operation *op : getAccesses(alloc))
    if (!isa<CopyOp>(op))
      if (Phase phase = getFirstPhase(op, view, chip);
          !llvm::is_contained(phases, phase))
        phases.push_back(std::move(phase));
  return phases;
}

/// The pairs of different dwords that meet in a bank. Unlike the cycles lost,
/// this falls with every step toward a good swizzle.
static int64_t countPairs(ArrayRef<Phase> phases, ViewType view,
                          ArrayRef<int64_t> swizzle, const Chip &chip) {
  int64_t conflicts = 0;
  for (const Phase &phase : phases) {
    SmallVector<int64_t, kWaveSize> dwords, perBank(chip.ldsBanks, 0);
    for (auto [row, col] : phase.addresses)
      dwords.push_back(
          (row * view.getRowBytes() + ((col * view.getElementBits() / 8) ^
                                       getSwizzleBytes(swizzle, row))) /
          4);
    llvm::sort(dwords);
    dwords.erase(llvm::unique(dwords), dwords.end());
    for (int64_t dword : dwords)
      conflicts += perBank[dword % chip.ldsBanks]++;
  }
  return conflicts;
}

int64_t ptogpu::countConflicts(AllocOp alloc, ViewType view, const Chip &chip) {
  return countPairs(getPhases(alloc, view, chip), view, view.getSwizzle(),
                    chip);
}

ViewType ptogpu::swizzleFor(AllocOp alloc, ViewType view, const Chip &chip,
                            size_t rowBits) {
  if (view.getRowBytes() % (2 * ViewType::kChunkBytes) != 0)
    return view;
  SmallVector<Phase> phases = getPhases(alloc, view, chip);
  int64_t chunks = std::gcd<int64_t>(view.getRowBytes(), chip.ldsBanks * 4) /
                   ViewType::kChunkBytes;
  SmallVector<int64_t> best(rowBits, 0);
  int64_t least = countPairs(phases, view, best, chip);
  for (int64_t before = least + 1; least != 0 && least < before;) {
    before = least;
    for (size_t bit = 0; bit < rowBits; ++bit) {
      SmallVector<int64_t> trial = best;
      for (trial[bit] = 0; trial[bit] < chunks; ++trial[bit]) {
        int64_t conflicts = countPairs(phases, view, trial, chip);
        if (conflicts < least) {
          least = conflicts;
          best = trial;
        }
      }
    }
  }
  while (!best.empty() && best.back() == 0)
    best.pop_back();
  return ViewType::get(view.getShape(), view.getElementType(), best);
}
