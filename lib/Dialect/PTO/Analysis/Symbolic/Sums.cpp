//===- Sums.cpp - Closed forms of sums over the trips of a loop -----------===//

#include "Sums.h"

#include "llvm/ADT/STLExtras.h"

namespace mlir::pto::ordering {

static constexpr int64_t kMaxPeriod = 16;
static constexpr unsigned kMaxPieces = 512;

namespace {

/// An expression, in the two cases of one of its tests.
struct Split {
  Expr test;
  /// If the test depends on the index, the least index of the `upper` case.
  /// Otherwise `upper` is the case in which the test holds.
  Expr threshold;
  Expr lower, upper;
};

/// A piece that has no closed form counts as 0 and sets `hasFailed`.
struct Summation {
  Expr sum(Expr term, Expr begin, Expr end);
  Expr sumAtom(Expr atom, Expr begin, Expr end);
  Expr sumPeriodic(Expr term, Expr begin, Expr end);
  Expr repeat(Expr value, Expr times);
  Expr fail() {
    hasFailed = true;
    return index * 0;
  }

  Expr index;
  bool allowsProducts;
  bool hasFailed = false;
  unsigned numPieces = 0;
};

} // namespace

/// Splits at a test that is linear in `index`, with a slope of known sign.
static std::optional<Split> split(Expr expr, Expr index) {
  Expr slope, intercept;
  Expr test = findTest(expr, [&](Expr candidate) {
    intercept = candidate.replace(index, index * 0);
    slope = candidate.replace(index, index * 0 + 1) - intercept;
    Range range = slope.getRange();
    return slope * index + intercept == candidate &&
           (slope.is(0) || range.lo > 0 || range.hi < 0);
  });
  if (!test)
    return std::nullopt;
  Split result = {
      test, {}, decideTest(expr, test, false), decideTest(expr, test, true)};
  if (slope.getRange().hi < 0) {
    std::swap(result.lower, result.upper);
    slope = -slope;
    intercept = -intercept - 1;
  }
  if (!slope.is(0))
    result.threshold = floorDiv(slope - intercept - 1, slope);
  return result;
}

/// `value * times`, with the choices in `value` kept outside.
Expr Summation::repeat(Expr value, Expr times) {
  Expr total = times * value.getConstantTerm();
  for (auto [atom, weight] : value.getTerms()) {
    if (atom->kind == Atom::Kind::Select)
      total =
          total + select(atom->operands[0], repeat(atom->operands[1], times),
                         repeat(atom->operands[2], times)) *
                      weight;
    else if (allowsProducts || times.getConstant())
      total = total + atom->self * times * weight;
    else
      return fail();
  }
  return total;
}

Expr Summation::sumPeriodic(Expr term, Expr begin, Expr end) {
  int64_t period = 1;
  while (term.replace(index, index + period) != term)
    if (++period > kMaxPeriod)
      return fail();
  Expr total = index * 0;
  for (int64_t residue = 0; residue < period; ++residue) {
    auto countBelow = [&](Expr bound) {
      return floorDiv(bound + (period - 1 - residue), period);
    };
    total = total +
            repeat(term.replace(index, index.getContext().getConstant(residue)),
                   countBelow(max(end, begin)) - countBelow(begin));
  }
  return total;
}

Expr Summation::sumAtom(Expr atom, Expr begin, Expr end) {
  std::optional<Split> cases =
      atom.mentions(index) ? split(atom, index) : std::nullopt;
  if (!cases)
    return sumPeriodic(atom, begin, end);
  auto [test, threshold, lower, upper] = *cases;
  Expr first = sum(lower, begin, threshold ? min(end, threshold) : end);
  Expr second = sum(upper, threshold ? max(begin, threshold) : begin, end);
  return threshold ? first + second : select(test, second, first);
}

Expr Summation::sum(Expr term, Expr begin, Expr end) {
  if (hasFailed || ++numPieces > kMaxPieces)
    return fail();
  Expr total = (max(end, begin) - begin) * term.getConstantTerm();
  for (auto [atom, weight] : term.getTerms())
    total = total + sumAtom(atom->self, begin, end) * weight;
  return total;
}

Expr getSum(Expr term, Expr index, Expr count, bool allowsProducts) {
  Summation summation = {index, allowsProducts};
  Expr sum = summation.sum(term, index * 0, count);
  return summation.hasFailed ? Expr() : sum;
}

static Expr findFirstZero(Expr condition, Expr index, Expr begin,
                          unsigned &numPieces) {
  if (condition.is(0))
    return begin;
  std::optional<Split> cases =
      ++numPieces < kMaxPieces ? split(condition, index) : std::nullopt;
  if (!cases)
    return {};
  auto [test, threshold, lower, upper] = *cases;
  Expr second = findFirstZero(
      upper, index, threshold ? max(begin, threshold) : begin, numPieces);
  if (!second || (threshold && lower.is(1)))
    return second;
  Expr first = findFirstZero(lower, index, begin, numPieces);
  return first ? select(threshold ? first - threshold : test, second, first)
               : Expr();
}

Expr findFirstZero(Expr condition, Expr index) {
  unsigned numPieces = 0;
  return findFirstZero(condition, index, index * 0, numPieces);
}

} // namespace mlir::pto::ordering
