//===- OwnTiles.cpp - Free tiles of the places that Ascend needs ----------===//

#include "Cores.h"

#include "Dialect/PTOGPU/Analysis/Facts.h"
#include "pto/Dialect/PTO/IR/TileOps.h"
#include "pto/Dialect/PTO/IR/ViewOps.h"

using namespace mlir;
using namespace mlir::pto;

namespace {
struct Placed {
  int64_t begin, end;
  Operation *op;
};
} // namespace

/// The tiles and rings of `space` that have an address, in order. Nothing if a
/// pointer or a computed address may reach them too.
static SmallVector<Placed> findPlaced(Block &core, AddressSpace space) {
  SmallVector<Placed> placed;
  bool isKnown = true, hasPointers = false;
  auto add = [&](Operation *op, Value address, TileType type, int64_t count) {
    if (!address || type.getSpace() != space)
      return;
    ptogpu::Facts facts = ptogpu::getFacts(address);
    isKnown &= facts.isConstant() && facts.isModerate();
    if (isKnown)
      placed.push_back(
          {facts.min, facts.min + type.getSizeInBytes() * count, op});
  };
  core.walk([&](Operation *op) {
    if (auto tile = dyn_cast<AllocTileOp>(op))
      add(op, tile.getAddr(), tile.getType(), 1);
    if (auto ring = dyn_cast<AllocMultiTileOp>(op))
      add(op, ring.getAddr(), ring.getType().getTileType(),
          ring.getType().getCount());
    for (Type type : op->getResultTypes())
      if (auto pointer = dyn_cast<PtrType>(type))
        hasPointers |= pointer.getSpace() == space;
  });
  if (!isKnown || hasPointers)
    return {};
  llvm::sort(placed, [](Placed a, Placed b) { return a.begin < b.begin; });
  return placed;
}

void pto::dropPlainAddresses(Block &core) {
  for (AddressSpace space : {AddressSpace::Vec, AddressSpace::Mat}) {
    SmallVector<Placed> all = findPlaced(core, space);
    for (ArrayRef<Placed> rest = all; !rest.empty();) {
      size_t count = 1;
      for (int64_t end = rest[0].end;
           count < rest.size() && rest[count].begin < end; ++count)
        end = std::max(end, rest[count].end);
      ArrayRef<Placed> overlapping = rest.take_front(count);
      rest = rest.drop_front(count);

      Placed first = overlapping.front();
      Type type = first.op->getResult(0).getType();
      if (!isa<TileType>(type) || !llvm::all_of(overlapping, [&](Placed other) {
            return other.begin == first.begin &&
                   other.op->getResult(0).getType() == type;
          }))
        continue;
      // What an address holds outlives the op that names it.
      auto b = ImplicitLocOpBuilder::atBlockBegin(first.op->getLoc(), &core);
      auto allocation = cast<AllocTileOp>(first.op);
      if (count == 1 && allocation->getBlock() == &core) {
        allocation.getAddrMutable().clear();
        continue;
      }
      Value tile = AllocTileOp::create(b, type);
      for (Placed each : overlapping)
        replaceAllocation(each.op, tile);
    }
  }
}

/// Whether `use` copies the whole tile as it is, from `vec` or to an operand.
static bool passesThrough(OpOperand &use) {
  auto move = dyn_cast<TMovOp>(use.getOwner());
  if (!move)
    return false;
  TileType from = move.getSrc().getType(), to = move.getDst().getType();
  return from.getShape() == to.getShape() &&
         from.getElementType() == to.getElementType() &&
         (from.getSpace() == AddressSpace::Vec ||
          to.getSpace() == AddressSpace::Left ||
          to.getSpace() == AddressSpace::Right);
}

void pto::bypassMat(Block &core) {
  core.walk([](AllocTileOp op) {
    TileType type = op.getType();
    if (type.getSpace() != AddressSpace::Mat || op.getAddr() ||
        !llvm::all_of(op->getUses(), passesThrough))
      return;
    op.getResult().setType(TileType::get(
        op.getContext(), AddressSpace::Vec, type.getElementType(),
        type.getRows(), type.getCols(), type.getValidRows(),
        type.getValidCols(), BlockLayout::RowMajor, BoxLayout::None,
        TileType::kDefaultFractal, PadValue::None));
  });
}
