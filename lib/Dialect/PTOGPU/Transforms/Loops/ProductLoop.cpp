//===- ProductLoop.cpp - A loop whose step is ours to choose --------------===//

#include "ProductLoop.h"

#include "Dialect/PTOGPU/Analysis/AccessPlans.h"
#include "Dialect/PTOGPU/Analysis/LdsPlan.h"
#include "Dialect/PTOGPU/Utils/Recipes.h"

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

/// The slice of a window that one product takes, with all of its rows.
static std::optional<Feed> findSlice(MmaOp product, ProductOperand input) {
  auto source = FactorSource::find(input, product);
  if (!source || findLayout(source->read) ||
      !isZeroInteger(source->read.getOrigin()[1 - source->dim]) ||
      source->length * source->per != product.getK() ||
      getFacts(product.getDepth()).min < product.getK())
    return std::nullopt;
  Feed feed = {*source, /*blocks=*/std::nullopt};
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

/// Adds the `slices` that the products of a `chain` take of one window.
bool ProductLoop::addInput(ArrayRef<MmaOp> chain,
                           ArrayRef<ProductOperand> slices) {
  std::optional<Feed> feed = findSlice(chain.front(), slices.front());
  if (!feed || !llvm::all_of(getOtherOperands(*feed), [&](Value operand) {
        return loop.isDefinedOutsideOfLoop(operand);
      }))
    return false;
  for (auto [product, slice] :
       llvm::drop_begin(llvm::zip_equal(chain, slices))) {
    std::optional<Feed> next = findSlice(product, slice);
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
  inputs.push_back(same - feeds.begin());
  if (same == feeds.end())
    feeds.push_back(*feed);
  return true;
}

/// The factors of `product` and any scales, in the order of its operands.
static SmallVector<std::pair<OpOperand *, ProductOperand>, 4>
getOperands(MmaOp product) {
  SmallVector<std::pair<OpOperand *, ProductOperand>, 4> operands;
  for (unsigned side : {0, 1}) {
    SmallVector<ProductOperand, 2> own = ProductOperand::get(product, side);
    operands.emplace_back(side ? &product.getRhsMutable()
                               : &product.getLhsMutable(),
                          own.front());
    if (product.isScaled())
      operands.emplace_back(&(side ? product.getRhsScaleMutable()
                                   : product.getLhsScaleMutable())[0],
                            own.back());
  }
  return operands;
}

/// Adds the operand of that `number`, which all of the `chain` must make alike.
bool ProductLoop::addOperand(ArrayRef<MmaOp> chain, size_t number) {
  SmallVector<SmallVector<ProductOperand, 2>> inputs;
  for (MmaOp product : chain) {
    std::optional<Recipe> recipe =
        Recipe::find(getOperands(product)[number].second);
    if (!recipe || (!inputs.empty() && !recipe->isLike(recipes.back())))
      return false;
    if (inputs.empty())
      recipes.push_back(*recipe);
    inputs.push_back(recipe->getInputs());
  }
  for (size_t i = 0; i < inputs.front().size(); ++i)
    if (!addInput(chain, llvm::map_to_vector(
                             inputs, [&](auto &own) { return own[i]; })))
      return false;
  return true;
}

bool ProductLoop::addSum(Value total, Value carried) {
  SmallVector<MmaOp> chain;
  for (; total != carried; total = chain.front().getAcc()) {
    auto product = total.getDefiningOp<MmaOp>();
    if (!product || product->getParentOp() != loop ||
        (!chain.empty() && product.isScaled() != chain.front().isScaled()))
      return false;
    chain.insert(chain.begin(), product);
  }
  hasSlices |= chain.size() > 1;
  if (chain.empty())
    return false;
  products.push_back(chain.front());
  return llvm::all_of(llvm::seq(getOperands(chain.front()).size()),
                      [&](size_t number) { return addOperand(chain, number); });
}

/// The copy of the same trip whose first elements `op` reads, if any.
static CopyOp findSharedCopy(Operation *op) {
  auto read = dyn_cast<ReadOp>(op);
  if (!read || read.getViewOp().getFold() || read.getOverhang() ||
      !llvm::all_of(read.getOrigin(), [](Value v) { return isZeroInteger(v); }))
    return nullptr;
  return dyn_cast_if_present<CopyOp>(findFill(read).first);
}

/// Whether what the recipes share can be had again for any trip.
bool ProductLoop::findSharedSources() {
  SmallVector<Value> shared, roots = {loop.getInductionVar()};
  for (const Recipe &recipe : recipes)
    shared.append(recipe.getShared());
  auto isComputable = [&](Value value) {
    return isComputableFrom(value, loop, roots);
  };
  for (Operation *op :
       getSliceWithin(shared, loop.getBody()->begin(), loop.getBody()->end())) {
    if (!isa<LoadOp, ReadOp>(op))
      continue;
    if (CopyOp copy = findSharedCopy(op)) {
      roots.push_back(copy.getViewOp().getAlloc());
      if (!llvm::all_of(copy->getOperands(), isComputable))
        return false;
    }
    if (!llvm::all_of(op->getOperands(), isComputable))
      return false;
    sharedSources.push_back(op);
    roots.push_back(op->getResult(0));
  }
  return llvm::all_of(shared, isComputable);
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
  if (!found.findSharedSources())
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
  if (getDepth() % depth != 0 &&
      !llvm::all_of(recipes, std::mem_fn(&Recipe::keepsZeros)))
    return false;
  return llvm::all_of(feeds, [&](const Feed &feed) {
    return depth % feed.getLeastDepth() == 0;
  });
}

bool ProductLoop::canHalve(int64_t depth) const {
  constexpr int64_t kWordBits = 32, kSegmentBits = 8 * WindowOp::kSegmentBytes;
  int64_t least = 32;
  for (MmaOp product : products)
    if (std::min(getElementBits(product.getLhs()),
                 getElementBits(product.getRhs())) <= 8)
      least = 128;
  for (const Feed &feed : feeds)
    least = std::max(least, (feed.isScale() ? kWordBits : kSegmentBits) *
                                feed.per / getElementBits(feed.read));
  return depth % (2 * least) == 0 && canTake(depth / 2);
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
  for (Operation *source : sharedSources) {
    b.setLoc(source->getLoc());
    CopyOp copy = findSharedCopy(source);
    if (copy && parts > 1) {
      // A direct copy has to move on by the same amount on each trip.
      Value tile = source->getResult(0),
            window = recompute(b, copy.getWindow(), loop, mapping);
      mapping.map(tile, LoadOp::create(b, tile.getType(), window).getResult());
      continue;
    }
    if (copy) {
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
