//===- MergeProducts.cpp - Join what the language makes authors split -----===//

#include "Dialect/PTOGPU/Transforms/Transforms.h"

#include "mlir/IR/Matchers.h"
#include "mlir/IR/PatternMatch.h"

using namespace mlir;
using namespace mlir::ptogpu;

/// The product that `block` yields, if all else in it is cheap to run anyway.
static MmaOp getOnlyProduct(Block &block) {
  auto product = block.getTerminator()->getOperand(0).getDefiningOp<MmaOp>();
  for (Operation &op : block.without_terminator())
    if (&op != product && (!isPure(&op) || contains<MmaOp>(&op)))
      return nullptr;
  return product && product->getBlock() == &block ? product : nullptr;
}

/// Two products of the same factors become one, with a choice of addend.
static LogicalResult mergeProducts(scf::IfOp branch,
                                   PatternRewriter &rewriter) {
  if (branch.getNumResults() != 1)
    return failure();
  MmaOp first = getOnlyProduct(*branch.thenBlock());
  MmaOp second = getOnlyProduct(*branch.elseBlock());
  if (!first || !second || first.getProperties() != second.getProperties() ||
      first.isScaled() != second.isScaled())
    return failure();
  for (OpOperand &operand : first->getOpOperands())
    if (&operand != &first.getAccMutable() &&
        operand.get() != second->getOperand(operand.getOperandNumber()))
      return failure();

  for (Block *block : {branch.thenBlock(), branch.elseBlock()})
    for (Operation &op :
         llvm::make_early_inc_range(block->without_terminator()))
      rewriter.moveOpBefore(&op, branch);
  Value addend =
      arith::SelectOp::create(rewriter, branch.getLoc(), branch.getCondition(),
                              first.getAcc(), second.getAcc());
  auto merged = cast<MmaOp>(rewriter.clone(*second));
  rewriter.modifyOpInPlace(merged, [&] { merged.getAccMutable().set(addend); });
  rewriter.replaceOp(branch, merged);
  return success();
}

/// Once its tiles are values, the two halves of a ping-pong loop are alike.
static LogicalResult mergeEqualBranches(scf::IfOp branch,
                                        PatternRewriter &rewriter) {
  if (!branch.elseBlock() ||
      !OperationEquivalence::isRegionEquivalentTo(
          &branch.getThenRegion(), &branch.getElseRegion(),
          OperationEquivalence::IgnoreLocations))
    return failure();
  scf::YieldOp yield = branch.thenYield();
  rewriter.inlineBlockBefore(branch.thenBlock(), branch);
  rewriter.replaceOp(branch, yield.getOperands());
  rewriter.eraseOp(yield);
  return success();
}

/// A running total in a `vec` tile cannot be the accumulator of a `pto` matmul,
/// so kernels multiply and then add. Here the total starts the sum instead,
/// whose order is unspecified anyway.
static LogicalResult accumulateInPlace(arith::AddFOp add,
                                       PatternRewriter &rewriter) {
  auto loop = dyn_cast<scf::ForOp>(add->getParentOp());
  if (!loop || !llvm::is_contained(loop.getYieldedValues(), add.getResult()))
    return failure();
  for (unsigned i : {0, 1}) {
    auto product = add->getOperand(i).getDefiningOp<MmaOp>();
    if (!product || !product->hasOneUse() ||
        product->getBlock() != add->getBlock() ||
        !matchPattern(product.getAcc(), m_PosZeroFloat()))
      continue;
    auto joined = cast<MmaOp>(rewriter.clone(*product));
    rewriter.modifyOpInPlace(
        joined, [&] { joined.getAccMutable().set(add->getOperand(1 - i)); });
    rewriter.replaceOp(add, joined);
    return success();
  }
  return failure();
}

void ptogpu::populateProductPatterns(RewritePatternSet &patterns) {
  patterns.add(mergeProducts).add(accumulateInPlace).add(mergeEqualBranches);
}
