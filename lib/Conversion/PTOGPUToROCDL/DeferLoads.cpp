//===- DeferLoads.cpp - Keep just enough loads ahead of a wait ------------===//

#include "Scheduling.h"

using namespace mlir;
using namespace mlir::ptogpu;

void ptogpu::deferLoads(ROCDL::SWaitcntOp wait, const Kernel &kernel) {
  SmallVector<Operation *> loads;
  for (Operation *op = wait->getPrevNode(); op && isMovable(op);
       op = op->getPrevNode())
    if (isa<ROCDL::RawPtrBufferLoadLdsOp>(op))
      loads.push_back(op);
  Operation *barrier = wait;
  while (isBarrierPart(barrier->getNextNode()))
    barrier = barrier->getNextNode();
  std::optional<int64_t> leaving = getLeaving(wait, kernel.chip);
  if (!leaving)
    return;

  int64_t needed = int64_t(kernel.chip.distances.loadsInFlight) / kernel.waves;
  int64_t deferred =
      std::clamp<int64_t>(*leaving - needed, 0, std::ssize(loads));
  for (Operation *load : ArrayRef(loads).take_front(deferred))
    load->moveAfter(barrier);
  wait.setBitfield(kernel.chip.waits.encode(*leaving - deferred, /*lds=*/0));
}

void ptogpu::deferEarlyTrips(scf::ForOp loop) {
  auto isSetUp = [](Operation *op) {
    return (isMovable(op) && !touchesMemory(op)) ||
           (isa<LLVM::InlineAsmOp>(op) && !isBarrierPart(op));
  };
  Operation *op = loop->getPrevNode();
  while (op && isSetUp(op))
    op = op->getPrevNode();
  auto branch = dyn_cast_if_present<scf::IfOp>(op);
  if (branch && branch.getNumResults() == 0 &&
      contains<ROCDL::RawPtrBufferLoadLdsOp>(branch))
    branch->moveBefore(loop);
}
