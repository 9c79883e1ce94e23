//===- SymbolicTest.cpp - Expressions, the solver and footprints ----------===//

#include "Dialect/PTO/Analysis/Symbolic/CaseSearch.h"
#include "Dialect/PTO/Analysis/Symbolic/Footprint.h"
#include "Dialect/PTO/Analysis/Symbolic/Integers.h"
#include "Dialect/PTO/Analysis/Symbolic/Logic.h"
#include "Dialect/PTO/Analysis/Symbolic/Sums.h"
#include "Harness.h"

#include <set>

namespace mlir::pto::test {

namespace {

using namespace ordering;
using Values = std::array<int64_t, 3>;

std::optional<int64_t> valueOf(Expr expr, const Values &values) {
  return expr.evaluate(
      [&](const Atom *symbol) { return values[symbol->parameter]; });
}

/// An expression, and its meaning in plain C++.
struct Sample {
  Expr expr;
  std::function<int64_t(const Values &)> compute;
};

class SymbolicTest : public SyncTest {
protected:
  Expr number(int64_t value) { return logic.exprs.getConstant(value); }
  bool maySatisfy(ArrayRef<Expr> constraints) {
    return ordering::maySatisfy(constraints, logic.budget = Budget(1'000'000));
  }
  static Values pickValues(Random &random) {
    return {int64_t(random.below(41)) - 20, random.below(20),
            1 + random.below(8)};
  }
  Sample pickSample(Random &random, unsigned depth);

