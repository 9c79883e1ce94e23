//===- Bands.cpp - Copies that fetch several trips of a few rows ----------===//

#include "Bands.h"

#include "Buffers.h"
#include "Coverage.h"
#include "Facts.h"
#include "Induction.h"
#include "Swizzles.h"

using namespace mlir;
using namespace mlir::ptogpu;

bool ptogpu::movesByItsWidth(WindowOp window, Coord shape, scf::ForOp loop) {
  for (OpOperand &operand : window->getOpOperands()) {
    bool isColumn = &operand == &window.getFirstColMutable();
    if (isColumn ? getIncrement(operand.get(), loop) != shape[1]
                 : !isComputableFrom(operand.get(), loop, {}))
      return false;
  }
  return (window.picks(0) ||
          coversMatrix(window.getHeight(), {window, /*dim=*/0}, shape[0])) &&
         getFacts(window.getWidth()).min >= shape[1];
}

static ViewType widenToBands(ViewType view, int64_t bands) {
  return ViewType::get({view.getRows(), view.getCols() * bands},
                       view.getElementType());
}

std::optional<CopyPlan> ptogpu::planGroup(CopyOp copy, int64_t bands,
                                          const Kernel &kernel) {
  ViewType group = widenToBands(copy.getView().getType(), bands);
  return CopyPlan::get(copy.getWindowOp(), group, kernel, bands);
}

std::optional<CopyPlan> ptogpu::planPiece(CopyOp copy, int64_t bands,
                                          const Kernel &kernel) {
  ViewType group = widenToBands(copy.getView().getType(), bands);
  return CopyPlan::get(copy.getWindowOp(), getPieceType(group, bands), kernel,
                       bands);
}

std::optional<CopyPlan> ptogpu::planWideGroup(CopyOp copy,
                                              const Kernel &kernel) {
  // With fewer, the waves would only wait longer for memory.
  constexpr int64_t kLeastSaved = 16;
  WindowOp window = copy.getWindowOp();
  if (!getDialect(copy).getGroupAttrHelper().isAttrPresent(copy) ||
      window.picks(0))
    return std::nullopt;
  ViewType view = copy.getView().getType();
  std::optional<CopyPlan> usual = CopyPlan::get(window, view, kernel),
                          wide =
                              CopyPlan::get(window, view, kernel, /*bands=*/1);
  if (!usual || wide->instructions % kernel.waves != 0 ||
      usual->perWave - wide->perWave < kLeastSaved)
    return std::nullopt;
  return wide;
}

int64_t ptogpu::countFewestLoads(CopyOp copy, const Kernel &kernel) {
  std::optional<CopyPlan> plan = planWideGroup(copy, kernel);
  if (!plan)
    plan = CopyPlan::get(copy.getWindowOp(), copy.getView().getType(), kernel);
  return plan ? plan->perWave : 0;
}

int64_t ptogpu::countBandOffsets(CopyOp copy, int64_t bands,
                                 const Kernel &kernel) {
  return bands > 1 && copy.getWindowOp().picks(0)
             ? bands * planPiece(copy, bands, kernel)->perWave
             : 0;
}

bool ptogpu::canHaveBands(CopyOp copy, scf::ForOp loop, int64_t bands,
                          const Kernel &kernel) {
  ViewType view = copy.getView().getType();
  int64_t width = bands * view.getRowBytes();
  WindowOp window = copy.getWindowOp();
  if (bands < 2 || !llvm::isPowerOf2_64(width) ||
      width > kernel.chip.costs.segmentBytes || view.getElementBits() < 8 ||
      view.getRows() % bands != 0 || window.getRun() != 1 ||
      !movesByItsWidth(window, view.getShape(), loop))
    return false;
  return planPiece(copy, bands, kernel) &&
         llvm::all_of(getAccesses(copy.getViewOp().getAlloc()),
                      [&](Operation *op) {
                        return op == copy || (isa<ReadOp>(op) &&
                                              findLayout(op->getResult(0)) &&
                                              !getAccessedView(op).getFold());
                      });
}

ViewType ptogpu::getGroupType(CopyOp copy, int64_t bands, const Chip &chip) {
  ViewType view = copy.getView().getType();
  // All pieces have to be swizzled alike.
  size_t rowBits = llvm::countr_zero<uint64_t>(view.getRows() / bands);
  return swizzleFor(copy.getViewOp().getAlloc(), widenToBands(view, bands),
                    chip, rowBits);
}

bool ptogpu::addsConflicts(CopyOp copy, int64_t bands, const Chip &chip) {
  AllocOp alloc = copy.getViewOp().getAlloc();
  return countConflicts(alloc, getGroupType(copy, bands, chip), chip) >
         countConflicts(alloc, copy.getView().getType(), chip);
}
