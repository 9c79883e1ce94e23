//===- Simplify.cpp - Canonicalize with knowledge of integers and loops ---===//

#include "Dialect/PTOGPU/Transforms/Transforms.h"

#include "mlir/IR/Dominance.h"
#include "mlir/Transforms/CSE.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"
#include "mlir/Transforms/LoopInvariantCodeMotionUtils.h"

namespace mlir::ptogpu {
#define GEN_PASS_DEF_SIMPLIFY
#include "pto/Dialect/PTOGPU/Transforms/Passes.h.inc"
} // namespace mlir::ptogpu

using namespace mlir;
using namespace mlir::ptogpu;

FrozenRewritePatternSet ptogpu::getSimplifyPatterns(MLIRContext *context) {
  RewritePatternSet patterns(context);
  populateUpstreamPatterns(patterns);
  populateIntegerPatterns(patterns);
  populateLoopPatterns(patterns);
  populateWindowPatterns(patterns);
  populateChoicePatterns(patterns);
  populateBranchPatterns(patterns);
  populateProductPatterns(patterns);
  populateSoftmaxPatterns(patterns);
  return patterns;
}

/// Returns whether another round may find more.
static bool runRound(Operation *function,
                     const FrozenRewritePatternSet &patterns) {
  cutDeadCycles(function);
  bool rewritten = false, merged = false;
  GreedyRewriteConfig config;
  config.setUseTopDownTraversal().setRegionSimplificationLevel(
      GreedySimplifyRegionLevel::Disabled);
  (void)applyPatternsGreedily(function, patterns, config, &rewritten);

  size_t hoisted = 0;
  function->walk([&](LoopLikeOpInterface loop) {
    hoisted += moveLoopInvariantCode(loop);
  });
  IRRewriter rewriter(function);
  DominanceInfo dominance;
  eliminateCommonSubExpressions(rewriter, dominance, function, &merged);
  return rewritten || merged || hoisted != 0;
}

void ptogpu::simplify(Kernel &kernel, const FrozenRewritePatternSet &patterns) {
  constexpr int kMaxRounds = 4;
  for (int round = 0; round < kMaxRounds; ++round)
    if (!runRound(kernel.function, patterns))
      break;
}

LogicalResult ptogpu::rewriteAndSimplify(Operation *root,
                                         function_ref<bool(Kernel &)> rewrite) {
  return forEachKernel(root, Needs::Structure, [&](Kernel &kernel) {
    if (rewrite(kernel))
      simplify(kernel, getSimplifyPatterns(root->getContext()));
    return success();
  });
}

namespace {
struct SimplifyPass final : ptogpu::impl::SimplifyBase<SimplifyPass> {
  LogicalResult initialize(MLIRContext *context) override {
    patterns = getSimplifyPatterns(context);
    return success();
  }

  void runOnOperation() override {
    auto run = [&](Kernel &kernel) {
      simplify(kernel, patterns);
      return success();
    };
    if (failed(forEachKernel(getOperation(), Needs::Structure, run)))
      signalPassFailure();
  }

  FrozenRewritePatternSet patterns;
};
} // namespace
