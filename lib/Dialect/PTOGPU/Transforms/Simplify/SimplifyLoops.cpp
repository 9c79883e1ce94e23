//===- SimplifyLoops.cpp - Solve the values that loops carry --------------===//

#include "Dialect/PTOGPU/Transforms/Transforms.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/PatternMatch.h"

using namespace mlir;
using namespace mlir::ptogpu;

/// A value that changes by the same amount on each trip need not be carried.
static LogicalResult solveCounters(scf::ForOp loop, PatternRewriter &rewriter) {
  if (!getConstantIntValue(loop.getStep()))
    return failure();
  for (auto [carried, initial, next] :
       llvm::zip_equal(loop.getRegionIterArgs(), loop.getInitArgs(),
                       loop.getYieldedValues())) {
    Operation *update = next.getDefiningOp();
    if (!isa_and_present<arith::AddIOp, arith::SubIOp>(update) ||
        !isTrackedInteger(carried.getType()))
      continue;
    bool isAdded = isa<arith::AddIOp>(update);
    unsigned side = isAdded && update->getOperand(1) == carried;
    Value amount = update->getOperand(1 - side);
    if (update->getOperand(side) != carried ||
        !loop.isDefinedOutsideOfLoop(amount))
      continue;
    ImplicitLocOpBuilder b(loop.getLoc(), rewriter);
    Int total = createTripNumber(b, loop).cast(carried.getType()) * amount;
    Int value = isAdded ? total + initial : Int(b, initial) - total;
    rewriter.replaceAllUsesWith(carried, value.get());
    return success();
  }
  return failure();
}

/// A flag that every trip sets alike only tells the first trip from the others.
static LogicalResult solveFlags(scf::ForOp loop, PatternRewriter &rewriter) {
  for (auto [carried, initial, next] :
       llvm::zip_equal(loop.getRegionIterArgs(), loop.getInitArgs(),
                       loop.getYieldedValues())) {
    if (!carried.getType().isInteger(1) || carried.use_empty() ||
        !loop.isDefinedOutsideOfLoop(next))
      continue;
    ImplicitLocOpBuilder b(loop.getLoc(), rewriter);
    b.setInsertionPointToStart(loop.getBody());
    Int isFirst = Int(b, loop.getInductionVar()).eq(loop.getLowerBound());
    rewriter.replaceAllUsesWith(carried, isFirst.select(initial, next).get());
    return success();
  }
  return failure();
}

/// Folds `value` for known values of what it is computed from.
static Attribute evaluate(Value value, DenseMap<Value, Attribute> &known,
                          unsigned depth = 0) {
  constexpr unsigned kMaxDepth = 8;
  Attribute result = known.lookup(value);
  Operation *op = value.getDefiningOp();
  if (result || matchPattern(value, m_Constant(&result)) || !op ||
      depth == kMaxDepth || op->getNumResults() != 1 ||
      !isa_and_present<arith::ArithDialect>(op->getDialect()))
    return result;
  SmallVector<Attribute> operands;
  for (Value operand : op->getOperands())
    if (!operands.emplace_back(evaluate(operand, known, depth + 1)))
      return {};
  // A folder may change its op, so it gets a copy.
  OwningOpRef<Operation *> copy = op->clone();
  SmallVector<OpFoldResult> folded;
  if (failed(copy->fold(operands, folded)) || folded.empty())
    return {};
  if (auto same = dyn_cast<Value>(folded[0]))
    return evaluate(same, known, depth + 1);
  return dyn_cast<IntegerAttr>(cast<Attribute>(folded[0]));
}

