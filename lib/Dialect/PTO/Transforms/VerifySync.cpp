//===- VerifySync.cpp - The pto-verify-sync pass --------------------------===//

#include "PassSupport.h"

namespace mlir::pto {

#define GEN_PASS_DEF_VERIFYSYNC
#include "pto/Dialect/PTO/Transforms/Passes.h.inc"

namespace {

struct VerifySync : impl::VerifySyncBase<VerifySync> {
  using Base::Base;

  void runOnOperation() override {
    markAllAnalysesPreserved();
    FailureOr<OrderingOptions> options =
        getOrderingOptions(getOperation(), target, assumptions, workLimit);
    if (failed(options))
      return signalPassFailure();
    options->tileOrder = tileOrder;
    options->strict = strict;
    if (failed(verifySync(getOperation(), *options)))
      signalPassFailure();
  }
};

} // namespace
} // namespace mlir::pto
