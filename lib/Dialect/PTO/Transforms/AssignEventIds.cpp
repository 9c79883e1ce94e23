//===- AssignEventIds.cpp - The pto-assign-event-ids pass -----------------===//

#include "IdAssignment.h"
#include "Insertion.h"
#include "PassSupport.h"

namespace mlir::pto {

#define GEN_PASS_DEF_ASSIGNEVENTIDS
#include "pto/Dialect/PTO/Transforms/Passes.h.inc"

using namespace ordering;

static bool mayNeedId(FlagOpInterface flag) {
  return flag.getDynamicId() || flag.getEventIdAttr().getNumber().value_or(
                                    kNumHardwareIds) >= kNumHardwareIds;
}

static LogicalResult assignEventIds(Operation *root,
                                    const OrderingOptions &options) {
  if (!root->walk([](FlagOpInterface flag) {
             return mayNeedId(flag) ? WalkResult::interrupt()
                                    : WalkResult::advance();
           })
           .wasInterrupted())
    return success();
  std::unique_ptr<AnalyzedProgram> program =
      buildForRewriting(root, options, {.races = false, .ids = false});
  if (!program)
    return failure();
  FailureOr<SmallVector<FlagPlan>> plans =
      assignIds(*program, Renumber::AllFlags);
  if (failed(plans))
    return failure();
  if (program->logic.budget.isExhausted())
    return emitError(root->getLoc())
           << "cannot assign event ids within the work limit; the option "
              "work-limit raises it [sync-unproven]";
  Editor(*program).commit(*plans);
  return success();
}

namespace {

struct AssignEventIds : impl::AssignEventIdsBase<AssignEventIds> {
  using Base::Base;

  void runOnOperation() override {
    FailureOr<OrderingOptions> options =
        getOrderingOptions(getOperation(), target, assumptions, workLimit);
    if (failed(options) || failed(assignEventIds(getOperation(), *options)))
      signalPassFailure();
  }
};

} // namespace
} // namespace mlir::pto
