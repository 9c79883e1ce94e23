//===- Induction.cpp - How integers change from trip to trip --------------===//

#include "Induction.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace mlir::ptogpu;

std::optional<uint64_t> ptogpu::getConstantTripCount(scf::ForOp loop) {
  if (loop.getLowerBound() == loop.getUpperBound())
    return 0;
  APInt lower, upper, step;
  if (!matchPattern(loop.getLowerBound(), m_ConstantInt(&lower)) ||
      !matchPattern(loop.getUpperBound(), m_ConstantInt(&upper)))
    return std::nullopt;
  if (loop.getUnsignedCmp() ? upper.ule(lower) : upper.sle(lower))
    return 0;
  if (!matchPattern(loop.getStep(), m_ConstantInt(&step)) || step.isZero())
    return std::nullopt;
  return ((upper - lower - 1).udiv(step) + 1).getLimitedValue();
}

//===----------------------------------------------------------------------===//
// Increments
//===----------------------------------------------------------------------===//

namespace {
class IncrementQuery {
public:
  IncrementQuery(scf::ForOp loop, SmallVectorImpl<RangeCondition> *conditions)
      : loop(loop), conditions(conditions) {}

  /// Of `value`, extended to 64 bits.
  std::optional<int64_t> get(Value value, bool isNatural = false);

private:
  /// Modulo the width of `value`.
  std::optional<int64_t> getModular(Value value);
  std::optional<int64_t> getModular(Operation *op);
  bool ensure(const RangeCondition &condition);
  bool ignoresSign(const Quotient &quotient);

  scf::ForOp loop;
  SmallVectorImpl<RangeCondition> *conditions;
  /// The ops that it looks at.
  unsigned budget = 1024;
};
} // namespace

/// Adds `coefficient * increment` to `sum`, unless one of them is too large.
static bool accumulate(int64_t &sum, int64_t coefficient,
                       std::optional<int64_t> increment) {
  return increment && LinearForm::isSmall(coefficient) &&
         LinearForm::isSmall(*increment) &&
         LinearForm::isSmall(sum += coefficient * *increment);
}

bool IncrementQuery::ensure(const RangeCondition &condition) {
  if (condition.increment == 0)
    return true;
  Facts facts = getFacts(condition.value);
  unsigned width = getIntegerWidth(condition.value.getType());
  // Wrapping around takes a jump over nearly all of the type.
  bool staysInRange =
      width == 64 || condition.value == loop.getInductionVar() ||
      facts.max - facts.min + std::abs(condition.increment) < 1LL << width;
  if (staysInRange && (!condition.isNatural || facts.min >= 0))
    return true;
  if (conditions)
    conditions->push_back(condition);
  return conditions;
}

/// Whether `quotient` moves evenly even if its dividend changes sign.
bool IncrementQuery::ignoresSign(const Quotient &quotient) {
  Value dividend = quotient.dividend, counter = loop.getInductionVar();
  // How far the counter has come is an unsigned number.
  if (quotient.isUnsigned)
    return isNormalized(loop) &&
           LinearForm::of(dividend)
                   .add(LinearForm::of(counter), -1)
                   .add(LinearForm::of(loop.getLowerBound()), 1)
                   .getConstant() == 0;
  Facts facts = getFacts(dividend);
  return (dividend == counter || facts.isModerate()) &&
         (quotient.rounding != Quotient::TowardZero ||
          facts.isMultipleOf(quotient.divisor));
}

std::optional<int64_t> IncrementQuery::get(Value value, bool isNatural) {
  int64_t sum = 0;
  for (auto [term, coefficient] : LinearForm::of(value).terms) {
    std::optional<int64_t> increment = getModular(term);
    if (!accumulate(sum, coefficient, increment) ||
        !ensure({term, *increment, /*isNatural=*/false}))
      return std::nullopt;
  }
  if (isNatural && !ensure({value, sum, isNatural}))
    return std::nullopt;
  return sum;
}

