//===- ChooseSwizzles.cpp - Swizzle buffers against bank conflicts --------===//

#include "Dialect/PTOGPU/Transforms/Transforms.h"

#include "Dialect/PTOGPU/Analysis/Swizzles.h"

using namespace mlir;
using namespace mlir::ptogpu;

static LogicalResult chooseSwizzles(Kernel &kernel) {
  for (AllocOp alloc : kernel.collect<AllocOp>()) {
    ViewType view = getSlotType(alloc);
    if (!view || llvm::any_of(getAccesses(alloc), isIndexed))
      continue;
    view = swizzleFor(alloc, view, kernel.chip);
    for (Operation *user : alloc->getUsers())
      user->getResult(0).setType(view);
  }
  return success();
}

namespace mlir::ptogpu {
#define GEN_PASS_DEF_CHOOSESWIZZLES
#include "pto/Dialect/PTOGPU/Transforms/Passes.h.inc"
} // namespace mlir::ptogpu

namespace {
struct ChooseSwizzlesPass final
    : ptogpu::impl::ChooseSwizzlesBase<ChooseSwizzlesPass> {
  void runOnOperation() override {
    if (failed(forEachKernel(getOperation(), Needs::Layouts, chooseSwizzles)))
      signalPassFailure();
  }
};
} // namespace
