//===- Hazards.cpp - Whether two accesses need a barrier ------------------===//

#include "Hazards.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace mlir::ptogpu;

//===----------------------------------------------------------------------===//
// Rings
//===----------------------------------------------------------------------===//

/// If `value` is some `x % count`, returns `x` and sets `count`.
static std::optional<LinearForm> getDividend(Value value, int64_t &count) {
  Operation *op = value.getDefiningOp();
  if (!isa_and_present<arith::RemUIOp, arith::AndIOp, arith::XOrIOp>(op))
    return std::nullopt;
  int64_t constant = getConstantIntValue(op->getOperand(1)).value_or(0);
  if (isa<arith::XOrIOp>(op)) {
    std::optional<LinearForm> inner = getDividend(op->getOperand(0), count);
    if (!inner || count != 2 || constant != 1)
      return std::nullopt;
    ++inner->constant;
    return inner;
  }
  if (constant <= 0 || constant > 64)
    return std::nullopt;
  count = constant + isa<arith::AndIOp>(op);
  // A negative number wraps around as it should for a power of two only.
  if (!llvm::isPowerOf2_64(count) &&
      (isa<arith::AndIOp>(op) || getFacts(op->getOperand(0)).min < 0))
    return std::nullopt;

  LinearForm form = LinearForm::of(op->getOperand(0));
  int64_t innerCount = 0;
  if (form.terms.size() == 1)
    if (auto inner = getDividend(form.terms.front().first, innerCount);
        inner && innerCount == count)
      return LinearForm{.constant = form.constant}.add(
          *inner, form.terms.front().second);
  return form;
}

static std::optional<RingSlot> getSlot(ViewOp view, int64_t bufferAddress) {
  LinearForm offset = LinearForm::of(view.getOffset());
  if (offset.terms.size() != 1)
    return std::nullopt;
  auto [term, slotBytes] = offset.terms.front();
  int64_t count = 0;
  std::optional<LinearForm> dividend = getDividend(term, count);
  if (dividend && count == 2 && slotBytes < 0) {
    offset.constant += std::exchange(slotBytes, -slotBytes);
    ++dividend->constant;
  }
  if (!dividend || slotBytes < view.getType().getSizeInBytes())
    return std::nullopt;
  return RingSlot{bufferAddress + offset.constant, slotBytes, count,
                  llvm::to_vector<1>(dividend->terms),
                  llvm::mod(dividend->constant, count)};
}

void MemoryAccess::crossBackEdge(Operation *loop) {
  isOfEarlierTrip = static_cast<bool>(window);
  if (!slot)
    return;
  auto counted = dyn_cast<scf::ForOp>(loop);
  for (auto [term, coefficient] : slot->terms) {
    std::optional<int64_t> increment =
        counted ? getIncrement(term, counted) : std::nullopt;
    if (!increment)
      return slot.reset();
    slot->phase =
        llvm::mod(slot->phase - *increment * coefficient, slot->count);
  }
}

/// What `value` is on the first trip of `loop`, if that is plain to see.
static std::optional<int64_t> getFirstValue(Value value, scf::ForOp loop) {
  if (value == loop.getInductionVar())
    return getConstantIntValue(loop.getLowerBound());
  auto quotient = value.getDefiningOp<arith::DivUIOp>();
  if (quotient && getFirstValue(quotient.getLhs(), loop) == 0)
    return 0;
  return std::nullopt;
}

void MemoryAccess::enterLoop(scf::ForOp loop, const RingSlot &ring) {
  int64_t offset = begin - ring.address, index = offset / ring.slotBytes;
  if (window || slot || offset < 0 || index >= ring.count ||
      end - ring.address > (index + 1) * ring.slotBytes)
    return;
  for (auto [term, coefficient] : ring.terms) {
    std::optional<int64_t> first = getFirstValue(term, loop);
    if (!first)
      return;
    index -= *first % ring.count * coefficient;
  }
  slot = ring;
  slot->phase = llvm::mod(index, ring.count);
}

//===----------------------------------------------------------------------===//
// Conflicts
//===----------------------------------------------------------------------===//

SmallVector<MemoryAccess, 2> MemoryAccess::of(Operation *op) {
  SmallVector<MemoryAccess, 2> accesses;
  if (WindowOp window = getAccessedWindow(op))
    accesses.push_back({op, isa<StoreOp>(op), /*isAsynchronous=*/true, window});
  if (ViewOp view = getAccessedView(op)) {
    int64_t address = view.getAlloc().getAddress().value_or(0);
    auto [begin, end] = getByteRange(view);
    accesses.push_back({.op = op,
                        .isWrite = !isa<ReadOp>(op),
                        .isAsynchronous = isa<CopyOp>(op),
                        .begin = address + begin,
                        .end = address + end,
                        .slot = getSlot(view, address)});
  }
  return accesses;
}

/// Whether each element of a matrix that both touch is touched by one lane.
/// That lane's accesses are in order.
static bool haveSameOwners(const MemoryAccess &earlier,
                           const MemoryAccess &later) {
  if (isa<CopyOp>(earlier.op) || isa<CopyOp>(later.op))
    return false;
  auto getTile = [](Operation *op) {
    return isa<LoadOp>(op) ? op->getResult(0) : op->getOperand(0);
  };
  Value tile = getTile(earlier.op);
  const Layout *layout = findLayout(tile);
  WindowOp first = earlier.window, second = later.window;
  // Lanes of one wave are as good as one lane, so swaps do not matter.
  if (!layout || tile.getType() != getTile(later.op).getType() ||
      ((!earlier.isWrite || !later.isWrite) &&
       llvm::any_of(layout->waves, [](Digit d) { return d.makesCopies(); })))
    return false;

  auto isSame = [&](Value a, Value b) {
    return a == b &&
           (!earlier.isOfEarlierTrip ||
            !a.getParentRegion()->getParentOfType<LoopLikeOpInterface>());
  };
  if (!isSame(first.getBase(), second.getBase()) ||
      !isSame(first.getOffset(), second.getOffset()))
    return false;
  return llvm::all_of(llvm::seq(2), [&](int dim) {
    Value ours = first.getOrigin()[dim], theirs = second.getOrigin()[dim];
    int64_t extent = getShape(tile)[dim];
    return isSame(first.getStrides()[dim], second.getStrides()[dim]) &&
           isSame(first.getShape()[dim], second.getShape()[dim]) &&
           (isSame(ours, theirs) || (getFacts(ours).isMultipleOf(extent) &&
                                     getFacts(theirs).isMultipleOf(extent)));
  });
}

bool MemoryAccess::conflictsWith(const MemoryAccess &later) const {
  if ((!isWrite && !later.isWrite) || !window != !later.window)
    return false;
  if (window)
    return mayAlias(window, later.window) && !haveSameOwners(*this, later);
  if (slot && later.slot) {
    RingSlot aligned = *later.slot;
    aligned.phase = slot->phase;
    if (aligned == *slot)
      return slot->phase == later.slot->phase;
  }
  return begin < later.end && later.begin < end;
}
