//===- ExplainLoads.cpp - Say which way each load takes -------------------===//

#include "Dialect/PTOGPU/Transforms/Transforms.h"

#include "Dialect/PTOGPU/Analysis/AccessPlans.h"
#include "Dialect/PTOGPU/Analysis/Streams.h"

#include <numeric>

using namespace mlir;
using namespace mlir::ptogpu;

static InFlightDiagnostic describe(Operation *op, int64_t bits,
                                   StringRef path) {
  int64_t bytes = llvm::divideCeilSigned(bits, 8);
  return emitRemark(op->getLoc(), "loads ")
         << bytes << (bytes == 1 ? " byte" : " bytes") << " a lane " << path;
}

static StringRef explainSingleElements(WindowOp window) {
  if (window.picks(1))
    return "indices pick the elements that memory has adjacent";
  return "neither stride of the view is the constant 1";
}

static void explain(LoadOp load, const ScalarLoads &scalarLoads) {
  if (scalarLoads.classify(load) != ScalarLoads::Kind::None) {
    emitRemark(load.getLoc(), "loads a scalar through the scalar cache");
    return;
  }
  int64_t run = getGlobalRunLength(load, load.getWindowOp());
  int64_t bits = run * getElementBits(load);
  InFlightDiagnostic remark = describe(load, bits, "into registers");
  if (isStream(load))
    remark << ": each wave has its own part of this factor, which skips LDS";
  if (bits >= ViewType::kChunkBytes * 8)
    return;
  if (!hasUnitColumnStride(load.getWindowOp()))
    remark << ": " << explainSingleElements(load.getWindowOp());
  else if (run >= getShape(load)[1])
    remark << ": that is all of the tile's extent along the unit stride";
  else
    remark << ": the tile's use wants the next element in another lane";
}

static void explain(CopyOp copy, Kernel &kernel) {
  ViewType view = copy.getView().getType();
  if (auto plan = CopyPlan::get(copy.getWindowOp(), view, kernel)) {
    describe(copy, plan->laneBytes * 8, "directly into LDS")
        << "; the end of a row that is no multiple of that goes through "
           "registers";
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
              : explainSingleElements(copy.getWindowOp()));
}

static LogicalResult explainLoads(Kernel &kernel) {
  ScalarLoads scalarLoads(kernel);
  for (Operation *op : kernel.collect<Operation *>()) {
    if (auto load = dyn_cast<LoadOp>(op))
      explain(load, scalarLoads);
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
