//===- InsertSync.cpp - The pto-insert-sync pass --------------------------===//

#include "Insertion.h"
#include "PassSupport.h"

namespace mlir::pto {

#define GEN_PASS_DEF_INSERTSYNC
#include "pto/Dialect/PTO/Transforms/Passes.h.inc"

using namespace ordering;

namespace {

struct InsertSync : impl::InsertSyncBase<InsertSync> {
  using Base::Base;

  void runOnOperation() override {
    FailureOr<OrderingOptions> options =
        getOrderingOptions(getOperation(), target, assumptions, workLimit);
    if (failed(options) || failed(insertSync(getOperation(), *options)))
      signalPassFailure();
  }
};

} // namespace
} // namespace mlir::pto
