//===- HalveSteps.cpp - Take half of k on each trip, if LDS is short ------===//

#include "Dialect/PTOGPU/Transforms/Transforms.h"

#include "Dialect/PTOGPU/Analysis/AccessPlans.h"
#include "Dialect/PTOGPU/Analysis/LdsPlan.h"
#include "Dialect/PTOGPU/Analysis/Streams.h"
#include "Dialect/PTOGPU/Analysis/TripCost.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::ptogpu;

namespace {
/// The way of a factor, or of its scales, from global memory to a product.
struct Feed {
  CopyOp copy;
  ReadOp read;
  SmallVector<TransposeOp, 1> transposes;
  /// The dimension of the view that k runs along.
  unsigned dim;
  bool isScale = false;
};
} // namespace

/// None, unless each trip takes the next window along k, whole.
static std::optional<Feed> findFeed(Value tile, unsigned dim, scf::ForOp loop) {
  Feed feed = {.dim = dim};
  for (; tile.hasOneUse() && tile.getDefiningOp<TransposeOp>();
       feed.dim = 1 - feed.dim)
    tile = feed.transposes.emplace_back(tile.getDefiningOp<TransposeOp>())
               .getSource();
  feed.read = tile.getDefiningOp<ReadOp>();
  if (!feed.read || !tile.hasOneUse() || feed.read->getParentOp() != loop ||
      feed.read.getViewOp().getFold())
    return std::nullopt;
  ViewType view = feed.read.getView().getType();
  int64_t depth = view.getShape()[feed.dim];
  SmallVector<Operation *> accesses =
      getAccesses(feed.read.getViewOp().getAlloc());
  llvm::erase(accesses, feed.read);
  feed.copy = accesses.size() == 1 ? dyn_cast<CopyOp>(accesses[0]) : nullptr;
  if (!feed.copy || findObstacle(feed.copy, loop) ||
      getShape(tile)[feed.dim] != depth || depth % 2 != 0 ||
      !llvm::all_of(feed.read.getOrigin(),
                    [](Value v) { return isZeroInteger(v); }) ||
      getFacts(feed.read.getBound()[feed.dim]).min < depth)
    return std::nullopt;

  WindowOp window = feed.copy.getWindowOp();
  Value origin = window.getOrigin()[feed.dim];
  auto isFixed = [&](Value value) {
    return loop.isDefinedOutsideOfLoop(value);
  };
  if (window.picks(feed.dim) || getIncrement(origin, loop) != depth ||
      getFacts(window.getExtent()[feed.dim]).min < depth ||
      llvm::count_if(window->getOperands(), std::not_fn(isFixed)) != 1 ||
      !llvm::all_of(
          llvm::concat<Value>(feed.read.getBound(), feed.copy.getBound()),
          isFixed))
    return std::nullopt;
  return feed;
}

/// The product of a loop that does nothing but add it to a sum, if half of its
/// k still fills the widest MFMA.
static MmaOp findOnlyProduct(scf::ForOp loop) {
  auto product = loop.getNumResults() == 1
                     ? loop.getYieldedValues()[0].getDefiningOp<MmaOp>()
                     : nullptr;
  if (!product || product->getParentOp() != loop ||
      product.getAcc() != loop.getRegionIterArg(0) || findObstacle(loop) ||
      getFacts(product.getDepth()).min < product.getK())
    return nullptr;
  int64_t least =
      product.isScaled() || getElementBits(product.getLhs()) <= 8 ? 128 : 32;
  bool isPlain = llvm::all_of(*loop.getBody(), [](Operation &op) {
    return isPure(&op) || isa<AllocOp, CopyOp, ReadOp>(op);
  });
  return isPlain && product.getK() % (2 * least) == 0 ? product : nullptr;
}

