//===- RaisePipelines.cpp - Name the slots and guards that authors wrote --===//

#include "Dialect/PTOGPU/Transforms/Transforms.h"

#include "Dialect/PTOGPU/Analysis/HandPipelines.h"

using namespace mlir;
using namespace mlir::ptogpu;

static void raiseSlot(ViewOp view) {
  std::optional<Slot> slot = matchSlot(view);
  if (!slot)
    return;
  ImplicitLocOpBuilder b(view.getLoc(), view);
  auto [position, phase, count] = slot->index;
  view.getOffsetMutable().set(SlotOp::create(
      b, Int(b, position).toIndex() + phase, count, slot->bytes, slot->start));
}

static void raiseGuard(scf::IfOp branch, scf::ForOp loop) {
  std::optional<int64_t> ahead = matchTripGuard(branch.getCondition(), loop);
  if (!ahead)
    return;
  ImplicitLocOpBuilder b(branch.getCondition().getLoc(), branch);
  branch.getConditionMutable().set(
      createHasTrip(b, loop, loop.getInductionVar(), *ahead));
}

static LogicalResult raisePipelines(Kernel &kernel) {
  for (ViewOp view : kernel.collect<ViewOp>())
    if (view->getParentOfType<LoopLikeOpInterface>())
      raiseSlot(view);
  for (scf::IfOp branch : kernel.collect<scf::IfOp>())
    if (auto loop = branch->getParentOfType<scf::ForOp>();
        loop && isNormalized(loop) && contains<CopyOp>(branch))
      raiseGuard(branch, loop);
  return success();
}

namespace mlir::ptogpu {
#define GEN_PASS_DEF_RAISEPIPELINES
#include "pto/Dialect/PTOGPU/Transforms/Passes.h.inc"
} // namespace mlir::ptogpu

namespace {
struct RaisePipelinesPass final
    : ptogpu::impl::RaisePipelinesBase<RaisePipelinesPass> {
  void runOnOperation() override {
    if (failed(forEachKernel(getOperation(), Needs::Structure, raisePipelines)))
      signalPassFailure();
  }
};
} // namespace
