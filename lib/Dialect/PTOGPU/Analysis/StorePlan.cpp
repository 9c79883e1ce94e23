//===- StorePlan.cpp - The lane swaps that make wide stores ---------------===//

#include "StorePlan.h"

#include "llvm/ADT/STLExtras.h"

using namespace mlir;
using namespace mlir::ptogpu;

StoreWidth StoreWidth::choose(const Layout &layout, int64_t elementBits,
                              unsigned swappable) {
  StoreWidth width;
  for (; width.run * elementBits < kFullStoreBits; width.run *= 2) {
    if (llvm::is_contained(layout.registers, Digit::along(1, width.run)))
      continue;
    std::optional<unsigned> bit = layout.findLaneBit(1, width.run);
    if (!bit || !(swappable >> *bit & 1) || width.run * elementBits < kWordBits)
      break;
    width.swaps.push_back(static_cast<int32_t>(*bit));
  }
  return width;
}

/// Has each lane give half of two stores for the other halves of one, across a
/// lane bit that steps by `half` words. Afterwards that bit chooses the store.
StorePlan::Store StorePlan::join(const Store &x, const Store &y, unsigned bit,
                                 size_t half) {
  Store joined = {x.coord, x.lanes};
  joined.lanes[bit].stride = {y.coord[0] - x.coord[0], y.coord[1] - x.coord[1]};
  joined.words.resize(2 * x.words.size());
  for (size_t i = 0; i < x.words.size(); ++i) {
    size_t place = i / half * 2 * half + i % half;
    swaps.push_back({x.words[i], y.words[i], bit});
    joined.words[place] = numWords++;
    joined.words[place + half] = numWords++;
  }
  return joined;
}

/// Pairs stores along rows first, then what is left down the columns. One with
/// no partner goes to `leave`, or without that is paired with itself.
SmallVector<StorePlan::Store>
StorePlan::joinAll(ArrayRef<Store> narrow, unsigned bit, size_t half,
                   function_ref<void(const Store &)> leave) {
  SmallVector<Store> joined, left;
  while (!narrow.empty()) {
    bool hasPartner = narrow.size() >= 2 &&
                      narrow[0].lanes == narrow[1].lanes &&
                      narrow[0].coord[0] == narrow[1].coord[0];
    if (hasPartner)
      joined.push_back(join(narrow[0], narrow[1], bit, half));
    else
      left.push_back(narrow[0]);
    narrow = narrow.drop_front(1 + hasPartner);
  }
  for (ArrayRef<Store> rest = left; !rest.empty();) {
    // The lowering of tiles masks its edges, and needs strides of one sign.
    bool hasPartner = rest.size() >= 2 && rest[0].lanes == rest[1].lanes &&
                      rest[0].coord[0] < rest[1].coord[0] &&
                      rest[0].coord[1] <= rest[1].coord[1];
    if (!hasPartner && leave)
      leave(rest[0]);
    else
      joined.push_back(join(rest[0], rest[hasPartner], bit, half));
    rest = rest.drop_front(1 + hasPartner);
  }
  return joined;
}

StorePlan::StorePlan(ArrayRef<Digit> lanes, ArrayRef<Coord> starts,
                     int64_t held, int64_t perWord, ArrayRef<int32_t> laneBits,
                     Leftovers leftovers) {
  for (Coord start : starts) {
    stores.push_back({start, Digits(lanes)});
    for (int64_t i = 0; i < held; i += perWord)
      stores.back().words.push_back(numWords++);
  }

  SmallVector<Store> narrow;
  for (int32_t bit : laneBits) {
    int64_t step = lanes[bit].stride[1];
    size_t half = step / perWord;
    // Without the swap, the partner's words are gaps between this lane's.
    auto split = [&](const Store &store) {
      Coord coord = store.coord;
      for (ArrayRef<unsigned> rest = store.words; !rest.empty();
           rest = rest.drop_front(half), coord[1] += 2 * step)
        narrow.push_back({coord, store.lanes,
                          SmallVector<unsigned, 4>(rest.take_front(half))});
    };
    stores = leftovers == Leftovers::StayNarrow
                 ? joinAll(stores, bit, half, split)
                 : joinAll(stores, bit, half, nullptr);
  }
  llvm::append_range(stores, narrow);
}
