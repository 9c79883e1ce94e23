//===- BatchCopies.cpp - Start a trip's copies before any of its reads ----===//
//
// If LDS has no room to run ahead, each factor is read right after its copy.
// The first would then wait in registers, all of it, for the others to arrive.
//
//===----------------------------------------------------------------------===//

#include "Dialect/PTOGPU/Transforms/Transforms.h"

#include "Dialect/PTOGPU/Analysis/Coverage.h"
#include "Dialect/PTOGPU/Analysis/LdsPlan.h"
#include "Dialect/PTOGPU/Analysis/TripCost.h"

using namespace mlir;
using namespace mlir::ptogpu;

/// The last copy before the first product of `loop`.
static Operation *findLastCopy(scf::ForOp loop) {
  Operation *last = nullptr;
  for (Operation &op : *loop.getBody()) {
    if (contains<MmaOp>(&op))
      break;
    if (isa<CopyOp>(op))
      last = &op;
  }
  return last;
}

/// The reads and the work on tiles before `last` that could follow it, latest
/// first.
static llvm::SetVector<Operation *> findWaiting(Operation *last) {
  llvm::SetVector<Operation *> waiting;
  auto isLater = [&](Operation *user) {
    user = last->getBlock()->findAncestorOpInBlock(*user);
    return last->isBeforeInBlock(user) || waiting.contains(user);
  };
  for (Operation *op = last; (op = op->getPrevNode());) {
    auto read = dyn_cast<ReadOp>(op);
    bool isFree = read ? isFilledWhole(read)
                       : isPure(op) && llvm::any_of(op->getResults(), isTile);
    if (isFree && llvm::all_of(op->getUsers(), isLater))
      waiting.insert(op);
  }
  return waiting;
}

void ptogpu::batchCopies(scf::ForOp loop, Kernel &kernel) {
  Operation *last = findLastCopy(loop);
  if (!last)
    return;
  llvm::SetVector<Operation *> waiting = findWaiting(last);
  int64_t registers = 0;
  for (Operation *op : waiting)
    if (auto read = dyn_cast<ReadOp>(op))
      registers += countRegisters(read.getType(), kernel);
  // Buffers that share their bytes may leave room for another workgroup.
  if (registers == 0 || registers <= countSpareRegisters(loop, kernel))
    return;
  moveOnTrial(llvm::to_vector(llvm::reverse(waiting)), last->getNextNode(),
              [&] { return fitsLds(kernel); });
}
