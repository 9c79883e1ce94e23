//===- Skews.cpp - Rows that are fetched in whole segments ----------------===//

#include "Skews.h"

using namespace mlir;
using namespace mlir::ptogpu;

RankedTensorType ptogpu::getHeadsType(RankedTensorType tile) {
  auto encoding = dyn_cast_if_present<LayoutAttr>(tile.getEncoding());
  int64_t bits = tile.getElementTypeBitWidth();
  if (!encoding || bits < 4 || bits > 32)
    return nullptr;
  Layout layout = encoding.getValue();
  auto isDiagonal = [](Digit d) { return d.isAlong(0) && d.isAlong(1); };
  // A lane has to hold whole dwords of a row.
  if (layout.getRunLength(1, 32 / bits) * bits != 32 || !layout.isDense(1) ||
      layout.getExtent(1) != tile.getDimSize(1) ||
      llvm::any_of(
          llvm::concat<Digit>(layout.registers, layout.lanes, layout.waves),
          isDiagonal))
    return nullptr;
  int64_t cols = WindowOp::kSegmentBytes * 8 / bits;
  llvm::erase_if(layout.registers,
                 [&](const Digit &digit) { return digit.stride[1] >= cols; });
  if (layout.getExtent(1) != cols)
    return nullptr;
  return RankedTensorType::get({tile.getDimSize(0), cols},
                               tile.getElementType(),
                               LayoutAttr::get(tile.getContext(), layout));
}
