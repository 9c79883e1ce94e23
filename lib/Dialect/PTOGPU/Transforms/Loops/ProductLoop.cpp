//===- ProductLoop.cpp - A loop whose step is ours to choose --------------===//

#include "ProductLoop.h"

#include "Dialect/PTOGPU/Analysis/AccessPlans.h"
#include "Dialect/PTOGPU/Analysis/LdsPlan.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/TypeUtilities.h"

#include <numeric>

using namespace mlir;
using namespace mlir::ptogpu;

std::optional<Blocks> Blocks::find(const FactorSource &source) {
  unsigned dim = source.dim;
  Blocks found = {source.getFold().getValue(), /*length=*/0,
                  source.read.getView().getType().getCols()};
  if (source.window.getIndices() ||
      getShape(source.read)[1 - dim] != found.fold.getShape()[1 - dim] ||
      getFacts(source.window.getWidth()).min < found.cols)
    return std::nullopt;
  // The view is one block, unless its last digits along k only repeat one.
  for (Digits &digits = found.fold.digits[dim];
       !digits.empty() && !digits.back().isAlong(0) &&
       digits.back().stride[1] * digits.back().count == found.cols;)
    found.cols = digits.pop_back_val().stride[1];
  found.length = found.fold.getShape()[dim];
  return found;
}

ViewType Feed::getView(int64_t depth) const {
  Coord shape = blocks ? read.getView().getType().getShape() : getShape(read);
  shape[getWindowDim()] = getSpan(depth / per);
  Type element = read.getType().getElementType();
  return getWindowDim() == 1 && shape[0] > 1 ? padToDirectLoads(shape, element)
                                             : ViewType::get(shape, element);
}

/// What makes a factor of `product` from blocks along k, if anything does.
static DequantizeOp findDequantization(MmaOp product, unsigned side) {
  ProductOperand factor =
      ProductOperand::get(product, side).front().skipTransposes();
  auto op = factor.tile.getDefiningOp<DequantizeOp>();
  return op && factor.dim == 1 && !product.isScaled() ? op : nullptr;
}

/// The factor of one side and any scales, as they are before they meet.
static SmallVector<ProductOperand, 2> getInputs(MmaOp product, unsigned side) {
  DequantizeOp op = findDequantization(product, side);
  if (!op)
    return ProductOperand::get(product, side);
  return {
      {op.getElements(), 1, getShape(op)[1] / getShape(op.getElements())[1]},
      {op.getScales(), 1, MmaOp::kScaleBlock}};
}

/// The slice of a window that one product takes, with all of its rows.
static std::optional<Feed> findSlice(MmaOp product, unsigned side,
                                     bool isScale) {
  auto source = FactorSource::find(getInputs(product, side)[isScale], product);
  if (!source || findLayout(source->read) ||
      !isZeroInteger(source->read.getOrigin()[1 - source->dim]) ||
      source->length * source->per != product.getK() ||
      getFacts(product.getDepth()).min < product.getK())
    return std::nullopt;
  Feed feed = {*source, isScale, /*blocks=*/std::nullopt};
  if (feed.getFold() ? !(feed.blocks = Blocks::find(feed))
                     : getFacts(feed.window.getExtent()[feed.dim]).min <
                           feed.first + feed.length)
    return std::nullopt;
  return feed;
}

/// The operands of the window of `feed`, but for its place and extent along k.
static SmallVector<Value> getOtherOperands(const Feed &feed) {
  SmallVector<Value> operands;
  for (OpOperand &operand : feed.window->getOpOperands())
    if (&operand != &feed.window.getOriginMutable()[feed.getWindowDim()] &&
        &operand != &feed.window.getExtentMutable()[feed.getWindowDim()])
      operands.push_back(operand.get());
  return operands;
}

/// How many elements along k `later` starts after `earlier`, if the two are of
/// the same rows of one matrix.
static std::optional<int64_t> getDistance(const Feed &earlier,
                                          const Feed &later, scf::ForOp loop) {
  unsigned dim = earlier.dim;
  if (later.dim != dim || later.per != earlier.per ||
      later.blocks != earlier.blocks ||
      !haveSameForm(earlier.window, later.window) ||
      getOtherOperands(earlier) != getOtherOperands(later) ||
      getShape(earlier.read)[1 - dim] != getShape(later.read)[1 - dim] ||
      earlier.read.getType().getElementType() !=
          later.read.getType().getElementType())
    return std::nullopt;
  Value from = earlier.window.getOrigin()[earlier.getWindowDim()],
        to = later.window.getOrigin()[later.getWindowDim()];
  std::optional<int64_t> distance = getDifference(to, from);
  auto start = getFirstValue(from, loop), end = getFirstValue(to, loop);
  if (!distance && start && end &&
      getIncrement(from, loop) == getIncrement(to, loop))
    distance = end->add(*start, -1).getConstant();
  if (!distance || !LinearForm::isSmall(*distance))
    return std::nullopt;
  if (const std::optional<Blocks> &blocks = earlier.blocks) {
    if (*distance % blocks->cols != 0)
      return std::nullopt;
    *distance = *distance / blocks->cols * blocks->length;
  }
  return *distance + later.first - earlier.first;
}

