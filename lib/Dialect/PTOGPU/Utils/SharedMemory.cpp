//===- SharedMemory.cpp - Placing buffers in LDS and accessing them -------===//

#include "SharedMemory.h"

#include "Facts.h"
#include "Geometry.h"

#include "mlir/Interfaces/LoopLikeInterface.h"

#include <numeric>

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

static SmallVector<std::pair<AllocOp, Span>> getLifetimes(Kernel &kernel) {
  DenseMap<Operation *, Span> spans;
  int64_t position = 0;
  kernel.function->walk([&](Operation *op, const WalkStage &stage) {
    if (stage.isBeforeAllRegions())
      spans[op].first = position++;
    spans[op].last = position - 1;
  });

  SmallVector<std::pair<AllocOp, Span>> lifetimes;
  for (AllocOp alloc : kernel.collect<AllocOp>()) {
    Span life;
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

LdsPlan LdsPlan::get(Kernel &kernel) {
  SmallVector<std::pair<AllocOp, Span>> buffers = getLifetimes(kernel);
  auto getBytes = [](AllocOp alloc) {
    return static_cast<int64_t>(
        llvm::alignTo(alloc.getBytes(), ViewType::kChunkBytes));
  };
  // Sharing bytes costs a barrier, which a few small buffers are not worth.
  constexpr int64_t kUnsharedBytes = 2048;
  int64_t unshared = 0;
  for (auto &[alloc, life] : buffers)
    if (getBytes(alloc) <= kUnsharedBytes / 4 &&
        (unshared += getBytes(alloc)) <= kUnsharedBytes)
      life = {0, INT64_MAX};
  sortByKey(buffers, [&](auto &buffer) {
    return std::pair(buffer.first.getUnbounded(), -getBytes(buffer.first));
  });

  struct Placed {
    int64_t begin, end;
    Span life;
  };
  SmallVector<Placed> placed; // By address.
  int64_t sinkBytes = getSinkBytesPerWave(kernel) * kernel.waves;
  LdsPlan plan;
  for (auto [alloc, life] : buffers) {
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

int64_t ptogpu::getSinkBytesPerWave(Kernel &kernel) {
  int64_t forCopies = 0, forWrites = 0;
  kernel.function->walk([&](Operation *op) {
    if (isa<WriteOp>(op))
      forWrites = ViewType::kChunkBytes;
    if (auto copy = dyn_cast<CopyOp>(op)) {
      std::optional<CopyPlan> plan =
          CopyPlan::get(copy.getWindowOp(), copy.getView().getType(), kernel);
      if (plan && plan->instructions % kernel.waves != 0)
        forCopies = std::max(forCopies, plan->getInstructionBytes());
    }
  });
  return forCopies + forWrites;
}

int64_t ptogpu::getSwizzleBytes(ArrayRef<int64_t> swizzle, int64_t row) {
  int64_t chunks = 0;
  for (auto [bit, mask] : llvm::enumerate(swizzle))
    chunks ^= (row >> bit & 1) * mask;
  return chunks * ViewType::kChunkBytes;
}

/// In a transposing read each lane points at 8 bytes of a row, and each group
/// of 16 lanes gets the transpose of what it points at. So the low lane bits
/// must run along the row; the other bits only choose addresses.
static std::optional<AccessPlan> planTransposingRead(const Layout &layout,
                                                     unsigned elementBits) {
  unsigned lowBits = llvm::Log2_32(64 / elementBits);
  if (layout.registers.size() < lowBits)
    return std::nullopt;
  for (unsigned bit : llvm::seq(lowBits))
    if (layout.lanes[bit] != Digit::along(1, 1 << bit) ||
        layout.registers[bit].count != 2)
      return std::nullopt;

  AccessPlan plan = {.isTransposing = true};
  ArrayRef<Digit> lanes = layout.lanes;
  llvm::append_range(plan.vector,
                     ArrayRef(layout.registers).take_front(lowBits));
  llvm::append_range(plan.addressLanes, lanes.slice(lowBits, 4 - lowBits));
  llvm::append_range(plan.addressLanes, plan.vector);
  llvm::append_range(plan.addressLanes, lanes.drop_front(4));
  return plan;
}

AccessPlan AccessPlan::get(Operation *op, const Chip &chip) {
  auto read = dyn_cast<ReadOp>(op);
  auto write = dyn_cast<WriteOp>(op);
  Value tile = read ? read.getResult() : write.getValue();
  const Layout &layout = *findLayout(tile);
  ViewOp view = getAccessedView(op);
  int64_t bits = getElementBits(tile);

  // A vector must lie within one chunk of one row, and on one side of a bound.
  int64_t limit = ViewType::kChunkBytes * 8 / bits;
  limit = getFacts((read ? read.getOrigin() : write.getOrigin())[1])
              .getAlignment(limit);
  limit = std::gcd(limit, view.getType().getCols());
  if (write)
    limit = write.getMask()
                ? 1
                : std::gcd(getFacts(write.getBound()[1]).getAlignment(limit),
                           getShape(tile)[1]);

  if (read && chip.hasTransposingReads && (bits == 8 || bits == 16) &&
      limit * bits >= 64 && getFacts(view.getOffset()).isMultipleOf(8))
    if (std::optional<AccessPlan> plan = planTransposingRead(layout, bits))
      return *plan;

  AccessPlan plan = {.addressLanes = layout.lanes};
  appendSteps(plan.vector, 1, 1, layout.getRunLength(1, limit));
  return plan;
}
