//===- ArrangeSoftmax.cpp - One order for the steps of attention ----------===//

#include "Dialect/PTOGPU/Transforms/Transforms.h"

#include "Dialect/PTOGPU/Analysis/Softmax.h"

#include "mlir/IR/Matchers.h"
#include "mlir/IR/PatternMatch.h"

using namespace mlir;
using namespace mlir::ptogpu;

/// A causal mask, or the far edge of a sliding window, leaves the scores of
/// most trips as they are.
static LogicalResult branchOnDiagonal(arith::SelectOp select,
                                      PatternRewriter &rewriter) {
  auto loop = dyn_cast<scf::ForOp>(select->getParentOp());
  auto merge = select.getCondition().getDefiningOp<MergeOp>();
  Value mask = merge ? merge.getInside() : select.getCondition();
  auto inverse = mask.getDefiningOp<arith::XOrIOp>();
  if (inverse && !matchPattern(inverse.getRhs(), m_One()))
    return failure();
  auto triangle =
      (inverse ? inverse.getLhs() : mask).getDefiningOp<TriangleOp>();
  // A tile of ones and zeros is still on its way to be a mask.
  if (!loop || !triangle || matchPattern(select.getTrueValue(), m_Constant()) ||
      !hasSoftmax(loop) ||
      getIncrement(triangle.getDiagonal(), loop).value_or(0) == 0)
    return failure();
  ImplicitLocOpBuilder b(select.getLoc(), rewriter);
  auto [rows, cols] = getShape(select);
  Int diagonal(b, triangle.getDiagonal());
  Int hides = inverse ? diagonal > -rows : diagonal < cols - 1;
  if (merge)
    hides = hides | (Int(b, merge.getRows()) < rows) |
            (Int(b, merge.getCols()) < cols);
  if (hides.isTrue())
    return failure();
  rewriter.replaceOp(
      select, buildUpdateIf(b, hides, select.getTrueValue(), [&] {
        IRMapping mapping;
        for (Operation *op :
             std::array<Operation *, 3>{triangle, inverse, merge})
          if (op)
            b.clone(*op, mapping);
        return SmallVector<Value>(b.clone(*select, mapping)->getResults());
      }));
  return success();
}

/// The total shrinks in a branch. Before the weights, that joins the softmax's
/// other branches. After them, it would part them from the MFMAs that they can
/// run under.
static LogicalResult shrinkBeforeWeights(arith::MulFOp op,
                                         PatternRewriter &rewriter) {
  if (llvm::none_of(op->getOperands(), isShrink))
    return failure();
  Operation *weights = op;
  while (weights && !Weights::match(weights))
    weights = weights->getPrevNode();
  if (!weights)
    return failure();
  SmallVector<Operation *> slice = getSliceWithin(
      op.getResult(), weights->getIterator(), std::next(op->getIterator()));
  if (llvm::any_of(slice, [&](Operation *step) {
        return step == weights || !isPure(step) || step->getNumRegions() != 0 ||
               isa<MmaOp>(step);
      }))
    return failure();
  for (Operation *step : slice)
    rewriter.moveOpBefore(step, weights);
  return success();
}

/// The queries of a softmax stay in registers, even if each trip reads them.
/// Each wave has rows of its own, so they are few.
static LogicalResult hoistQueries(ReadOp read, PatternRewriter &rewriter) {
  auto loop = dyn_cast<scf::ForOp>(read->getParentOp());
  auto isLhsOfFreshSum = [](OpOperand &use) {
    auto product = dyn_cast<MmaOp>(use.getOwner());
    return product && &use == &product.getLhsMutable() &&
           matchPattern(product.getAcc(), m_Constant());
  };
  if (!loop || !llvm::all_of(read->getUses(), isLhsOfFreshSum) ||
      !llvm::all_of(read->getOperands(),
                    [&](Value operand) {
                      return loop.isDefinedOutsideOfLoop(operand);
                    }) ||
      !hasSoftmax(loop))
    return failure();
  // They should take no more than the sums of the second product do.
  bool areFew = llvm::any_of(loop.getResultTypes(), [&](Type type) {
    auto sums = dyn_cast<RankedTensorType>(type);
    return sums && sums.getNumElements() >= read.getType().getNumElements();
  });
  if (!areFew || llvm::any_of(getAccesses(read.getViewOp().getAlloc()),
                              [&](Operation *op) {
                                return !isRead(op) && loop->isAncestor(op);
                              }))
    return failure();
  rewriter.moveOpBefore(read, loop);
  return success();
}

void ptogpu::populateSoftmaxPatterns(RewritePatternSet &patterns) {
  patterns.add(branchOnDiagonal).add(shrinkBeforeWeights).add(hoistQueries);
}
