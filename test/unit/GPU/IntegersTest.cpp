//===- IntegersTest.cpp - Facts, linear forms and increments --------------===//

#include "ParsedKernel.h"

#include "Dialect/PTOGPU/Analysis/Induction.h"

#include <random>

using namespace mlir;
using namespace mlir::ptogpu;

TEST(Facts, KnowRangesAndRemainders) {
  ParsedKernel kernel("%n: index", R"(
    %slot = arith.remui %n, %c4 : index
    %scaled = arith.muli %slot, %c64 : index
    %offset = arith.addi %scaled, %c4 : index loc("offset")
    %ring = ptogpu.slot %n of 3 x 256 from 16 loc("ring"))");
  ASSERT_TRUE(kernel);
  Facts offset = getFacts(kernel.value("offset"));
  EXPECT_EQ(std::tie(offset.min, offset.max, offset.modulus, offset.residue),
            std::tuple(4, 196, 64, 4));
  EXPECT_EQ(offset.getAlignment(16), 4);
  Facts ring = getFacts(kernel.value("ring"));
  EXPECT_EQ(std::tie(ring.min, ring.max, ring.modulus),
            std::tuple(16, 528, 256));
}

TEST(LinearForm, LooksThroughNarrowArithmeticOnlyIfItCannotWrap) {
  ParsedKernel kernel("%x: i32, %byte: i8", R"(
    %one = arith.constant 1 : i32
    %wraps = arith.addi %x, %one : i32 loc("wraps")
    %promises = arith.addi %x, %one overflow<nsw> : i32 loc("promises")
    %small = arith.extsi %byte : i8 to i32 loc("small")
    %fits = arith.addi %small, %one : i32 loc("fits"))");
  ASSERT_TRUE(kernel);
  Value x = kernel["wraps"]->getOperand(0);
  EXPECT_EQ(getDifference(kernel.value("wraps"), x), std::nullopt);
  EXPECT_EQ(getDifference(kernel.value("promises"), x), 1);
  EXPECT_EQ(getDifference(kernel.value("fits"), kernel.value("small")), 1);
}

TEST(Induction, NamesWhatMustNotWrap) {
  ParsedKernel kernel("%n: index", R"(
    scf.for %i = %c0 to %n step %c64 {
      %quarter = arith.divui %i, %c4 : index loc("quarter")
      %low = arith.index_cast %i : index to i32 loc("low")
      %back = arith.index_cast %low : i32 to index loc("back")
      %first = arith.cmpi slt, %quarter, %c4 : index loc("first")
      %early = arith.cmpi slt, %quarter, %c64 : index loc("early")
      %again = arith.cmpi eq, %back, %c0 : index loc("again")
    } loc("loop"))");
  ASSERT_TRUE(kernel);
  scf::ForOp loop = kernel.loop();
  EXPECT_EQ(getIncrement(kernel.value("quarter"), loop), 16);
  EXPECT_EQ(getIncrement(kernel.value("back"), loop), std::nullopt);
  SmallVector<RangeCondition> conditions;
  EXPECT_EQ(getIncrement(kernel.value("back"), loop, &conditions), 64);
  ASSERT_EQ(conditions.size(), 1U);
  EXPECT_EQ(conditions[0].value, kernel.value("low"));

  EXPECT_EQ(holdsOnFirstTripOnly(kernel.value("first"), loop), true);
  EXPECT_EQ(holdsOnFirstTripOnly(kernel.value("early"), loop), std::nullopt);
  EXPECT_EQ(holdsOnFirstTripOnly(kernel.value("again"), loop), std::nullopt);
}

namespace {
/// Random ops on the counter of a loop, and their values on each of its trips.
class RandomLoop {
public:
  explicit RandomLoop(unsigned seed) : random(seed), kernel("", "") {
    ImplicitLocOpBuilder b(kernel.getKernel().function.getLoc(),
                           kernel.getKernel().getBody().getTerminator());
    auto index = [&](int64_t n) {
      return arith::ConstantIndexOp::create(b, n);
    };
    int64_t lower = pick({0, 1, -70, 100, 32700, INT32_MAX - 50});
    int64_t step = pick({1, 4, 6, 64});
    loop = scf::ForOp::create(b, index(lower), index(lower + kTrips * step),
                              index(step));
    b.setInsertionPointToStart(loop.getBody());
    values.push_back(loop.getInductionVar());
    for (int64_t trip = 0; trip < kTrips; ++trip)
      numbers[values[0]].push_back(b.getIndexAttr(lower + trip * step));
    for (int i = 0; i < 12; ++i)
      evaluate(createOp(b));
  }

