//===- PairBranches.cpp - Make one branch of two with opposite tests ------===//
//
// Front ends without `else` test the opposite in a second branch. Upstream
// makes one of the two once they are adjacent, with the same test.
//
//===----------------------------------------------------------------------===//

#include "Dialect/PTOGPU/Transforms/Transforms.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"

namespace mlir::ptogpu {
#define GEN_PASS_DEF_PAIRBRANCHES
#include "pto/Dialect/PTOGPU/Transforms/Passes.h.inc"
} // namespace mlir::ptogpu

using namespace mlir;
using namespace mlir::ptogpu;

/// Whether exactly one of two comparisons holds.
static bool areOpposite(arith::CmpIOp x, arith::CmpIOp y) {
  if (!x || !y || x.getLhs() != y.getLhs())
    return false;
  if (x.getRhs() == y.getRhs())
    return x.getPredicate() == arith::invertPredicate(y.getPredicate());
  // As with the two values of a parity.
  return x.getPredicate() == arith::CmpIPredicate::eq &&
         y.getPredicate() == arith::CmpIPredicate::eq &&
         getFacts(x.getLhs()).isWithin(0, 1) &&
         ((isZeroInteger(x.getRhs()) && isOneInteger(y.getRhs())) ||
          (isOneInteger(x.getRhs()) && isZeroInteger(y.getRhs())));
}

/// Returns whether `second` now has the test of the branch before it.
static bool pairWithPrevious(scf::IfOp second) {
  SmallVector<Operation *> between;
  Operation *op = second->getPrevNode();
  for (; op && op->getNumRegions() == 0 && isPure(op); op = op->getPrevNode())
    between.push_back(op);
  auto first = dyn_cast_if_present<scf::IfOp>(op);
  if (!first ||
      !areOpposite(first.getCondition().getDefiningOp<arith::CmpIOp>(),
                   second.getCondition().getDefiningOp<arith::CmpIOp>()) ||
      llvm::any_of(first->getUsers(), [&](Operation *user) {
        return llvm::is_contained(between, user);
      }))
    return false;
  for (Operation *pure : llvm::reverse(between))
    pure->moveBefore(first);
  Region otherwise;
  otherwise.takeBody(second.getElseRegion());
  second.getElseRegion().takeBody(second.getThenRegion());
  second.getThenRegion().takeBody(otherwise);
  OpBuilder b(second);
  scf::IfOp::ensureTerminator(second.getThenRegion(), b, second.getLoc());
  second.getConditionMutable().set(first.getCondition());
  return true;
}

namespace {
struct PairBranchesPass final
    : ptogpu::impl::PairBranchesBase<PairBranchesPass> {
  void runOnOperation() override {
    auto run = [](Kernel &kernel) {
      return llvm::count_if(kernel.collect<scf::IfOp>(), pairWithPrevious) != 0;
    };
    if (failed(rewriteAndSimplify(getOperation(), run)))
      signalPassFailure();
  }
};
} // namespace
