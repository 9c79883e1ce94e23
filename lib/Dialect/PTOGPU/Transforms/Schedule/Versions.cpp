//===- Versions.cpp - Choose at run time between two forms of a loop ------===//

#include "Dialect/PTOGPU/Transforms/Transforms.h"

using namespace mlir;
using namespace mlir::ptogpu;

/// Moves what nothing before `loop` needs to its first use, since LLVM would
/// leave it ahead of a branch that needs it on both sides. Returns the first op
/// that was moved before `loop`, or `loop`.
static Operation *sinkUnneeded(scf::ForOp loop, Value condition) {
  Block *block = loop->getBlock();
  Operation *start = loop, *previous = loop->getPrevNode();
  while (Operation *op = previous) {
    previous = op->getPrevNode();
    Operation *first = nullptr;
    for (Operation *user : op->getUsers())
      if (user = block->findAncestorOpInBlock(*user);
          !first || user->isBeforeInBlock(first))
        first = user;
    if (!first || first->isBeforeInBlock(start) ||
        !(isPure(op) || isa<AllocOp>(op)) || op == condition.getDefiningOp())
      continue;
    op->moveBefore(first);
    start = first == start ? op : start;
  }
  return start;
}

/// A buffer that both versions use lives through the first one's epilogue and
/// the second one's loop. So those might no longer share their bytes with it.
static bool wouldTakeMoreLds(ArrayRef<Operation *> rest, scf::ForOp loop) {
  bool hasShared = false, epilogueHasBuffers = false;
  for (Operation *outer : rest) {
    outer->walk([&](Operation *op) {
      ViewOp view = getAccessedView(op);
      if (!view)
        return;
      epilogueHasBuffers |= outer != loop;
      hasShared |= llvm::none_of(rest, [&](Operation *each) {
        return each->isAncestor(view.getAlloc());
      });
    });
  }
  return hasShared && epilogueHasBuffers;
}

LogicalResult ptogpu::addVersion(scf::ForOp loop, Value condition,
                                 IRMapping &mapping) {
  Operation *start = sinkUnneeded(loop, condition),
            *end = loop->getBlock()->getTerminator();
  auto rest = llvm::to_vector(llvm::make_pointer_range(
      llvm::make_range(start->getIterator(), end->getIterator())));
  if (wouldTakeMoreLds(rest, loop))
    return failure();
  ImplicitLocOpBuilder b(loop.getLoc(), start);
  auto branch = scf::IfOp::create(b, end->getOperandTypes(), condition,
                                  /*addThenBlock=*/true, /*addElseBlock=*/true);
  b.setInsertionPointToStart(branch.thenBlock());
  for (Operation *op : rest) {
    b.clone(*op, mapping);
    op->moveBefore(branch.elseBlock(), branch.elseBlock()->end());
  }
  scf::YieldOp::create(b, llvm::map_to_vector(end->getOperands(), [&](Value v) {
                         return mapping.lookupOrDefault(v);
                       }));
  b.setInsertionPointToEnd(branch.elseBlock());
  scf::YieldOp::create(b, end->getOperands());
  end->setOperands(branch.getResults());
  return success();
}
