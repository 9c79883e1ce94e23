//===- MergeProducts.cpp - Let a product continue a running total ---------===//

#include "Dialect/PTOGPU/Transforms/Transforms.h"

#include "Dialect/PTOGPU/Analysis/Softmax.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/PatternMatch.h"

using namespace mlir;
using namespace mlir::ptogpu;

/// The product that `addend` is, if it starts from zero and only goes into
/// `sum`, which its loop carries.
static MmaOp findFreshProduct(Value addend, Operation *sum) {
  auto loop = dyn_cast<scf::ForOp>(sum->getParentOp());
  auto product = addend.getDefiningOp<MmaOp>();
  bool matches =
      loop && product && product->hasOneUse() &&
      llvm::is_contained(loop.getYieldedValues(), sum->getResult(0)) &&
      product->getBlock() == sum->getBlock() &&
      matchPattern(product.getAcc(), m_PosZeroFloat());
  return matches ? product : nullptr;
}

/// A running total in a `vec` tile cannot be the accumulator of a `pto` matmul,
/// so kernels multiply and then add. Here the total starts the sum instead,
/// whose order is unspecified anyway.
static LogicalResult accumulateInPlace(arith::AddFOp add,
                                       PatternRewriter &rewriter) {
  for (unsigned i : {0, 1}) {
    MmaOp product = findFreshProduct(add->getOperand(i), add);
    if (!product)
      continue;
    auto joined = cast<MmaOp>(rewriter.clone(*product));
    rewriter.modifyOpInPlace(
        joined, [&] { joined.getAccMutable().set(add->getOperand(1 - i)); });
    rewriter.replaceOp(add, joined);
    return success();
  }
  return failure();
}

/// So does the total of a softmax that shrinks in the same operation. Rounding
/// it once more is far below the error of the weights.
static LogicalResult unfuseShrinking(math::FmaOp fma,
                                     PatternRewriter &rewriter) {
  if (!isShrink(fma.getB()) || !findFreshProduct(fma.getC(), fma) ||
      !hasSoftmax(cast<scf::ForOp>(fma->getParentOp())))
    return failure();
  Value shrunk =
      arith::MulFOp::create(rewriter, fma.getLoc(), fma.getA(), fma.getB());
  rewriter.replaceOpWithNewOp<arith::AddFOp>(fma, shrunk, fma.getC());
  return success();
}

void ptogpu::populateProductPatterns(RewritePatternSet &patterns) {
  patterns.add(accumulateInPlace).add(unfuseShrinking);
}
