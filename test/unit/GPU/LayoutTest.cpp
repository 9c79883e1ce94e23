//===- LayoutTest.cpp - The algebra of layouts ----------------------------===//

#include "pto/Dialect/PTOGPU/IR/Layout.h"

#include <gmock/gmock.h>

#include <set>

using namespace mlir::ptogpu;

/// A 16x32 tile in two 16x16 accumulators whose operands are exchanged.
static Layout getPair() {
  Layout layout;
  appendSteps(layout.registers, 1, 1, 4);
  appendSteps(layout.registers, 1, 16, 2);
  appendSteps(layout.lanes, 0, 1, 16);
  appendSteps(layout.lanes, 1, 4, 4);
  return layout;
}

TEST(Layout, HoldsEachElementOnce) {
  Layout layout = getPair();
  std::set<Coord> held;
  for (int64_t lane = 0; lane < kWaveSize; ++lane) {
    for (int64_t index = 0; index < layout.getNumRegisters(); ++index) {
      Coord start = getCoord(layout.lanes, lane);
      Coord step = getCoord(layout.registers, index);
      EXPECT_EQ(findIndex(layout.registers, step), index);
      held.insert({start[0] + step[0], start[1] + step[1]});
    }
  }
  EXPECT_EQ(held.size(), 16U * 32);
  EXPECT_EQ(*held.rbegin(), (Coord{15, 31}));
  EXPECT_TRUE(layout.isDense(0) && layout.isDense(1));
  EXPECT_EQ(findIndex(layout.registers, {0, 4}), std::nullopt);
}

TEST(Layout, KnowsWhichElementsAreAdjacent) {
  Layout layout = getPair();
  EXPECT_EQ(layout.getRunLength(1, 8), 4);
  EXPECT_EQ(layout.getRunLength(0, 8), 1);
  EXPECT_EQ(layout.findLaneBit(1, 4), 4U);
  EXPECT_EQ(layout.transposed().getRunLength(0, 8), 4);
  EXPECT_EQ(layout.transposed().transposed(), layout);
}

TEST(Layout, StepsEndInOneOddDigit) {
  Digits digits;
  appendSteps(digits, 1, 16, 12);
  EXPECT_THAT(digits,
              testing::ElementsAre(Digit::along(1, 16), Digit::along(1, 32),
                                   Digit::along(1, 64, 3)));
}

TEST(Layout, CollapsingLeavesCopies) {
  Layout column = getPair().collapsed(1);
  EXPECT_EQ(column.getNumRegisters(), 1);
  EXPECT_EQ(column.getExtent(0), 16);
  EXPECT_TRUE(column.lanes[4].makesCopies() && column.lanes[5].makesCopies());
}

TEST(Layout, RepackingJoinsOnlyWhatALaneHolds) {
  std::optional<Layout> joined = getPair().repacked(32, 8);
  ASSERT_TRUE(joined);
  EXPECT_EQ(joined->getNumRegisters(), 2);
  EXPECT_EQ(joined->repacked(8, 32), getPair());
  EXPECT_EQ(getPair().repacked(32, 4), std::nullopt);
}
