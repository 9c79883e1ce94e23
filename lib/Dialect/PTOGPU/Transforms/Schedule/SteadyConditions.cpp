//===- SteadyConditions.cpp - Decide what a steady loop's trips test ------===//
//
// A guard, a comparison or a minimum has the same outcome on most trips. The
// steady loop takes that for granted, and keeps just the trips that have it.
//
//===----------------------------------------------------------------------===//

#include "SteadyLoop.h"

#include "Dialect/PTOGPU/Analysis/AccessPlans.h"
#include "Dialect/PTOGPU/Analysis/Softmax.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace mlir::ptogpu;
using arith::CmpIPredicate;

/// Slots would otherwise take a division on each trip.
void SteadyLoop::foldTripNumber(arith::DivUIOp division) {
  if (!step.getConstant() && division.getRhs() == original.getStep() &&
      getDifference(division.getLhs(), progress) == 0) {
    ImplicitLocOpBuilder inside(division.getLoc(), division);
    division.replaceAllUsesWith(
        Int(inside, steady.getInductionVar()).toIndex().get());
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
  if (onlyPads(guard) || !isOwn(guard))
    return;
  Int count = countTripsBelow(guard.getUpper());
  trips = trips.min((count - guard.getAhead()).max(0));
  guard.replaceAllUsesWith(Int::boolean(b, true).get());
}

/// If one value is catching up with the other, keeps the trips before it does,
/// and returns whether `lhs` is the lesser.
std::optional<bool> SteadyLoop::assumeOrder(Value lhs, Value rhs,
                                            bool mayBeEqual, bool isUnsigned) {
  std::optional<int64_t> left = findGrowth(lhs), right = findGrowth(rhs);
  if (!left || !right || *left == *right || !isTrackedInteger(lhs.getType()) ||
      (!step.getConstant() && *left * *right > 0))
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
  keepOrder(lesser, greater, mayBeEqual, closing);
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

/// Whether `op` is a branch that does nothing but arithmetic, and none if its
/// condition fails, or only leads to the conditions of such.
static bool onlyMasks(Operation *op) {
  if (isa<arith::OrIOp>(op))
    return llvm::all_of(op->getUsers(), onlyMasks);
  auto branch = dyn_cast<scf::IfOp>(op);
  return branch && isPure(op) && !contains<MmaOp>(op) &&
         (!branch.elseBlock() || llvm::hasSingleElement(*branch.elseBlock()));
}

void SteadyLoop::foldComparison(arith::CmpIOp cmp) {
  // A branch that masks the scores of a softmax costs far less than the trips
  // that take it would outside the steady loop, unless that is just the last.
  bool isForLastTrip = cmp.getLhs() == position &&
                       getDifference(original.getUpperBound(), cmp.getRhs())
                               .value_or(kMaxStep) <= getFacts(step).min;
  if (!isForLastTrip && llvm::all_of(cmp->getUsers(), onlyMasks) &&
      hasSoftmax(steady))
    return;
  std::optional<int64_t> left = findGrowth(cmp.getLhs());
  std::optional<int64_t> right = findGrowth(cmp.getRhs());
  if (!left || !right || cmp.getLhs().getType().isInteger(1))
    return;
  // The outcome if the side that grows faster is the lesser, and if equal.
  auto holds = [&](int64_t lhs, int64_t rhs) {
    return arith::applyCmpPredicate(cmp.getPredicate(), APInt(8, lhs),
                                    APInt(8, rhs));
  };
  bool outcome = *left > *right ? holds(0, 1) : holds(1, 0);
  // Nor is it worth leaving that loop as soon as a mask is no longer needed.
  if (outcome && llvm::all_of(cmp->getUsers(), onlyMasks))
    return;
  if (!assumeOrder(cmp.getLhs(), cmp.getRhs(), outcome == holds(0, 0),
                   cmp.getPredicate() >= CmpIPredicate::ult))
    return;
  cmp.replaceAllUsesWith(Int::boolean(b, outcome).get());
}

/// The distance to an edge that `loop` moves away from, if `op` limits that to
/// one step. Only a first step can then be short.
static Value findDistanceBehind(Operation *op, scf::ForOp loop) {
  auto count = dyn_cast<arith::MinSIOp>(op);
  if (!count || !count.getType().isIndex())
    return nullptr;
  Value distance = count.getLhs();
  if (auto natural = distance.getDefiningOp<arith::MaxSIOp>();
      natural && isZeroInteger(natural.getRhs()))
    distance = natural.getLhs();
  int64_t whole = getConstantIntValue(count.getRhs()).value_or(0);
  return whole > 0 &&
                 isComputableFrom(distance, loop, loop.getInductionVar()) &&
                 getIncrement(distance, loop) == whole
             ? distance
             : nullptr;
}

void SteadyLoop::foldMinMax(Operation *op) {
  if (Value distance = findDistanceBehind(op, steady)) {
    Int first = atFirstTrip(distance);
    Int isWhole = (first >= op->getOperand(1)) & (first < Facts::kModerate);
    if (isWhole.isFalse())
      return;
    require(isWhole);
    return op->getResult(0).replaceAllUsesWith(op->getOperand(1));
  }
  // A clamp at zero goes with that minimum.
  if (llvm::any_of(op->getUsers(), [&](Operation *user) {
        return findDistanceBehind(user, steady) == op->getOperand(0);
      }))
    return;
  if (std::optional<bool> isLhsLess =
          assumeOrder(op->getOperand(0), op->getOperand(1), /*mayBeEqual=*/true,
                      isa<arith::MinUIOp, arith::MaxUIOp>(op)))
    op->getResult(0).replaceAllUsesWith(op->getOperand(
        *isLhsLess == isa<arith::MinSIOp, arith::MinUIOp>(op) ? 0 : 1));
}

void ptogpu::splitOffShortStart(scf::ForOp loop) {
  ImplicitLocOpBuilder b(loop.getLoc(), loop);
  Int lower(b, loop.getLowerBound()), isShort = Int::boolean(b, false);
  for (arith::MinSIOp count : loop.getOps<arith::MinSIOp>())
    if (Value distance = findDistanceBehind(count, loop))
      isShort = isShort | (Int(b, recomputeFirst(b, distance, loop)) <
                           *getConstantIntValue(count.getRhs()));
  // Bands are numbered from the loop's first trip.
  loop->walk([&](CopyOp copy) {
    if (getBands(copy.getWindowOp()) > 1)
      isShort = Int::boolean(b, false);
  });
  if (isShort.isFalse())
    return;
  Int second = (isShort & createHasTrip(b, loop, lower, 1))
                   .select(lower + loop.getStep(), lower);
  auto start = cast<scf::ForOp>(b.clone(*loop));
  start.setUpperBound(second);
  getDialect(loop).getRareAttrHelper().setAttr(start, b.getUnitAttr());
  loop.setLowerBound(second);
  loop.getInitArgsMutable().assign(start.getResults());
}
