//===- Bands.cpp - Copies that fetch several trips of a few rows ----------===//

#include "Bands.h"

#include "AccessPlans.h"
#include "Buffers.h"
#include "Facts.h"
#include "Induction.h"

using namespace mlir;
using namespace mlir::ptogpu;

/// Whether the windows of all trips lie side by side, and fill their view.
static bool movesByItsWidth(WindowOp window, ViewType view, scf::ForOp loop) {
  for (OpOperand &operand : window->getOpOperands()) {
    bool isColumn = &operand == &window.getFirstColMutable();
    if (isColumn ? getIncrement(operand.get(), loop) != view.getCols()
                 : !isComputableFrom(operand.get(), loop, {}))
      return false;
  }
  return getFacts(window.getHeight()).min >= view.getRows() &&
         getFacts(window.getWidth()).min >= view.getCols();
}

int64_t ptogpu::countBands(CopyOp copy, scf::ForOp loop, const Kernel &kernel) {
  // Rows of one chunk need no swizzle, and so take no more work to read.
  ViewType view = copy.getView().getType();
  int64_t bands =
      ViewType::kChunkBytes / std::max<int64_t>(view.getRowBytes(), 1);
  WindowOp window = copy.getWindowOp();
  if (bands * view.getRowBytes() != ViewType::kChunkBytes ||
      view.getElementBits() < 8 || view.getRows() % bands != 0 ||
      window.getIndices() || !movesByItsWidth(window, view, loop))
    return 1;
  // A lane in which a row ends must hold the bytes of no other trip.
  auto plan = CopyPlan::get(window, getPieceType(view, bands), kernel);
  if (!plan || plan->laneBytes > view.getRowBytes())
    return 1;
  bool isReadPlainly = llvm::all_of(
      getAccesses(copy.getViewOp().getAlloc()), [&](Operation *op) {
        return op == copy ||
               (isa<ReadOp>(op) && !getAccessedView(op).getFold());
      });
  return isReadPlainly ? bands : 1;
}
