//===- ProductLoop.cpp - A loop whose step is ours to choose --------------===//

#include "ProductLoop.h"

#include "Dialect/PTOGPU/Analysis/AccessPlans.h"
#include "Dialect/PTOGPU/Analysis/LdsPlan.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"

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

SmallVector<std::pair<OpOperand *, ProductOperand>, 4>
ProductLoop::getOperands(MmaOp product) {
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
  SmallVector<SmallVector<ProductOperand, 2>> slices;
  for (MmaOp product : chain) {
    std::optional<Recipe> recipe =
        Recipe::find(getOperands(product)[number].second);
    if (!recipe || (!slices.empty() && !recipe->isLike(recipes.back())))
      return false;
    if (slices.empty())
      recipes.push_back(*recipe);
    slices.push_back(recipe->getInputs());
  }
  for (size_t i = 0; i < slices.front().size(); ++i)
    if (!addInput(chain, llvm::map_to_vector(
                             slices, [&](auto &own) { return own[i]; })))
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
    auto read = dyn_cast<ReadOp>(op);
    auto copy =
        read ? dyn_cast_if_present<CopyOp>(findFill(read).first) : nullptr;
    if (copy) {
      roots.push_back(copy.getViewOp().getAlloc());
      if (!llvm::all_of(copy->getOperands(), isComputable))
        return false;
    }
    if (!llvm::all_of(op->getOperands(), isComputable))
      return false;
    sharedSources.push_back({op, copy});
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
