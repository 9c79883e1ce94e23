//===- Loops.cpp - Build the values of other trips ------------------------===//

#include "Loops.h"

using namespace mlir;
using namespace mlir::ptogpu;

Int ptogpu::createTripNumber(ImplicitLocOpBuilder &b, scf::ForOp loop) {
  b.setInsertionPointToStart(loop.getBody());
  Int done = Int(b, loop.getInductionVar()) - loop.getLowerBound();
  return done.apply<arith::DivUIOp>(loop.getStep());
}

Value ptogpu::recompute(OpBuilder &b, Value value, Operation *loop,
                        IRMapping &mapping) {
  if (!mapping.contains(value) &&
      loop->isAncestor(value.getParentBlock()->getParentOp())) {
    Operation *op = value.getDefiningOp();
    for (Value operand : op->getOperands())
      recompute(b, operand, loop, mapping);
    Operation *copy = b.clone(*op, mapping);
    SmallVector<Value> folded;
    if (succeeded(b.tryFold(copy, folded)) && !folded.empty()) {
      mapping.map(op->getResults(), folded);
      copy->erase();
    }
  }
  return mapping.lookupOrDefault(value);
}
