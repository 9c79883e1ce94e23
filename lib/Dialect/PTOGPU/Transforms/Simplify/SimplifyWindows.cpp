//===- SimplifyWindows.cpp - Drop extents that the matrix implies ---------===//

#include "Dialect/PTOGPU/Transforms/Transforms.h"

#include "Dialect/PTOGPU/Analysis/Coverage.h"

#include "mlir/IR/PatternMatch.h"

using namespace mlir;
using namespace mlir::ptogpu;

/// An extent that is only less than its most where the matrix ends.
static LogicalResult dropImpliedExtent(WindowOp window,
                                       PatternRewriter &rewriter) {
  for (unsigned dim : {0, 1}) {
    Value extent = window.getExtent()[dim];
    Facts facts = getFacts(extent);
    if (facts.isConstant() || facts.max <= 0 || facts.max > INT32_MAX ||
        !coversMatrix(extent, {window, dim}, facts.max))
      continue;
    ImplicitLocOpBuilder b(window.getLoc(), rewriter);
    Value most = Int::index(b, facts.max);
    rewriter.modifyOpInPlace(window,
                             [&] { window.getExtentMutable()[dim].set(most); });
    return success();
  }
  return failure();
}

void ptogpu::populateWindowPatterns(RewritePatternSet &patterns) {
  patterns.add(dropImpliedExtent);
}
