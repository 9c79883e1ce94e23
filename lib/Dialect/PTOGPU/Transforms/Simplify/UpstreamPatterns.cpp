//===- UpstreamPatterns.cpp - MLIR's canonicalizations that we trust ------===//

#include "Dialect/PTOGPU/Transforms/Transforms.h"

#include "mlir/Interfaces/ControlFlowInterfaces.h"

using namespace mlir;
using namespace mlir::ptogpu;

// Several canonicalizations of MLIR 22 miscompile, so we load only those of the
// ops whose forms our passes look at. `test/Dialect/PTOGPU/mlir-bugs.mlir`
// shows each bug, and fails once an upgrade has fixed it. The numbers are
// llvm-project's.
//
//   index_cast, index_castui   drop a cast to a narrow type (PR 189042)
//   scf.while                  WhileMoveIfDown mixes up values (PR 219458)
//   scf.for                    miscounts trips over half of a type (no report
//                              found; PR 178782 mends its relatives)
//   addi, subi, muli           keep `nsw` when they join constants (PR 189164)

namespace {
/// Applies a pattern only to the ops that it is right for.
class GuardedPattern final : public RewritePattern {
public:
  using Guard = bool (*)(Operation *);

  GuardedPattern(std::unique_ptr<RewritePattern> pattern, Guard isSafe)
      : RewritePattern(pattern->getRootKind()->getStringRef(),
                       pattern->getBenefit(), pattern->getContext()),
        pattern(std::move(pattern)), isSafe(isSafe) {}

  LogicalResult matchAndRewrite(Operation *op,
                                PatternRewriter &rewriter) const override {
    return isSafe(op) ? pattern->matchAndRewrite(op, rewriter) : failure();
  }

private:
  std::unique_ptr<RewritePattern> pattern;
  Guard isSafe;
};
} // namespace

template <typename... OpTs>
static void addCanonicalizations(RewritePatternSet &patterns) {
  (OpTs::getCanonicalizationPatterns(patterns, patterns.getContext()), ...);
}

template <typename... OpTs>
static void addGuarded(RewritePatternSet &patterns,
                       GuardedPattern::Guard isSafe) {
  RewritePatternSet upstream(patterns.getContext());
  addCanonicalizations<OpTs...>(upstream);
  for (std::unique_ptr<RewritePattern> &pattern : upstream.getNativePatterns())
    patterns.add<GuardedPattern>(std::move(pattern), isSafe);
}

static bool hasNoOverflowFlags(Operation *op) {
  auto flags = cast<arith::ArithIntegerOverflowFlagsInterface>(op);
  return !flags.hasNoSignedWrap() && !flags.hasNoUnsignedWrap();
}

/// Even the removal of unused results goes by upstream's count.
static bool isCountedRight(Operation *op) {
  auto loop = cast<scf::ForOp>(op);
  std::optional<APInt> theirs = loop.getStaticTripCount();
  return !theirs || (!theirs->isNegative() &&
                     getConstantTripCount(loop) == theirs->getLimitedValue());
}

void ptogpu::populateUpstreamPatterns(RewritePatternSet &patterns) {
  using namespace arith;
  addCanonicalizations<BitcastOp, CmpIOp, SelectOp, XOrIOp, scf::IfOp>(
      patterns);
  addGuarded<AddIOp, SubIOp, MulIOp>(patterns, hasNoOverflowFlags);
  addGuarded<scf::ForOp>(patterns, isCountedRight);
  populateRegionBranchOpInterfaceCanonicalizationPatterns(
      patterns, scf::WhileOp::getOperationName());
}
