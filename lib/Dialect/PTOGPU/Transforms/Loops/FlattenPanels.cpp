//===- FlattenPanels.cpp - One loop over k, for a nest over panels --------===//
//
// Kernels for Ascend load panels that are far larger than LDS, in nested loops
// and ahead of their use. The loop passes can make a plain loop of that, but
// only once the nest is unrolled. Where one of them then fails, the kernel is
// worse off than with its nest. So they are tried on a copy.
//
//===----------------------------------------------------------------------===//

#include "ProductLoop.h"

#include "Dialect/PTOGPU/Analysis/LdsPlan.h"

using namespace mlir;
using namespace mlir::ptogpu;

/// Whether `loop` is a short one that copies, within another over its sums.
static bool isNested(scf::ForOp loop) {
  auto outer = dyn_cast<scf::ForOp>(loop->getParentOp());
  return outer && isProductLoop(loop) && getConstantTripCount(loop) &&
         llvm::any_of(loop.getInitArgs(), [&](Value start) {
           return llvm::is_contained(outer.getRegionIterArgs(), start);
         });
}

bool ptogpu::flattenPanels(Kernel &kernel) {
  FrozenRewritePatternSet patterns =
      getSimplifyPatterns(kernel.function->getContext());
  unrollInnerLoops(kernel, /*mayLoad=*/true);
  simplify(kernel, patterns);
  sinkPrefetches(kernel);
  rerollFirstTrips(kernel);
  simplify(kernel, patterns);
  regularizeSteps(kernel, /*remarks=*/false);
  for (scf::ForOp candidate : kernel.collect<scf::ForOp>()) {
    if (!isProductLoop(candidate) || findLoadingInnerLoop(candidate))
      continue;
    std::optional<ProductLoop> loop = ProductLoop::match(candidate);
    if (!loop || !loop->isWhole())
      return false;
    // A factor may yet skip LDS, so the step stays as long as it can.
    for (int64_t depth = loop->getDepth();
         loop && loop->canHalve(depth) &&
         loop->getBytes(depth) > kernel.chip.ldsBytes;)
      loop = ProductLoop::match(std::move(*loop).rebuild(depth /= 2));
  }
  return fitsLds(kernel);
}

namespace mlir::ptogpu {
#define GEN_PASS_DEF_FLATTENPANELS
#include "pto/Dialect/PTOGPU/Transforms/Passes.h.inc"
} // namespace mlir::ptogpu

namespace {
struct FlattenPanelsPass final
    : ptogpu::impl::FlattenPanelsBase<FlattenPanelsPass> {
  void runOnOperation() override {
    auto run = [&](Kernel &kernel) {
      SmallVector<scf::ForOp> loops = kernel.collect<scf::ForOp>();
      if (llvm::none_of(loops, isProductLoop) ||
          (fitsLds(kernel) && llvm::none_of(loops, isNested)))
        return success();
      Trial trial(kernel);
      if (flattenPanels(trial))
        kernel.function.getFunctionBody().takeBody(
            trial.function.getFunctionBody());
      return success();
    };
    if (failed(forEachKernel(getOperation(), Needs::Structure, run)))
      signalPassFailure();
  }
};
} // namespace
