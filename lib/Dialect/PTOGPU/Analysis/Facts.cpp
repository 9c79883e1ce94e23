//===- Facts.cpp - What is known of integers before they are computed -----===//

#include "Facts.h"

#include "LinearForm.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/TypeSwitch.h"

#include <numeric>

using namespace mlir;
using namespace mlir::ptogpu;

/// The values that one query looks at.
static constexpr unsigned kBudget = 256;
/// Keeps products of moduli, coefficients and increments from overflowing.
static constexpr int64_t kMaxFactor = int64_t{1} << 31;

int64_t Facts::getAlignment(int64_t limit) const {
  int64_t alignment = 1;
  while (alignment * 2 <= limit && isMultipleOf(alignment * 2))
    alignment *= 2;
  return alignment;
}

bool ptogpu::getChoices(Value value, SmallVectorImpl<Value> &choices) {
  auto result = dyn_cast<OpResult>(value);
  auto argument = dyn_cast<BlockArgument>(value);
  Operation *owner =
      result ? result.getOwner() : argument.getOwner()->getParentOp();
  unsigned index = result ? result.getResultNumber() : argument.getArgNumber();

  if (auto select = dyn_cast<arith::SelectOp>(owner)) {
    choices.append({select.getTrueValue(), select.getFalseValue()});
  } else if (auto branch = dyn_cast<scf::IfOp>(owner)) {
    choices.append({branch.thenYield().getOperand(index),
                    branch.elseYield().getOperand(index)});
  } else if (auto loop = dyn_cast<scf::ForOp>(owner)) {
    // The body may be under construction, and the count differs while an
    // `Expander` is at work on the loop.
    if ((argument && index-- == 0) || !loop.getBody()->mightHaveTerminator() ||
        loop.getNumRegionIterArgs() != loop.getNumResults())
      return false;
    choices.append({loop.getInitArgs()[index], loop.getYieldedValues()[index]});
  } else if (auto loop = dyn_cast<scf::WhileOp>(owner)) {
    if (loop.getBeforeArguments().size() != loop.getInits().size() ||
        loop.getAfterArguments().size() != loop.getNumResults())
      return false;
    if (argument && argument.getOwner() == loop.getBeforeBody())
      choices.append(
          {loop.getInits()[index], loop.getYieldOp().getOperand(index)});
    else
      choices.push_back(loop.getConditionOp().getArgs()[index]);
  } else {
    return false;
  }
  return true;
}

std::optional<Extremum> Extremum::match(Value value) {
  using P = arith::CmpIPredicate;
  Operation *op = value.getDefiningOp();
  auto test = isa_and_present<arith::SelectOp, scf::IfOp>(op)
                  ? op->getOperand(0).getDefiningOp<arith::CmpIOp>()
                  : nullptr;
  SmallVector<Value, 2> choices;
  if (!test || test.getPredicate() <= P::ne ||
      test.getLhs().getType() != value.getType() || !getChoices(value, choices))
    return std::nullopt;
  auto takes = [&](Value ifTrue, Value ifFalse) {
    return isEqualConstantIntOrValue(choices[0], ifTrue) &&
           isEqualConstantIntOrValue(choices[1], ifFalse);
  };
  Value lhs = test.getLhs(), rhs = test.getRhs();
  if (!takes(lhs, rhs) && !takes(rhs, lhs))
    return std::nullopt;
  bool isLess =
      llvm::is_contained({P::slt, P::sle, P::ult, P::ule}, test.getPredicate());
  return Extremum{lhs, rhs, isLess == takes(lhs, rhs),
                  test.getPredicate() < P::ult};
}

SmallVector<Value> ptogpu::getOrigins(Value value) {
  SmallVector<Value> origins;
  llvm::SmallSetVector<Value, 8> seen;
  seen.insert(value);
  for (unsigned i = 0; i < seen.size(); ++i) {
    SmallVector<Value, 2> choices;
    if (seen.size() < kBudget && getChoices(seen[i], choices))
      seen.insert_range(choices);
    else
      origins.push_back(seen[i]);
  }
  return origins;
}

//===----------------------------------------------------------------------===//
// Ranges and remainders
//===----------------------------------------------------------------------===//

namespace {
using Wide = __int128;

/// Facts about the exact result of an op, before it wraps around.
struct Exact {
  Exact(Wide min, Wide max, Wide modulus = 1, Wide residue = 0)
      : min(min), max(max), modulus(modulus), residue(residue) {}
  Exact(const Facts &facts)
      : Exact(facts.min, facts.max, facts.modulus, facts.residue) {}

