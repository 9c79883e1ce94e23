//===- SimplifyWindows.cpp - Drop bounds that others imply ----------------===//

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

/// What a read leaves unspecified may as well be what its buffer has.
static LogicalResult dropReadBound(ReadOp read, PatternRewriter &rewriter) {
  ViewType view = read.getView().getType();
  for (unsigned dim : {0, 1}) {
    if (getFacts(read.getBound()[dim]).min >= view.getShape()[dim] ||
        !isFilledWhole(read))
      continue;
    ImplicitLocOpBuilder b(read.getLoc(), rewriter);
    Value end = Int::index(b, view.getShape()[dim]);
    rewriter.modifyOpInPlace(read,
                             [&] { read.getBoundMutable()[dim].set(end); });
    return success();
  }
  return failure();
}

/// Whether the factor and the scales of one side hold zeros beyond the depth of
/// `product`, as their matrices end there.
static bool endsWithMatrix(MmaOp product, unsigned side) {
  auto ends = [&](ProductOperand operand) {
    auto source = FactorSource::find(operand.skipCasts(), product);
    return source && !source->getFold() &&
           coversMatrix(product.getDepth(), *source, source->length,
                        source->per);
  };
  return llvm::all_of(ProductOperand::get(product, side), ends);
}

void ptogpu::unmaskSide(RewriterBase &rewriter, MmaOp product, unsigned side) {
  auto padded = getDialect(product).getPaddedAttrHelper();
  ImplicitLocOpBuilder b(product.getLoc(), rewriter);
  b.setInsertionPoint(product);
  rewriter.modifyOpInPlace(product, [&] {
    if (!isUnmasked(product, 1 - side))
      return padded.setAttr(product, b.getI64IntegerAttr(side));
    product.getDepthMutable().set(Int::index(b, product.getK()));
    padded.removeAttr(product);
  });
}

bool ptogpu::isUnmasked(MmaOp product, unsigned side) {
  IntegerAttr padded =
      getDialect(product).getPaddedAttrHelper().getAttr(product);
  // A constant depth saves MFMAs.
  Facts depth = getFacts(product.getDepth());
  return depth.isConstant() || depth.min >= product.getK() ||
         (padded && padded.getInt() == side);
}

static LogicalResult dropImpliedDepth(MmaOp product,
                                      PatternRewriter &rewriter) {
  for (unsigned side : {0, 1}) {
    if (!isUnmasked(product, side) && endsWithMatrix(product, side)) {
      unmaskSide(rewriter, product, side);
      return success();
    }
  }
  return failure();
}

/// A valid shape that only the run knows lets a slice overhang, but most lie
/// inside anyway.
static LogicalResult dropOverhang(ReadOp read, PatternRewriter &rewriter) {
  if (!read.getOverhang() || read.getViewOp().getFold())
    return failure();
  for (unsigned dim : {0, 1}) {
    int64_t room =
        read.getView().getType().getShape()[dim] - getShape(read)[dim];
    if (!getFacts(read.getOrigin()[dim]).isWithin(0, room))
      return failure();
  }
  rewriter.modifyOpInPlace(read, [&] { read.setOverhang(false); });
  return success();
}

void ptogpu::populateWindowPatterns(RewritePatternSet &patterns) {
  patterns.add(dropImpliedExtent)
      .add(dropReadBound)
      .add(dropImpliedDepth)
      .add(dropOverhang);
}
