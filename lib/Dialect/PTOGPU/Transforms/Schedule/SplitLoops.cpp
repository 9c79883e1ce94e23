//===- SplitLoops.cpp - Split off the trips that meet no edge -------------===//

#include "Dialect/PTOGPU/Transforms/Transforms.h"

#include "Dialect/PTOGPU/Utils/Geometry.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace mlir::ptogpu;
using arith::CmpIPredicate;

/// Keeps the steady loop's counter, and sums of it, within 32 bits.
static constexpr int64_t kMaxTrips = 1 << 30;

namespace {
/// Builds a copy of a loop that counts trips from zero, simplifies its body,
/// and lowers its trip count for each simplification until that is valid.
class SteadyLoop {
public:
  SteadyLoop(scf::ForOp original, Kernel &kernel);
  void run();

private:
  IRMapping getFirstTrip();
  Int atFirstTrip(Value value);
  std::optional<int64_t> findIncrement(Value value);
  void limitTrips(Int room, Int::Operand increment);
  void keepBelow(Int lesser, Int greater, bool mayBeEqual,
                 Int::Operand closing);
  void require(Int condition) { trips = condition.select(trips, 0); }
  void meetConditions();
  void foldGuard(HasTripOp guard);
  std::optional<bool> assumeOrder(Value lhs, Value rhs, bool mayBeEqual,
                                  bool isUnsigned);
  void foldComparison(arith::CmpIOp cmp);
  void foldMinMax(Operation *op);
  int64_t shareWindow(WindowOp &window, ViewType view, Coord moves,
                      int64_t drift);
  bool makeDirect(CopyOp copy);
  int64_t findPeriod();
  scf::ForOp repeatBody(scf::ForOp source, int64_t times,
                        function_ref<Value(Int)> getPosition);

  scf::ForOp original, steady;
  Kernel &kernel;
  /// Stands before the steady loop.
  ImplicitLocOpBuilder b;
  Int step, trips;
  /// The original counter, within the steady loop.
  Value position;
  /// What the increments that were last found depend on.
  SmallVector<RangeCondition> conditions;
  /// To any of the copies being direct.
  Int objections;
};
} // namespace