  Wide min, max, modulus, residue;
};

/// Within a loop, `first <= counter` and `counter * scale < limit`.
struct Bound {
  Value counter, limit;
  int64_t first, scale;
};

class Query {
public:
  Query() = default;
  /// Takes the loops around `user` to have reached it.
  explicit Query(Operation *user);

  Facts get(Value value);
  std::optional<Exact> computeOp(Operation *op);

private:
  std::optional<Exact> compute(Value value);
  std::optional<Exact> computeChoice(Value value);
  std::optional<Wide> findFloor(Value value);
  void noteSpan(Value lower, Value upper);

  SmallVector<Bound, 0> bounds;
  SmallVector<Value, 0> positives;
  llvm::SmallDenseMap<Value, Facts, 32> known;
};
} // namespace

static Wide gcd(Wide a, Wide b) {
  // Most moduli are 1, and a division of 128 bits is slow.
  if (a == 1 || b == 1)
    return 1;
  while (b != 0)
    a = std::exchange(b, a % b);
  return a < 0 ? -a : a;
}

static unsigned getWidth(Type type) {
  return isTrackedInteger(type) ? getIntegerWidth(type) : 64;
}

static bool promisesNoWrap(Operation *op) {
  auto flags = dyn_cast<arith::ArithIntegerOverflowFlagsInterface>(op);
  return flags && flags.hasNoSignedWrap();
}

static Facts getUnknown(Type type) {
  return {llvm::minIntN(getWidth(type)), llvm::maxIntN(getWidth(type))};
}

static Facts wrap(Exact exact, Type type) {
  Facts facts = getUnknown(type);
  if (facts.min <= exact.min && exact.min <= exact.max &&
      exact.max <= facts.max) {
    facts.min = static_cast<int64_t>(exact.min);
    facts.max = static_cast<int64_t>(exact.max);
  } else {
    exact.modulus = gcd(exact.modulus, Wide(1) << getWidth(type));
  }
  if (facts.isConstant())
    return {facts.min, facts.min, 0, facts.min};
  if (exact.modulus == 0 || exact.modulus >= kMaxFactor)
    exact.modulus = gcd(exact.modulus, kMaxFactor / 2);
  facts.modulus = static_cast<int64_t>(exact.modulus);
  facts.residue = llvm::mod(static_cast<int64_t>(exact.residue % exact.modulus),
                            facts.modulus);
  return facts;
}

static Exact join(const Exact &a, const Exact &b) {
  return {std::min(a.min, b.min), std::max(a.max, b.max),
          gcd(gcd(a.modulus, b.modulus), a.residue - b.residue), a.residue};
}

static Exact add(const Exact &a, const Exact &b) {
  return {a.min + b.min, a.max + b.max, gcd(a.modulus, b.modulus),
          a.residue + b.residue};
}

static Exact multiply(const Exact &a, const Exact &b) {
  auto [min, max] =
      std::minmax({a.min * b.min, a.min * b.max, a.max * b.min, a.max * b.max});
  return {min, max,
          gcd(a.modulus * b.modulus,
              gcd(a.modulus * b.residue, b.modulus * a.residue)),
          a.residue * b.residue};
}

/// For a dividend that is not negative. A divisor of zero is undefined.
static Exact divide(const Exact &a, const Exact &b) {
  if (b.min != b.max || b.min <= 0)
    return {0, a.max};
  Exact result(a.min / b.min, a.max / b.min);
  if (a.modulus % b.min == 0)
    return {result.min, result.max, a.modulus / b.min, a.residue / b.min};
  return result;
}

/// For a dividend that is not negative, and a divisor that is positive.
static Exact getRemainder(const Exact &a, const Exact &b) {
  if (a.max < b.min)
    return a;
  Exact result(0, std::min(a.max, b.max - 1));
  if (b.min != b.max)
    return result;
  result.modulus = gcd(a.modulus, b.min);
  result.min = result.residue = a.residue % result.modulus;
  result.max -= (result.max - result.min) % result.modulus;
  return result;
}

static Exact getMinimum(const Exact &a, const Exact &b) {
  if (a.max <= b.min || b.max <= a.min)
    return a.max <= b.min ? a : b;
  Exact result = join(a, b);
  result.max = std::min(a.max, b.max);
  return result;
}

static Exact negate(const Exact &a) { return multiply(a, {-1, -1, 0, -1}); }

