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
  const pto::amdgpu::WaitCounters &waits = kernel.chip.waits;
  int64_t leaving = 0;
  while (leaving <= waits.maxMemory &&
         waits.encode(leaving, /*lds=*/0) != wait.getBitfield())
    ++leaving;
  if (leaving > waits.maxMemory)
    return;

  int64_t needed = int64_t(kernel.chip.distances.loadsInFlight) / kernel.waves;
  int64_t deferred =
      std::clamp<int64_t>(leaving - needed, 0, std::ssize(loads));
  for (Operation *load : ArrayRef(loads).take_front(deferred))
    load->moveAfter(barrier);
  wait.setBitfield(waits.encode(leaving - deferred, /*lds=*/0));
}
