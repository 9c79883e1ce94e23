//===- StorePlanTest.cpp - Plans, carried out on coordinates --------------===//

#include "Dialect/PTOGPU/Analysis/StorePlan.h"

#include <gtest/gtest.h>

#include <set>

using namespace mlir;
using namespace mlir::ptogpu;

namespace {
/// Moves the coordinate of each word through the swaps, and checks that every
/// word is stored, in its place. Returns the number of stores.
size_t carryOut(const Layout &layout, ArrayRef<Coord> starts, int64_t bits,
                StorePlan::Leftovers leftovers) {
  StoreWidth width = StoreWidth::choose(layout, bits, kSwappableLaneBits);
  int64_t perWord = kWordBits / bits;
  StorePlan plan(layout.lanes, starts, width.getHeld(), perWord, width.swaps,
                 leftovers);
  auto add = [](Coord a, Coord b) { return Coord{a[0] + b[0], a[1] + b[1]}; };

  std::vector<std::array<Coord, kWaveSize>> words;
  std::set<Coord> held, stored;
  for (Coord start : starts)
    for (int64_t i = 0; i < width.getHeld(); i += perWord) {
      auto &word = words.emplace_back();
      for (int lane = 0; lane < kWaveSize; ++lane)
        held.insert(word[lane] = add(add(start, getCoord(layout.registers, i)),
                                     getCoord(layout.lanes, lane)));
    }
  for (auto [x, y, bit] : plan.getSwaps()) {
    auto first = words[x], second = words[y];
    for (int lane = 0; lane < kWaveSize; ++lane)
      if (lane >> bit & 1)
        std::swap(first[lane], second[lane ^ 1 << bit]);
    words.insert(words.end(), {first, second});
  }
  for (const StorePlan::Store &store : plan.getStores())
    for (int lane = 0; lane < kWaveSize; ++lane) {
      Coord place = add(store.coord, getCoord(store.lanes, lane));
      for (unsigned word : store.words) {
        EXPECT_EQ(words[word][lane], place);
        stored.insert(place);
        place[1] += perWord;
      }
    }
  EXPECT_EQ(stored, held);
  return plan.getStores().size();
}

/// A lane has four columns of a row, and of each further `size` columns.
Layout getExchanged(int64_t size) {
  Layout layout;
  appendSteps(layout.registers, 1, 1, 4);
  appendSteps(layout.lanes, 0, 1, size);
  appendSteps(layout.lanes, 1, 4, kWaveSize / size);
  return layout;
}

TEST(StorePlan, StoresEveryWordOfAnyNumberOfAccumulators) {
  for (auto leftovers : {StorePlan::Leftovers::StayNarrow,
                         StorePlan::Leftovers::SwapWithThemselves})
    for (int64_t rows = 1; rows <= 3; ++rows)
      for (int64_t cols = 1; cols <= 5; ++cols) {
        SmallVector<Coord> starts;
        for (int64_t i = 0; i < rows * cols; ++i)
          starts.push_back({i / cols * 16, i % cols * 16});
        EXPECT_EQ(carryOut(getExchanged(16), starts, 32, leftovers),
                  starts.size());
        EXPECT_EQ(carryOut(getExchanged(16), starts, 16, leftovers),
                  (starts.size() + 1) / 2);
        size_t ofBytes = carryOut(getExchanged(16), starts, 8, leftovers);
        EXPECT_TRUE(cols != 4 || ofBytes == size_t(rows));
      }
}

TEST(StorePlan, SwapsBetweenWordsThatALaneAlreadyHolds) {
  Layout layout = getExchanged(32);
  layout.registers.push_back(Digit::along(1, 8));
  auto stay = StorePlan::Leftovers::StayNarrow;
  EXPECT_EQ(carryOut(layout, {{0, 0}, {0, 16}}, 8, stay), 1u);
  EXPECT_EQ(carryOut(layout, {{0, 0}}, 8, stay), 2u);
}
} // namespace