/// Values that repeat after a few trips, as `slot = 1 - slot` or two buffers
/// that change places do, become functions of the trip number.
static LogicalResult solveToggles(scf::ForOp loop, PatternRewriter &rewriter) {
  constexpr size_t kMaxPeriod = 4;
  if (!getConstantIntValue(loop.getStep()))
    return failure();
  // The values on each trip, for as long as they can be worked out.
  SmallVector<DenseMap<Value, Attribute>> trips(kMaxPeriod + 1);
  DenseMap<Value, Attribute> none;
  for (size_t trip = 0; trip < trips.size(); ++trip)
    for (auto [carried, initial, next] :
         llvm::zip_equal(loop.getRegionIterArgs(), loop.getInitArgs(),
                         loop.getYieldedValues()))
      if (isTrackedInteger(carried.getType()) && !carried.use_empty())
        if (Attribute value = trip == 0 ? evaluate(initial, none)
                                        : evaluate(next, trips[trip - 1]))
          trips[trip][carried] = value;

  for (size_t period = 2; period <= kMaxPeriod; ++period) {
    // The values that are back at their start must also suffice to get there.
    DenseMap<Value, Attribute> start = trips[0];
    for (auto [carried, value] : trips[0])
      if (trips[period].lookup(carried) != value ||
          !llvm::all_of(ArrayRef(trips).take_front(period),
                        [&](auto &trip) { return trip.contains(carried); }))
        start.erase(carried);
    DenseMap<Value, Attribute> state = start;
    for (size_t trip = 0; trip < period; ++trip) {
      DenseMap<Value, Attribute> next;
      for (auto [carried, value] : start)
        next[carried] = evaluate(
            loop.getTiedLoopYieldedValue(cast<BlockArgument>(carried))->get(),
            state);
      state = next;
    }
    if (start.empty() || state != start)
      continue;

    ImplicitLocOpBuilder b(loop.getLoc(), rewriter);
    Int phase = createTripNumber(b, loop).apply<arith::RemUIOp>(period);
    for (Value carried : loop.getRegionIterArgs()) {
      if (!start.contains(carried))
        continue;
      // Unsigned, so that it wraps around as the values do.
      auto at = [&](size_t trip) -> uint64_t {
        return cast<IntegerAttr>(trips[trip][carried])
            .getValue()
            .getSExtValue();
      };
      uint64_t slope = at(1) - at(0);
      Int value = phase.cast(carried.getType()) * slope + at(0);
      for (size_t trip = 2; trip < period; ++trip)
        if (at(trip) != at(0) + trip * slope)
          value = phase.eq(trip).select(at(trip), value);
      rewriter.replaceAllUsesWith(carried, value.get());
    }
    return success();
  }
  return failure();
}

/// Whether what `loop` carries in `carried` is undefined if it has no trips.
/// The loops around it may hand its result back to it, if it then never has
/// any.
static bool isUndefinedWithoutTrips(scf::ForOp loop, BlockArgument carried) {
  for (scf::ForOp inner = loop;;) {
    Value initial = inner.getTiedLoopInit(carried)->get();
    if (initial.getDefiningOp<UndefinedOp>())
      return true;
    Value result = inner.getTiedLoopResult(carried);
    auto outer = dyn_cast<scf::ForOp>(inner->getParentOp());
    if (!outer || !llvm::is_contained(outer.getRegionIterArgs(), initial))
      return false;
    carried = cast<BlockArgument>(initial);
    if (outer.getTiedLoopYieldedValue(carried)->get() != result ||
        !isComputableFrom(loop.getLowerBound(), outer, {}) ||
        !isComputableFrom(loop.getUpperBound(), outer, {}))
      return false;
    inner = outer;
  }
}

/// `first trip ? start : carried` is `carried`, in a loop that begins with
/// `start`.
static LogicalResult hoistFirstTripValue(arith::SelectOp select,
                                         PatternRewriter &rewriter) {
  auto loop = select->getParentOfType<scf::ForOp>();
  if (!loop || !isTile(select))
    return failure();
  std::optional<bool> isFirst =
      holdsOnFirstTripOnly(select.getCondition(), loop);
  if (!isFirst)
    return failure();
  Value start = select.getOperand(*isFirst ? 1 : 2);
  auto carried = dyn_cast<BlockArgument>(select.getOperand(*isFirst ? 2 : 1));
  OpOperand *initial = carried ? loop.getTiedLoopInit(carried) : nullptr;
  if (!initial || !loop.isDefinedOutsideOfLoop(start))
    return failure();

  bool isUndefined = initial->get().getDefiningOp<UndefinedOp>();
  if (initial->get() != start && !isUndefined && !carried.hasOneUse())
    return failure();
  if (initial->get() != start && !(matchPattern(start, m_Constant()) &&
                                   isUndefinedWithoutTrips(loop, carried))) {
    // The old initial value still shows if there is no trip at all.
    ImplicitLocOpBuilder b(select.getLoc(), rewriter);
    b.setInsertionPoint(loop);
    start = createHasTrip(b, loop, loop.getLowerBound(), 0)
                .select(start, initial->get());
  }
  rewriter.modifyOpInPlace(loop, [&] { initial->set(start); });
  rewriter.replaceOp(select, carried);
  return success();
}