/// The same bits, read as an unsigned number.
static Exact asUnsigned(const Exact &a, Type type) {
  if (a.min >= 0)
    return a;
  Wide size = Wide(1) << getWidth(type);
  if (a.min == a.max)
    return {a.min + size, a.min + size, 0, a.min + size};
  Wide modulus = gcd(gcd(a.modulus, size), kMaxFactor / 2);
  return {0, size - 1, modulus, (a.residue % modulus + modulus) % modulus};
}

static std::optional<bool> compare(arith::CmpIPredicate predicate, Exact a,
                                   Exact b, Type type) {
  using P = arith::CmpIPredicate;
  if (llvm::is_contained({P::ult, P::ule, P::ugt, P::uge}, predicate))
    a = asUnsigned(a, type), b = asUnsigned(b, type);
  if (llvm::is_contained({P::sgt, P::sle, P::ugt, P::ule}, predicate))
    std::swap(a, b);
  bool sense =
      llvm::is_contained({P::eq, P::slt, P::sgt, P::ult, P::ugt}, predicate);
  if (predicate != P::eq && predicate != P::ne) {
    if (a.max < b.min || a.min >= b.max)
      return (a.max < b.min) == sense;
    return std::nullopt;
  }
  Wide modulus = gcd(a.modulus, b.modulus);
  if (a.max < b.min || b.max < a.min ||
      (modulus && (a.residue - b.residue) % modulus != 0))
    return !sense;
  return modulus == 0 ? std::optional(sense) : std::nullopt;
}

std::optional<Exact> Query::computeOp(Operation *op) {
  using namespace arith;
  if (isa<gpu::BlockIdOp>(op))
    return Exact(0, INT32_MAX - 1);
  if (isa<gpu::GridDimOp>(op))
    return Exact(1, INT32_MAX);
  if (auto slot = dyn_cast<SlotOp>(op)) {
    auto constant = [](Wide n) { return Exact(n, n, 0, n); };
    Exact index =
        getRemainder(asUnsigned(get(slot.getPosition()), slot.getType()),
                     constant(slot.getCount()));
    return add(multiply(index, constant(slot.getBytes())),
               constant(slot.getStart()));
  }
  if (!isa_and_present<ArithDialect>(op->getDialect()) ||
      op->getNumOperands() == 0 ||
      !isTrackedInteger(op->getOperand(0).getType()))
    return std::nullopt;

  Type type = op->getOperand(0).getType();
  Exact a = get(op->getOperand(0)), ua = asUnsigned(a, type);
  if (isa<IndexCastOp, ExtSIOp, TruncIOp>(op))
    return a;
  if (isa<IndexCastUIOp, ExtUIOp>(op))
    return ua;
  if (op->getNumOperands() != 2)
    return std::nullopt;

  Exact b = get(op->getOperand(1)), ub = asUnsigned(b, type);
  bool natural = a.min >= 0 && b.min >= 0;
  if (isa<ShLIOp, ShRUIOp, ShRSIOp>(op)) {
    if (b.min != b.max || b.min < 0 || b.min >= 62)
      return std::nullopt;
    ub = b = Exact(Wide(1) << b.min, Wide(1) << b.min, 0, Wide(1) << b.min);
  }
  if (isa<AddIOp>(op))
    return add(a, b);
  if (isa<SubIOp>(op))
    return add(a, negate(b));
  if (isa<MulIOp, ShLIOp>(op))
    return multiply(a, b);
  if (isa<DivUIOp, ShRUIOp>(op))
    return divide(ua, ub);
  if (isa<DivSIOp, FloorDivSIOp, ShRSIOp>(op) && natural)
    return divide(a, b);
  if (isa<CeilDivUIOp>(op) && ub.min > 0)
    return Exact((ua.min + ub.max - 1) / ub.max,
                 (ua.max + ub.min - 1) / ub.min);
  if (isa<DivSIOp, FloorDivSIOp, CeilDivSIOp, ShRSIOp, RemSIOp>(op) &&
      !(isa<RemSIOp>(op) && a.min >= 0)) {
    Wide limit = std::max(-a.min, a.max);
    if (b.min > 0)
      limit = isa<RemSIOp>(op) ? b.max - 1 : (limit + b.min - 1) / b.min;
    return Exact(natural ? 0 : -limit, limit);
  }
  if (isa<RemUIOp>(op))
    return ub.max > 0 ? getRemainder(ua, ub) : ua;
  if (isa<RemSIOp>(op))
    return b.min > 0 ? getRemainder(a, b) : Exact(0, a.max);
  if (isa<AndIOp>(op)) {
    if (b.min == b.max && b.min > 0 && (b.min & (b.min + 1)) == 0)
      return getRemainder(ua, add(b, {1, 1, 0, 1}));
    return Exact(0, std::min(ua.max, ub.max));
  }
  if (isa<OrIOp, XOrIOp>(op) && natural)
    return Exact(0, llvm::NextPowerOf2(std::max<uint64_t>(a.max, b.max)) - 1);
  if (isa<MinSIOp>(op))
    return getMinimum(a, b);
  if (isa<MinUIOp>(op))
    return getMinimum(ua, ub);
  if (isa<MaxSIOp>(op) || (isa<MaxUIOp>(op) && natural))
    return negate(getMinimum(negate(a), negate(b)));
  if (auto cmp = dyn_cast<CmpIOp>(op))
    if (std::optional<bool> holds = compare(cmp.getPredicate(), a, b, type))
      return Exact(*holds ? -1 : 0, *holds ? -1 : 0);
  return std::nullopt;
}