std::optional<int64_t> IncrementQuery::getModular(Value value) {
  if (loop.isDefinedOutsideOfLoop(value))
    return 0;
  if (Operation *op = value.getDefiningOp())
    return getModular(op);
  if (!isTrackedInteger(value.getType()))
    return std::nullopt;
  if (value == loop.getInductionVar())
    return loop.getUnsignedCmp() ? std::nullopt
                                 : getConstantIntValue(loop.getStep());
  OpOperand *next = loop.getTiedLoopYieldedValue(cast<BlockArgument>(value));
  return next ? getDifference(next->get(), value) : std::nullopt;
}

std::optional<int64_t> IncrementQuery::getModular(Operation *op) {
  if (budget == 0 || op->getNumRegions() != 0 || !isMemoryEffectFree(op))
    return std::nullopt;
  --budget;
  if (auto summands = getSummands(op); !summands.empty()) {
    unsigned width = getIntegerWidth(op->getResult(0).getType());
    int64_t sum = 0;
    for (auto [operand, coefficient] : summands) {
      bool isExtended = getIntegerWidth(operand.getType()) < width;
      if (!accumulate(sum, coefficient,
                      isExtended ? get(operand) : getModular(operand)))
        return std::nullopt;
    }
    return sum;
  }

  if (isa<arith::IndexCastUIOp, arith::ExtUIOp>(op) &&
      isTrackedInteger(op->getResult(0).getType()))
    return get(op->getOperand(0), /*isNatural=*/true);
  if (auto quotient = op->getNumResults() == 1
                          ? Quotient::match(op->getResult(0))
                          : std::nullopt) {
    std::optional<int64_t> dividend =
        get(quotient->dividend, /*isNatural=*/!ignoresSign(*quotient));
    if (!dividend || *dividend % quotient->divisor != 0)
      return std::nullopt;
    return *dividend / quotient->divisor;
  }
  if (llvm::all_of(op->getOperands(), [&](Value v) { return get(v) == 0; }))
    return 0;
  return std::nullopt;
}

std::optional<int64_t>
ptogpu::getIncrement(Value value, scf::ForOp loop,
                     SmallVectorImpl<RangeCondition> *conditions) {
  return IncrementQuery(loop, conditions).get(value);
}

//===----------------------------------------------------------------------===//
// The first trip
//===----------------------------------------------------------------------===//

static std::optional<LinearForm> getFirstValue(Value value, scf::ForOp loop,
                                               unsigned depth) {
  constexpr unsigned kMaxDepth = 4;
  LinearForm form = LinearForm::of(value), first = {.constant = form.constant};
  for (auto [term, coefficient] : form.terms) {
    Operation *op = term.getDefiningOp();
    if (loop.isDefinedOutsideOfLoop(term)) {
      first.add(LinearForm::of(term), coefficient);
    } else if (term == loop.getInductionVar()) {
      first.add(LinearForm::of(loop.getLowerBound()), coefficient);
    } else if (!op) {
      OpOperand *initial = loop.getTiedLoopInit(cast<BlockArgument>(term));
      if (!initial)
        return std::nullopt;
      first.add(LinearForm::of(initial->get()), coefficient);
    } else {
      // A trip number is zero, whatever the step.
      std::optional<Quotient> quotient = Quotient::match(term);
      if (depth == kMaxDepth || (quotient ? quotient->rounding == Quotient::Up
                                          : !isa<arith::DivUIOp>(op)))
        return std::nullopt;
      std::optional<LinearForm> dividend =
          getFirstValue(op->getOperand(0), loop, depth + 1);
      int64_t constant = dividend ? dividend->getConstant().value_or(-1) : -1;
      if (constant < 0 || (constant > 0 && !quotient))
        return std::nullopt;
      first.add({.constant = quotient ? constant / quotient->divisor : 0},
                coefficient);
    }
  }
  return first;
}

std::optional<LinearForm> ptogpu::getFirstValue(Value value, scf::ForOp loop) {
  return ::getFirstValue(value, loop, /*depth=*/0);
}