/// The branch that is all of a trip, but for arithmetic on integers.
static scf::IfOp findGuard(scf::ForOp loop) {
  auto guard =
      dyn_cast_if_present<scf::IfOp>(loop.getBody()->back().getPrevNode());
  if (!guard || !llvm::equal(loop.getYieldedValues(), guard.getResults()) ||
      !llvm::all_of(loop.getBody()->without_terminator(), [&](Operation &op) {
        return &op == guard || (isPure(&op) && op.getNumRegions() == 0);
      }))
    return nullptr;
  Block *otherwise = guard.elseBlock();
  bool isIdle = !otherwise || (llvm::hasSingleElement(*otherwise) &&
                               llvm::equal(guard.elseYield().getOperands(),
                                           loop.getRegionIterArgs()));
  return isIdle ? guard : nullptr;
}

/// Once a number that grows has passed its limit, the trips that it guards are
/// all idle. Without them, loads need no guard to run ahead.
static LogicalResult endAtGuard(scf::ForOp loop, PatternRewriter &rewriter) {
  using arith::CmpIPredicate;
  scf::IfOp guard = findGuard(loop);
  auto cmp =
      guard ? guard.getCondition().getDefiningOp<arith::CmpIOp>() : nullptr;
  if (!cmp || !isNormalized(loop) || !isTrackedInteger(cmp.getLhs().getType()))
    return failure();
  auto holds = [&](int64_t lhs, int64_t rhs) {
    return arith::applyCmpPredicate(cmp.getPredicate(), APInt(8, lhs),
                                    APInt(8, rhs));
  };
  bool isLess = holds(0, 1), isGreater = holds(1, 0), mayBeEqual = holds(0, 0);
  if (isLess == isGreater)
    return failure();
  Value lesser = cmp.getLhs(), limit = cmp.getRhs();
  if (isGreater)
    std::swap(lesser, limit);
  int64_t growth = getIncrement(lesser, loop).value_or(0);
  int64_t step = getConstantIntValue(loop.getStep()).value_or(0);
  // So that nothing below wraps around.
  constexpr int64_t kLarge = int64_t{1} << 44, kMaxStep = 1 << 16;
  int64_t least = cmp.getPredicate() >= CmpIPredicate::ult ? 0 : -kLarge;
  if (growth <= 0 || step <= 0 || step > kMaxStep ||
      !loop.isDefinedOutsideOfLoop(limit) ||
      !isComputableFrom(lesser, loop, loop.getInductionVar()) ||
      !getFacts(lesser).isWithin(least, kLarge) ||
      !getFacts(limit).isWithin(least, kLarge) ||
      !getFacts(loop.getLowerBound()).isWithin(-kLarge, kLarge))
    return failure();

  ImplicitLocOpBuilder b(loop.getLoc(), rewriter);
  Int room = Int(b, limit).toIndex() + mayBeEqual -
             Int(b, recomputeFirst(b, lesser, loop)).toIndex();
  if (growth != step)
    room = (room.max(0) + (growth - 1)) / growth * loop.getStep();
  Value upper = (room + loop.getLowerBound()).min(loop.getUpperBound());
  rewriter.modifyOpInPlace(loop, [&] { loop.setUpperBound(upper); });
  Value always = Int::boolean(b, true);
  rewriter.modifyOpInPlace(guard,
                           [&] { guard.getConditionMutable().set(always); });
  return success();
}

void ptogpu::cutDeadCycles(Operation *root) {
  DenseSet<Value> live;
  SmallVector<Value> work;
  auto mark = [&](ValueRange values) {
    for (Value value : values)
      if (live.insert(value).second)
        work.push_back(value);
  };
  root->walk([&](Operation *op) {
    if (isa<scf::ForOp>(op))
      mark(op->getOperands().take_front(3));
    else if (isa<scf::YieldOp>(op)
                 ? isa<scf::WhileOp>(op->getParentOp())
                 : !wouldOpBeTriviallyDead(op) || op->getNumRegions() != 0)
      mark(op->getOperands());
  });
  while (!work.empty()) {
    Value value = work.pop_back_val();
    Operation *op = value.getDefiningOp();
    SmallVector<Value, 2> choices;
    if (op && op->getNumRegions() == 0)
      mark(op->getOperands());
    else if (getChoices(value, choices))
      mark(choices);
  }
  root->walk([&](scf::ForOp loop) {
    for (auto [carried, initial, result] : llvm::zip_equal(
             loop.getRegionIterArgs(), loop.getInitArgs(), loop.getResults())) {
      if (live.contains(carried) || live.contains(result))
        continue;
      carried.replaceAllUsesWith(initial);
      result.replaceAllUsesWith(initial);
    }
  });
}

void ptogpu::populateLoopPatterns(RewritePatternSet &patterns) {
  patterns.add(solveCounters)
      .add(solveFlags)
      .add(solveToggles)
      .add(endAtGuard)
      .add(hoistFirstTripValue);
}
