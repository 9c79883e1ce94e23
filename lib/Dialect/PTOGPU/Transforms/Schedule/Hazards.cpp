//===- Hazards.cpp - Whether two accesses need a barrier ------------------===//

#include "Hazards.h"

using namespace mlir;
using namespace mlir::ptogpu;

//===----------------------------------------------------------------------===//
// Rings
//===----------------------------------------------------------------------===//

static std::optional<RingSlot> getSlot(ViewOp view, int64_t bufferAddress) {
  auto slot = view.getOffset().getDefiningOp<SlotOp>();
  if (!slot || slot.getBytes() < view.getType().getSizeInBytes())
    return std::nullopt;
  LinearForm position = LinearForm::of(slot.getPosition());
  int64_t count = slot.getCount();
  return RingSlot{bufferAddress + slot.getStart(), slot.getBytes(), count,
                  llvm::to_vector<1>(position.terms),
                  llvm::mod(position.constant, count)};
}

void PlacedAccess::crossBackEdge(Operation *loop) {
  isOfEarlierTrip = isGlobal();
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

void PlacedAccess::enterLoop(scf::ForOp loop, const RingSlot &ring) {
  int64_t offset = begin - ring.address, index = offset / ring.slotBytes;
  if (isGlobal() || slot || offset < 0 || index >= ring.count ||
      end - ring.address > (index + 1) * ring.slotBytes)
    return;
  LinearForm position;
  for (auto [term, coefficient] : ring.terms) {
    std::optional<LinearForm> first = getFirstValue(term, loop);
    if (!first)
      return;
    position.add(*first, coefficient);
  }
  if (!position.getConstant())
    return;
  index -= position.constant % ring.count;
  slot = ring;
  slot->phase = llvm::mod(index, ring.count);
}

//===----------------------------------------------------------------------===//
// Conflicts
//===----------------------------------------------------------------------===//

SmallVector<PlacedAccess, 2> PlacedAccess::of(Operation *op) {
  SmallVector<PlacedAccess, 2> accesses;
  for (const Access &access : getOwnAccesses(op)) {
    auto copy = dyn_cast<CopyOp>(op);
    if (copy && copy.getEnds() && access.isGlobal())
      continue;
    PlacedAccess &placed = accesses.emplace_back(PlacedAccess{access});
    placed.isAsynchronous = copy && !copy.getEnds();
    if (access.isGlobal())
      placed.apartBranch = findApartBranch(op);
    if (ViewOp view = access.getView()) {
      int64_t address = view.getAlloc().getAddress().value_or(0);
      auto [begin, end] = getByteRange(view);
      placed.begin = address + begin;
      placed.end = address + end;
      placed.slot = getSlot(view, address);
    }
  }
  return accesses;
}

/// Whether each element of a matrix that both touch is touched by one lane.
/// That lane's accesses are in order.
static bool haveSameOwners(const PlacedAccess &earlier,
                           const PlacedAccess &later) {
  WindowOp first = earlier.getWindow(), second = later.getWindow();
  if (!first || !second || first.getIndices() || second.getIndices() ||
      earlier.isAsynchronous || later.isAsynchronous)
    return false;
  Value tile = getAccessedTile(earlier.op);
  const Layout *layout = findLayout(tile);
  // Lanes of one wave are as good as one lane, so swaps do not matter.
  if (!layout || tile.getType() != getAccessedTile(later.op).getType() ||
      ((!earlier.isWrite || !later.isWrite) && layout->hasCopiesAcrossWaves()))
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

bool PlacedAccess::conflictsWith(const PlacedAccess &later) const {
  if ((!isWrite && !later.isWrite) || isGlobal() != later.isGlobal())
    return false;
  bool areApart = apartBranch && apartBranch == later.apartBranch;
  if (isGlobal())
    return mayDepend(*this, later, areApart) && !haveSameOwners(*this, later);
  // Buffers share bytes by now, so their addresses decide.
  if (slot && later.slot) {
    RingSlot aligned = *later.slot;
    aligned.phase = slot->phase;
    if (aligned == *slot)
      return slot->phase == later.slot->phase;
  }
  return begin < later.end && later.begin < end;
}
