//===- MxLayouts.cpp - Where MX elements and scales are held --------------===//

#include "MxLayouts.h"

using namespace mlir;
using namespace mlir::ptogpu;

std::optional<MxTiles> MxTiles::get(Operation *op) {
  if (auto narrow = dyn_cast<QuantizeOp>(op))
    return {{narrow.getValues(), narrow.getElements(), narrow.getScales()}};
  if (auto widen = dyn_cast<DequantizeOp>(op))
    return {{widen.getValues(), widen.getElements(), widen.getScales()}};
  return std::nullopt;
}

/// The layout of one value for each `size` columns.
static Layout joinColumns(Layout layout, int64_t size) {
  for (Digit &digit :
       llvm::concat<Digit>(layout.registers, layout.lanes, layout.waves))
    digit.stride[1] /= size;
  llvm::erase_if(layout.registers, std::mem_fn(&Digit::makesCopies));
  return layout;
}

std::optional<MxLayouts> MxLayouts::get(const Layout &values, int64_t packing) {
  if (values.getRunLength(1, 2) != 2)
    return std::nullopt;
  for (int64_t stride = 2; stride < MmaOp::kScaleBlock; stride *= 2)
    if (!llvm::is_contained(values.registers, Digit::along(1, stride)) &&
        !values.findLaneBit(1, stride))
      return std::nullopt;
  return {{values, joinColumns(values, packing),
           joinColumns(values, MmaOp::kScaleBlock)}};
}
