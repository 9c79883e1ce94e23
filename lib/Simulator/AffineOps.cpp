//===- AffineOps.cpp - The loops, branches and maps of the affine dialect -===//

#include "mlir/Dialect/Affine/IR/AffineOps.h"

#include "Interpreter.h"
#include "mlir/IR/IntegerSet.h"

using namespace mlir;
using namespace mlir::affine;
using namespace mlir::pto;
using namespace mlir::pto::sim;

namespace {
/// Computes the affine expressions of one op.
struct Evaluator {
  int64_t evaluate(AffineExpr expr, unsigned numDims, ValueRange operands);
  int64_t getExtremum(AffineMap map, ValueRange operands, bool isMin);
  /// Fails if a value was undefined, or if one that `isDecisive` overflowed.
  LogicalResult finish(bool isDecisive);

  Interpreter &in;
  Operation *op;
  bool overflowed = false;
  bool hasBadDivisor = false;
};
} // namespace

int64_t Evaluator::evaluate(AffineExpr expr, unsigned numDims,
                            ValueRange operands) {
  if (auto number = dyn_cast<AffineConstantExpr>(expr))
    return number.getValue();
  if (auto dim = dyn_cast<AffineDimExpr>(expr))
    return in.getInteger(operands[dim.getPosition()]);
  if (auto symbol = dyn_cast<AffineSymbolExpr>(expr))
    return in.getInteger(operands[numDims + symbol.getPosition()]);

  auto binary = cast<AffineBinaryOpExpr>(expr);
  int64_t a = evaluate(binary.getLHS(), numDims, operands);
  int64_t b = evaluate(binary.getRHS(), numDims, operands);
  AffineExprKind kind = expr.getKind();
  if (kind == AffineExprKind::Add || kind == AffineExprKind::Mul) {
    overflowed |= kind == AffineExprKind::Add ? llvm::AddOverflow(a, b, a)
                                              : llvm::MulOverflow(a, b, a);
    return a;
  }
  if (b < 1) {
    hasBadDivisor = true;
    return 0;
  }
  if (kind == AffineExprKind::Mod)
    return llvm::mod(a, b);
  return kind == AffineExprKind::CeilDiv ? llvm::divideCeilSigned(a, b)
                                         : llvm::divideFloorSigned(a, b);
}

int64_t Evaluator::getExtremum(AffineMap map, ValueRange operands, bool isMin) {
  int64_t extremum = isMin ? INT64_MAX : INT64_MIN;
  for (AffineExpr result : map.getResults()) {
    int64_t value = evaluate(result, map.getNumDims(), operands);
    extremum = isMin ? std::min(extremum, value) : std::max(extremum, value);
  }
  return extremum;
}

LogicalResult Evaluator::finish(bool isDecisive) {
  if (hasBadDivisor)
    return in.fail(Fault::Kind::Invalid, op,
                   "divides by a number that is not positive");
  if (overflowed && isDecisive)
    return Overflows::report(in, op, op);
  if (overflowed && in.isEnabled(Check::Overflow))
    in.getOverflows().setOrigin(op->getResult(0), op);
  return success();
}

template <typename OpTy>
  requires llvm::is_one_of<OpTy, AffineApplyOp, AffineMinOp, AffineMaxOp>::value
static LogicalResult execute(Interpreter &in, OpTy op) {
  Evaluator evaluator = {in, op};
  in.set(op.getResult(),
         Bits(evaluator.getExtremum(op.getMap(), op->getOperands(),
                                    std::is_same_v<OpTy, AffineMinOp>)));
  return evaluator.finish(/*isDecisive=*/false);
}

static LogicalResult execute(Interpreter &in, AffineIfOp op) {
  Evaluator evaluator = {in, op};
  IntegerSet set = op.getIntegerSet();
  bool holds = true;
  for (auto [constraint, isEquality] :
       llvm::zip(set.getConstraints(), set.getEqFlags())) {
    int64_t value =
        evaluator.evaluate(constraint, set.getNumDims(), op->getOperands());
    holds &= isEquality ? value == 0 : value >= 0;
  }
  if (failed(evaluator.finish(/*isDecisive=*/true)))
    return failure();
  Region &region = holds ? op.getThenRegion() : op.getElseRegion();
  if (region.empty())
    return success();
  if (failed(in.runBlock(region.front())))
    return failure();
  in.forward(region.front().back().getOperands(), op.getResults());
  return success();
}

static LogicalResult execute(Interpreter &in, AffineForOp op) {
  Evaluator evaluator = {in, op};
  int64_t counter = evaluator.getExtremum(
      op.getLowerBoundMap(), op.getLowerBoundOperands(), /*isMin=*/false);
  int64_t end = evaluator.getExtremum(
      op.getUpperBoundMap(), op.getUpperBoundOperands(), /*isMin=*/true);
  if (failed(evaluator.finish(/*isDecisive=*/true)))
    return failure();
  in.forward(op.getInits(), op.getRegionIterArgs());
  for (bool wrapped = false; !wrapped && counter < end;
       wrapped = llvm::AddOverflow(counter, op.getStepAsInt(), counter)) {
    in.set(op.getInductionVar(), Bits(counter));
    if (failed(in.runBlock(*op.getBody())))
      return failure();
    in.forward(op.getYieldedValues(), op.getRegionIterArgs());
  }
  in.forward(op.getRegionIterArgs(), op.getResults());
  return success();
}

Handler sim::findAffineHandler(Operation *op) {
  if (isa<AffineYieldOp>(op))
    return [](Interpreter &, Operation *) { return success(); };
  return selectHandler<AffineApplyOp, AffineMinOp, AffineMaxOp, AffineIfOp,
                       AffineForOp>(
      op, [](Interpreter &in, auto op) { return execute(in, op); });
}
