//===- LdsPlan.cpp - Place buffers in LDS by their lifetimes --------------===//

#include "LdsPlan.h"

#include "AccessPlans.h"
#include "Bands.h"
#include "Buffers.h"

#include "mlir/Interfaces/LoopLikeInterface.h"

#include <map>

using namespace mlir;
using namespace mlir::ptogpu;

namespace {
/// A stretch of the program, in positions of a walk over it.
struct Span {
  bool overlaps(Span other) const {
    return first <= other.last && other.first <= last;
  }
  int64_t first = INT64_MAX, last = -1;
};
} // namespace

static SmallVector<std::pair<AllocOp, Span>> getLifetimes(Kernel &kernel,
                                                          const Rings &rings) {
  DenseMap<Operation *, Span> spans;
  int64_t position = 0;
  kernel.function->walk([&](Operation *op, const WalkStage &stage) {
    if (stage.isBeforeAllRegions())
      spans[op].first = position++;
    spans[op].last = position - 1;
  });

  SmallVector<std::pair<AllocOp, Span>> lifetimes;
  for (AllocOp alloc : kernel.collect<AllocOp>()) {
    Span life = spans.lookup(rings.lookup(alloc).loop);
    for (Operation *access : getAccesses(alloc)) {
      // Contents carry over the trips of loops that are younger than they are.
      for (Operation *op = access; op->getBlock() != alloc->getBlock();)
        if (isa<LoopLikeOpInterface>(op = op->getParentOp()))
          access = op;
      life = {std::min(life.first, spans[access].first),
              std::max(life.last, spans[access].last)};
    }
    lifetimes.emplace_back(alloc, life);
  }
  return lifetimes;
}

Rings ptogpu::getEqualRings(scf::ForOp loop, int64_t slots, CopyOp streamed) {
  Rings rings;
  for (CopyOp copy : loop.getOps<CopyOp>())
    rings[copy.getViewOp().getAlloc()] = {loop, copy == streamed ? 0 : slots};
  return rings;
}

LdsPlan LdsPlan::get(Kernel &kernel, const Rings &rings) {
  SmallVector<std::pair<AllocOp, Span>> buffers = getLifetimes(kernel, rings);
  auto getBytes = [&](AllocOp alloc) {
    Ring ring = rings.lookup_or(alloc, Ring{nullptr, 1});
    return static_cast<int64_t>(
        llvm::alignTo(ring.slotBytes.value_or(alloc.getBytes()) * ring.slots,
                      ViewType::kChunkBytes));
  };
  // Sharing bytes costs a barrier, which a few small buffers are not worth.
  constexpr int64_t kUnsharedBytes = 2048;
  int64_t unshared = 0;
  for (auto &[alloc, life] : buffers)
    if (getBytes(alloc) <= kUnsharedBytes / 4 &&
        (unshared += getBytes(alloc)) <= kUnsharedBytes)
      life = {0, INT64_MAX};
  // The largest go first, and those that take what is left go last.
  std::multimap<std::pair<bool, int64_t>, std::pair<AllocOp, Span>> order;
  for (auto [alloc, life] : buffers)
    order.insert({{alloc.getUnbounded(), -getBytes(alloc)}, {alloc, life}});

  struct Placed {
    int64_t begin, end;
    Span life;
  };
  SmallVector<Placed> placed; // By address.
  int64_t sinkBytes = getSinkBytesPerWave(kernel, rings) * kernel.waves;
  LdsPlan plan;
  for (auto [alloc, life] : llvm::make_second_range(order)) {
    int64_t address = alloc.getUnbounded() ? plan.bufferBytes : 0;
    for (const Placed &other : placed)
      if (other.life.overlaps(life) && other.begin < address + getBytes(alloc))
        address = std::max(address, other.end);
    int64_t end = address + getBytes(alloc);
    if (alloc.getUnbounded())
      end = std::max<int64_t>(end, kernel.chip.ldsBytes - sinkBytes);
    placed.insert(llvm::partition_point(
                      placed, [&](Placed &p) { return p.begin < address; }),
                  {address, end, life});
    plan.addresses[alloc] = address;
    plan.bufferBytes = std::max(plan.bufferBytes, end);
  }
  plan.totalBytes = plan.bufferBytes + sinkBytes;
  return plan;
}

int64_t LdsPlan::countResidentWorkgroups(const Chip &chip) const {
  return chip.ldsBytes /
         llvm::alignTo(std::max<int64_t>(totalBytes, 1), chip.ldsGranule);
}

int64_t ptogpu::getSinkBytesPerWave(Kernel &kernel, const Rings &rings) {
  int64_t forCopies = 0, forWrites = 0;
  kernel.function->walk([&](Operation *op) {
    if (isa<WriteOp, WriteAtOp>(op))
      forWrites = ViewType::kChunkBytes;
    auto copy = dyn_cast<CopyOp>(op);
    if (!copy)
      return;
    auto makeRoom = [&](std::optional<CopyPlan> plan) {
      if (plan && plan->instructions % kernel.waves != 0)
        forCopies = std::max(forCopies, plan->getInstructionBytes());
    };
    // Bands are copied in other shapes, which the waves may share less evenly.
    if (int64_t bands = rings.lookup(getAccessedView(copy).getAlloc()).bands;
        bands > 1) {
      makeRoom(planGroup(copy, bands, kernel));
      makeRoom(planPiece(copy, bands, kernel));
    } else {
      makeRoom(
          CopyPlan::get(copy.getWindowOp(), copy.getView().getType(), kernel));
    }
  });
  return forCopies + forWrites;
}
