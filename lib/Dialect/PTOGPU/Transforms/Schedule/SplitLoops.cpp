//===- SplitLoops.cpp - Split off the trips that meet no edge -------------===//

#include "Dialect/PTOGPU/Transforms/Transforms.h"

#include "Dialect/PTOGPU/Utils/Geometry.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace mlir::ptogpu;
using arith::CmpIPredicate;

/// Keeps the steady loop's counter, and sums of it, within 32 bits.
static constexpr int64_t kMaxTrips = 1 << 30;
/// Leaves room there for the trips that loads run ahead by.
static constexpr int64_t kMaxStep = kMaxTrips / (2 * PTOGPUDialect::kMaxStages);

namespace {
/// A copy that runs ahead into an edge, before the steady loop's own trips do.
struct EdgeCopy {
  CopyOp copy;
  int64_t lead;
  /// The rows and columns that exist, in the loop.
  IntPair edge;
  /// If rows may end within a lane: by how much, and the trip that loads those.
  Int excess, raggedTrip;
};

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
  Int countTripsBelow(Value upper);
  void limitTrips(Int room, Int::Operand increment);
  void keepBelow(Int lesser, Int greater, bool mayBeEqual,
                 Int::Operand closing);
  void require(Int condition) { trips = condition.select(trips, 0); }
  void meetConditions();
  bool isOwn(HasTripOp guard);
  void foldGuard(HasTripOp guard);
  std::optional<bool> assumeOrder(Value lhs, Value rhs, bool mayBeEqual,
                                  bool isUnsigned);
  void foldComparison(arith::CmpIOp cmp);
  void foldMinMax(Operation *op);
  int64_t shareWindow(WindowOp &window, ViewType view, Coord moves,
                      int64_t drift);
  bool meetEdges(CopyOp copy, WindowOp first, Coord moves, HasTripOp guard);
  bool makeDirect(CopyOp copy);
  void markEdges();
  void startSecondTrip();
  void alignRowEnds(Int done);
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
  /// After how many trips the body repeats.
  int64_t period = 1;
  SmallVector<EdgeCopy> edgeCopies;
  /// The first trip on which any of those is cut.
  Int firstCut;
  /// The prologue's copies for the second trip, each with the
  /// copy in the steady loop that goes on from it.
  SmallVector<std::pair<CopyOp, CopyOp>> secondCopies;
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
      objections(Int::i32(b, 0)), firstCut(trips) {
  Int lower(b, original.getLowerBound()), upper(b, original.getUpperBound());
  // So that the position where the original goes on cannot overflow.
  require((lower < Facts::kModerate) & (step < kMaxStep));
  step = step.clamp(1, kMaxStep);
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

/// The trips that the original has below `upper`. If they are too many to
/// count, still far more than the steady loop takes.
Int SteadyLoop::countTripsBelow(Value upper) {
  Int lower(b, original.getLowerBound());
  if (!getFacts(lower).isModerate() || !getFacts(upper).isModerate())
    require(lower <= upper);
  // A difference that is too large only looks negative, and leaves no trips.
  Int span = (Int(b, upper) - lower).clamp(0, INT32_MAX).toI32();
  Int amount = step.toI32();
  if (std::optional<int64_t> constant = amount.getConstant())
    return (span + (*constant - 1)) / *constant;
  return (span + amount - 1) / amount;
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

/// An inner loop has guards of its own.
bool SteadyLoop::isOwn(HasTripOp guard) {
  return guard.getPosition() == position &&
         guard.getStep() == original.getStep() &&
         steady.isDefinedOutsideOfLoop(guard.getUpper());
}

/// Whether all that `guard` does is empty the copies for a trip that is not
/// there.
static bool onlyPads(HasTripOp guard) {
  return llvm::all_of(guard->getUsers(), llvm::IsaPred<arith::SelectOp>);
}

/// Keeps the trips that have a trip so far ahead.
void SteadyLoop::foldGuard(HasTripOp guard) {
  if (!isOwn(guard))
    return;
  trips =
      trips.min((countTripsBelow(guard.getUpper()) - guard.getAhead()).max(0));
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

/// The extent of a window on a trip that exists.
static Value getUnguardedExtent(WindowOp window, unsigned dim) {
  Value extent = window.getExtent()[dim];
  auto choice = extent.getDefiningOp<arith::SelectOp>();
  return choice && choice.getCondition().getDefiningOp<HasTripOp>()
             ? choice.getTrueValue()
             : extent;
}

/// The objections to the trip of `window` being one that exists.
static Int checkExists(ImplicitLocOpBuilder &b, WindowOp window, Coord shape) {
  Int objections = Int::i32(b, 0);
  for (unsigned dim : {0, 1}) {
    Int extent = Int(b, window.getExtent()[dim]).clamp(0, shape[dim]).toI32();
    Int whole = Int(b, getUnguardedExtent(window, dim)).clamp(0, shape[dim]);
    objections = objections | (extent ^ whole.toI32());
  }
  return objections;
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
        agrees(ours.getExtent()[dim], getUnguardedExtent(theirs, dim), 0) &&
        agrees(ours.getShape()[dim], theirs.getShape()[dim], 0) &&
        agrees(ours.getStrides()[dim], theirs.getStrides()[dim], 0);
  return matches ? lead : std::nullopt;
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
    if (lead <= 0 || lead > PTOGPUDialect::kMaxStages)
      continue;
    objections = objections | checkExists(b, other, view.getShape());
    window = other;
    return lead;
  }
  return 0;
}

/// The window must not reach the edge that it moves toward, unless it runs
/// ahead: then it is cut there, and only its own trip is left to the original.
/// Returns whether it is cut at every edge.
bool SteadyLoop::meetEdges(CopyOp copy, WindowOp first, Coord moves,
                           HasTripOp guard) {
  ViewType view = copy.getView().getType();
  IntegerAttr lead = kernel.getDialect().getLeadAttrHelper().getAttr(copy);
  ImplicitLocOpBuilder inside(copy.getLoc(), copy);
  Int trip(inside, steady.getInductionVar());
  EdgeCopy cut = {copy, lead ? lead.getInt() : 0};
  int64_t perLane =
      CopyPlan::get(first, view, kernel)->laneBytes * 8 / view.getElementBits();
  bool isCut = guard, stops = false;
  for (unsigned dim : {0, 1}) {
    cut.edge[dim] = Int::i32(inside, view.getShape()[dim]);
    if (moves[dim] == 0)
      continue;
    Int extent = Int(b, first.getExtent()[dim]).clamp(0, view.getShape()[dim]);
    Int room = Int(b, first.getShape()[dim]) - first.getOrigin()[dim];
    // Only one trip is cut short if the windows do not overlap.
    if (!lead || period != 1 || moves[dim] < view.getShape()[dim] ||
        moves[dim] > kMaxStep || moves[1 - dim] != 0 ||
        (dim == 1 && moves[dim] % perLane != 0)) {
      limitTrips(room - extent, moves[dim]);
      stops = true;
      continue;
    }
    isCut = true;
    // As the first trip's own window sees it, which all leads have in common.
    int64_t ahead = cut.lead * moves[dim];
    Int left = (room + ahead).clamp(0, INT32_MAX).toI32();
    Int whole =
        (left.min(kMaxTrips) + moves[dim] - extent.toI32()) / moves[dim];
    // Missing rows need nothing but their masks, so the loop can go on.
    trips = trips.min(dim == 0 ? whole + PTOGPUDialect::kMaxStages : whole);
    firstCut = firstCut.min(whole - cut.lead);
    cut.edge[dim] = Int(inside, left - ahead) - trip * moves[dim];
    if (dim == 0 || getFacts(room).isMultipleOf(perLane))
      continue;
    Int excess = checkMultiple(left, perLane);
    // A lane reaches back into the last trip's part of its row, by whole bytes.
    Int unreachable = excess;
    if (!first.getIndices() && extent.getConstant() == moves[dim]) {
      unreachable =
          checkMultiple(left, std::max<int64_t>(8 / view.getElementBits(), 1));
      cut.excess = excess;
      cut.raggedTrip = whole - cut.lead;
    }
    trips =
        unreachable.eq(0).select(trips, trips.min((whole - cut.lead).max(0)));
  }
  if (guard) {
    Int count = countTripsBelow(guard.getUpper());
    trips = trips.min(count);
    firstCut = firstCut.min(count - guard.getAhead());
    cut.edge[1] = (trip < count - guard.getAhead()).select(cut.edge[1], 0);
  }
  if (isCut)
    edgeCopies.push_back(cut);
  return !stops;
}

bool SteadyLoop::makeDirect(CopyOp copy) {
  WindowOp window = copy.getWindowOp();
  // A guard that empties the window becomes an edge.
  auto padding = window.getWidth().getDefiningOp<arith::SelectOp>();
  auto guard =
      padding ? padding.getCondition().getDefiningOp<HasTripOp>() : nullptr;
  if (guard && isOwn(guard) && guard.getAhead() < PTOGPUDialect::kMaxStages &&
      isZeroInteger(padding.getFalseValue()) &&
      (!window.getIndices() ||
       steady.isDefinedOutsideOfLoop(window.getIndices()))) {
    window = cast<WindowOp>(OpBuilder(window).clone(*window));
    window.getWidthMutable().set(padding.getTrueValue());
  } else {
    guard = nullptr;
  }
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

  bool isCutAtEdges = meetEdges(copy, first, moves, guard);
  Int elements = Int::index(b, *drift);
  for (unsigned dim : {0, 1})
    elements = elements + geometry.getStride(dim) * moves[dim];
  int64_t bits = view.getElementBits();
  objections =
      objections | checkMultiple(elements, std::max<int64_t>(8 / bits, 1));
  objections = objections | checkBelow(elements, Geometry::kMaxSpanBytes / 8);
  Int bytes = (bits < 8 ? elements / 2 : elements * (bits / 8)).toI32();
  Int reach = Int::i32(b, Geometry::kMaxSpanBytes) / bytes.max(1);
  trips = trips.min((reach - earlier).max(0));

  if (earlier == 2 && isCutAtEdges && !picksAnew &&
      kernel.getDialect().getCountedAttrHelper().isAttrPresent(original))
    for (CopyOp other : steady->getBlock()->getOps<CopyOp>())
      if (other->isBeforeInBlock(steady) &&
          other.getViewOp().getAlloc() == copy.getViewOp().getAlloc() &&
          getLead(first, other.getWindowOp(), moves, *drift) == 1)
        secondCopies.emplace_back(other, copy);

  ImplicitLocOpBuilder inside(copy.getLoc(), copy);
  if (picksAnew) {
    shared = cast<WindowOp>(inside.clone(*shared));
    shared.getIndicesMutable().assign(indices);
  }
  copy.getWindowMutable().set(shared);
  copy.getBoundMutable().assign(
      toValues({Int::index(b, view.getRows()), Int::index(b, view.getCols())}));
  copy.getSourceMutable().assign(
      ((Int(inside, steady.getInductionVar()) + earlier) * bytes).get());
  return true;
}

void SteadyLoop::markEdges() {
  auto inside =
      ImplicitLocOpBuilder::atBlockBegin(b.getLoc(), steady.getBody());
  Value isCut = Int(inside, steady.getInductionVar()) >= firstCut;
  for (EdgeCopy &cut : edgeCopies) {
    cut.copy.getSourceMutable().append(isCut);
    cut.copy.getSourceMutable().append(toValues(cut.edge));
  }
}

/// If the second trip meets no edge, its copies are those of a trip before the
/// first steady one, and need no addresses or checks of their own.
void SteadyLoop::startSecondTrip() {
  if (secondCopies.empty())
    return;
  Int problems = objections | firstCut >> 31;
  for (CopyOp second : llvm::make_first_range(secondCopies))
    problems = problems | checkExists(b, second.getWindowOp(),
                                      second.getView().getType().getShape());
  IRMapping mapping;
  mapping.map(steady.getInductionVar(), Int::i32(b, -1).get());
  auto startDirectly = [&] {
    for (auto [second, next] : secondCopies) {
      Value bytes = recompute(b, next.getDirect(), steady, mapping);
      CopyOp::create(b, second.getLoc(), next.getWindow(), second.getView(),
                     second.getBound(), bytes);
    }
  };
  buildIf(b, problems.eq(0), startDirectly, [&] {
    for (CopyOp second : llvm::make_first_range(secondCopies))
      b.clone(*second);
  });
  for (CopyOp second : llvm::make_first_range(secondCopies))
    second.erase();
}

/// Completes the copies that the last of the `done` trips have cut short.
void SteadyLoop::alignRowEnds(Int done) {
  llvm::erase_if(edgeCopies, [](EdgeCopy &cut) { return !cut.excess.get(); });
  Int excess = Int::i32(b, 0);
  for (EdgeCopy &cut : edgeCopies)
    excess = excess | cut.excess;
  auto align = [&](EdgeCopy &cut) {
    // The slots of earlier trips have been read.
    Int trip = cut.raggedTrip.max((done - cut.lead).max(0)).min(done - 1);
    IRMapping mapping;
    mapping.map(steady.getInductionVar(), trip.get());
    auto operands =
        llvm::map_to_vector(cut.copy->getOperands(), [&](Value value) {
          return recompute(b, value, steady, mapping);
        });
    auto ends = cast<CopyOp>(b.clone(*cut.copy));
    ends->setOperands(operands);
    ends->setDiscardableAttrs(b.getDictionaryAttr({}));
    kernel.getDialect().getEndsAttrHelper().setAttr(ends, b.getUnitAttr());
  };
  buildIf(b, excess.min(done) > 0, [&] {
    BarrierOp::create(b, b.getI32IntegerAttr(0));
    for (EdgeCopy &cut : edgeCopies)
      buildIf(b, cut.excess.ne(0), [&] { align(cut); });
  });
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

void SteadyLoop::run() {
  int64_t direct = 0, others = 0;
  bool isUnrolled =
      kernel.getDialect().getUnrollAttrHelper().isAttrPresent(original);
  period = findPeriod();
  steady->walk([&](Operation *op) {
    conditions.clear();
    if (auto guard = dyn_cast<HasTripOp>(op); guard && !onlyPads(guard))
      foldGuard(guard);
    else if (auto cmp = dyn_cast<arith::CmpIOp>(op))
      foldComparison(cmp);
    else if (isa<arith::MinSIOp, arith::MaxSIOp, arith::MinUIOp,
                 arith::MaxUIOp>(op))
      foldMinMax(op);
    else if (auto copy = dyn_cast<CopyOp>(op))
      (makeDirect(copy) ? direct : others) += 1;
  });
  // A second copy of a long body is too much to pay for a few direct loads.
  constexpr int64_t kFewCopies = 8;
  if ((isUnrolled || direct != 0) && others <= std::max(direct, kFewCopies)) {
    require(objections.eq(0));
    markEdges();
    startSecondTrip();
    scf::ForOp unrolled =
        repeatBody(steady, period, [](Int trip) { return trip; });
    kernel.getDialect().getSteadyAttrHelper().setAttr(unrolled,
                                                      b.getUnitAttr());
    b.setInsertionPoint(original);
    Int done = Int(b, unrolled.getUpperBound()) * period;
    alignRowEnds(done);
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
