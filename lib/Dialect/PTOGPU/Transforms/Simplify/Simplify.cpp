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

namespace {
struct SimplifyPass final : ptogpu::impl::SimplifyBase<SimplifyPass> {
  LogicalResult initialize(MLIRContext *context) override {
    RewritePatternSet set(context);
    populateUpstreamPatterns(set);
    populateIntegerPatterns(set);
    populateLoopPatterns(set);
    populateWindowPatterns(set);
    populateChoicePatterns(set);
    populateBranchPatterns(set);
    populateProductPatterns(set);
    populateSoftmaxPatterns(set);
    patterns = std::move(set);
    return success();
  }

  /// Returns whether another round may find more.
  bool runRound(Operation *function) {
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

  void runOnOperation() override {
    constexpr int kMaxRounds = 4;
    auto simplify = [&](Kernel &kernel) {
      for (int round = 0; round < kMaxRounds; ++round)
        if (!runRound(kernel.function))
          break;
      return success();
    };
    if (failed(forEachKernel(getOperation(), Needs::Structure, simplify)))
      signalPassFailure();
  }

  FrozenRewritePatternSet patterns;
};
} // namespace