std::optional<Exact> Query::computeChoice(Value value) {
  if (SmallVector<Value, 2> choices; !getChoices(value, choices))
    return std::nullopt;
  if (std::optional<Extremum> extremum = Extremum::match(value)) {
    Exact a = get(extremum->lhs), b = get(extremum->rhs);
    if (!extremum->isSigned)
      a = asUnsigned(a, value.getType()), b = asUnsigned(b, value.getType());
    return extremum->isMinimum ? getMinimum(a, b)
                               : negate(getMinimum(negate(a), negate(b)));
  }
  // Following whole chains at once lets loop-carried values exchange places.
  std::optional<Exact> result;
  for (Value origin : getOrigins(value))
    if (origin != value)
      result = result ? join(*result, get(origin)) : Exact(get(origin));
  return result;
}

std::optional<Exact> Query::compute(Value value) {
  scf::ForOp loop = scf::getForInductionVarOwner(value);
  if (loop && loop.getInductionVar() == value) {
    if (loop.getUnsignedCmp())
      return std::nullopt;
    Exact lower = get(loop.getLowerBound()), step = get(loop.getStep());
    Exact result(lower.min,
                 std::min(get(loop.getUpperBound()).max - Wide(1),
                          lower.max + step.max * kMaxLoopTrips),
                 gcd(lower.modulus, gcd(step.modulus, step.residue)),
                 lower.residue);
    if (result.modulus != 0 && result.max >= result.residue)
      result.max -= (result.max - result.residue) % result.modulus;
    result.max = std::max(result.max, result.min);
    return result;
  }
  if (std::optional<Exact> choice = computeChoice(value))
    return choice;
  Operation *op = value.getDefiningOp();
  if (!op || op->getNumResults() != 1)
    return std::nullopt;
  std::optional<Exact> exact = computeOp(op);
  if (exact && promisesNoWrap(op)) {
    Facts limits = getUnknown(value.getType());
    exact->min = std::max<Wide>(exact->min, limits.min);
    exact->max = std::min<Wide>(exact->max, limits.max);
  }
  return exact;
}

/// The narrower integer that `value` is the same number as, or itself.
static Value skipExtension(Value value) {
  auto cast = value.getDefiningOp<arith::IndexCastOp>();
  return cast && value.getType().isIndex() &&
                 isTrackedInteger(cast.getIn().getType())
             ? cast.getIn()
             : value;
}

/// A loop that has a trip spans a positive length, such as one block's share of
/// a whole.
void Query::noteSpan(Value lower, Value upper) {
  if (!getFacts(lower).isModerate() || !getFacts(upper).isModerate())
    return;
  LinearForm span = LinearForm::of(upper).add(LinearForm::of(lower), -1);
  if (span.terms.size() == 1 && span.constant <= 0 &&
      span.terms.front().second > 0) {
    Value length = span.terms.front().first;
    positives.push_back(length);
    if (auto trips = Quotient::match(length); trips && !trips->isUnsigned)
      positives.push_back(trips->dividend);
  }
  auto start = lower.getDefiningOp<arith::MulIOp>(),
       end = upper.getDefiningOp<arith::MulIOp>();
  for (unsigned i : {0, 1})
    if (start && end && !mayWrap(start) && !mayWrap(end) &&
        start->getOperand(i) == end->getOperand(i) &&
        getDifference(end->getOperand(1 - i), start->getOperand(1 - i)) == 1)
      positives.push_back(start->getOperand(i));
}

