//===- LayoutClasses.cpp - Tiles that must share a layout -----------------===//

#include "LayoutClasses.h"

#include "Dialect/PTOGPU/Analysis/Buffers.h"
#include "Dialect/PTOGPU/Analysis/Facts.h"

#include "llvm/ADT/EquivalenceClasses.h"

using namespace mlir;
using namespace mlir::ptogpu;

static void copyConstantsToUses(Kernel &kernel) {
  for (Operation *op : kernel.collect<Operation *>()) {
    if (!isa<arith::ConstantOp, SplatOp, IotaOp, TriangleOp, UndefinedOp>(op) ||
        !isTile(op->getResult(0)))
      continue;
    while (!op->use_empty() && !op->hasOneUse())
      op->use_begin()->set(OpBuilder(op).clone(*op)->getResult(0));
  }
}

LayoutClasses::LayoutClasses(Kernel &kernel) {
  copyConstantsToUses(kernel);

  SmallVector<Value> tiles;
  kernel.function->walk<WalkOrder::PreOrder>([&](Operation *op) {
    llvm::copy_if(op->getResults(), std::back_inserter(tiles), isTile);
    for (Region &region : op->getRegions())
      for (Block &block : region)
        llvm::copy_if(block.getArguments(), std::back_inserter(tiles), isTile);
  });

  llvm::EquivalenceClasses<Value> joined;
  for (Value tile : tiles) {
    Operation *op = tile.getDefiningOp();
    SmallVector<Value, 3> partners;
    if (auto product = dyn_cast_if_present<MmaOp>(op))
      partners.push_back(product.getAcc());
    else if (op && (isa<MergeOp, ReadAtOp>(op) ||
                    op->hasTrait<OpTrait::Elementwise>()))
      llvm::append_range(partners,
                         llvm::concat<Value>(ValueRange(op->getOperands()),
                                             ValueRange(op->getResults())));
    else
      getChoices(tile, partners);
    joined.insert(tile);
    for (Value partner : llvm::make_filter_range(partners, isTile))
      joined.unionSets(tile, partner);
  }

  for (WriteOp write : kernel.collect<WriteOp>())
    if (write.getMask())
      joined.unionSets(write.getValue(), write.getMask());
  for (WriteAtOp write : kernel.collect<WriteAtOp>())
    joined.unionSets(write.getValue(), write.getPositions());
  for (WindowOp window : kernel.collect<WindowOp>())
    if (window.getEach())
      for (Operation *access : window->getUsers())
        joined.unionSets(window.getIndices(), getAccessedTile(access));

  for (Value tile : tiles) {
    auto [entry, isNew] =
        indices.try_emplace(joined.getLeaderValue(tile), classes.size());
    if (isNew)
      classes.emplace_back();
    size_t index = entry->second;
    indices[tile] = index;
    classes[index].tiles.push_back(tile);
  }
  kernel.function->walk([&](Operation *op) {
    if (!isa_and_present<PTOGPUDialect>(op->getDialect()))
      return;
    for (Value value : llvm::concat<Value>(ValueRange(op->getOperands()),
                                           ValueRange(op->getResults())))
      if (isTile(value))
        of(value).ops.insert(op);
  });
}