/// `b` stands before the loop, whose counter is about to count halves from 0.
static void halve(Feed &feed, scf::ForOp loop, ImplicitLocOpBuilder &b) {
  ViewType whole = feed.read.getView().getType();
  Coord shape = getShape(feed.read), stored = whole.getShape();
  int64_t depth = stored[feed.dim] = shape[feed.dim] /= 2;
  ViewType half = feed.dim == 1 && stored[0] > 1
                      ? padToDirectLoads(stored, whole.getElementType())
                      : ViewType::get(stored, whole.getElementType());
  Value bound = Int::index(b, depth);
  IRMapping first;
  first.map(loop.getInductionVar(), loop.getLowerBound());
  WindowOp window = feed.copy.getWindowOp();
  Value start = recompute(b, window.getOrigin()[feed.dim], loop, first);

  ImplicitLocOpBuilder inside(window.getLoc(), feed.copy);
  Value origin = Int(inside, loop.getInductionVar()) * depth + start;
  window = cast<WindowOp>(inside.clone(*window));
  window.getOriginMutable()[feed.dim].set(origin);
  window.getExtentMutable()[feed.dim].set(bound);
  if (half.getRows() != stored[0]) {
    Int rows = Int(b, window.getHeight()).min(stored[0]);
    window.getHeightMutable().set(rows);
    feed.copy.getBoundMutable()[0].set(Int::index(b, half.getRows()));
  }
  feed.copy.getWindowMutable().set(window);
  feed.copy.getBoundMutable()[feed.dim].set(bound);
  feed.read.getBoundMutable()[feed.dim].set(bound);

  AllocOp alloc = feed.read.getViewOp().getAlloc();
  alloc.setBytes(half.getSizeInBytes());
  for (Operation *view : alloc->getUsers())
    view->getResult(0).setType(half);
  feed.read.getResult().setType(feed.read.getType().clone(shape));
  for (TransposeOp transpose : llvm::reverse(feed.transposes)) {
    std::swap(shape[0], shape[1]);
    transpose.getResult().setType(transpose.getType().clone(shape));
  }
}

/// Whether memory sets the pace or nearly, but would idle with two slots, as
/// one step is too short to cover the latency and the products of the other.
static bool needsThreeSlots(MmaOp product, ArrayRef<Feed> feeds,
                            const Kernel &kernel) {
  const pto::amdgpu::IssueCosts &costs = kernel.chip.costs;
  // With narrow loads, issuing them sets the pace.
  if (kernel.chip.directLoadBytes < ViewType::kChunkBytes)
    return false;
  for (Feed feed : feeds) {
    ViewType view = feed.read.getView().getType();
    // Rows of less than a segment would take memory just as long.
    if (feed.dim != 1 ||
        (!feed.isScale && view.getRowBytes() < 2 * costs.segmentBytes))
      return false;
    // Nor can many scales be fetched in bands, once they are padded.
    if (feed.isScale && view.getRows() > 2 * kWaveSize &&
        view.getSizeInBytes() / 2 % (4 * kWaveSize) != 0)
      return false;
  }
  int64_t memory =
      estimateMemoryCycles(cast<scf::ForOp>(product->getParentOp()), kernel);
  int64_t products = estimateProductCycles(product, kernel);
  // Half as many scales in a row take more instructions to fetch.
  return (product.isScaled() ? 8 : 7) * products <= 8 * memory &&
         memory < products + costs.memoryLatency;
}

/// Returns whether the loop has changed.
static bool halveStep(scf::ForOp loop, Kernel &kernel) {
  MmaOp product = findOnlyProduct(loop);
  if (!product || getUnsharedSide(product))
    return false;
  SmallVector<Feed, 4> feeds;
  for (unsigned side : {0, 1}) {
    for (Value tile :
         {Value(product.getFactor(side)), Value(product.getScale(side))}) {
      if (!tile)
        continue;
      std::optional<Feed> feed = findFeed(tile, 1 - side, loop);
      if (!feed || findLayout(tile) ||
          getShape(tile)[1 - side] * (tile == product.getFactor(side)
                                          ? product.getPacking(side)
                                          : MmaOp::kScaleBlock) !=
              product.getK())
        return false;
      feed->isScale = tile != product.getFactor(side);
      feeds.push_back(*feed);
    }
  }
  if (getLoads(loop).size() != feeds.size())
    return false;
  Rings rings;
  int64_t slots = needsThreeSlots(product, feeds, kernel) ? 3 : 2;
  for (Feed &feed : feeds)
    rings[feed.read.getViewOp().getAlloc()] = {loop, slots};
  if (LdsPlan::get(kernel, rings).countResidentWorkgroups(kernel.chip) != 0)
    return false;

  ImplicitLocOpBuilder b(loop.getLoc(), loop);
  product.getDepthMutable().set(Int::index(b, product.getK() / 2));
  for (Feed &feed : feeds)
    halve(feed, loop, b);
  loop.setUpperBound(createTripCount(b, loop) * 2);
  loop.setLowerBound(Int::index(b, 0));
  loop.setStep(Int::index(b, 1));
  return true;
}

static LogicalResult halveSteps(Kernel &kernel) {
  for (scf::ForOp loop : kernel.collect<scf::ForOp>())
    while (halveStep(loop, kernel))
      ;
  return success();
}

namespace mlir::ptogpu {
#define GEN_PASS_DEF_HALVESTEPS
#include "pto/Dialect/PTOGPU/Transforms/Passes.h.inc"
} // namespace mlir::ptogpu

namespace {
struct HalveStepsPass final : ptogpu::impl::HalveStepsBase<HalveStepsPass> {
  void runOnOperation() override {
    if (failed(forEachKernel(getOperation(), Needs::Structure, halveSteps)))
      signalPassFailure();
  }
};
} // namespace