std::optional<bool> ptogpu::holdsOnFirstTripOnly(Value condition,
                                                 scf::ForOp loop) {
  auto cmp = condition.getDefiningOp<arith::CmpIOp>();
  if (!cmp || !isTrackedInteger(cmp.getLhs().getType()) || !isNormalized(loop))
    return std::nullopt;
  bool isMirrored = !loop.isDefinedOutsideOfLoop(cmp.getRhs());
  Value moving = cmp->getOperand(isMirrored);
  Value fixed = cmp->getOperand(!isMirrored);
  std::optional<LinearForm> first = getFirstValue(moving, loop);
  if (!first || !loop.isDefinedOutsideOfLoop(fixed))
    return std::nullopt;
  std::optional<int64_t> gap =
      first->add(LinearForm::of(fixed), -1).getConstant();
  if (!gap || !LinearForm::isSmall(*gap))
    return std::nullopt;

  // Neither the counter nor a natural number that grows can wrap around.
  bool isCounter = getDifference(moving, loop.getInductionVar()) == 0;
  bool isSigned = cmp.getPredicate() < arith::CmpIPredicate::ult;
  if (!(isCounter && isSigned && gap == 0) &&
      (getFacts(moving).min < 0 || getFacts(fixed).min < 0))
    return std::nullopt;
  auto quotient = moving.getDefiningOp<arith::DivUIOp>();
  bool countsTrips =
      isCounter || (quotient && quotient.getRhs() == loop.getStep() &&
                    quotient.getLhs() == loop.getInductionVar());
  int64_t growth = getIncrement(moving, loop).value_or(countsTrips);

  auto holds = [&](int64_t difference) {
    // Shifted, so that unsigned comparisons see the same order.
    APInt ours(8, 1 + std::clamp<int64_t>(difference, -1, 1)), theirs(8, 1);
    if (isMirrored)
      std::swap(ours, theirs);
    return arith::applyCmpPredicate(cmp.getPredicate(), ours, theirs);
  };
  int64_t second = *gap + growth;
  if (growth <= 0 || second < 0 || holds(second) != holds(1) ||
      holds(second) == holds(*gap))
    return std::nullopt;
  return holds(*gap);
}

bool ptogpu::isLinear(Value value, scf::ForOp loop, unsigned depth) {
  constexpr unsigned kMaxDepth = 8;
  auto isFixed = [&](Value v) { return isComputableFrom(v, loop, {}); };
  if (value == loop.getInductionVar() || isFixed(value) ||
      (getIncrement(value, loop) &&
       isComputableFrom(value, loop, loop.getInductionVar())))
    return true;
  Operation *op = value.getDefiningOp();
  if (!isa_and_present<arith::AddIOp, arith::SubIOp, arith::MulIOp>(op) ||
      depth == kMaxDepth)
    return false;
  Value lhs = op->getOperand(0), rhs = op->getOperand(1);
  return (!isa<arith::MulIOp>(op) || isFixed(lhs) || isFixed(rhs)) &&
         isLinear(lhs, loop, depth + 1) && isLinear(rhs, loop, depth + 1);
}

bool ptogpu::isComputableFrom(Value value, Operation *loop, ValueRange roots) {
  // The limit bounds the recursion of `recompute`.
  constexpr size_t kMaxValues = 1024;
  llvm::SmallSetVector<Value, 16> seen;
  seen.insert(value);
  for (unsigned i = 0; i < seen.size(); ++i) {
    if (!isDefinedWithin(seen[i], loop) || llvm::is_contained(roots, seen[i]))
      continue;
    // `recompute` makes divisions safe, the only `arith` ops that are not.
    Operation *op = seen[i].getDefiningOp();
    if (!op || op->getNumRegions() != 0 || seen.size() > kMaxValues ||
        !(isPure(op) || isa_and_present<arith::ArithDialect>(op->getDialect())))
      return false;
    seen.insert_range(op->getOperands());
  }
  return true;
}
