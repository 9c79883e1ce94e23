//===- PipelineLoops.cpp - Copy one trip ahead ----------------------------===//
//
//   for k:                          if any trip: copy(first k) -> slot 0
//     copy(k) -> buffer             for k, numbered t:
//     multiply buffer        =>       if another trip:
//                                       copy(next k) -> slot (t + 1) % 2
//                                     multiply slot t % 2
//
//===----------------------------------------------------------------------===//

#include "Transforms.h"

#include "Dialect/PTOGPU/Utils/SharedMemory.h"

#include "mlir/IR/PatternMatch.h"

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

/// Gives the buffers two slots that last through the loop, if they then fit.
static bool tryToDouble(ArrayRef<CopyOp> copies, scf::ForOp loop,
                        Kernel &kernel) {
  auto resize = [&](bool isDoubled) {
    for (CopyOp copy : copies) {
      AllocOp alloc = copy.getViewOp().getAlloc();
      alloc.setBytes(copy.getView().getType().getSizeInBytes() << isDoubled);
      alloc->moveBefore(isDoubled ? loop : &loop.getBody()->front());
    }
  };
  resize(true);
  if (LdsPlan::get(kernel).totalBytes <= kernel.chip.ldsBytes)
    return true;
  resize(false);
  return false;
}

static void pipeline(scf::ForOp loop, Kernel &kernel) {
  auto copies = llvm::filter_to_vector(
      loop.getOps<CopyOp>(), [&](CopyOp op) { return canRunAhead(op, loop); });
  if (copies.empty() || !tryToDouble(copies, loop, kernel))
    return;

  ImplicitLocOpBuilder b(loop.getLoc(), loop);
  IRRewriter rewriter(b);
  loop = cast<scf::ForOp>(*loop.replaceWithAdditionalYields(
      rewriter, Int::index(b, 0).get(), /*replaceInitOperandUsesInLoop=*/false,
      [](OpBuilder &builder, Location loc, ArrayRef<BlockArgument> trip) {
        ImplicitLocOpBuilder b(loc, builder);
        return SmallVector<Value>{Int(b, trip.front()) + 1};
      }));

  auto getOffset = [](Int slot, CopyOp copy) {
    return slot * copy.getView().getType().getSizeInBytes();
  };
  auto copyAhead = [&](Int position, Int slot) {
    buildIf(b, position < loop.getUpperBound(), [&] {
      IRMapping mapping;
      mapping.map(loop.getInductionVar(), position.get());
      for (CopyOp copy : copies) {
        ViewType type = copy.getView().getType();
        Value window = recompute(b, copy.getWindow(), loop, mapping);
        Value view = ViewOp::create(b, type, copy.getViewOp().getBuffer(),
                                    getOffset(slot, copy));
        CopyOp::create(b, copy.getLoc(), window, view,
                       toValues({Int::index(b, type.getRows()),
                                 Int::index(b, type.getCols())}),
                       /*direct=*/nullptr);
      }
    });
  };
  b.setInsertionPoint(loop);
  copyAhead(Int(b, loop.getLowerBound()), Int::index(b, 0));

  b.setInsertionPointToStart(loop.getBody());
  Int trip(b, loop.getRegionIterArgs().back());
  Int current = trip.apply<arith::RemUIOp>(2);
  SmallVector<std::pair<Operation *, Value>> reads;
  for (CopyOp copy : copies)
    for (Operation *op : getAccesses(copy.getViewOp().getAlloc()))
      if (isa<ReadOp>(op))
        reads.emplace_back(op, getOffset(current, copy));
  Int next = Int(b, loop.getInductionVar()) + loop.getStep();
  copyAhead(next, (trip + 1).apply<arith::RemUIOp>(2));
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
