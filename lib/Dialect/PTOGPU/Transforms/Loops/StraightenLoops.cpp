//===- StraightenLoops.cpp - Take the steps along k in order --------------===//
//
// A loop may count k down, or start in the middle and go round. Only windows
// that advance evenly are copied directly, and a sum takes its terms in any
// order.
//
//===----------------------------------------------------------------------===//

#include "ProductLoop.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace mlir::ptogpu;

/// Whether `op` takes each value of the counter once, as all of `orders` do.
static bool reorders(Operation &op, ArrayRef<Value> orders, scf::ForOp loop,
                     int64_t step) {
  if (op.getNumResults() != 1 || !isTrackedInteger(op.getResult(0).getType()))
    return false;
  auto isFixed = [&](Value v) { return loop.isDefinedOutsideOfLoop(v); };
  if (auto choice = dyn_cast<arith::SelectOp>(op))
    return isFixed(choice.getCondition()) &&
           llvm::is_contained(orders, choice.getTrueValue()) &&
           llvm::is_contained(orders, choice.getFalseValue());
  Value count = loop.getUpperBound();
  return llvm::any_of(orders, [&](Value order) {
    if (!isa<arith::RemSIOp, arith::RemUIOp>(op))
      return LinearForm::of(op.getResult(0))
                 .add(LinearForm::of(order), 1)
                 .add(LinearForm::of(count), -1)
                 .getConstant() == -step;
    Value shifted = op.getOperand(0);
    LinearForm shift = LinearForm::of(shifted).add(LinearForm::of(order), -1);
    return getDifference(op.getOperand(1), count) == 0 &&
           getFacts(shifted).min >= 0 && getFacts(shifted).isMultipleOf(step) &&
           llvm::all_of(llvm::make_first_range(shift.terms), isFixed);
  });
}

/// Has `loop` use its counter in place of a reordering of it. Fails unless that
/// was all that it used the counter for.
static LogicalResult takeInOrder(scf::ForOp loop, int64_t step) {
  Value counter = loop.getInductionVar();
  SmallVector<Value> orders = {counter};
  for (Operation &op : *loop.getBody())
    if (reorders(op, orders, loop, step))
      orders.push_back(op.getResult(0));
  Value last = orders.back();
  if (last == counter)
    return failure();
  // Everything else that follows from the counter leads there, and so can go.
  llvm::SetVector<Operation *> leading;
  auto follow = [&](Value value) {
    if (value != last)
      leading.insert_range(value.getUsers());
  };
  follow(counter);
  for (size_t i = 0; i < leading.size(); ++i) {
    if (!isa<arith::ArithDialect>(leading[i]->getDialect()))
      return failure();
    llvm::for_each(leading[i]->getResults(), follow);
  }
  auto b = ImplicitLocOpBuilder::atBlockBegin(loop.getLoc(), loop.getBody());
  last.replaceAllUsesWith(Int(b, counter).cast(last.getType()));
  for (Operation *op : leading) {
    op->dropAllUses();
    op->erase();
  }
  return success();
}

std::optional<ProductLoop> ProductLoop::straighten(scf::ForOp loop) {
  int64_t step = getConstantIntValue(loop.getStep()).value_or(0);
  if (!isNormalized(loop) || step <= 0 || !LinearForm::isSmall(step) ||
      !isZeroInteger(loop.getLowerBound()) ||
      !getFacts(loop.getUpperBound()).isMultipleOf(step) ||
      loop.getOps<MmaOp>().empty())
    return std::nullopt;
  auto trial = cast<scf::ForOp>(OpBuilder(loop).clone(*loop));
  std::optional<ProductLoop> found =
      succeeded(takeInOrder(trial, step)) ? match(trial) : std::nullopt;
  if (found)
    loop.replaceAllUsesWith(trial);
  (found ? loop : trial).erase();
  return found;
}