  Logic logic;
  Expr x = logic.exprs.createSymbol().self;
  Expr i = logic.exprs.createSymbol({0}).self;
  Expr n = logic.exprs.createSymbol({1, 8}).self;
};

Sample SymbolicTest::pickSample(Random &random, unsigned depth) {
  if (depth == 0) {
    unsigned symbol = random.below(3);
    int64_t weight = int64_t(random.below(7)) - 2,
            shift = int64_t(random.below(9)) - 4;
    return {std::array{x, i, n}[symbol] * weight + shift,
            [=](const Values &v) { return v[symbol] * weight + shift; }};
  }
  Sample a = pickSample(random, depth - 1),
         b = pickSample(random, random.below(depth));
  auto f = a.compute, g = b.compute;
  int64_t k = 2 + random.below(5);
  using V = const Values &;
  switch (random.below(9)) {
  case 0:
    return {a.expr + b.expr, [=](V v) { return f(v) + g(v); }};
  case 1:
    return {subtract(a.expr, b.expr), [=](V v) { return f(v) - g(v); }};
  case 2:
    return {a.expr * b.expr, [=](V v) { return f(v) * g(v); }};
  case 3:
    return {floorDiv(a.expr, k),
            [=](V v) { return llvm::divideFloorSigned(f(v), k); }};
  case 4:
    return {floorDiv(a.expr, n),
            [=](V v) { return llvm::divideFloorSigned(f(v), v[2]); }};
  case 5:
    return {floorMod(a.expr, k), [=](V v) { return llvm::mod(f(v), k); }};
  case 6:
    return {min(a.expr, b.expr), [=](V v) { return std::min(f(v), g(v)); }};
  case 7:
    return {wrap(a.expr, k), [=](V v) { return llvm::SignExtend64(f(v), k); }};
  default:
    return {select(a.expr, b.expr, x),
            [=](V v) { return f(v) >= 0 ? g(v) : v[0]; }};
  }
}

//===----------------------------------------------------------------------===//
// Expressions
//===----------------------------------------------------------------------===//

TEST_F(SymbolicTest, EqualValuesHaveOneForm) {
  EXPECT_EQ((x + i) * n, n * i + x * n);
  EXPECT_EQ(floorDiv(x + n * i - x, n), i);
  EXPECT_EQ(floorMod(i * 4 + 6, 4), number(2));
  EXPECT_EQ(subtract(i, floorDiv(i, 3) * 3), floorMod(i, 3));
  EXPECT_EQ(floorMod(wrap(x, 32), 4), floorMod(x, 4));
  EXPECT_NE(floorMod(wrap(x, 32), 3), floorMod(x, 3));
  EXPECT_EQ(max(i, number(0)), i);
  EXPECT_EQ(min(i, number(5)).getRange(), (Range{0, 5}));
}

TEST_F(SymbolicTest, FormsKeepValuesAndRangesHoldThem) {
  for (uint64_t seed : getSeeds(3000)) {
    Random random(seed);
    Sample sample = pickSample(random, 1 + seed % 3);
    for (int trial = 0; trial < 8; ++trial) {
      Values values = pickValues(random);
      int64_t expected = sample.compute(values);
      ASSERT_EQ(valueOf(sample.expr, values), expected) << "seed " << seed;
      ASSERT_EQ(valueOf(sample.expr.replace(x, number(values[0])), values),
                expected)
          << "seed " << seed;
      Range range = sample.expr.getRange();
      ASSERT_TRUE(range.lo <= expected && expected <= range.hi)
          << "seed " << seed;
    }
  }
}

TEST_F(SymbolicTest, GuardsHoldExactlyWhenTheirConditionDoes) {
  logic.budget = Budget(UINT64_MAX);
  for (uint64_t seed : getSeeds(500)) {
    Random random(seed);
    Sample sample = pickSample(random, 1 + seed % 2);
    Guard guard = logic.whenNonNegative(sample.expr);
    for (int trial = 0; trial < 8; ++trial) {
      Values values = pickValues(random);
      bool holds = llvm::any_of(guard, [&](Cube cube) {
        Constraints constraints;
        Logic::appendConstraints(cube, constraints);
        return llvm::all_of(
            constraints, [&](Expr each) { return valueOf(each, values) >= 0; });
      });
      ASSERT_EQ(holds, sample.compute(values) >= 0) << "seed " << seed;
    }
  }
}

/// Each op, on constants and on symbols, at the boundaries of each width.
TEST(FixedWidthIntegers, MatchAPInt) {
  using I = const APInt &;
  for (unsigned bits : {2, 8, 32, 56, 64}) {
    ExprContext context;
    Expr symbols[] = {context.createSymbol(getIntegerRange(bits)).self,
                      context.createSymbol(getIntegerRange(bits)).self};
    std::set<int64_t> boundaries;
    for (uint64_t base : {uint64_t(0), uint64_t(6), uint64_t(1) << (bits - 2),
                          uint64_t(1) << (bits - 1), uint64_t(bits)})
      for (int offset = -2; offset <= 2; ++offset)
        boundaries.insert(wrap(base + offset, bits));
    auto check = [&](Expr a, Expr b, I p, I q) {
      Values values = {p.getSExtValue(), q.getSExtValue()};
      auto expect = [&](const char *name, Expr result, I expected) {
        Range range = result.getRange();
        int64_t value = expected.getSExtValue();
        EXPECT_TRUE(valueOf(result, values) == value &&
                    (!range.hasLo() || range.lo <= value) &&
                    (!range.hasHi() || value <= range.hi))
            << name << " of " << values[0] << " and " << values[1] << " in "
            << bits << " bits";
      };
      expect("and", bitwise(OpaqueFn::And, a, b, bits), p & q);
      expect("or", bitwise(OpaqueFn::Or, a, b, bits), p | q);
      expect("xor", bitwise(OpaqueFn::Xor, a, b, bits), p ^ q);
      expect("abs", absolute(a, bits), p.abs());
      expect("uge", isUnsignedAtLeast(a, b), APInt(2, p.uge(q)));
      expect("round trip", fromUnsigned(toUnsigned(a, bits), bits), p);
      if (bits <= 32) {
        expect("add", wrap(a + b, bits), p + q);
        expect("mul", wrap(a * b, bits), p * q);
      }
      if (q.ult(bits)) {
        expect("shl", shift(OpaqueFn::Shl, a, b, bits), p.shl(q));
        expect("shrs", shift(OpaqueFn::ShrS, a, b, bits), p.ashr(q));
        expect("shru", shift(OpaqueFn::ShrU, a, b, bits), p.lshr(q));
      }
      if (q.isZero())
        return;
      using namespace llvm::APIntOps;
      expect("divu", divideUnsigned(a, b, Rounding::Down, bits), p.udiv(q));
      expect("ceildivu", divideUnsigned(a, b, Rounding::Up, bits),
             RoundingUDiv(p, q, APInt::Rounding::UP));
      expect("remu", remainderUnsigned(a, b, bits), p.urem(q));
      if (p.isMinSignedValue() && q.isAllOnes())
        return;
      expect("divs", divideSigned(a, b, Rounding::TowardZero), p.sdiv(q));
      expect("ceildivs", divideSigned(a, b, Rounding::Up),
             RoundingSDiv(p, q, APInt::Rounding::UP));
      expect("floordivs", divideSigned(a, b, Rounding::Down),
             RoundingSDiv(p, q, APInt::Rounding::DOWN));
      expect("rems", remainderSigned(a, b), p.srem(q));
    };
    for (int64_t p : boundaries)
      for (int64_t q : boundaries)
        for (Expr a : {symbols[0], context.getConstant(p)})
          for (Expr b : {symbols[1], context.getConstant(q)})
            check(a, b, APInt(bits, p, true), APInt(bits, q, true));
  }
}

//===----------------------------------------------------------------------===//
// The solver
//===----------------------------------------------------------------------===//

TEST_F(SymbolicTest, SolverReasonsOverIntegersAndProducts) {
  EXPECT_FALSE(maySatisfy({x * 2 - i * 2 - 1, i * 2 - x * 2 + 1}));
  EXPECT_FALSE(maySatisfy({x - i - 1, i * n + n - 1 - x * n}));
  EXPECT_TRUE(maySatisfy({x - i - 1, i * n + n - x * n}));
  EXPECT_FALSE(maySatisfy({floorDiv(x, 4) * 4 - x - 1}));
  EXPECT_FALSE(maySatisfy({min(x, i) - max(x, i) - 1}));
  EXPECT_EQ(findUpperBound({-x * 3 + 100}, x, logic.budget), 33);
  EXPECT_EQ(findUpperBound({x}, x, logic.budget), std::nullopt);
}

TEST_F(SymbolicTest, SolverSaysMaybeWithoutBudget) {
  Budget none;
  EXPECT_TRUE(ordering::maySatisfy({x - i - 1, i - x}, none));
}

TEST_F(SymbolicTest, SolverAgreesWithZ3OnRandomSystems) {
  Oracle &oracle = useOracle();
  std::vector<uint64_t> seeds = getSeeds(1500);
  for (uint64_t seed : seeds) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    Random random(seed);
    Constraints constraints;
    for (unsigned count = 2 + random.below(4); count > 0; --count)
      constraints.push_back(pickSample(random, 1 + random.below(2)).expr -
                            random.below(4));
    if (!maySatisfy(constraints) || seed % 8)
      continue;
    if (std::optional<Model> model = findModel(constraints, logic.budget))
      for (Expr constraint : constraints)
        EXPECT_GE(valueOf(constraint, {model->lookup(0), model->lookup(1),
                                       model->lookup_or(2, 1)}),
                  0);
  }
  EXPECT_GT(oracle.numConfirmed, seeds.size() / 4);
}

//===----------------------------------------------------------------------===//
// Footprints
//===----------------------------------------------------------------------===//

std::set<int64_t> listBits(const ConcreteFootprint &footprint) {
  std::set<int64_t> bits;
  auto [rows, cols] = std::pair(footprint.spans[0], footprint.spans[1]);
  for (int64_t row = rows.start; row < rows.end; ++row)
    for (int64_t col = cols.start; col < cols.end; ++col)
      for (int64_t bit = 0; bit < footprint.elementBits; ++bit)
        bits.insert(footprint.offset + row * rows.stride + col * cols.stride +
                    bit);
  return bits;
}

TEST_F(SymbolicTest, FootprintsOverlapAsTheirBitsDo) {
  for (uint64_t seed : getSeeds(1000)) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    Random random(seed);
    auto pickFootprint = [&] {
      int64_t bits = 4 << random.below(2);
      Expr row = random.oneIn(2) ? i : number(random.below(4)),
           col = number(random.below(4));
      Expr pitch =
          random.oneIn(2) ? n * 8 : number(int64_t(random.below(12)) * 8 - 24);
      return Footprint{number(4 * random.below(16)),
                       {{row, row + random.below(4), pitch},
                        {col, col + 1 + random.below(3), number(bits)}},
                       bits};
    };
    Footprint a = pickFootprint(), b = pickFootprint();
    Values values = {0, random.below(4), 1 + random.below(8)};
    auto concretize = [&](const Footprint &footprint) {
      return *evaluate(footprint,
                       [&](Expr expr) { return valueOf(expr, values); });
    };
    std::set<int64_t> first = listBits(concretize(a)),
                      second = listBits(concretize(b));
    bool shares =
        llvm::any_of(second, [&](int64_t bit) { return first.contains(bit); });

    Budget budget(1'000'000);
    EXPECT_EQ(findOverlap(concretize(a), concretize(b), budget).kind ==
                  Overlap::Kind::Some,
              shares);
    Constraints constraints = {i - values[1], -i + values[1], n - values[2]};
    EXPECT_TRUE(mayOverlap(a, b, /*inOneView=*/false, constraints, budget) ||
                !shares);
    EXPECT_TRUE(!contains(a, b) || std::ranges::includes(first, second));
  }
}