/// Makes a loop over i32, with `source`'s body `times` times for each trip.
scf::ForOp SteadyLoop::repeatBody(scf::ForOp source, int64_t times,
                                  function_ref<Value(Int)> getPosition) {
  OpBuilder::InsertionGuard guard(b);
  auto loop = scf::ForOp::create(b, Int::i32(b, 0), trips / times,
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
      objections(Int::i32(b, 0)) {
  Int lower(b, original.getLowerBound()), upper(b, original.getUpperBound());
  // So that the position where the original goes on cannot overflow.
  require((lower < Facts::kModerate) & (step < kMaxTrips));
  step = step.clamp(1, kMaxTrips);
  keepBelow(lower, upper, /*mayBeEqual=*/false, step);
  steady = repeatBody(original, 1, [&](Int trip) {
    return position = trip.toIndex() * step + lower;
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

/// Keeps the trips `t` with `t * increment <= room`.
void SteadyLoop::limitTrips(Int room, Int::Operand increment) {
  Int amount = room.like(0) + increment;
  Int reach = (room + amount).clamp(0, kMaxTrips).toI32();
  std::optional<int64_t> constant = amount.getConstant();
  trips = trips.min(constant ? reach / *constant : reach / amount.toI32());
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

/// Keeps the trips that have a trip so far ahead.
void SteadyLoop::foldGuard(HasTripOp guard) {
  // An inner loop has guards of its own.
  if (guard.getPosition() != position ||
      guard.getStep() != original.getStep() ||
      !steady.isDefinedOutsideOfLoop(guard.getUpper()))
    return;
  keepBelow(step * guard.getAhead() + original.getLowerBound(),
            Int(b, guard.getUpper()), /*mayBeEqual=*/false, step);
  guard.replaceAllUsesWith(Int::boolean(b, true).get());
}

/// If one value is catching up with the other, keeps the trips before it does,
/// and returns whether `lhs` is the lesser.
std::optional<bool> SteadyLoop::assumeOrder(Value lhs, Value rhs,
                                            bool mayBeEqual, bool isUnsigned) {
  std::optional<int64_t> left = findIncrement(lhs), right = findIncrement(rhs);
  if (!left || !right || *left == *right || !isTrackedInteger(lhs.getType()))
    return std::nullopt;
  bool isLhsLess = *left > *right;
  if (isUnsigned && std::max(*left, *right) < 0)
    return std::nullopt;
  Int lesser = atFirstTrip(isLhsLess ? lhs : rhs);
  Int greater = atFirstTrip(isLhsLess ? rhs : lhs);
  int64_t closing = std::abs(*left - *right);

  // A test for the first few trips would leave no steady loop.
  if (std::optional<int64_t> gap = getDifference(greater, lesser))
    if (*gap / closing < trips.getConstant().value_or(kMaxTrips) / 2)
      return std::nullopt;
  keepBelow(lesser, greater, mayBeEqual, closing);
  // Values that approach each other stay between their starts. Others may wrap.
  for (auto [value, increment] :
       {std::pair(lhs, *left), std::pair(rhs, *right)})
    if (*left * *right > 0)
      conditions.push_back({value, increment, /*isNatural=*/false});
  meetConditions();
  if (isUnsigned)
    require(lesser >= 0);
  return isLhsLess;
}

void SteadyLoop::foldComparison(arith::CmpIOp cmp) {
  std::optional<int64_t> left = findIncrement(cmp.getLhs());
  std::optional<int64_t> right = findIncrement(cmp.getRhs());
  if (!left || !right || cmp.getLhs().getType().isInteger(1))
    return;
  // The outcome if the side that grows faster is the lesser, and if equal.
  auto holds = [&](int64_t lhs, int64_t rhs) {
    return arith::applyCmpPredicate(cmp.getPredicate(), APInt(8, lhs),
                                    APInt(8, rhs));
  };
  bool outcome = *left > *right ? holds(0, 1) : holds(1, 0);
  if (!assumeOrder(cmp.getLhs(), cmp.getRhs(), outcome == holds(0, 0),
                   cmp.getPredicate() >= CmpIPredicate::ult))
    return;
  cmp.replaceAllUsesWith(Int::boolean(b, outcome).get());
}

void SteadyLoop::foldMinMax(Operation *op) {
  if (std::optional<bool> isLhsLess =
          assumeOrder(op->getOperand(0), op->getOperand(1), /*mayBeEqual=*/true,
                      isa<arith::MinUIOp, arith::MaxUIOp>(op)))
    op->getResult(0).replaceAllUsesWith(op->getOperand(
        *isLhsLess == isa<arith::MinSIOp, arith::MinUIOp>(op) ? 0 : 1));
}

/// How many trips `ours` is ahead of `theirs`, if the two are one window that
/// moves by `moves` and `drift` on each.
static std::optional<int64_t> getLead(WindowOp ours, WindowOp theirs,
                                      Coord moves, int64_t drift) {
  std::optional<int64_t> lead;
  auto agrees = [&](Value a, Value b, int64_t increment) {
    std::optional<int64_t> difference = getDifference(a, b);
    if (!difference || increment == 0)
      return difference == 0;
    lead = lead.value_or(*difference / increment);
    return *difference % increment == 0 && *difference / increment == lead;
  };
  bool matches = ours.getBase() == theirs.getBase() &&
                 ours.getIndices() == theirs.getIndices() &&
                 ours.getProperties() == theirs.getProperties() &&
                 agrees(ours.getOffset(), theirs.getOffset(), drift);
  for (unsigned dim : {0, 1})
    matches =
        matches &&
        agrees(ours.getOrigin()[dim], theirs.getOrigin()[dim], moves[dim]) &&
        agrees(ours.getShape()[dim], theirs.getShape()[dim], 0) &&
        agrees(ours.getStrides()[dim], theirs.getStrides()[dim], 0);
  return matches ? lead : std::nullopt;
}

/// The extent of a window on a trip that exists.
static Value getUnguardedExtent(WindowOp window, unsigned dim) {
  Value extent = window.getExtent()[dim];
  auto choice = extent.getDefiningOp<arith::SelectOp>();
  return choice && choice.getCondition().getDefiningOp<HasTripOp>()
             ? choice.getTrueValue()
             : extent;
}

/// If a copy before the loop has the window of an earlier trip, makes that the
/// `window`, so that the two share their addresses. Returns how many trips
/// earlier it is.
int64_t SteadyLoop::shareWindow(WindowOp &window, ViewType view, Coord moves,
                                int64_t drift) {
  for (CopyOp copy : steady->getBlock()->getOps<CopyOp>()) {
    WindowOp other = copy.getWindowOp();
    if (!copy->isBeforeInBlock(steady) || copy.getView().getType() != view)
      continue;
    int64_t lead = getLead(window, other, moves, drift).value_or(0);
    if (lead <= 0 || lead > PTOGPUDialect::kMaxStages ||
        !llvm::all_of(llvm::seq(2), [&](int dim) {
          return getDifference(window.getExtent()[dim],
                               getUnguardedExtent(other, dim)) == 0;
        }))
      continue;
    for (unsigned dim : {0, 1})
      require(
          Int(b, other.getExtent()[dim]).eq(getUnguardedExtent(other, dim)));
    window = other;
    return lead;
  }
  return 0;
}

bool SteadyLoop::makeDirect(CopyOp copy) {
  WindowOp window = copy.getWindowOp();
  ViewType view = copy.getView().getType();
  std::optional<CopyPlan> plan = CopyPlan::get(window, view, kernel);
  Value viewOffset = copy.getViewOp().getOffset();
  if (!plan || copy.getDirect() ||
      !getFacts(viewOffset).isMultipleOf(plan->laneBytes) ||
      !steady.isDefinedOutsideOfLoop(window.getBase()))
    return false;
  for (ValueRange fixed : {window.getShape(), window.getStrides(),
                           window.getExtent(), copy.getBound()})
    if (llvm::any_of(fixed, [&](Value v) { return findIncrement(v) != 0; }))
      return false;
  std::optional<int64_t> drift = findIncrement(window.getOffset());
  Coord moves = {findIncrement(window.getOrigin()[0]).value_or(-1),
                 findIncrement(window.getOrigin()[1]).value_or(-1)};
  if (!drift || moves[0] < 0 || moves[1] < 0)
    return false;
  Value indices = window.getIndices();
  if (indices && (*drift != 0 || moves[window.getAxis()] != 0))
    return false;
  // The window then stays in the loop, and only its indices may change.
  bool picksAnew = indices && !steady.isDefinedOutsideOfLoop(indices);
  if (picksAnew && moves != Coord{0, 0})
    return false;

  meetConditions();
  IRMapping mapping = getFirstTrip();
  if (picksAnew)
    mapping.map(indices, UndefinedOp::create(b, indices.getType()).getResult());
  auto first = recompute(b, window, steady, mapping).getDefiningOp<WindowOp>();
  WindowOp shared = first;
  int64_t earlier = shareWindow(shared, view, moves, *drift);
  Geometry geometry(b, shared, view.getShape(), view.getElementBits());
  objections = objections | geometry.checkDirect(plan->laneBytes);
  for (unsigned dim : {0, 1})
    require(atFirstTrip(copy.getBound()[dim]) >= view.getShape()[dim]);

  // The window must not reach the edge that it moves toward.
  Int elements = Int::index(b, *drift);
  for (unsigned dim : {0, 1}) {
    if (moves[dim] == 0)
      continue;
    Int extent = Int(b, first.getExtent()[dim]).clamp(0, view.getShape()[dim]);
    limitTrips(Int(b, first.getShape()[dim]) - first.getOrigin()[dim] - extent,
               moves[dim]);
    elements = elements + geometry.getStride(dim) * moves[dim];
  }
  int64_t bits = view.getElementBits();
  objections =
      objections | checkMultiple(elements, std::max<int64_t>(8 / bits, 1));
  objections = objections | checkBelow(elements, Geometry::kMaxSpanBytes / 8);
  Int bytes = (bits < 8 ? elements / 2 : elements * (bits / 8)).toI32();
  Int reach = Int::i32(b, Geometry::kMaxSpanBytes) / bytes.max(1);
  trips = trips.min((reach - earlier).max(0));

  ImplicitLocOpBuilder inside(copy.getLoc(), copy);
  if (picksAnew) {
    shared = cast<WindowOp>(inside.clone(*shared));
    shared.getIndicesMutable().assign(indices);
  }
  copy.getWindowMutable().set(shared);
  copy.getBoundMutable().assign(
      toValues({Int::index(b, view.getRows()), Int::index(b, view.getCols())}));
  copy.getDirectMutable().assign(
      ((Int(inside, steady.getInductionVar()) + earlier) * bytes).get());
  return true;
}

/// After how many trips its registers and its tests of remainders repeat.
int64_t SteadyLoop::findPeriod() {
  IntegerAttr unroll =
      kernel.getDialect().getUnrollAttrHelper().getAttr(original);
  int64_t period = unroll ? unroll.getInt() : 1;
  steady->walk([&](Operation *op) {
    if (!isa<arith::RemUIOp, arith::RemSIOp, arith::AndIOp>(op) ||
        llvm::none_of(op->getUsers(), llvm::IsaPred<arith::CmpIOp>))
      return;
    int64_t modulus = getConstantIntValue(op->getOperand(1)).value_or(-1);
    int64_t increment = findIncrement(op->getOperand(0)).value_or(0);
    if (modulus <= 0 || modulus >= kMaxTrips || increment <= 0)
      return;
    modulus += isa<arith::AndIOp>(op);
    int64_t joint = std::lcm(period, modulus / std::gcd(modulus, increment));
    if (joint <= PTOGPUDialect::kMaxStages)
      period = joint;
  });
  return period;
}

void SteadyLoop::run() {
  bool isWorthwhile =
      kernel.getDialect().getUnrollAttrHelper().isAttrPresent(original);
  steady->walk([&](Operation *op) {
    conditions.clear();
    if (auto guard = dyn_cast<HasTripOp>(op))
      foldGuard(guard);
    else if (auto cmp = dyn_cast<arith::CmpIOp>(op))
      foldComparison(cmp);
    else if (isa<arith::MinSIOp, arith::MaxSIOp, arith::MinUIOp,
                 arith::MaxUIOp>(op))
      foldMinMax(op);
    else if (auto copy = dyn_cast<CopyOp>(op))
      isWorthwhile |= makeDirect(copy);
  });
  if (isWorthwhile) {
    require(objections.eq(0));
    int64_t period = findPeriod();
    scf::ForOp unrolled =
        repeatBody(steady, period, [](Int trip) { return trip; });
    kernel.getDialect().getSteadyAttrHelper().setAttr(unrolled,
                                                      b.getUnitAttr());
    b.setInsertionPoint(original);
    Int done = Int(b, unrolled.getUpperBound()) * period;
    original.setLowerBound(done.toIndex() * step + original.getLowerBound());
    original.getInitArgsMutable().assign(unrolled.getResults());
  }
  steady.erase();
}

static LogicalResult splitLoops(Kernel &kernel) {
  for (scf::ForOp loop : kernel.collect<scf::ForOp>()) {
    IntegerAttr stages =
        kernel.getDialect().getStagesAttrHelper().getAttr(loop);
    bool isPipelined = stages && stages.getInt() > 1;
    if (isNormalized(loop) && (isPipelined || isProductLoop(loop)) &&
        !findLoadingInnerLoop(loop))
      SteadyLoop(loop, kernel).run();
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
