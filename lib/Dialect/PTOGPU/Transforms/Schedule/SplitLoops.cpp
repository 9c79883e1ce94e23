//===- SplitLoops.cpp - Split off the trips that meet no edge -------------===//

#include "Dialect/PTOGPU/Transforms/Transforms.h"

#include "Dialect/PTOGPU/Utils/Geometry.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace mlir::ptogpu;
using arith::CmpIPredicate;

/// Keeps the steady loop's counter, and sums of it, within 32 bits.
static constexpr int64_t kMaxTrips = 1 << 30;
static constexpr int64_t kMaxUnroll = 4;

namespace {
/// Builds a copy of a loop that counts trips from zero, simplifies its body,
/// and lowers its trip count for each simplification until that is valid.
class SteadyLoop {
public:
  SteadyLoop(scf::ForOp original, int64_t step, Kernel &kernel);
  void run();

private:
  Int atFirstTrip(Value value);
  std::optional<int64_t> findIncrement(Value value);
  void limitTrips(Int room, int64_t increment);
  void require(Int condition) { trips = condition.select(trips, 0); }
  std::optional<bool> assumeOrder(Value lhs, Value rhs, bool mayBeEqual,
                                  bool isUnsigned);
  void foldComparison(arith::CmpIOp cmp);
  void foldMinMax(Operation *op);
  int64_t rewind(WindowOp &window, ViewType view, Coord moves, int64_t drift);
  bool makeDirect(CopyOp copy);
  int64_t findPeriod();
  scf::ForOp repeatBody(scf::ForOp source, int64_t times,
                        function_ref<Value(Int)> getPosition);