bool ProductLoop::addOperand(ArrayRef<MmaOp> chain, unsigned side,
                             bool isScale) {
  std::optional<Feed> feed = findSlice(chain.front(), side, isScale);
  if (!feed || !llvm::all_of(getOtherOperands(*feed), [&](Value operand) {
        return loop.isDefinedOutsideOfLoop(operand);
      }))
    return false;
  for (MmaOp product : chain.drop_front()) {
    std::optional<Feed> next = findSlice(product, side, isScale);
    if (!next || getDistance(*feed, *next, loop) != feed->length)
      return false;
    feed->length += next->length;
  }
  Value origin = feed->window.getOrigin()[feed->getWindowDim()];
  if (std::gcd(feed->first, feed->length) * feed->per % feed->getLeastDepth() ||
      getIncrement(origin, loop) != feed->getSpan(feed->length) ||
      !isComputableFrom(origin, loop, loop.getInductionVar()) ||
      (!feeds.empty() && feed->length * feed->per != getDepth()))
    return false;
  // Sums may share a factor.
  auto *same = llvm::find_if(feeds, [&](const Feed &other) {
    return other.read == feed->read && other.dim == feed->dim;
  });
  operands.push_back(same - feeds.begin());
  if (same == feeds.end())
    feeds.push_back(*feed);
  return true;
}

static bool areAlike(MmaOp x, MmaOp y) {
  return x.isScaled() == y.isScaled() &&
         llvm::all_of(llvm::seq(2U), [&](unsigned side) {
           return getInputs(x, side).size() == getInputs(y, side).size() &&
                  getElementTypeOrSelf(x.getFactor(side)) ==
                      getElementTypeOrSelf(y.getFactor(side));
         });
}

bool ProductLoop::addSum(Value total, Value carried) {
  SmallVector<MmaOp> chain;
  for (; total != carried; total = chain.front().getAcc()) {
    auto product = total.getDefiningOp<MmaOp>();
    if (!product || product->getParentOp() != loop ||
        (!chain.empty() && !areAlike(product, chain.front())))
      return false;
    chain.insert(chain.begin(), product);
  }
  hasSlices |= chain.size() > 1;
  if (chain.empty())
    return false;
  products.push_back(chain.front());
  for (unsigned side : {0, 1})
    for (size_t i = 0; i < getInputs(chain.front(), side).size(); ++i)
      if (!addOperand(chain, side, /*isScale=*/i == 1))
        return false;
  return true;
}

/// Whether `loop` has no effect but on buffers of its own.
static bool onlyFillsOwnBuffers(scf::ForOp loop) {
  return llvm::all_of(*loop.getBody(), [&](Operation &op) {
    if (isa<WriteOp, CopyOp>(op))
      return loop->isAncestor(getAccessedView(&op).getAlloc());
    return isa<AllocOp, LoadOp, ReadOp>(op) || isPure(&op);
  });
}

std::optional<ProductLoop> ProductLoop::match(scf::ForOp loop) {
  if (loop.getNumResults() == 0 || findObstacle(loop) ||
      !onlyFillsOwnBuffers(loop))
    return std::nullopt;
  ProductLoop found;
  found.loop = loop;
  for (auto [total, carried] :
       llvm::zip_equal(loop.getYieldedValues(), loop.getRegionIterArgs()))
    if (!found.addSum(total, carried))
      return std::nullopt;
  return found;
}

int64_t ProductLoop::getBytes(int64_t depth) const {
  int64_t bytes = 0;
  for (const Feed &feed : feeds)
    bytes += feed.getView(depth).getSizeInBytes();
  return bytes;
}

bool ProductLoop::canTake(int64_t depth) const {
  return llvm::all_of(feeds, [&](const Feed &feed) {
    return depth % feed.getLeastDepth() == 0;
  });
}

bool ProductLoop::canHalve(int64_t depth) const {
  bool isNarrow = llvm::any_of(
      feeds, [](const Feed &feed) { return getElementBits(feed.read) <= 8; });
  return depth % (2 * (isNarrow ? 128 : 32)) == 0 && canTake(depth / 2);
}

bool ProductLoop::fitsSlots(int64_t slots, int64_t depth,
                            Kernel &kernel) const {
  Rings rings;
  for (AllocOp alloc : loop.getOps<AllocOp>())
    rings[alloc] = {.loop = loop, .slots = slots, .slotBytes = 0};
  for (const Feed &feed : feeds)
    *rings[feed.read.getViewOp().getAlloc()].slotBytes +=
        feed.getView(depth).getSizeInBytes();
  return LdsPlan::get(kernel, rings).countResidentWorkgroups(kernel.chip) != 0;
}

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

static Value turn(ImplicitLocOpBuilder &b, Value tile, bool transposes) {
  return transposes ? TransposeOp::create(b, tile) : tile;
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
  ArrayRef<size_t> remaining = operands;
  for (auto [old, carried] :
       llvm::zip_equal(products, rebuilt.getRegionIterArgs())) {
    auto product = cast<MmaOp>(inside.clone(*old));
    ImplicitLocOpBuilder before(product.getLoc(), product);
    auto takeTile = [&](unsigned dim) {
      size_t index = remaining.consume_front();
      return turn(before, tiles[index], feeds[index].dim != dim);
    };
    for (unsigned side : {0, 1}) {
      OpOperand &factor =
          side ? product.getRhsMutable() : product.getLhsMutable();
      if (DequantizeOp op = findDequantization(old, side)) {
        auto type = op.getType().clone({getShape(op)[0], depth});
        Value elements = takeTile(1), scales = takeTile(1);
        Value values =
            DequantizeOp::create(before, op.getLoc(), type, elements, scales);
        factor.set(turn(before, values, side == 1));
        continue;
      }
      factor.set(takeTile(1 - side));
      if (product.isScaled())
        (side ? product.getRhsScaleMutable() : product.getLhsScaleMutable())
            .assign(takeTile(1 - side));
    }
    product.getAccMutable().set(carried);
    product.getDepthMutable().set(zero.like(depth));
    totals.push_back(product);
  }
  scf::YieldOp::create(inside, loop.getLoc(), totals);
  loop.replaceAllUsesWith(rebuilt);
  loop.erase();
  return rebuilt;
}
