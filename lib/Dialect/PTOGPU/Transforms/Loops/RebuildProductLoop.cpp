//===- RebuildProductLoop.cpp - Give a loop of products another step ------===//

#include "ProductLoop.h"

#include "Dialect/PTOGPU/Utils/Recipes.h"

using namespace mlir;
using namespace mlir::ptogpu;

/// Copies the part of `feed` for a trip of `depth`, and returns its view. `b`
/// stands before the new loop, and `inside` in it.
static ViewOp copyStep(Feed feed, scf::ForOp old, Int oldTrips, int64_t depth,
                       Value trip, ImplicitLocOpBuilder &b,
                       ImplicitLocOpBuilder &inside) {
  unsigned dim = feed.getWindowDim();
  int64_t length = feed.getSpan(depth / feed.per),
          oldLength = feed.getSpan(feed.length);
  ViewType type = feed.getView(depth);
  Int start(b, recomputeFirst(b, feed.window.getOrigin()[dim], old));
  start = start + feed.getSpan(feed.first);
  inside.setLoc(feed.window.getLoc());
  Value origin = Int(inside, trip) * length + start;
  auto window = cast<WindowOp>(inside.clone(*feed.window));
  window.getOriginMutable()[dim].set(origin);
  window.getExtentMutable()[dim].set(Int::index(b, length));
  Coord taken = feed.blocks ? feed.read.getView().getType().getShape()
                            : getShape(feed.read);
  window.getExtentMutable()[1 - dim].set(
      Int(b, window.getExtent()[1 - dim]).min(taken[1 - dim]));
  // The last trip may reach beyond the old loop's, and has to find zeros there.
  if (oldLength % length != 0)
    (dim ? window.getColsMutable() : window.getRowsMutable())
        .set((oldTrips * oldLength + start).max(0).min(window.getShape()[dim]));

  AllocOp alloc = feed.read.getViewOp().getAlloc();
  alloc = cast<AllocOp>(inside.clone(*alloc));
  alloc.setBytes(type.getSizeInBytes());
  inside.setLoc(feed.fill->getLoc());
  auto view = ViewOp::create(inside, type, alloc, Int::index(b, 0));
  CopyOp::create(inside, window, view, createWholeBound(b, type));
  return view;
}

/// Reads the tile of `feed` for a trip of `depth`.
static Value readStep(const Feed &feed, int64_t depth, ViewOp view,
                      ImplicitLocOpBuilder &b) {
  Coord shape = getShape(feed.read);
  shape[feed.dim] = depth / feed.per;
  Coord bound = shape;
  b.setLoc(feed.read.getLoc());
  if (feed.blocks) {
    Fold fold = feed.blocks->fold;
    if (int64_t count = shape[feed.dim] / feed.blocks->length; count > 1)
      fold.digits[feed.dim].push_back(
          Digit::along(1, feed.blocks->cols, count));
    view = cast<ViewOp>(b.clone(*view));
    view.setFoldAttr(b.getAttr<FoldAttr>(fold));
    bound = view.getType().getShape();
  }
  Int zero = Int::index(b, 0);
  return ReadOp::create(b, feed.read.getType().clone(shape), view,
                        ValueRange{zero, zero},
                        toValues({zero.like(bound[0]), zero.like(bound[1])}));
}

/// Whether `read` gives what a load of the window in its buffer would.
static bool readsCorner(ReadOp read) {
  return !read.getViewOp().getFold() && !read.getOverhang() &&
         startsAtCorner(read);
}

/// Repeats what the recipes share, for a new `trip` of which so many `parts`
/// make an old one.
IRMapping ProductLoop::repeatShared(ImplicitLocOpBuilder &b, Value trip,
                                    int64_t parts) const {
  IRMapping mapping;
  Value position = Int(b, trip) / parts * loop.getStep() + loop.getLowerBound();
  mapping.map(loop.getInductionVar(), position);
  auto repeat = [&](Operation *op) {
    for (Value operand : op->getOperands())
      (void)recompute(b, operand, loop, mapping);
    b.clone(*op, mapping);
  };
  for (auto [source, copy] : sharedSources) {
    b.setLoc(source->getLoc());
    // A direct copy has to move on by the same amount on each trip.
    if (copy && parts > 1 && readsCorner(cast<ReadOp>(source))) {
      Value tile = source->getResult(0),
            window = recompute(b, copy.getWindow(), loop, mapping);
      mapping.map(tile, LoadOp::create(b, tile.getType(), window).getResult());
      continue;
    }
    if (copy && !mapping.contains(copy.getOperation())) {
      repeat(copy.getViewOp().getAlloc());
      repeat(copy);
    }
    repeat(source);
  }
  for (const Recipe &recipe : recipes)
    for (Value value : recipe.getShared())
      (void)recompute(b, value, loop, mapping);
  return mapping;
}

scf::ForOp ProductLoop::rebuild(int64_t depth) && {
  ImplicitLocOpBuilder b(loop.getLoc(), loop);
  Int oldTrips = createTripCount(b, loop), zero = Int::index(b, 0);
  Int trips = getDepth() % depth == 0
                  ? oldTrips * (getDepth() / depth)
                  : (oldTrips * getDepth() + (depth - 1)) / depth;
  auto rebuilt =
      scf::ForOp::create(b, zero, trips, zero.like(1), loop.getInitArgs());
  b.setInsertionPoint(rebuilt);
  auto inside = ImplicitLocOpBuilder::atBlockEnd(b.getLoc(), rebuilt.getBody());

  // These go first, so that a wait for them is none for the copies.
  IRMapping shared = repeatShared(inside, rebuilt.getInductionVar(),
                                  std::max<int64_t>(getDepth() / depth, 1));

  // In the order of the old loop's loads.
  auto order = llvm::to_vector(llvm::seq(feeds.size()));
  llvm::sort(order, [&](size_t x, size_t y) {
    return feeds[x].fill == feeds[y].fill
               ? x < y
               : feeds[x].fill->isBeforeInBlock(feeds[y].fill);
  });
  SmallVector<Value> tiles(feeds.size());
  // Each is read at once, so that their buffers can share bytes if they must.
  for (size_t index : order) {
    Feed &feed = feeds[index];
    ViewOp view = copyStep(feed, loop, oldTrips, depth,
                           rebuilt.getInductionVar(), b, inside);
    tiles[index] = readStep(feed, depth, view, inside);
  }

  SmallVector<Value> totals;
  ArrayRef<size_t> numbers = inputs;
  ArrayRef<Recipe> remaining = recipes;
  auto takeInput = [&] { return tiles[numbers.consume_front()]; };
  for (auto [old, carried] :
       llvm::zip_equal(products, rebuilt.getRegionIterArgs())) {
    auto product = cast<MmaOp>(inside.clone(*old));
    ImplicitLocOpBuilder before(product.getLoc(), product);
    for (OpOperand *operand : llvm::make_first_range(getOperands(product)))
      operand->set(repeatRecipe(before, remaining.consume_front(), depth,
                                takeInput, shared));
    product.getAccMutable().set(carried);
    product.getDepthMutable().set(zero.like(depth));
    totals.push_back(product);
  }
  scf::YieldOp::create(inside, loop.getLoc(), totals);
  loop.replaceAllUsesWith(rebuilt);
  loop.erase();
  return rebuilt;
}