  scf::ForOp original, steady;
  int64_t step;
  Kernel &kernel;
  /// Stands before the steady loop.
  ImplicitLocOpBuilder b;
  Int trips;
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
  for (int64_t i = 0; i < times; ++i) {
    IRMapping mapping;
    mapping.map(source.getRegionIterArgs(), carried);
    mapping.map(source.getInductionVar(),
                getPosition(Int(b, loop.getInductionVar()) * times + i));
    for (Operation &op : source.getBody()->without_terminator())
      b.clone(op, mapping);
    for (auto [value, next] :
         llvm::zip_equal(carried, source.getYieldedValues()))
      value = mapping.lookupOrDefault(next);
  }
  scf::YieldOp::create(b, carried);
  return loop;
}

SteadyLoop::SteadyLoop(scf::ForOp original, int64_t step, Kernel &kernel)
    : original(original), step(step), kernel(kernel),
      b(original.getLoc(), original), trips(Int::i32(b, kMaxTrips)),
      objections(Int::i32(b, 0)) {
  Int lower(b, original.getLowerBound()), upper(b, original.getUpperBound());
  limitTrips(upper.toIndex() - lower.toIndex() - 1, step);
  steady = repeatBody(original, 1, [&](Int trip) {
    return trip.cast(lower.getType()) * step + lower;
  });
  b.setInsertionPoint(steady);
}

Int SteadyLoop::atFirstTrip(Value value) {
  IRMapping mapping;
  mapping.map(steady.getInductionVar(), steady.getLowerBound());
  mapping.map(steady.getRegionIterArgs(), steady.getInitArgs());
  return {b, recompute(b, value, steady, mapping)};
}

std::optional<int64_t> SteadyLoop::findIncrement(Value value) {
  if (!isComputableFrom(value, steady, steady.getBody()->getArguments()))
    return std::nullopt;
  return getIncrement(value, steady);
}

/// Keeps the trips `t` with `t * increment <= room`.
void SteadyLoop::limitTrips(Int room, int64_t increment) {
  trips = trips.min((room + increment).clamp(0, kMaxTrips).toI32() / increment);
}

/// If one value is catching up with the other, keeps the trips before it does,
/// and returns whether `lhs` is the lesser.
std::optional<bool> SteadyLoop::assumeOrder(Value lhs, Value rhs,
                                            bool mayBeEqual, bool isUnsigned) {
  std::optional<int64_t> left = findIncrement(lhs), right = findIncrement(rhs);
  if (!left || !right || *left == *right || !lhs.getType().isIntOrIndex())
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
  limitTrips(greater.toIndex() - lesser.toIndex() - !mayBeEqual, closing);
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

/// If a copy before the loop has the window of some trips before the first,
/// makes that the `window`, so that the two share their addresses. Returns the
/// number of those trips.
int64_t SteadyLoop::rewind(WindowOp &window, ViewType view, Coord moves,
                           int64_t drift) {
  for (int64_t trips = kMaxUnroll; trips > 0; --trips) {
    for (CopyOp copy : steady->getBlock()->getOps<CopyOp>()) {
      WindowOp other = copy.getWindowOp();
      // The copy may be emptied for a loop without trips.
      auto skipGuard = [&](unsigned dim) {
        Value extent = other.getExtent()[dim];
        auto guard = extent.getDefiningOp<arith::SelectOp>();
        return guard && extent != window.getExtent()[dim] ? guard.getTrueValue()
                                                          : extent;
      };
      auto isBehind = [&](Value ours, Value theirs, int64_t increment) {
        return getDifference(ours, theirs) == trips * increment;
      };
      bool matches = copy->isBeforeInBlock(steady) &&
                     copy.getView().getType() == view &&
                     other.getBase() == window.getBase() &&
                     isBehind(window.getOffset(), other.getOffset(), drift);
      for (unsigned dim : {0, 1})
        matches =
            matches &&
            isBehind(window.getOrigin()[dim], other.getOrigin()[dim],
                     moves[dim]) &&
            isBehind(window.getShape()[dim], other.getShape()[dim], 0) &&
            isBehind(window.getStrides()[dim], other.getStrides()[dim], 0) &&
            isBehind(window.getExtent()[dim], skipGuard(dim), 0);
      if (matches) {
        for (unsigned dim : {0, 1})
          require(Int(b, other.getExtent()[dim]).eq(skipGuard(dim)));
        window = other;
        return trips;
      }
    }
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

  auto first = atFirstTrip(window).get().getDefiningOp<WindowOp>();
  WindowOp shared = first;
  int64_t earlier = rewind(shared, view, moves, *drift);
  Geometry geometry(b, shared, view.getShape(), view.getElementBits());
  objections = objections | geometry.checkDirect(*plan);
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
      objections | checkMultiple(elements, std::max<int64_t>(32 / bits, 1));
  objections = objections | checkBelow(elements, Geometry::kMaxSpanBytes / 8);
  Int bytes = (bits < 8 ? elements / 2 : elements * (bits / 8)).toI32();
  Int reach = Int::i32(b, Geometry::kMaxSpanBytes) / bytes.max(1);
  trips = trips.min((reach - earlier).max(0));

  ImplicitLocOpBuilder inside(copy.getLoc(), copy);
  copy.getWindowMutable().set(shared);
  copy.getBoundMutable().assign(
      toValues({Int::index(b, view.getRows()), Int::index(b, view.getCols())}));
  copy.getDirectMutable().assign(
      ((Int(inside, steady.getInductionVar()) + earlier) * bytes).get());
  return true;
}

/// After how many trips the loop's tests of remainders repeat.
int64_t SteadyLoop::findPeriod() {
  int64_t period = 1;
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
    if (joint <= kMaxUnroll)
      period = joint;
  });
  return period;
}

void SteadyLoop::run() {
  bool hasDirectCopy = false;
  steady->walk([&](Operation *op) {
    if (auto cmp = dyn_cast<arith::CmpIOp>(op))
      foldComparison(cmp);
    else if (isa<arith::MinSIOp, arith::MaxSIOp, arith::MinUIOp,
                 arith::MaxUIOp>(op))
      foldMinMax(op);
    else if (auto copy = dyn_cast<CopyOp>(op))
      hasDirectCopy |= makeDirect(copy);
  });
  if (hasDirectCopy) {
    require(objections.eq(0));
    int64_t period = findPeriod();
    scf::ForOp unrolled =
        repeatBody(steady, period, [](Int trip) { return trip; });
    b.setInsertionPoint(original);
    Int done = Int(b, unrolled.getUpperBound()) * period;
    Int lower(b, original.getLowerBound());
    original.setLowerBound(done.cast(lower.getType()) * step + lower);
    original.getInitArgsMutable().assign(unrolled.getResults());
  }
  steady.erase();
}

static LogicalResult splitLoops(Kernel &kernel) {
  for (scf::ForOp loop : findProductLoops(kernel)) {
    int64_t step = getConstantIntValue(loop.getStep()).value_or(0);
    if (step > 0 && step < kMaxTrips)
      SteadyLoop(loop, step, kernel).run();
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
