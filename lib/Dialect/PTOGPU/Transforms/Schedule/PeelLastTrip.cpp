//===- PeelLastTrip.cpp - Let the last products overlap the stores --------===//
//
// The last trip has nothing left to copy, so memory idles until the stores
// start. In one block with them, it can finish and store one accumulator after
// another instead.
//
//===----------------------------------------------------------------------===//

#include "Dialect/PTOGPU/Transforms/Transforms.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::ptogpu;

/// Whether `op` is a branch on there being a later trip.
static bool isForLaterTrip(Operation *op, scf::ForOp loop) {
  auto branch = dyn_cast<scf::IfOp>(op);
  auto guard =
      branch ? branch.getCondition().getDefiningOp<HasTripOp>() : nullptr;
  return guard && guard.getAhead() > 0 &&
         guard.getPosition() == loop.getInductionVar() &&
         guard.getStep() == loop.getStep() &&
         guard.getUpper() == loop.getUpperBound();
}

static int64_t getAhead(scf::IfOp branch) {
  return branch.getCondition().getDefiningOp<HasTripOp>().getAhead();
}

/// An eager loop's wait follows its copies, so its trips overlap anyway.
static bool onlyWaitsOtherwise(Operation *op) {
  auto branch = cast<scf::IfOp>(op);
  return !branch.elseBlock() ||
         (branch.getNumResults() == 0 && !contains<CopyOp>(op) &&
          llvm::all_of(branch.elseBlock()->without_terminator(),
                       llvm::IsaPred<BarrierOp>));
}

static bool comesFromRead(Value tile) {
  while (auto transpose = tile.getDefiningOp<TransposeOp>())
    tile = transpose.getSource();
  return tile.getDefiningOp<ReadOp>();
}

/// Whether adding zeros is sure to change nothing, if the loop has no trip. It
/// would turn -0 into +0, which only a product's result leaves open.
static bool absorbsZeros(scf::ForOp loop) {
  Value start = loop.getInitArgs().front();
  if (getElementTypeOrSelf(start).isInteger() ||
      decide(arith::CmpIPredicate::slt, loop.getLowerBound(),
             loop.getUpperBound()) == true)
    return true;
  auto choice = start.getDefiningOp<arith::SelectOp>();
  auto runs =
      choice ? choice.getCondition().getDefiningOp<HasTripOp>() : nullptr;
  if (runs && runs.getAhead() == 0 &&
      runs.getPosition() == loop.getLowerBound() &&
      runs.getUpper() == loop.getUpperBound())
    start = choice.getFalseValue();
  // The loop itself may be where an outer one gets the value from.
  return llvm::all_of(getOrigins(start), [](Value origin) {
    return isa_and_present<UndefinedOp, MmaOp>(origin.getDefiningOp()) ||
           (matchPattern(origin, m_Constant()) &&
            !matchPattern(origin, m_NegZeroFloat()));
  });
}

/// Whether all that the last trip does is add products of what it reads. With
/// zeros in the buffers, that trip may then run in place of none.
static bool onlyAccumulates(scf::ForOp loop) {
  if (loop.getNumResults() != 1)
    return false;
  for (Value sum = loop.getYieldedValues()[0];
       sum != loop.getRegionIterArg(0);) {
    auto product = sum.getDefiningOp<MmaOp>();
    if (!product)
      return false;
    sum = product.getAcc();
    for (Value operand : product->getOperands())
      if (isTile(operand) && operand != sum &&
          (!comesFromRead(operand) || loop.isDefinedOutsideOfLoop(operand)))
        return false;
  }
  return llvm::all_of(*loop.getBody(), [&](Operation &op) {
    auto read = dyn_cast<ReadOp>(op);
    if (!read)
      return isPure(&op) || isa<BarrierOp>(op) ||
             (isForLaterTrip(&op, loop) && onlyWaitsOtherwise(&op));
    // Nothing else may see those zeros.
    AllocOp alloc = read.getViewOp().getAlloc();
    return alloc->getBlock() == loop->getBlock() &&
           isComputableFrom(read.getView(), loop, loop.getInductionVar()) &&
           llvm::all_of(getAccesses(alloc), [&](Operation *access) {
             return isa<CopyOp>(access) || loop->isAncestor(access);
           });
  });
}

/// Whether the next op with an effect stores, with no branch or load before it.
static bool isFollowedByStore(scf::ForOp loop) {
  Operation *next = loop->getNextNode();
  while (next && isMemoryEffectFree(next))
    next = next->getNextNode();
  return isa_and_present<StoreOp>(next);
}

/// A copy from an empty window fills its view with zeros.
static void clear(ImplicitLocOpBuilder &b, Value base, ViewOp view) {
  Value zero = Int::index(b, 0), one = Int::index(b, 1);
  SmallVector<Value, 2> none = {zero, zero};
  Value empty =
      WindowOp::create(b, base, zero, none, ValueRange{zero, one}, none, none);
  IntPair whole = {Int::index(b, view.getType().getRows()),
                   Int::index(b, view.getType().getCols())};
  Value unfolded =
      ViewOp::create(b, view.getType(), view.getBuffer(), view.getOffset());
  CopyOp::create(b, empty, unfolded, toValues(whole));
}

