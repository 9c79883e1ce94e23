//===- Fold.cpp - A matrix that is kept in another order ------------------===//

#include "pto/Dialect/PTOGPU/IR/Fold.h"

#include "llvm/ADT/STLExtras.h"

using namespace mlir;
using namespace mlir::ptogpu;

std::optional<Fold> Fold::reshaped(int64_t cols) const {
  Fold result;
  for (Digit digit : llvm::concat<const Digit>(digits[1], digits[0])) {
    int64_t taken = std::min(digit.count, cols);
    if (std::max(digit.count, cols) % taken != 0)
      return std::nullopt;
    cols /= taken;
    if (taken > 1)
      result.digits[1].push_back({digit.stride, taken});
    if (taken < digit.count)
      result.digits[0].push_back(
          {{digit.stride[0] * taken, digit.stride[1] * taken},
           digit.count / taken});
  }
  return cols == 1 ? std::optional(result) : std::nullopt;
}

std::optional<Layout> Fold::apply(Layout layout, Coord alignment) const {
  auto steps =
      llvm::concat<Digit>(layout.registers, layout.lanes, layout.waves);
  for (unsigned dim : {0, 1}) {
    int64_t extent = layout.getExtent(dim), size = getShape()[dim];
    if (extent > size || alignment[dim] % extent != 0)
      return std::nullopt;
    auto isEven = [&](int64_t origin, int64_t index) {
      Coord sum = getCoord(digits[dim], origin);
      for (const Digit &step : steps) {
        if (!step.isAlong(dim))
          continue;
        Coord image = getCoord(digits[dim], step.stride[dim]);
        for (unsigned each : {0, 1})
          sum[each] += index / step.stride[dim] % step.count * image[each];
      }
      return sum == getCoord(digits[dim], origin + index);
    };
    for (int64_t origin = 0; origin + extent <= size;
         origin += alignment[dim] ? alignment[dim] : size)
      for (int64_t index = 0; index < extent; ++index)
        if (!isEven(origin, index))
          return std::nullopt;
  }
  for (Digit &step : steps) {
    unsigned dim = step.isAlong(1);
    step.stride = getCoord(digits[dim], step.stride[dim]);
  }
  return layout;
}

llvm::hash_code ptogpu::hash_value(const Fold &fold) {
  return hash_value(Layout{fold.digits[0], fold.digits[1], {}});
}
