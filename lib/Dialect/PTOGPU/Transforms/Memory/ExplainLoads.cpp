//===- ExplainLoads.cpp - Say which way each load takes -------------------===//

#include "Dialect/PTOGPU/Transforms/Transforms.h"

#include "Dialect/PTOGPU/Analysis/AccessPlans.h"

#include <numeric>

using namespace mlir;
using namespace mlir::ptogpu;

static constexpr StringLiteral kNoUnitStride =
    "neither stride of the view is the constant 1";

static InFlightDiagnostic describe(Operation *op, int64_t bits,
                                   StringRef path) {
  int64_t bytes = llvm::divideCeilSigned(bits, 8);
  return emitRemark(op->getLoc(), "loads ")
         << bytes << (bytes == 1 ? " byte" : " bytes") << " a lane " << path;
}

static void explain(LoadOp load) {
  int64_t run = getGlobalRunLength(load, load.getWindowOp());
  int64_t bits = run * getElementBits(load);
  InFlightDiagnostic remark = describe(load, bits, "into registers");
  if (bits >= ViewType::kChunkBytes * 8)
    return;
  if (!hasUnitColumnStride(load.getWindowOp()))
    remark << ": " << kNoUnitStride;
  else if (run >= getShape(load)[1])
    remark << ": that is all of the tile's extent along the unit stride";
  else
    remark << ": the tile's use wants the next element in another lane";
}

static void explain(CopyOp copy, Kernel &kernel) {
  ViewType view = copy.getView().getType();
  if (auto plan = CopyPlan::get(copy.getWindowOp(), view, kernel)) {
    describe(copy, plan->laneBytes * 8, "directly into LDS")
        << ", if the rows start on 4-byte boundaries and are whole multiples "
           "of "
        << plan->laneBytes << " bytes; and otherwise through registers";
    return;
  }
  bool isAdjacent = hasUnitColumnStride(copy.getWindowOp());
  int64_t bits = isAdjacent
                     ? std::gcd(view.getRowBytes(), ViewType::kChunkBytes) * 8
                     : view.getElementBits();
  describe(copy, bits, "into LDS through registers, waiting for each: ")
      << (isAdjacent
              ? "a direct load takes rows of a multiple of 4 bytes, and a "
                "tile of a multiple of 256"
              : StringRef(kNoUnitStride));
}

static LogicalResult explainLoads(Kernel &kernel) {
  for (Operation *op : kernel.collect<Operation *>()) {
    if (auto load = dyn_cast<LoadOp>(op))
      explain(load);
    else if (auto copy = dyn_cast<CopyOp>(op))
      explain(copy, kernel);
  }
  return success();
}

namespace mlir::ptogpu {
#define GEN_PASS_DEF_EXPLAINLOADS
#include "pto/Dialect/PTOGPU/Transforms/Passes.h.inc"
} // namespace mlir::ptogpu

namespace {
struct ExplainLoadsPass final
    : ptogpu::impl::ExplainLoadsBase<ExplainLoadsPass> {
  void runOnOperation() override {
    if (failed(forEachKernel(getOperation(), Needs::Layouts, explainLoads)))
      signalPassFailure();
  }
};
} // namespace
