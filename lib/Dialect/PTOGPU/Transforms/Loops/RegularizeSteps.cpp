//===- RegularizeSteps.cpp - One product a trip, of a depth that suits ----===//
//
// Authors choose steps and slices for other hardware. Here a step wants rows of
// two segments of memory, or a power of two more: those fill the MFMAs, swizzle
// without conflicts, and leave MX scales whole words.
//
//===----------------------------------------------------------------------===//

#include "ProductLoop.h"

#include "Dialect/PTOGPU/Analysis/AccessPlans.h"

using namespace mlir;
using namespace mlir::ptogpu;

/// The depth at which the narrowest factor has rows of one segment.
static int64_t getSegmentDepth(const ProductLoop &loop, const Chip &chip) {
  int64_t depth = 0;
  for (const Feed &feed : loop.getFeeds())
    if (!feed.isScale())
      depth = std::max(depth, chip.costs.segmentBytes * 8 * feed.per /
                                  getElementBits(feed.read));
  return depth;
}

/// Whether rows of one segment are as good as those of two.
static bool isShortStepEnough(const ProductLoop &loop, int64_t depth,
                              Kernel &kernel) {
  // A trip of less cannot cover memory's latency, however many run ahead.
  constexpr int64_t kLongTripBytes = 16384;
  if (kernel.chip.directLoadBytes < ViewType::kChunkBytes ||
      !loop.fitsSlots(1, 2 * depth, kernel))
    return true;
  // Narrower factors would leave the widest MFMA half empty.
  return loop.getBytes(depth) >= kLongTripBytes &&
         llvm::all_of(loop.getFeeds(), [](const Feed &feed) {
           return getElementBits(feed.read) > 8;
         });
}

static int64_t chooseDepth(const ProductLoop &loop, Kernel &kernel) {
  int64_t depth = loop.getDepth(), least = getSegmentDepth(loop, kernel.chip);
  if (depth >= 2 * least && llvm::isPowerOf2_64(depth))
    return depth;
  // Two such trips would be as long as a short loop is.
  if (std::optional<uint64_t> trips = getConstantTripCount(loop.getLoop());
      trips && *trips <= uint64_t(least / depth))
    return *trips <= 1 ? depth : least;
  return isShortStepEnough(loop, least, kernel) ? least : 2 * least;
}

/// Whether a thin MX product would have a factor that can skip LDS, with twice
/// the `depth`. That leaves LDS to the scales, whose rows are then twice as
/// long.
static bool streamsIfDoubled(const ProductLoop &loop, int64_t depth,
                             const Kernel &kernel) {
  // With fewer, half a step of zeros would cost more than is gained.
  constexpr uint64_t kManyTrips = 8;
  uint64_t trips = getConstantTripCount(loop.getLoop()).value_or(kManyTrips);
  MmaOp product = loop.getProducts().front();
  if (loop.getProducts().size() != 1 || !product.isScaled() ||
      (trips < kManyTrips && trips * loop.getDepth() % (2 * depth) != 0) ||
      llvm::any_of(loop.getFeeds(),
                   [](const Feed &f) { return f.getWindowDim() != 1; }))
    return false;
  unsigned side = getShape(product)[1] >= getShape(product)[0];
  auto countBytes = [&](unsigned side) {
    return getShape(product)[side] * depth *
           getElementBits(product.getFactor(side)) / product.getPacking(side) /
           8;
  };
  int64_t inFlight = kernel.chip.costs.bytesInFlight;
  int64_t wide = countBytes(side), other = countBytes(1 - side);
  // Shuffled scales have long rows anyway, so only the room in LDS would count.
  if (llvm::any_of(loop.getFeeds(),
                   [](const Feed &f) { return f.blocks.has_value(); }) &&
      8 * other <= inFlight)
    return false;
  // A step that is too short to keep memory busy has more to gain.
  int64_t mostOther = wide + other < inFlight ? 3 * inFlight / 8 : inFlight / 3;
  return getShape(product)[side] % (product.getSize() * kernel.waves) == 0 &&
         inFlight / 2 <= wide && wide <= inFlight && other <= mostOther;
}

/// Whether a longer step, however often it is halved, would not fit LDS, or
/// would leave no room to load ahead where there is now.
static bool losesSlots(const ProductLoop &loop, int64_t depth, Kernel &kernel) {
  while (loop.canHalve(depth))
    depth /= 2;
  int64_t slots = loop.fitsSlots(2, loop.getDepth(), kernel) ? 2 : 1;
  return depth > loop.getDepth() && !loop.fitsSlots(slots, depth, kernel);
}

void ptogpu::regularizeSteps(Kernel &kernel, bool remarks) {
  for (scf::ForOp candidate : kernel.collect<scf::ForOp>()) {
    Location location = candidate.getLoc();
    std::optional<ProductLoop> loop = ProductLoop::match(candidate);
    if (!loop) {
      if (!(loop = ProductLoop::straighten(candidate)))
        continue;
      if (remarks)
        emitRemark(location, "this loop takes its steps along k in order");
    }
    int64_t depth = chooseDepth(*loop, kernel);
    if (streamsIfDoubled(*loop, depth, kernel))
      depth *= 2;
    if ((depth == loop->getDepth() && loop->isWhole()) ||
        !loop->canTake(depth) || losesSlots(*loop, depth, kernel) ||
        !llvm::all_of(loop->getFeeds(), [&](const Feed &feed) {
          return CopyPlan::get(feed.window, feed.getView(depth), kernel);
        }))
      continue;
    if (remarks && depth != loop->getDepth())
      emitRemark(location) << "this loop takes " << depth
                           << " of k on each trip, and not "
                           << loop->getDepth();
    std::move(*loop).rebuild(depth);
  }
}

namespace mlir::ptogpu {
#define GEN_PASS_DEF_REGULARIZESTEPS
#include "pto/Dialect/PTOGPU/Transforms/Passes.h.inc"
} // namespace mlir::ptogpu

namespace {
struct RegularizeStepsPass final
    : ptogpu::impl::RegularizeStepsBase<RegularizeStepsPass> {
  using Base::Base;

  void runOnOperation() override {
    auto run = [&](Kernel &kernel) {
      regularizeSteps(kernel, remarks);
      return success();
    };
    if (failed(forEachKernel(getOperation(), Needs::Structure, run)))
      signalPassFailure();
  }
};
} // namespace
