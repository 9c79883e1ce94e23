//===- UnrollInnerLoops.cpp - Flatten a step's slices into its loop -------===//

#include "Dialect/PTOGPU/Transforms/Transforms.h"

using namespace mlir;
using namespace mlir::ptogpu;

/// Of the unrolled loop.
static constexpr uint64_t kMaxProducts = 16;

static void unroll(scf::ForOp loop) {
  auto outer = loop->getParentOfType<scf::ForOp>();
  uint64_t trips = getConstantTripCount(loop).value_or(UINT64_MAX);
  uint64_t products = 0;
  loop->walk([&](MmaOp) { ++products; });
  if (products == 0 || trips > kMaxProducts / products || !outer ||
      !getGlobalAccesses(loop).empty() || !contains<CopyOp>(outer))
    return;

  ImplicitLocOpBuilder b(loop.getLoc(), loop);
  SmallVector<Value> carried = loop.getInitArgs();
  for (uint64_t trip = 0; trip < trips; ++trip)
    carried = cloneTrip(
        b, loop, Int(b, loop.getStep()) * trip + loop.getLowerBound(), carried);
  loop.replaceAllUsesWith(carried);
  loop.erase();
}

static LogicalResult unrollInnerLoops(Kernel &kernel) {
  kernel.function->walk([](scf::ForOp loop) { unroll(loop); });
  return success();
}

namespace mlir::ptogpu {
#define GEN_PASS_DEF_UNROLLINNERLOOPS
#include "pto/Dialect/PTOGPU/Transforms/Passes.h.inc"
} // namespace mlir::ptogpu

namespace {
struct UnrollInnerLoopsPass final
    : ptogpu::impl::UnrollInnerLoopsBase<UnrollInnerLoopsPass> {
  void runOnOperation() override {
    if (failed(
            forEachKernel(getOperation(), Needs::Structure, unrollInnerLoops)))
      signalPassFailure();
  }
};
} // namespace
