//===- FoldChoices.cpp - See through tiles of two constants ---------------===//
//
// A mask is written as a tile of ones and zeros, which is compared with a
// constant. That comparison is the condition that chose them, or its inverse.
//
//===----------------------------------------------------------------------===//

#include "Dialect/PTOGPU/Transforms/Transforms.h"

#include "mlir/IR/Matchers.h"
#include "mlir/IR/PatternMatch.h"

using namespace mlir;
using namespace mlir::ptogpu;

/// The outcome of `op` for `lhs`, if that and the other operand are constants.
static std::optional<bool> compare(arith::CmpIOp op, Value lhs) {
  APInt x, y;
  if (!matchPattern(lhs, m_ConstantInt(&x)) ||
      !matchPattern(op.getRhs(), m_ConstantInt(&y)))
    return std::nullopt;
  return arith::applyCmpPredicate(op.getPredicate(), x, y);
}

static std::optional<bool> compare(arith::CmpFOp op, Value lhs) {
  APFloat x(0.0), y(0.0);
  if (!matchPattern(lhs, m_ConstantFloat(&x)) ||
      !matchPattern(op.getRhs(), m_ConstantFloat(&y)))
    return std::nullopt;
  bool losesInfo = false;
  x.convert(y.getSemantics(), APFloat::rmNearestTiesToEven, &losesInfo);
  return arith::applyCmpPredicate(op.getPredicate(), x, y);
}

template <typename OpT>
static LogicalResult compareChoice(OpT op, PatternRewriter &rewriter) {
  Value lhs = op.getLhs();
  if (auto extension = lhs.getDefiningOp<arith::ExtFOp>())
    lhs = extension.getIn();
  auto choice = lhs.getDefiningOp<arith::SelectOp>();
  if (!choice || !isTile(choice.getCondition()))
    return failure();
  std::optional<bool> ifTrue = compare(op, choice.getTrueValue());
  std::optional<bool> ifFalse = compare(op, choice.getFalseValue());
  if (!ifTrue || !ifFalse)
    return failure();

  ImplicitLocOpBuilder b(op.getLoc(), rewriter);
  Int condition(b, choice.getCondition()), otherwise = condition.like(*ifFalse);
  rewriter.replaceOp(
      op, (ifTrue == ifFalse ? otherwise : condition ^ otherwise).get());
  return success();
}

void ptogpu::populateChoicePatterns(RewritePatternSet &patterns) {
  patterns.add(compareChoice<arith::CmpFOp>).add(compareChoice<arith::CmpIOp>);
}
