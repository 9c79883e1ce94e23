//===- StorePlan.h - The lane swaps that make wide stores -------*- C++ -*-===//
//
// Says which lanes trade which words so that each is left with adjacent ones.
// It holds no IR: tiles bring their layout, and the stores of other dialects
// the one that their addresses are proved to have. For two runs of two words,
//
//   words 0 1 at [0, 0]     swap 0, 2 -> 4, 5     words 4 6 5 7 at [0, 0],
//   words 2 3 at [0, 16]    swap 1, 3 -> 6, 7     and lane bit 4 steps by 16
//
//===----------------------------------------------------------------------===//

#ifndef PTO_LIB_DIALECT_PTOGPU_ANALYSIS_STOREPLAN_H
#define PTO_LIB_DIALECT_PTOGPU_ANALYSIS_STOREPLAN_H

#include "pto/Dialect/PTOGPU/IR/Layout.h"

namespace mlir::ptogpu {

/// The most that a lane stores in one instruction.
constexpr int64_t kFullStoreBits = 128;
/// What a swap moves.
constexpr int64_t kWordBits = 32;
/// The lane bits that have a swap instruction, as a mask.
constexpr unsigned kSwappableLaneBits = 1 << 4 | 1 << 5;

/// How many adjacent columns a lane can store, and by which swaps.
struct StoreWidth {
  /// Swaps only the lane bits in the mask `swappable`.
  static StoreWidth choose(const Layout &layout, int64_t elementBits,
                           unsigned swappable);

  /// How many of the columns a lane holds before the swaps.
  int64_t getHeld() const { return run >> swaps.size(); }

  int64_t run = 1;
  SmallVector<int32_t, 2> swaps;
};

class StorePlan {
public:
  /// Words that each lane stores in one instruction.
  struct Store {
    /// Where lane 0 has the first element, and what other lanes add. Lanes that
    /// differ in a bit without a stride hold the same bytes.
    Coord coord;
    Digits lanes;
    SmallVector<unsigned, 4> words;
  };

  /// Gives two new words, numbered after all earlier ones. Where the lane bit
  /// is clear they are the lane's own `x` and its partner's, and elsewhere the
  /// partner's `y` and its own.
  struct Swap {
    unsigned x, y, bit;
  };

  /// What becomes of words that find no others to trade with.
  enum class Leftovers : uint8_t { SwapWithThemselves, StayNarrow };

  /// Each lane starts with `held` elements for each of `starts`, which are in
  /// the order of memory. They are packed into words, numbered from zero.
  StorePlan(ArrayRef<Digit> lanes, ArrayRef<Coord> starts, int64_t held,
            int64_t perWord, ArrayRef<int32_t> laneBits, Leftovers leftovers);

  ArrayRef<Swap> getSwaps() const { return swaps; }
  ArrayRef<Store> getStores() const { return stores; }

private:
  Store join(const Store &x, const Store &y, unsigned bit, size_t half);
  SmallVector<Store> joinAll(ArrayRef<Store> narrow, unsigned bit, size_t half,
                             function_ref<void(const Store &)> leave);

  unsigned numWords = 0;
  SmallVector<Swap> swaps;
  SmallVector<Store> stores;
};

} // namespace mlir::ptogpu

#endif // PTO_LIB_DIALECT_PTOGPU_ANALYSIS_STOREPLAN_H
