//===- Caches.cpp - Where the loads of a launch are served ----------------===//
//
// Workgroup `w` runs on XCD `w % 8`, and the workgroups that an XCD holds at
// once move in step. All caches start cold.
//
//===----------------------------------------------------------------------===//

#include "Prediction/Caches.h"

#include <cmath>

using namespace llvm;
using namespace mlir::pto::emu;
using namespace mlir::pto::emu::timing;

namespace {
/// Keeps a line until as many others as it holds have come in since its last
/// use. That is close to a fully associative LRU cache.
class Cache {
public:
  explicit Cache(unsigned bytes) : capacity(bytes / kLineBytes) {}

  bool misses(uint64_t line) {
    auto [entry, isNew] = lastUses.try_emplace(line);
    bool isMiss = isNew || fills - entry->second >= capacity;
    fills += isMiss;
    entry->second = fills;
    return isMiss;
  }

  uint64_t fills = 0;

private:
  uint64_t capacity;
  DenseMap<uint64_t, uint64_t> lastUses;
};

/// Lines of the workgroups that an XCD holds at once.
struct RoundCounts {
  RegionCounts loaded = {}, pastL1 = {}, pastL2 = {};
};
} // namespace

static uint64_t getRegion(uint64_t line) {
  return AddressSpace::getRegion(line * kLineBytes);
}

/// Each of `traces` is the start of a workgroup that loads `lines` in all.
static RoundCounts playRound(ArrayRef<std::vector<uint64_t>> traces,
                             double lines, Cache &l2) {
  RoundCounts counts;
  std::vector<Cache> l1s(traces.size(), Cache(kL1Bytes));
  size_t longest = 0;
  for (const std::vector<uint64_t> &trace : traces)
    longest = std::max(longest, trace.size());

  uint64_t fillsBefore = l2.fills;
  for (size_t position = 0; position < longest; ++position) {
    for (auto [trace, l1] : zip(traces, l1s)) {
      if (position >= trace.size())
        continue;
      uint64_t line = trace[position], region = getRegion(line);
      ++counts.loaded[region];
      if (!l1.misses(line))
        continue;
      ++counts.pastL1[region];
      counts.pastL2[region] += l2.misses(line);
    }
  }
  // The rest of the loads would push lines out at the same rate.
  if (longest && lines > double(longest))
    l2.fills += uint64_t(double(l2.fills - fillsBefore) *
                         (lines / double(longest) - 1));
  return counts;
}

Misses mlir::pto::emu::modelCaches(const Dispatch &dispatch, Sampler &sampler,
                                   const RegionCounts &lines) {
  constexpr uint64_t kMaxTraces = 128;
  uint64_t total = dispatch.countWorkgroups();
  uint64_t perRound = uint64_t(dispatch.program.chip->computeUnits) *
                      dispatch.getResidentWorkgroups();

  // The second round stands for all later ones.
  Cache l2(kL2Bytes);
  std::array<RoundCounts, 2> rounds;
  for (auto [number, round] : enumerate(rounds)) {
    std::vector<std::vector<uint64_t>> traces;
    uint64_t end = std::min(total, (number + 1) * perRound);
    for (uint64_t index = number * perRound;
         index < end && traces.size() < kMaxTraces; index += kXcds)
      traces.push_back(sampler.traceLoads(index));
    round = playRound(traces, sum_of(lines), l2);
  }

  double firstShare = std::min(1.0, double(perRound) / double(total));
  Misses misses;
  for (auto [region, count] : enumerate(lines)) {
    auto getBytes = [&](RegionCounts RoundCounts::*past) {
      auto getRatio = [&](const RoundCounts &round, double otherwise) {
        double loaded = round.loaded[region];
        return loaded ? (round.*past)[region] / loaded : otherwise;
      };
      double first = getRatio(rounds[0], 1);
      return count * kLineBytes *
             std::lerp(getRatio(rounds[1], first), first, firstShare);
    };
    double pastL2 = getBytes(&RoundCounts::pastL2);
    misses.l1 += getBytes(&RoundCounts::pastL1);
    misses.l2 += pastL2;

    // A buffer comes from HBM once, and again as far as it overflows the cache.
    auto size = double(dispatch.memory.getSize(region));
    double once = std::min(pastL2, size / double(total));
    misses.lastLevel += once;
    if (size > kLastLevelBytes)
      misses.lastLevel += (pastL2 - once) * (1 - kLastLevelBytes / size);
  }
  return misses;
}
