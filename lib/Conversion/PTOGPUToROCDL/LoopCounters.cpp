//===- LoopCounters.cpp - Count trips without overflow --------------------===//

#include "Lowering.h"

using namespace mlir;
using namespace mlir::ptogpu;

LogicalResult ptogpu::lowerOp(Lowering &l, SlotOp op) {
  Int index = Int(l.b, op.getPosition()).apply<arith::RemUIOp>(op.getCount());
  op.replaceAllUsesWith((index * op.getBytes() + op.getStart()).get());
  return success();
}

/// Whether `position + ahead * step` stays within a signed integer of `width`.
static bool hasHeadroom(Value position, int64_t ahead, Value step,
                        unsigned width) {
  int64_t most = llvm::maxIntN(width);
  Facts steps = getFacts(step);
  return ahead == 0 || steps.max <= 0 ||
         (steps.max <= most / ahead &&
          getFacts(position).max <= most - ahead * steps.max);
}

LogicalResult ptogpu::lowerOp(Lowering &l, HasTripOp op) {
  Int position(l.b, op.getPosition()), step(l.b, op.getStep());
  Int upper(l.b, op.getUpper()), holds;
  if (hasHeadroom(position, op.getAhead(), step, 64)) {
    holds = step * op.getAhead() + position < upper;
  } else {
    Int room = (upper - position - 1) / op.getAhead();
    holds = (position < upper) & ~room.isBelow(step);
  }
  op.replaceAllUsesWith(holds.get());
  return success();
}

/// Only the vector unit can order 64-bit numbers.
static void narrowCounter(scf::ForOp loop) {
  ImplicitLocOpBuilder b(loop.getLoc(), loop);
  for (OpOperand &bound : loop->getOpOperands().take_front(3))
    bound.set(Int(b, bound.get()).toI32());
  Value counter = loop.getInductionVar();
  counter.setType(b.getI32Type());
  b.setInsertionPointToStart(loop.getBody());
  auto wide = arith::IndexCastOp::create(b, b.getIndexType(), counter);
  counter.replaceAllUsesExcept(wide, wide);
}

/// Upstream's lowering adds the step and then compares, so a counter that wraps
/// around would start again. Here the last step stops at the upper bound.
static void saturateCounter(scf::ForOp loop) {
  ImplicitLocOpBuilder b(loop.getLoc(), loop);
  Int upper(b, loop.getUpperBound());
  SmallVector<Value> initial = {loop.getLowerBound()};
  llvm::append_range(initial, loop.getInitArgs());
  auto test = [&](OpBuilder &inside, Location loc, ValueRange carried) {
    using P = arith::CmpIPredicate;
    Value goesOn = arith::CmpIOp::create(
        inside, loc, loop.getUnsignedCmp() ? P::ult : P::slt, carried[0],
        upper);
    scf::ConditionOp::create(inside, loc, goesOn, carried);
  };
  auto saturated =
      scf::WhileOp::create(b, ValueRange(initial).getTypes(), initial, test,
                           /*afterBuilder=*/nullptr);

  Operation *yield = loop.getBody()->getTerminator();
  b.setInsertionPoint(yield);
  Int counter(b, loop.getInductionVar());
  Int step = (upper - counter).apply<arith::MinUIOp>(loop.getStep());
  yield->insertOperands(0, (counter + step).get());
  saturated.getAfter().takeBody(loop.getRegion());
  loop.replaceAllUsesWith(saturated.getResults().drop_front());
  loop.erase();
}

void ptogpu::chooseCounters(Operation *root) {
  // Inner loops go first, while the facts about outer counters are plain.
  root->walk([](scf::ForOp loop) {
    Value counter = loop.getInductionVar();
    Type type = counter.getType();
    auto fitsI32 = [](Value bound) { return getFacts(bound).fitsI32(); };
    if (loop.getUnsignedCmp() || !isTrackedInteger(type) ||
        !hasHeadroom(counter, 1, loop.getStep(), getIntegerWidth(type)))
      saturateCounter(loop);
    else if (type.isIndex() && hasHeadroom(counter, 1, loop.getStep(), 32) &&
             llvm::all_of(loop->getOperands().take_front(3), fitsI32))
      narrowCounter(loop);
  });
}