TEST_F(SymbolicTest, ColumnsOfAnyPitchAreToldApart) {
  Expr pitch = (i + 8) * 32;
  auto getColumns = [&](int64_t first, int64_t end) {
    return Footprint{
        number(0),
        {{number(0), n, pitch}, {number(first), number(end), number(32)}},
        32};
  };
  auto mayMeet = [&](const Footprint &a, const Footprint &b) {
    Constraints constraints;
    Budget budget(1'000'000);
    return mayOverlap(a, b, /*inOneView=*/false, constraints, budget);
  };
  EXPECT_FALSE(mayMeet(getColumns(0, 4), getColumns(4, 8)));
  EXPECT_TRUE(mayMeet(getColumns(0, 5), getColumns(4, 8)));
  // With the least pitch, column 8 is column 0 of the next row.
  EXPECT_TRUE(mayMeet(getColumns(0, 4), getColumns(4, 9)));
}

/// Conditions on `i` by thresholds and remainders, joined by `and` and `or`.
Expr pickCondition(Random &random, Expr i, Expr x, Expr n, unsigned depth) {
  Expr zero = i * 0;
  int64_t shift = int64_t(random.below(9)) - 4;
  if (depth > 0) {
    Expr a = pickCondition(random, i, x, n, depth - 1);
    Expr b = pickCondition(random, i, x, n, random.below(depth));
    return random.oneIn(2) ? choose(a, b, zero) : choose(a, zero + 1, b);
  }
  switch (random.below(5)) {
  case 0:
    return isAtLeast(x, i * (1 + random.below(3)) + shift);
  case 1:
    return isAtLeast(i * n, x + shift);
  case 2:
    return isEqual(floorMod(i + x, 2 + random.below(3)), zero);
  case 3:
    return isAtLeast(min(x, n), i + shift);
  default:
    return isAtLeast(x, n);
  }
}

