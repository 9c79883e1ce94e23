//===- SplitLoops.cpp - Split off the trips that meet no edge -------------===//

#include "SteadyLoop.h"

#include "Dialect/PTOGPU/Analysis/Streams.h"
#include "Dialect/PTOGPU/Analysis/TripCost.h"
#include "Dialect/PTOGPU/Utils/Geometry.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace mlir::ptogpu;

/// Makes a loop over i32 for up to `count` of `source`'s trips, so many `times`
/// in each of its own.
scf::ForOp SteadyLoop::repeatBody(scf::ForOp source, Int count, int64_t times,
                                  function_ref<Value(Int)> getPosition) {
  OpBuilder::InsertionGuard guard(b);
  auto loop = scf::ForOp::create(b, Int::i32(b, 0), count / times,
                                 Int::i32(b, 1), source.getInitArgs());
  if (!loop.getBody()->empty())
    loop.getBody()->clear();
  b.setInsertionPointToStart(loop.getBody());
  SmallVector<Value> carried(loop.getRegionIterArgs());
  for (int64_t i = 0; i < times; ++i)
    carried = cloneTrip(b, source,
                        getPosition(Int(b, loop.getInductionVar()) * times + i),
                        carried);
  scf::YieldOp::create(b, carried);
  return loop;
}

SteadyLoop::SteadyLoop(scf::ForOp original, Kernel &kernel)
    : original(original), kernel(kernel), b(original.getLoc(), original),
      step(b, original.getStep()), trips(Int::i32(b, kMaxTrips)),
      objections(Int::i32(b, 0)), raggedness(objections), firstCut(trips),
      firstIndirect(trips) {
  Int lower(b, original.getLowerBound()), upper(b, original.getUpperBound());
  // So that the position where the original goes on cannot overflow.
  require((lower < Facts::kModerate) & (step < kMaxStep));
  step = step.clamp(1, kMaxStep);
  keepBelow(lower, upper, /*mayBeEqual=*/false, step);
  steady = repeatBody(original, trips, 1, [&](Int trip) {
    progress = trip.toIndex() * step;
    return position = Int(b, progress) + lower;
  });
  b.setInsertionPoint(steady);
}

IRMapping SteadyLoop::getFirstTrip() {
  IRMapping mapping;
  mapping.map(steady.getInductionVar(), steady.getLowerBound());
  mapping.map(steady.getRegionIterArgs(), steady.getInitArgs());
  return mapping;
}

Int SteadyLoop::atFirstTrip(Value value) {
  IRMapping mapping = getFirstTrip();
  return {b, recompute(b, value, steady, mapping)};
}

std::optional<int64_t> SteadyLoop::findIncrement(Value value) {
  if (!isComputableFrom(value, steady, steady.getBody()->getArguments()))
    return std::nullopt;
  return getIncrement(value, steady, &conditions);
}

/// The increment of `value`. If only the launch knows the step, in multiples of
/// that.
std::optional<int64_t> SteadyLoop::findGrowth(Value value) {
  std::optional<int64_t> increment = findIncrement(value);
  if (step.getConstant() || increment == 0)
    return increment;
  if (!value.getType().isIndex() ||
      !isComputableFrom(value, steady, steady.getInductionVar()))
    return std::nullopt;
  LinearForm form = LinearForm::of(value);
  for (auto [term, coefficient] : form.terms)
    if (term != progress && !isComputableFrom(term, steady, {}))
      return std::nullopt;
  return form.terms.lookup(progress);
}

/// Whether each trip adds the same to `value`, if `createMove` is called for
/// it.
bool SteadyLoop::movesEvenly(Value value) {
  auto isEven = [&](Value term) {
    std::optional<Quotient> quotient = Quotient::match(term);
    // Narrower arithmetic may wrap around.
    return term.getType().isIndex()
               ? isLinear(quotient ? quotient->dividend : term, steady)
               : getIncrement(term, steady) && isLinear(term, steady);
  };
  LinearForm form = LinearForm::of(value);
  return findIncrement(value) ||
         llvm::all_of(llvm::make_first_range(form.terms), isEven);
}

