//===- SimplifyIntegers.cpp - Fold what the facts about integers decide ---===//

#include "Dialect/PTOGPU/Transforms/Transforms.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/PatternMatch.h"

using namespace mlir;
using namespace mlir::ptogpu;
using arith::CmpIPredicate;

template <typename OpT>
static LogicalResult foldKnownResult(OpT op, PatternRewriter &rewriter) {
  Facts facts = getFacts(op.getResult());
  if (!facts.isConstant())
    return failure();
  ImplicitLocOpBuilder b(op.getLoc(), rewriter);
  rewriter.replaceOp(op, createInteger(b, op.getType(), facts.min));
  return success();
}

/// Replaces `op` by the operand that `Predicate` holds for against the other.
template <typename OpT, CmpIPredicate Predicate>
static LogicalResult foldKnownChoice(OpT op, PatternRewriter &rewriter) {
  for (unsigned i : {0, 1}) {
    if (decide(Predicate, op->getOperand(i), op->getOperand(1 - i)) == true) {
      rewriter.replaceOp(op, op->getOperand(i));
      return success();
    }
  }
  return failure();
}

static LogicalResult foldSmallRemainder(arith::RemUIOp op,
                                        PatternRewriter &rewriter) {
  if (decide(CmpIPredicate::ult, op.getLhs(), op.getRhs()) != true)
    return failure();
  rewriter.replaceOp(op, op.getLhs());
  return success();
}

/// With operands that are not negative, signed and unsigned ops agree. One
/// spelling is enough for the analyses, and unsigned division is cheaper.
template <typename FromOp, typename ToOp>
static LogicalResult respell(FromOp op, PatternRewriter &rewriter) {
  if (getFacts(op.getLhs()).min < 0 || getFacts(op.getRhs()).min < 0)
    return failure();
  rewriter.replaceOpWithNewOp<ToOp>(op, op.getLhs(), op.getRhs());
  return success();
}

static LogicalResult formMinMax(arith::SelectOp op, PatternRewriter &rewriter) {
  auto cmp = op.getCondition().getDefiningOp<arith::CmpIOp>();
  if (!cmp)
    return failure();
  CmpIPredicate predicate = cmp.getPredicate();
  bool isLess =
      predicate == CmpIPredicate::slt || predicate == CmpIPredicate::sle;
  bool isGreater =
      predicate == CmpIPredicate::sgt || predicate == CmpIPredicate::sge;
  std::pair compared(cmp.getLhs(), cmp.getRhs());
  bool takesLhs = compared == std::pair(op.getTrueValue(), op.getFalseValue());
  bool takesRhs = compared == std::pair(op.getFalseValue(), op.getTrueValue());
  if (!(isLess || isGreater) || !(takesLhs || takesRhs))
    return failure();
  if (isLess == takesLhs)
    rewriter.replaceOpWithNewOp<arith::MinSIOp>(op, cmp.getLhs(), cmp.getRhs());
  else
    rewriter.replaceOpWithNewOp<arith::MaxSIOp>(op, cmp.getLhs(), cmp.getRhs());
  return success();
}

/// (d * q + r) / d is q + r / d. This recovers trip numbers from offsets.
static LogicalResult distributeDivision(arith::DivUIOp op,
                                        PatternRewriter &rewriter) {
  int64_t divisor = getConstantIntValue(op.getRhs()).value_or(0);
  if (!op.getType().isIndex() || divisor <= 1)
    return failure();
  LinearForm form = LinearForm::of(op.getLhs());
  bool hasQuotient = form.constant >= divisor;
  for (auto [term, coefficient] : form.terms) {
    if (coefficient < 0 || getFacts(term).min < 0)
      return failure();
    hasQuotient |= coefficient % divisor == 0;
  }
  if (form.constant < 0 || !hasQuotient)
    return failure();

  ImplicitLocOpBuilder b(op.getLoc(), rewriter);
  Int quotient = Int::index(b, form.constant / divisor);
  Int rest = Int::index(b, form.constant % divisor);
  for (auto [term, coefficient] : form.terms) {
    Int value = Int(b, term).toIndex();
    if (coefficient % divisor == 0)
      quotient = value * (coefficient / divisor) + quotient;
    else
      rest = value * coefficient + rest;
  }
  rewriter.replaceOp(op,
                     (rest.apply<arith::DivUIOp>(divisor) + quotient).get());
  return success();
}

void ptogpu::populateIntegerPatterns(RewritePatternSet &patterns) {
  using namespace arith;
  patterns.add(foldKnownResult<CmpIOp>)
      .add(foldKnownResult<RemUIOp>)
      .add(foldKnownResult<DivUIOp>)
      .add(foldKnownResult<AndIOp>)
      .add(foldKnownChoice<MinSIOp, CmpIPredicate::sle>)
      .add(foldKnownChoice<MaxSIOp, CmpIPredicate::sge>)
      .add(foldSmallRemainder)
      .add(respell<DivSIOp, DivUIOp>)
      .add(respell<FloorDivSIOp, DivUIOp>)
      .add(respell<CeilDivSIOp, CeilDivUIOp>)
      .add(respell<RemSIOp, RemUIOp>)
      .add(respell<MinUIOp, MinSIOp>)
      .add(respell<MaxUIOp, MaxSIOp>)
      .add(formMinMax)
      .add(distributeDivision);
}
