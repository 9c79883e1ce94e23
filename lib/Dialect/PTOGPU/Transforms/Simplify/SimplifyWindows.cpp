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

/// Whether the factor and the scales of one side hold zeros beyond the depth of
/// `product`, as their matrices end there. Notes their sources.
static bool endsWithMatrix(MmaOp product, unsigned side,
                           SmallVectorImpl<FactorSource> &sources) {
  auto ends = [&](ProductOperand operand) {
    auto source = FactorSource::find(operand, product);
    if (!source || source->getFold())
      return false;
    sources.push_back(*source);
    return coversMatrix(product.getDepth(), *source, source->length,
                        source->per);
  };
  return llvm::all_of(ProductOperand::get(product, side), ends);
}

/// Such a side needs no mask, which would hold all of it in registers at once.
/// With two, the product may as well take all of k.
static LogicalResult dropImpliedDepth(MmaOp product,
                                      PatternRewriter &rewriter) {
  auto padded = product->getContext()
                    ->getLoadedDialect<PTOGPUDialect>()
                    ->getPaddedAttrHelper();
  // A constant depth saves MFMAs.
  Facts depth = getFacts(product.getDepth());
  if (depth.isConstant() || depth.min >= product.getK())
    return failure();
  std::array<SmallVector<FactorSource, 2>, 2> sources;
  auto sides = llvm::filter_to_vector(llvm::seq(2U), [&](unsigned side) {
    return endsWithMatrix(product, side, sources[side]);
  });
  if (sides.size() <= size_t(padded.isAttrPresent(product)))
    return failure();
  for (unsigned side : sides) {
    for (const FactorSource &source : sources[side]) {
      ImplicitLocOpBuilder b(source.read.getLoc(), rewriter);
      b.setInsertionPoint(source.read);
      Value end =
          Int::index(b, source.read.getView().getType().getShape()[source.dim]);
      rewriter.modifyOpInPlace(source.read, [&] {
        source.read.getBoundMutable()[source.dim].set(end);
      });
    }
  }
  ImplicitLocOpBuilder b(product.getLoc(), rewriter);
  rewriter.modifyOpInPlace(product, [&] {
    if (sides.size() == 1)
      return padded.setAttr(product, b.getI64IntegerAttr(sides.front()));
    product.getDepthMutable().set(Int::index(b, product.getK()));
    product->removeDiscardableAttr(padded.getName());
  });
  return success();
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
  patterns.add(dropImpliedExtent).add(dropImpliedDepth).add(dropOverhang);
}
