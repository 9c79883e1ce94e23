//===- VerifyMemory.cpp - The pto-verify-memory pass ----------------------===//

#include "PassSupport.h"
#include "pto/Dialect/PTO/Analysis/Memory.h"

namespace mlir::pto {

#define GEN_PASS_DEF_VERIFYMEMORY
#include "pto/Dialect/PTO/Transforms/Passes.h.inc"

namespace {

struct VerifyMemory : impl::VerifyMemoryBase<VerifyMemory> {
  using Base::Base;

  void runOnOperation() override {
    markAllAnalysesPreserved();
    FailureOr<OrderingOptions> options =
        getOrderingOptions(getOperation(), target, assumptions, workLimit);
    if (failed(options))
      return signalPassFailure();
    options->strict = strict;
    if (failed(verifyMemory(getOperation(), *options)))
      signalPassFailure();
  }
};

} // namespace
} // namespace mlir::pto