/// What that is, which only the launch may know. Keeps no trip if a quotient in
/// `value` turns out to move unevenly.
Int SteadyLoop::createMove(Value value) {
  if (std::optional<int64_t> increment = findIncrement(value))
    return Int::index(b, *increment);
  auto getMove = [&](Value moving) {
    IRMapping second;
    second.map(steady.getInductionVar(), Int::i32(b, 1).get());
    return Int(b, recompute(b, moving, steady, second)) - atFirstTrip(moving);
  };
  for (auto [term, coefficient] : LinearForm::of(value).terms) {
    std::optional<Quotient> quotient = Quotient::match(term);
    if (!quotient || isLinear(term, steady))
      continue;
    Int move = getMove(quotient->dividend);
    require(atFirstTrip(quotient->dividend).isBelow(Facts::kModerate) &
            move.isBelow(kMaxTrips) & move.isMultipleOf(quotient->divisor));
  }
  return getMove(value);
}

/// Keeps the trips `t` with `t * increment <= room`.
void SteadyLoop::limitTrips(Int room, Int::Operand increment) {
  Int amount = room.like(0) + increment;
  Int reach = (room + amount).clamp(0, kMaxTrips).toI32();
  trips = trips.min(reach / amount.toI32());
}

/// Keeps and returns the trips that the original has below `upper`. If they are
/// too many to count, still far more than the steady loop takes.
Int SteadyLoop::countTripsBelow(Value upper) {
  Int lower(b, original.getLowerBound()), &count = tripCounts[upper];
  if (count.get())
    return count;
  if (!getFacts(lower).isModerate() || !getFacts(upper).isModerate())
    require(lower <= upper);
  // A difference that is too large only looks negative, and leaves no trips.
  Int span = (Int(b, upper) - lower).clamp(0, INT32_MAX).toI32();
  Int amount = step.toI32();
  count = (span + (amount - 1)) / amount;
  trips = trips.min(count);
  return count;
}

/// Keeps the trips before `lesser`, which gains `closing` on each, catches up.
void SteadyLoop::keepBelow(Int lesser, Int greater, bool mayBeEqual,
                           Int::Operand closing) {
  lesser = lesser.toIndex(), greater = greater.toIndex();
  // A difference that is too large only looks negative, and leaves no trips.
  if (getFacts(lesser).max > 0 || getFacts(greater).min < 0)
    if (!getFacts(lesser).isModerate() || !getFacts(greater).isModerate())
      require(lesser <= greater);
  limitTrips(greater - lesser - !mayBeEqual, closing);
}

/// The same, for a `growth` as `findGrowth` gives it. All of those that depend
/// on the step share one division by it.
void SteadyLoop::keepOrder(Int lesser, Int greater, bool mayBeEqual,
                           int64_t growth) {
  if (step.getConstant())
    return keepBelow(lesser, greater, mayBeEqual, growth);
  require(mayBeEqual ? lesser <= greater : lesser < greater);
  Int most =
      (greater - lesser - !mayBeEqual).clamp(0, kMaxTrips).toI32() / growth;
  mostProgress = mostProgress.get() ? mostProgress.min(most) : most;
}

/// Keeps the trips on which no value wraps around that should not.
void SteadyLoop::meetConditions() {
  for (auto [value, increment, isNatural] : std::exchange(conditions, {})) {
    Int first = atFirstTrip(value).toIndex();
    unsigned width = getIntegerWidth(value.getType());
    if (isNatural)
      require(first >= 0);
    if (isNatural && increment < 0)
      limitTrips(first, -increment);
    else if (width == 64)
      require(increment > 0 ? first < Facts::kModerate
                            : first >= -Facts::kModerate);
    else if (increment > 0)
      limitTrips(first.like(llvm::maxIntN(width)) - first, increment);
    else
      limitTrips(first - llvm::minIntN(width), -increment);
  }
}