TEST_F(SymbolicTest, SumsAndFirstZerosAgreeWithCounting) {
  unsigned numSums = 0, numZeros = 0;
  for (uint64_t seed : getSeeds(300)) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    Random random(seed);
    Expr condition = pickCondition(random, i, x, n, random.below(3));
    Expr term = choose(condition, seed % 2 ? n : number(2), number(0));
    Expr sum = getSum(term, i, i, /*allowsProducts=*/true);
    Expr firstZero = findFirstZero(condition, i);
    numSums += bool(sum);
    numZeros += bool(firstZero);
    Values values = pickValues(random);
    int64_t total = 0;
    std::optional<int64_t> expectedZero;
    for (values[1] = 0; values[1] < 30; ++values[1]) {
      if (sum)
        ASSERT_EQ(valueOf(sum, values), total);
      total += *valueOf(term, values);
      if (!expectedZero && valueOf(condition, values) == 0)
        expectedZero = values[1];
    }
    if (firstZero)
      ASSERT_EQ(valueOf(firstZero, values), expectedZero);
  }
  EXPECT_GT(numSums, 5 * numZeros / 4);
  EXPECT_GT(numZeros, 0u);
}

TEST_F(SymbolicTest, CaseSearchRefutesOnlyWhatHasNoSolution) {
  logic.budget = Budget(100'000'000);
  Expr thirds = floorDiv(i, 3) + floorDiv(i + 1, 3) + floorDiv(i + 2, 3);
  EXPECT_FALSE(findCase(thirds - i - 1, logic.budget));
  EXPECT_FALSE(findCase(i - thirds - 1, logic.budget));
  for (uint64_t seed : getSeeds(60)) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    Random random(seed);
    Values values = pickValues(random);
    Constraints constraints;
    for (unsigned count = 0; count < 3; ++count) {
      Expr expr =
          pickCondition(random, i, x, n, 2) + pickSample(random, 1).expr;
      Expr gap = expr - *valueOf(expr, values);
      constraints.append({gap, -gap});
    }
    ASSERT_TRUE(findCase(constraints, logic.budget));
    Expr other = pickCondition(random, i, x, n, 2);
    ASSERT_EQ(valueOf(simplify(other, constraints, logic.budget), values),
              valueOf(other, values));
  }
}

} // namespace

} // namespace mlir::pto::test
