//===- Fold.h - A matrix that is kept in another order --------------------===//
//
// Pre-shuffled weights are copied to LDS as memory has them, and put in order
// by the addresses that read them. A fold gives those: it writes a row and a
// column index in digits, each of which steps through the stored matrix.
//
//===----------------------------------------------------------------------===//

#ifndef PTO_DIALECT_PTOGPU_IR_FOLD_H
#define PTO_DIALECT_PTOGPU_IR_FOLD_H

#include "pto/Dialect/PTOGPU/IR/Layout.h"

namespace mlir::ptogpu {

struct Fold {
  Coord getShape() const {
    return {countIndices(digits[0]), countIndices(digits[1])};
  }

  Fold transposed() const { return {{digits[1], digits[0]}}; }

  /// The same elements, row by row, in rows of `cols`. None if a row would end
  /// within a digit that it does not divide.
  std::optional<Fold> reshaped(int64_t cols) const;

  /// `layout` in coordinates of the stored matrix, if each of its digits steps
  /// evenly there, from every origin that is a multiple of `alignment`. Zero
  /// stands for an origin of zero.
  std::optional<Layout> apply(Layout layout, Coord alignment) const;

  bool operator==(const Fold &other) const { return digits == other.digits; }

  /// Of the row index, and of the column index.
  std::array<Digits, 2> digits;
};

llvm::hash_code hash_value(const Fold &fold); // NOLINT: found by lookup.

} // namespace mlir::ptogpu

#endif // PTO_DIALECT_PTOGPU_IR_FOLD_H
