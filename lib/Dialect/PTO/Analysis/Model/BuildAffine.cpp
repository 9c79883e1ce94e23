//===- BuildAffine.cpp - The symbolic meaning of the affine dialect -------===//

#include "ProgramBuilder.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/IR/IntegerSet.h"

namespace mlir::pto::ordering {

Expr ProgramBuilder::computeAffine(AffineExpr expr, unsigned numDims,
                                   ValueRange operands) {
  if (auto number = dyn_cast<AffineConstantExpr>(expr))
    return constant(number.getValue());
  if (auto dim = dyn_cast<AffineDimExpr>(expr))
    return getInteger(operands[dim.getPosition()]);
  if (auto symbol = dyn_cast<AffineSymbolExpr>(expr))
    return getInteger(operands[numDims + symbol.getPosition()]);

  auto binary = cast<AffineBinaryOpExpr>(expr);
  Expr a = computeAffine(binary.getLHS(), numDims, operands);
  Expr b = computeAffine(binary.getRHS(), numDims, operands);
  AffineExprKind kind = expr.getKind();
  if (kind == AffineExprKind::Add || kind == AffineExprKind::Mul) {
    Expr value = kind == AffineExprKind::Add ? a + b : a * b;
    require(value, INT64_MIN, INT64_MAX);
    return value;
  }
  // The dialect defines division by positive numbers only.
  require(b, 1, INT64_MAX);
  if (kind == AffineExprKind::Mod)
    return floorMod(a, b);
  return floorDiv(kind == AffineExprKind::CeilDiv ? a + b - 1 : a, b);
}

Expr ProgramBuilder::computeExtremum(AffineMap map, ValueRange operands,
                                     bool isMin) {
  Expr extremum;
  for (AffineExpr result : map.getResults()) {
    Expr value = computeAffine(result, map.getNumDims(), operands);
    extremum = !extremum ? value
               : isMin   ? min(extremum, value)
                         : max(extremum, value);
    extremum = limitSize(extremum, {});
  }
  return extremum;
}

bool ProgramBuilder::visitAffine(Operation *op) {
  using namespace affine;
  if (auto loop = dyn_cast<AffineForOp>(op)) {
    visitCounted(
        loop,
        Counter{loop.getInductionVar(),
                computeExtremum(loop.getLowerBoundMap(),
                                loop.getLowerBoundOperands(), /*isMin=*/false),
                computeExtremum(loop.getUpperBoundMap(),
                                loop.getUpperBoundOperands(), /*isMin=*/true),
                constant(loop.getStepAsInt())});
  } else if (auto branch = dyn_cast<AffineIfOp>(op)) {
    IntegerSet set = branch.getIntegerSet();
    Expr zero = constant(0), holds = constant(1);
    for (auto [constraint, isEquality] :
         llvm::zip(set.getConstraints(), set.getEqFlags())) {
      Expr value =
          computeAffine(constraint, set.getNumDims(), op->getOperands());
      holds = choose(isEquality ? isEqual(value, zero) : isAtLeast(value, zero),
                     holds, zero);
      holds = limitSize(holds, {0, 1});
    }
    visitChoice(op, holds, {&branch.getThenRegion(), &branch.getElseRegion()});
  } else if (isa<AffineApplyOp, AffineMinOp, AffineMaxOp>(op)) {
    AffineMap map = op->getAttrOfType<AffineMapAttr>("map").getValue();
    define(op->getResult(0),
           {computeExtremum(map, op->getOperands(), isa<AffineMinOp>(op))});
  } else {
    return false;
  }
  return true;
}

} // namespace mlir::pto::ordering
