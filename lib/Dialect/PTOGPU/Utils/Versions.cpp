//===- Versions.cpp - Choose at run time between two forms of code --------===//

#include "Versions.h"

#include "Dialect/PTOGPU/Analysis/Buffers.h"

using namespace mlir;
using namespace mlir::ptogpu;

SmallVector<Value> ptogpu::getEscapingValues(ArrayRef<Operation *> ops) {
  SmallPtrSet<Operation *, 16> all(llvm::from_range, ops);
  Block *block = ops.front()->getBlock();
  SmallVector<Value> values;
  for (Operation *op : ops)
    for (Value result : op->getResults())
      if (llvm::any_of(result.getUsers(), [&](Operation *user) {
            return !all.contains(block->findAncestorOpInBlock(*user));
          }))
        values.push_back(result);
  return values;
}

scf::IfOp ptogpu::addVersion(ArrayRef<Operation *> ops, Value condition,
                             IRMapping &mapping) {
  SmallVector<Value> results = getEscapingValues(ops);
  ImplicitLocOpBuilder b(condition.getLoc(), ops.front());
  auto branch = scf::IfOp::create(b, ValueRange(results).getTypes(), condition,
                                  /*addThenBlock=*/true, /*addElseBlock=*/true);
  b.setInsertionPointToStart(branch.thenBlock());
  for (Operation *op : ops) {
    b.clone(*op, mapping);
    op->moveBefore(branch.elseBlock(), branch.elseBlock()->end());
  }
  scf::YieldOp::create(b, llvm::map_to_vector(results, [&](Value result) {
                         return mapping.lookup(result);
                       }));
  b.setInsertionPointToEnd(branch.elseBlock());
  scf::YieldOp::create(b, results);
  for (auto [inner, outer] : llvm::zip_equal(results, branch.getResults()))
    inner.replaceUsesWithIf(outer, [&](OpOperand &use) {
      return !branch->isAncestor(use.getOwner());
    });
  return branch;
}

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

LogicalResult ptogpu::addVersionWithEpilogue(scf::ForOp loop, Value condition,
                                             IRMapping &mapping) {
  Operation *start = sinkUnneeded(loop, condition),
            *end = loop->getBlock()->getTerminator();
  auto rest = llvm::to_vector(llvm::make_pointer_range(
      llvm::make_range(start->getIterator(), end->getIterator())));
  if (wouldTakeMoreLds(rest, loop))
    return failure();
  addVersion(rest, condition, mapping);
  return success();
}
