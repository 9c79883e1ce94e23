//===- PipelineLoops.cpp - Copy one trip ahead ----------------------------===//
//
//   for k:                          copy(first k) -> slot 0
//     copy(k) -> buffer             for k, numbered t:
//     multiply buffer        =>       if another trip:
//                                       copy(next k) -> slot (t + 1) % 2
//                                     multiply slot t % 2
//
//===----------------------------------------------------------------------===//

#include "Dialect/PTOGPU/Transforms/Transforms.h"

#include "Dialect/PTOGPU/Analysis/LdsPlan.h"

using namespace mlir;
using namespace mlir::ptogpu;

SmallVector<scf::ForOp> ptogpu::findProductLoops(Kernel &kernel) {
  return llvm::filter_to_vector(
      kernel.collect<scf::ForOp>(), [](scf::ForOp loop) {
        return !loop.getUnsignedCmp() && contains<MmaOp>(loop) &&
               contains<CopyOp>(loop) &&
               llvm::none_of(*loop.getBody(), [](Operation &op) {
                 return contains<scf::ForOp, scf::WhileOp>(&op);
               });
      });
}

static bool canRunAhead(CopyOp copy, scf::ForOp loop) {
  AllocOp alloc = copy.getViewOp().getAlloc();
  if (copy.getDirect() || alloc->getBlock() != loop.getBody() ||
      alloc.getUnbounded() || alloc.getAddress() || !writesWholeView(copy) ||
      static_cast<int64_t>(alloc.getBytes()) !=
          copy.getView().getType().getSizeInBytes() ||
      !getSlotType(alloc) ||
      !isComputableFrom(copy.getWindow(), loop, loop.getInductionVar()))
    return false;
  for (Operation *op : getAccesses(alloc))
    if (op != copy && !isa<ReadOp>(op))
      return false;
  return !loop->walk([&](StoreOp store) {
                return mayAlias(store.getWindowOp(), copy.getWindowOp())
                           ? WalkResult::interrupt()
                           : WalkResult::advance();
              })
              .wasInterrupted();
}

/// Gives the buffers slots that last through the loop, and returns how many.
static int64_t addSlots(ArrayRef<CopyOp> copies, scf::ForOp loop,
                        Kernel &kernel) {
  auto countResidentWorkgroups = [&](int64_t slots) {
    for (CopyOp copy : copies) {
      AllocOp alloc = copy.getViewOp().getAlloc();
      alloc.setBytes(copy.getView().getType().getSizeInBytes() * slots);
      alloc->moveBefore(slots > 1 ? loop : &loop.getBody()->front());
    }
    return kernel.chip.ldsBytes / llvm::alignTo(LdsPlan::get(kernel).totalBytes,
                                                kernel.chip.ldsGranule);
  };
  // A workgroup that has the compute unit to itself cannot count on another to
  // cover its latency, and may as well use the rest of the LDS.
  uint64_t resident = countResidentWorkgroups(2);
  if (resident == 1 && countResidentWorkgroups(3) == 1)
    return 3;
  int64_t slots = resident == 0 ? 1 : 2;
  countResidentWorkgroups(slots);
  return slots;
}

static void pipeline(scf::ForOp loop, Kernel &kernel) {
  auto copies = llvm::filter_to_vector(
      loop.getOps<CopyOp>(), [&](CopyOp op) { return canRunAhead(op, loop); });
  int64_t slots = copies.empty() ? 1 : addSlots(copies, loop, kernel);
  if (slots == 1)
    return;

  ImplicitLocOpBuilder b(loop.getLoc(), loop);
  auto getOffset = [](Int slot, CopyOp copy) {
    return slot * copy.getView().getType().getSizeInBytes();
  };
  auto copyAhead = [&](Int position, Int slot, Int exists) {
    IRMapping mapping;
    mapping.map(loop.getInductionVar(), position.get());
    for (CopyOp copy : copies) {
      ViewType type = copy.getView().getType();
      SmallVector<Value> operands = llvm::map_to_vector(
          copy.getWindowOp()->getOperands(),
          [&](Value value) { return recompute(b, value, loop, mapping); });
      // The last operand is the extent of the columns.
      operands.back() = exists.select(operands.back(), 0);
      Value window = WindowOp::create(b, copy.getWindow().getType(), operands);
      Value view = ViewOp::create(b, type, copy.getViewOp().getBuffer(),
                                  getOffset(slot, copy));
      auto whole = toValues(
          {Int::index(b, type.getRows()), Int::index(b, type.getCols())});
      CopyOp::create(b, copy.getLoc(), window, view, whole, /*direct=*/nullptr);
    }
  };

  // A copy that may have no trip is emptied rather than skipped, so that the
  // loop can share its addresses and count on its instructions.
  Int lower(b, loop.getLowerBound()), step(b, loop.getStep());
  for (int64_t slot = 0; slot + 1 < slots; ++slot) {
    Int position = step * slot + lower;
    copyAhead(position, Int::index(b, slot), position < loop.getUpperBound());
  }

  Int trip =
      createTripNumber(b, loop).cast(b.getIndexType(), /*isSigned=*/false);
  Int current = trip.apply<arith::RemUIOp>(slots);
  SmallVector<std::pair<Operation *, Value>> reads;
  for (CopyOp copy : copies)
    for (Operation *op : getAccesses(copy.getViewOp().getAlloc()))
      if (isa<ReadOp>(op))
        reads.emplace_back(op, getOffset(current, copy));
  Int next = step * (slots - 1) + loop.getInductionVar();
  buildIf(b, next < loop.getUpperBound(), [&] {
    copyAhead(next, (trip + (slots - 1)).apply<arith::RemUIOp>(slots),
              Int::boolean(b, true));
  });
  for (auto [read, offset] : reads)
    setAccessedView(read, getAccessedView(read).getBuffer(), offset);
  for (CopyOp copy : copies)
    copy.erase();
}

static LogicalResult pipelineLoops(Kernel &kernel) {
  for (scf::ForOp loop : findProductLoops(kernel))
    pipeline(loop, kernel);
  return success();
}

namespace mlir::ptogpu {
#define GEN_PASS_DEF_PIPELINELOOPS
#include "pto/Dialect/PTOGPU/Transforms/Passes.h.inc"
} // namespace mlir::ptogpu

namespace {
struct PipelineLoopsPass final
    : ptogpu::impl::PipelineLoopsBase<PipelineLoopsPass> {
  void runOnOperation() override {
    if (failed(forEachKernel(getOperation(), Needs::Structure, pipelineLoops)))
      signalPassFailure();
  }
};
} // namespace
