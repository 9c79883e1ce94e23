//===- CoalesceEpilogueStores.cpp - Store 16 bytes a lane -----------------===//
//
// For a row-major bf16 result of 16x16 MFMAs, a lane's adjacent elements are
//
//   as multiplied        1 (its four results lie in one column)     2 bytes
//   operands exchanged   4                                          8 bytes
//   lane bit 4 swapped   8, half of them from the lane 16 away     16 bytes
//
//===----------------------------------------------------------------------===//

#include "Dialect/PTOGPU/Transforms/Transforms.h"
#include "LayoutClasses.h"

#include "Dialect/PTOGPU/Analysis/StorePlan.h"
#include "Dialect/PTOGPU/Transforms/Upstream/WidenStores.h"
#include "Dialect/PTOGPU/Utils/Geometry.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/ROCDLDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace mlir::ptogpu {
#define GEN_PASS_DEF_COALESCEEPILOGUESTORES
#include "pto/Dialect/PTOGPU/Transforms/Passes.h.inc"
} // namespace mlir::ptogpu

using namespace mlir;
using namespace mlir::ptogpu;

namespace {
/// Which way a lane's results should run, and how many of them.
struct Wish {
  bool isAlongColumns;
  int64_t run;
};
} // namespace

/// What the users of an accumulator ask for. Stores count first.
static std::optional<Wish> getWish(LayoutClasses &classes, Value accumulator) {
  std::optional<Wish> forStores, forOthers;
  auto consider = [&](LayoutClass &tiles, bool isTransposed) {
    for (Operation *op : tiles.ops) {
      auto store = dyn_cast<StoreOp>(op);
      auto product = dyn_cast<MmaOp>(op);
      if (store && hasUnitColumnStride(store.getWindowOp())) {
        int64_t run = kFullStoreBits / getElementBits(store.getValue());
        if (!forStores || run > forStores->run)
          forStores = {!isTransposed, run};
      } else if (auto atomic = dyn_cast<AtomicOp>(op)) {
        // It takes one word from a lane, and the next from the next lane.
        if (getElementBits(atomic.getValue()) < 32)
          forOthers = {!isTransposed, 2};
        else
          forOthers = {isTransposed, 1};
      } else if (product && &classes.of(product.getRhs()) == &tiles) {
        forOthers = {isTransposed, 4};
      } else if (isa<WriteOp, QuantizeOp>(op) ||
                 (product && &classes.of(product.getLhs()) == &tiles)) {
        forOthers = {!isTransposed, 4};
      }
    }
  };
  LayoutClass &own = classes.of(accumulator);
  consider(own, /*isTransposed=*/false);
  for (Operation *op : own.ops)
    if (isa<TransposeOp>(op))
      consider(classes.of(op->getResult(0)), /*isTransposed=*/true);
  return forStores ? forStores : forOthers;
}

static LogicalResult orientProducts(Kernel &kernel, bool mayInterleave) {
  SmallVector<MmaOp> products = kernel.collect<MmaOp>();
  if (products.empty())
    return success();
  // A conversion would hide the users of a product behind another class.
  eraseLayoutConversions(kernel);
  LayoutClasses classes(kernel);
  DenseMap<LayoutClass *, std::optional<Wish>> wishes;
  for (MmaOp product : products) {
    auto [entry, isNew] = wishes.try_emplace(&classes.of(product));
    if (isNew)
      entry->second = getWish(classes, product);
    std::optional<Wish> wish = entry->second;
    if (!wish)
      continue;
    product.setExchanged(wish->isAlongColumns);
    if (mayInterleave && !kernel.chip.hasLaneSwaps && wish->run > 4)
      product.setInterleave(std::min<int64_t>(wish->run / 4, 4));
  }
  return assignLayouts(kernel);
}

/// A column-major result is the row-major store of its transpose.
static void turnToMatchMemory(StoreOp store) {
  if (!prefersTransposed(store.getWindowOp(), getShape(store.getValue())))
    return;
  ImplicitLocOpBuilder b(store.getLoc(), store);
  StoreOp::create(b, b.createOrFold<TransposeOp>(store.getValue()),
                  createTransposed(b, store.getWindowOp()));
  store.erase();
}

/// Returns the adjacent elements that a lane then stores.
static int64_t chooseSwaps(StoreOp store, bool maySwap) {
  StoreWidth width = StoreWidth::choose(*findLayout(store.getValue()),
                                        getElementBits(store.getValue()),
                                        maySwap ? kSwappableLaneBits : 0);
  if (!width.swaps.empty())
    store.setSwaps(width.swaps);
  return width.run;
}

namespace {
struct CoalesceEpilogueStoresPass final
    : ptogpu::impl::CoalesceEpilogueStoresBase<CoalesceEpilogueStoresPass> {
  using Base::Base;

  StringRef explainNarrowStore(StoreOp store, int64_t run) {
    if (!hasUnitColumnStride(store.getWindowOp()))
      return "neither stride of the view is the constant 1, so no two elements "
             "are known to be adjacent";
    if (run >= getShape(store.getValue())[1])
      return "that is all of the tile's extent along the unit stride";
    if (!exchangeOperands || !swapLanes)
      return "the epilogue option turns widening off";
    return "the next element in memory is in a lane that no swap reaches";
  }

  void widen(StoreOp store) {
    int64_t run = hasUnitColumnStride(store.getWindowOp())
                      ? chooseSwaps(store, swapLanes)
                      : 1;
    if (!remarks)
      return;
    int64_t bits = run * getElementBits(store.getValue());
    InFlightDiagnostic remark = mlir::emitRemark(store.getLoc())
                                << "stores " << bits / 8
                                << (bits == 8 ? " byte" : " bytes")
                                << " a lane";
    for (auto [index, bit] : llvm::enumerate(store.getSwaps()))
      remark << (index ? " and " : ", after swapping lane bit ") << bit;
    if (bits < kFullStoreBits)
      remark << ": " << explainNarrowStore(store, run);
  }

  void runOnOperation() override {
    auto coalesce = [&](Kernel &kernel) {
      for (StoreOp store : kernel.collect<StoreOp>())
        turnToMatchMemory(store);
      if (exchangeOperands && failed(orientProducts(kernel, swapLanes)))
        return failure();
      for (StoreOp store : kernel.collect<StoreOp>())
        widen(store);
      return success();
    };
    if (failed(forEachKernel(getOperation(), Needs::Layouts, coalesce)))
      return signalPassFailure();

    StringRef defaultChip =
        chip.empty() ? pto::amdgpu::getChips().front().name : StringRef(chip);
    getOperation()->walk([&](FunctionOpInterface function) {
      upstream::widenStores(
          function, {exchangeOperands, swapLanes, remarks, defaultChip});
    });
  }
};
} // namespace