  int64_t at(Value value, int64_t trip) {
    Attribute number;
    if (!matchPattern(value, m_Constant(&number)))
      number = numbers[value][trip];
    return cast<IntegerAttr>(number).getValue().getSExtValue();
  }

  static constexpr int64_t kTrips = 9;
  scf::ForOp loop;
  SmallVector<Value> values;

private:
  template <typename T>
  T pick(std::initializer_list<T> options) {
    return options.begin()[random() % options.size()];
  }

  Operation *createOp(ImplicitLocOpBuilder &b) {
    Value x = values[random() % values.size()];
    Type type = x.getType(), other = b.getIntegerType(pick({8, 16, 32, 64}));
    auto create = [&](StringRef name, ValueRange operands, Type result) {
      return b.create(b.getLoc(), b.getStringAttr("arith." + name), operands,
                      result);
    };
    if (random() % 4 == 0) {
      if (type.isIndex() || other == type)
        return create(pick({"index_cast", "index_castui"}), x,
                      type.isIndex() ? other : b.getIndexType());
      bool narrows = getIntegerWidth(other) < getIntegerWidth(type);
      return create(narrows ? "trunci" : pick({"extsi", "extui"}), x, other);
    }
    unsigned width = getIntegerWidth(type);
    APInt constant = pick({APInt(width, pick({1, 2, 3, 4, 7, 64})),
                           APInt(width, pick({2, 4})), -APInt(width, 3),
                           APInt::getSignedMaxValue(width)});
    Value y = values[random() % values.size()];
    if (y.getType() != type || random() % 2)
      y = arith::ConstantOp::create(b, b.getIntegerAttr(type, constant));
    return create(
        pick({"addi",  "addi",       "subi",      "muli",      "muli",  "divui",
              "divsi", "floordivsi", "ceildivsi", "ceildivui", "remui", "remsi",
              "andi",  "ori",        "xori",      "shli",      "shrui", "shrsi",
              "minsi", "maxsi",      "minui",     "maxui"}),
        {x, y}, type);
  }

  /// An op that is undefined on some trip does not fold, and is not used.
  void evaluate(Operation *op) {
    SmallVector<Attribute> results;
    for (int64_t trip = 0; trip < kTrips; ++trip) {
      OpBuilder b(op);
      Operation *copy = b.clone(*op);
      for (OpOperand &operand : copy->getOpOperands())
        operand.set(arith::ConstantOp::create(
            b, op->getLoc(),
            b.getIntegerAttr(operand.get().getType(),
                             at(operand.get(), trip))));
      SmallVector<Value> folded;
      if (failed(b.tryFold(copy, folded)) || folded.empty() ||
          !matchPattern(folded[0], m_Constant(&results.emplace_back())) ||
          !isa<IntegerAttr>(results.back()))
        return;
    }
    values.push_back(op->getResult(0));
    numbers[values.back()] = results;
  }

  std::mt19937 random;
  ParsedKernel kernel;
  DenseMap<Value, SmallVector<Attribute>> numbers;
};
} // namespace

TEST(Integers, WhatIsClaimedHoldsOnEveryTrip) {
  int increments = 0;
  for (unsigned seed = 0; seed < 400; ++seed) {
    SCOPED_TRACE(seed);
    RandomLoop random(seed);
    for (Value value : random.values) {
      Facts facts = getFacts(value);
      LinearForm form = LinearForm::of(value);
      std::optional<int64_t> increment = getIncrement(value, random.loop);
      increments += increment.value_or(0) != 0;
      for (int64_t trip = 0; trip < RandomLoop::kTrips; ++trip) {
        int64_t number = random.at(value, trip);
        ASSERT_TRUE(facts.min <= number && number <= facts.max);
        ASSERT_EQ(facts.modulus ? llvm::mod(number, facts.modulus) : number,
                  facts.residue);
        uint64_t sum = form.constant, bits = number;
        for (auto [term, coefficient] : form.terms)
          sum += static_cast<uint64_t>(coefficient) * random.at(term, trip);
        ASSERT_EQ(sum, bits);
        if (increment) {
          ASSERT_EQ(static_cast<int64_t>(bits - random.at(value, 0)),
                    *increment * trip);
        }
      }
    }
  }
  EXPECT_GT(increments, 1000);
}