/// Copies the body for a trip that only `later` others follow.
static Value cloneLateTrip(ImplicitLocOpBuilder &b, scf::ForOp loop,
                           IRMapping &mapping, int64_t later) {
  auto counted =
      b.getContext()->getLoadedDialect<PTOGPUDialect>()->getCountedAttrHelper();
  for (Operation &op : loop.getBody()->without_terminator()) {
    if (!isForLaterTrip(&op, loop)) {
      Operation *copy = b.clone(op, mapping);
      if (isa<BarrierOp>(op) && counted.isAttrPresent(loop))
        counted.setAttr(copy, b.getUnitAttr());
      continue;
    }
    auto branch = cast<scf::IfOp>(op);
    bool exists = getAhead(branch) <= later;
    if (Block *taken = exists ? branch.thenBlock() : branch.elseBlock())
      for (Operation &inner : taken->without_terminator())
        b.clone(inner, mapping);
  }
  return mapping.lookup(loop.getYieldedValues()[0]);
}

/// Whether the trip before the last has nothing left to copy either.
static bool hasTwoIdleTrips(scf::ForOp loop) {
  return llvm::all_of(loop.getOps<scf::IfOp>(), [](scf::IfOp branch) {
    return !contains<CopyOp>(branch) || getAhead(branch) > 1;
  });
}

static void peel(scf::ForOp loop, int64_t step) {
  ImplicitLocOpBuilder b(loop.getLoc(), loop);
  Int lower(b, loop.getLowerBound()), upper(b, loop.getUpperBound());
  // The distance between the bounds may only fit an unsigned number.
  Int span = (upper.max(lower) - lower).apply<arith::MaxUIOp>(1);
  if (getFacts(lower).isModerate() && getFacts(upper).isModerate())
    span = (upper - lower).max(1);
  Int last = (span - 1) / step * step + lower;
  Value base;
  loop->walk([&](CopyOp copy) { base = copy.getWindowOp().getBase(); });
  if (!loop.isDefinedOutsideOfLoop(base))
    return;

  bool peelsTwo = hasTwoIdleTrips(loop) && getFacts(lower).isModerate() &&
                  step < Facts::kModerate;
  Int end = peelsTwo ? last - step : last;

  b.setInsertionPointAfter(loop);
  Value sum = loop.getResult(0);
  auto uses = llvm::to_vector(llvm::make_pointer_range(sum.getUses()));
  if (peelsTwo)
    sum = buildUpdateIf(b, last > lower, sum, [&] {
            IRMapping mapping;
            mapping.map(loop.getInductionVar(), end.get());
            mapping.map(loop.getRegionIterArg(0), sum);
            return SmallVector<Value>{
                cloneLateTrip(b, loop, mapping, /*later=*/1)};
          }).front();
  IRMapping mapping;
  mapping.map(loop.getInductionVar(), last.get());
  mapping.map(loop.getRegionIterArg(0), sum);
  buildIf(b, upper <= lower, [&] {
    IRMapping inBranch = mapping;
    llvm::SetVector<Value> views;
    for (ReadOp read : loop.getOps<ReadOp>())
      views.insert(recompute(b, read.getView(), loop, inBranch));
    // Here the barriers cost the usual path nothing.
    BarrierOp::create(b, b.getI32IntegerAttr(0));
    for (Value view : views)
      clear(b, base, view.getDefiningOp<ViewOp>());
    BarrierOp::create(b, b.getI32IntegerAttr(0));
  });
  sum = cloneLateTrip(b, loop, mapping, /*later=*/0);
  for (OpOperand *use : uses)
    use->set(sum);
  loop.setUpperBound(end);
}

static LogicalResult peelLastTrips(Kernel &kernel) {
  for (scf::ForOp loop : kernel.collect<scf::ForOp>()) {
    int64_t step = getConstantIntValue(loop.getStep()).value_or(0);
    // After this many trips, the stores are too small a part to be worth code.
    constexpr int64_t kManyTrips = 32;
    int64_t span =
        getDifference(loop.getUpperBound(), loop.getLowerBound()).value_or(0);
    if (step > 0 && span / step < kManyTrips && isNormalized(loop) &&
        isFollowedByStore(loop) && isProductLoop(loop) &&
        onlyAccumulates(loop) && absorbsZeros(loop))
      peel(loop, step);
  }
  return success();
}

namespace mlir::ptogpu {
#define GEN_PASS_DEF_PEELLASTTRIP
#include "pto/Dialect/PTOGPU/Transforms/Passes.h.inc"
} // namespace mlir::ptogpu

namespace {
struct PeelLastTripPass final
    : ptogpu::impl::PeelLastTripBase<PeelLastTripPass> {
  void runOnOperation() override {
    if (failed(forEachKernel(getOperation(), Needs::Structure, peelLastTrips)))
      signalPassFailure();
  }
};
} // namespace