Query::Query(Operation *user) {
  for (auto loop = user->getParentOfType<scf::ForOp>(); loop;
       loop = loop->getParentOfType<scf::ForOp>()) {
    if (loop.getUnsignedCmp())
      continue;
    auto least = loop.getUpperBound().getDefiningOp<arith::MinSIOp>();
    for (Value end : least
                         ? SmallVector<Value, 2>{least.getLhs(), least.getRhs()}
                         : SmallVector<Value, 2>{loop.getUpperBound()})
      noteSpan(loop.getLowerBound(), end);
    Value counter = loop.getInductionVar();
    Value upper = skipExtension(loop.getUpperBound());
    int64_t first = getFacts(loop.getLowerBound()).min;
    bounds.push_back({counter, upper, first, 1});
    Operation *count = upper.getDefiningOp();
    if (!isa_and_present<arith::CeilDivSIOp, arith::DivSIOp>(count) ||
        first < 0)
      continue;
    int64_t scale = getConstantIntValue(count->getOperand(1)).value_or(0);
    Value limit = skipExtension(count->getOperand(0));
    // A sum that wraps around leaves the loop no trip.
    if (isa<arith::DivSIOp>(count)) {
      auto sum = limit.getDefiningOp<arith::AddIOp>();
      if (!sum || getConstantIntValue(sum.getRhs()) != scale - 1)
        continue;
      limit = skipExtension(sum.getLhs());
    }
    if (0 < scale && scale < kMaxFactor)
      bounds.push_back({counter, limit, first, scale});
  }
}

/// The least that `bounds` allow for a limit, or for what is left of one.
std::optional<Wide> Query::findFloor(Value value) {
  for (auto [counter, limit, first, scale] : bounds) {
    if (skipExtension(value) == limit)
      return Wide(first) * scale + 1;
    auto left = value.getDefiningOp<arith::SubIOp>();
    if (!left || skipExtension(left.getLhs()) != limit || first < 0)
      continue;
    auto product = left.getRhs().getDefiningOp<arith::MulIOp>();
    if (product ? product.getLhs() == counter &&
                      getConstantIntValue(product.getRhs()) == scale
                : left.getRhs() == counter && scale == 1)
      return 1;
  }
  if (llvm::is_contained(positives, value))
    return 1;
  return std::nullopt;
}

Facts Query::get(Value value) {
  Type type = value.getType();
  if (!isTrackedInteger(type))
    return getUnknown(type);
  if (Operation *op = value.getDefiningOp(); op && op->getNumOperands() == 0)
    if (std::optional<int64_t> constant = getConstantIntValue(value))
      return {*constant, *constant, 0, *constant};
  // A value that depends on itself meets this entry.
  auto [entry, isNew] = known.try_emplace(value, getUnknown(type));
  if (!isNew || known.size() > kBudget)
    return entry->second;
  std::optional<Exact> exact = compute(value);
  Facts facts = exact ? wrap(*exact, type) : getUnknown(type);
  if (std::optional<Wide> floor = findFloor(value); floor && *floor < facts.max)
    facts.min = static_cast<int64_t>(std::max<Wide>(facts.min, *floor));
  return known[value] = facts;
}

Facts ptogpu::getFactsAt(Value value, Operation *user) {
  return Query(user).get(value);
}

Facts ptogpu::getFacts(Value value) { return Query().get(value); }

std::optional<bool> ptogpu::decide(arith::CmpIPredicate predicate, Value lhs,
                                   Value rhs) {
  Type type = lhs.getType();
  if (!isTrackedInteger(type))
    return std::nullopt;
  Query query;
  return compare(predicate, query.get(lhs), query.get(rhs), type);
}

bool ptogpu::hidesDivisionByZero(Operation *op) {
  if (!isa<arith::RemSIOp, arith::RemUIOp, arith::FloorDivSIOp>(op))
    return false;
  Value divisor = op->getOperand(1);
  if (!isTrackedInteger(divisor.getType()))
    return !matchPattern(divisor, m_NonZero());
  Facts facts = getFacts(divisor);
  return facts.min <= 0 && facts.max >= 0;
}

bool ptogpu::mayWrap(Operation *op) {
  if (promisesNoWrap(op))
    return false;
  Facts limits = getUnknown(op->getResult(0).getType());
  std::optional<Exact> exact = Query().computeOp(op);
  return !exact || exact->min < limits.min || exact->max > limits.max;
}

std::optional<bool> ptogpu::decide(HasTripOp op) {
  Query query;
  Wide ahead = op.getAhead();
  Exact distance = multiply(query.get(op.getStep()), {ahead, ahead, 0, ahead});
  return compare(arith::CmpIPredicate::slt,
                 add(query.get(op.getPosition()), distance),
                 query.get(op.getUpper()), op.getUpper().getType());
}