/// Keeps the trips on which a descriptor serves all of `stream`.
void SteadyLoop::makeDirect(LoadOp stream) {
  WindowOp window = stream.getWindowOp();
  for (OpOperand &operand : window->getOpOperands())
    if (&operand != &window.getFirstColMutable() &&
        !steady.isDefinedOutsideOfLoop(operand.get()) &&
        findIncrement(operand.get()) != 0)
      return;
  int64_t bits = getElementBits(stream);
  int64_t move = findIncrement(window.getFirstCol()).value_or(0);
  int64_t run = kPieceBits / bits;
  if (move <= 0 || move > kMaxStep || move % run != 0)
    return;
  meetConditions();
  IRMapping mapping = getFirstTrip();
  auto first = recompute(b, window, steady, mapping).getDefiningOp<WindowOp>();
  Geometry geometry(b, first, getShape(stream), bits);
  Int width = Int(b, first.getWidth()).clamp(0, getShape(stream)[1]);
  objections = objections | geometry.checkStream(*findLayout(stream)) |
               checkMultiple(width, run);
  Int room = Int(b, first.getCols()) - first.getFirstCol(), all = trips;
  limitTrips(room - width, move);
  trips = checkMultiple(room, run).eq(0).select(all, trips);
  trips = trips.min(Geometry::kMaxSpanBytes / 8 / move);
  stream.getWindowMutable().set(first);
  ImplicitLocOpBuilder inside(stream.getLoc(), stream);
  Int shift = Int(inside, steady.getInductionVar()) * move;
  stream.getSourceMutable().assign(shift.get());

  Int left = room.clamp(0, INT32_MAX).toI32();
  Int reach = width.toI32() + getSkewReach(first, bits);
  firstCut = firstCut.min((left.min(kMaxTrips) - reach + move).max(0) / move);
  edgeStreams.emplace_back(stream, Int(inside, left) - shift);
}

/// Keeps the trips on which a load or a store has not reached the edge that it
/// moves toward. That leaves a trip nothing to clamp.
void SteadyLoop::keepInside(Operation *access) {
  WindowOp window = getAccessedWindow(access);
  if (window.getIndices())
    return;
  for (unsigned dim : {0, 1}) {
    Value origin = window.getOrigin()[dim], size = window.getShape()[dim];
    std::optional<int64_t> growth = findGrowth(origin);
    if ((growth ? *growth <= 0 || *growth > kMaxStep
                : !isLinear(origin, steady)) ||
        findGrowth(size) != 0)
      continue;
    meetConditions();
    // A window that is narrower than its tile may lie closer to the edge.
    Value length = window.getExtent()[dim];
    Int first = atFirstTrip(origin), limit = atFirstTrip(size),
        extent = Int::index(b, getMovedType(access).getDimSize(dim));
    if (isComputableFrom(length, steady, {}))
      extent = atFirstTrip(length).clamp(0, extent);
    require((first >= 0) & (limit >= extent));
    if (growth) {
      keepOrder(first, limit - extent, /*mayBeEqual=*/true, *growth);
    } else {
      Int move = createMove(origin);
      require((move - 1).isBelow(kMaxStep));
      limitTrips(limit - extent - first, move.clamp(1, kMaxStep));
    }
    auto marked = cast<WindowOp>(OpBuilder(access).clone(*window));
    dim ? marked.setColsInside(true) : marked.setRowsInside(true);
    access->replaceUsesOfWith(std::exchange(window, marked), marked);
  }
}

/// After how many trips its registers and its tests of remainders repeat.
int64_t SteadyLoop::findPeriod() {
  IntegerAttr unroll =
      kernel.getDialect().getUnrollAttrHelper().getAttr(original);
  int64_t found = unroll ? unroll.getInt() : 1;
  steady->walk([&](Operation *op) {
    if (!isa<arith::RemUIOp, arith::RemSIOp, arith::AndIOp>(op) ||
        llvm::none_of(op->getUsers(), llvm::IsaPred<arith::CmpIOp>))
      return;
    int64_t modulus = getConstantIntValue(op->getOperand(1)).value_or(-1);
    int64_t increment = findIncrement(op->getOperand(0)).value_or(0);
    if (modulus <= 0 || modulus >= kMaxTrips || increment <= 0)
      return;
    modulus += isa<arith::AndIOp>(op);
    int64_t joint = std::lcm(found, modulus / std::gcd(modulus, increment));
    if (joint <= PTOGPUDialect::kMaxStages)
      found = joint;
  });
  return found;
}

/// Gives the trips of `loaded` whose farthest copies are empty a loop without
/// those. Returns its results.
ValueRange SteadyLoop::drain(scf::ForOp loaded) {
  auto rest = cast<scf::ForOp>(b.clone(*loaded));
  kernel.getDialect().getSteadyAttrHelper().removeAttr(rest);
  {
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPoint(loaded);
    Value end = firstEmpty.max(0).min(loaded.getUpperBound());
    loaded.setUpperBound(end);
    rest.setLowerBound(end);
  }
  rest.getInitArgsMutable().assign(loaded.getResults());
  rest->walk([&](Operation *op) {
    IntegerAttr lead = kernel.getDialect().getLeadAttrHelper().getAttr(op);
    if (lead && lead.getInt() == farthest)
      return op->erase();
    // Only the next trip's copies are sure to follow.
    if (auto wait = dyn_cast<BarrierOp>(op); wait && wait.getLeaving())
      wait.setLeaving(*wait.getLeaving() / (farthest - 1));
  });
  return rest.getResults();
}

