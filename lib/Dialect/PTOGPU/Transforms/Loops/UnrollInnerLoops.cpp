//===- UnrollInnerLoops.cpp - Flatten a step's slices into its loop -------===//

#include "Dialect/PTOGPU/Transforms/Transforms.h"

using namespace mlir;
using namespace mlir::ptogpu;

/// Of the unrolled loop.
static constexpr uint64_t kMaxProducts = 16;

static void unroll(scf::ForOp loop, bool mayLoad) {
  auto outer = loop->getParentOfType<scf::ForOp>();
  uint64_t trips = getConstantTripCount(loop).value_or(UINT64_MAX);
  uint64_t products = 0;
  loop->walk([&](MmaOp) { ++products; });
  if (products == 0 || trips > kMaxProducts / products || !outer ||
      !contains<CopyOp>(outer))
    return;
  // A loop that stores is one over tiles, and not over k.
  if (!getGlobalAccesses(loop).empty() &&
      (!mayLoad || llvm::any_of(getGlobalAccesses(outer),
                                [](const Access &a) { return a.isWrite; })))
    return;

  ImplicitLocOpBuilder b(loop.getLoc(), loop);
  SmallVector<Value> carried = loop.getInitArgs();
  for (uint64_t trip = 0; trip < trips; ++trip)
    carried = cloneTrip(
        b, loop, Int(b, loop.getStep()) * trip + loop.getLowerBound(), carried);
  loop.replaceAllUsesWith(carried);
  loop.erase();
}

void ptogpu::unrollInnerLoops(Kernel &kernel, bool mayLoad) {
  kernel.function->walk([&](scf::ForOp loop) { unroll(loop, mayLoad); });
}

namespace mlir::ptogpu {
#define GEN_PASS_DEF_UNROLLINNERLOOPS
#include "pto/Dialect/PTOGPU/Transforms/Passes.h.inc"
} // namespace mlir::ptogpu

namespace {
struct UnrollInnerLoopsPass final
    : ptogpu::impl::UnrollInnerLoopsBase<UnrollInnerLoopsPass> {
  void runOnOperation() override {
    auto run = [&](Kernel &kernel) {
      unrollInnerLoops(kernel, /*mayLoad=*/false);
      return success();
    };
    if (failed(forEachKernel(getOperation(), Needs::Structure, run)))
      signalPassFailure();
  }
};
} // namespace
