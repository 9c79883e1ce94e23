//===- HalveSteps.cpp - Take half of k on each trip, if LDS is short ------===//

#include "ProductLoop.h"

#include "Dialect/PTOGPU/Analysis/Streams.h"
#include "Dialect/PTOGPU/Analysis/TripCost.h"

using namespace mlir;
using namespace mlir::ptogpu;

/// Whether memory sets the pace or nearly, but would idle with two slots, as
/// one step is too short to cover the latency and the products of the other.
static bool needsThreeSlots(const ProductLoop &loop, const Kernel &kernel) {
  const pto::amdgpu::IssueCosts &costs = kernel.chip.costs;
  // With narrow loads, issuing them sets the pace. And loads into registers
  // run just one trip ahead.
  if (kernel.chip.directLoadBytes < ViewType::kChunkBytes || loop.loadsShared())
    return false;
  bool isScaled = false;
  for (const Feed &feed : loop.getFeeds()) {
    ViewType view = feed.getView(loop.getDepth());
    isScaled |= feed.isScale();
    // Rows of less than a segment would take memory just as long.
    if (feed.getWindowDim() != 1 ||
        (!feed.isScale() && view.getRowBytes() < 2 * costs.segmentBytes))
      return false;
    // Nor can many scales be fetched in bands, once they are padded.
    if (feed.isScale() && view.getRows() > 2 * kWaveSize &&
        view.getSizeInBytes() / 2 % (4 * kWaveSize) != 0)
      return false;
  }
  int64_t memory = estimateMemoryCycles(loop.getLoop(), kernel), products = 0;
  for (MmaOp product : loop.getProducts())
    products += estimateProductCycles(product, kernel);
  // Half as many scales in a row take more instructions to fetch.
  return (isScaled ? 8 : 7) * products <= 8 * memory &&
         memory < products + costs.memoryLatency;
}

/// Returns the new loop, if there is one.
static scf::ForOp halveStep(scf::ForOp candidate, Kernel &kernel) {
  std::optional<ProductLoop> loop = ProductLoop::match(candidate);
  // A stream needs no LDS.
  if (!loop || !loop->isWhole() || !loop->canHalve(loop->getDepth()) ||
      llvm::any_of(loop->getProducts(), getUnsharedSide))
    return nullptr;
  int64_t depth = loop->getDepth();
  if (loop->fitsSlots(needsThreeSlots(*loop, kernel) ? 3 : 2, depth, kernel))
    return nullptr;
  return std::move(*loop).rebuild(depth / 2);
}

static LogicalResult halveSteps(Kernel &kernel) {
  for (scf::ForOp loop : kernel.collect<scf::ForOp>())
    while (loop)
      loop = halveStep(loop, kernel);
  return success();
}

namespace mlir::ptogpu {
#define GEN_PASS_DEF_HALVESTEPS
#include "pto/Dialect/PTOGPU/Transforms/Passes.h.inc"
} // namespace mlir::ptogpu

namespace {
struct HalveStepsPass final : ptogpu::impl::HalveStepsBase<HalveStepsPass> {
  void runOnOperation() override {
    if (failed(forEachKernel(getOperation(), Needs::Structure, halveSteps)))
      signalPassFailure();
  }
};
} // namespace