void SteadyLoop::run() {
  int64_t direct = 0, others = 0;
  bool isUnrolled =
      kernel.getDialect().getUnrollAttrHelper().isAttrPresent(original);
  period = findPeriod();
  steady->walk([&](Operation *op) {
    conditions.clear();
    if (auto guard = dyn_cast<HasTripOp>(op))
      foldGuard(guard);
    else if (auto cmp = dyn_cast<arith::CmpIOp>(op))
      foldComparison(cmp);
    else if (isa<arith::MinSIOp, arith::MaxSIOp, arith::MinUIOp,
                 arith::MaxUIOp>(op))
      foldMinMax(op);
    else if (auto division = dyn_cast<arith::DivUIOp>(op))
      foldTripNumber(division);
    else if (auto copy = dyn_cast<CopyOp>(op))
      (makeDirect(copy) ? direct : others) += 1;
    else if (isStream(op))
      makeDirect(cast<LoadOp>(op));
    else if (isUnrolled && isa<LoadOp, StoreOp>(op) &&
             op->getParentOfType<scf::ForOp>() == steady)
      keepInside(op);
  });
  if (mostProgress.get())
    limitTrips(mostProgress, step.toI32());
  // A second copy of a long body is too much to pay for a few direct loads.
  constexpr int64_t kFewCopies = 8;
  if ((isUnrolled || direct != 0) && others <= std::max(direct, kFewCopies)) {
    require(objections.eq(0));
    markEdges();
    startEarlyTrips();
    scf::ForOp unrolled = repeatBody(steady, raggedness.eq(0).select(trips, 0),
                                     period, [](Int trip) { return trip; });
    kernel.getDialect().getSteadyAttrHelper().setAttr(unrolled,
                                                      b.getUnitAttr());
    b.setInsertionPoint(original);
    Int done = Int(b, unrolled.getUpperBound()) * period;
    SmallVector<Value> results =
        addRaggedLoop(drains() ? drain(unrolled) : unrolled.getResults(), done);
    alignRowEnds(done);
    // The original's last trip starts no copies.
    if (reachesEnd && others == 0 && period == 1)
      for (scf::IfOp guarded : original.getOps<scf::IfOp>())
        if (guarded.getCondition().getDefiningOp<HasTripOp>() &&
            contains<CopyOp>(guarded))
          kernel.getDialect().getRareAttrHelper().setAttr(guarded,
                                                          b.getUnitAttr());
    kernel.getDialect().getRareAttrHelper().setAttr(original, b.getUnitAttr());
    original.setLowerBound(done.toIndex() * step + original.getLowerBound());
    original.getInitArgsMutable().assign(results);
    // Its waits would count on the copies that were left out.
    if (drains())
      buildIf(b, Int(b, original.getLowerBound()) < original.getUpperBound(),
              [&] { BarrierOp::create(b, b.getI32IntegerAttr(0)); });
  }
  steady.erase();
}

static LogicalResult splitLoops(Kernel &kernel) {
  for (scf::ForOp loop : kernel.collect<scf::ForOp>())
    if (findLoadingInnerLoop(loop) && isCrowded(loop, kernel))
      kernel.getDialect().getCrowdedAttrHelper().setAttr(
          loop, UnitAttr::get(loop.getContext()));
  for (scf::ForOp loop : kernel.collect<scf::ForOp>()) {
    IntegerAttr stages =
        kernel.getDialect().getStagesAttrHelper().getAttr(loop);
    bool isPipelined = stages && stages.getInt() > 1;
    if (isNormalized(loop) && (isPipelined || isProductLoop(loop)) &&
        !findLoadingInnerLoop(loop)) {
      splitOffShortStart(loop);
      SteadyLoop(loop, kernel).run();
    }
  }
  return success();
}

namespace mlir::ptogpu {
#define GEN_PASS_DEF_SPLITLOOPS
#include "pto/Dialect/PTOGPU/Transforms/Passes.h.inc"
} // namespace mlir::ptogpu

namespace {
struct SplitLoopsPass final : ptogpu::impl::SplitLoopsBase<SplitLoopsPass> {
  void runOnOperation() override {
    if (failed(forEachKernel(getOperation(), Needs::Structure, splitLoops)))
      signalPassFailure();
  }
};
} // namespace
