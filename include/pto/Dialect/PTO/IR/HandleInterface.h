//===- HandleInterface.h - Ops that name memory ---------------------------===//

#ifndef PTO_DIALECT_PTO_IR_HANDLEINTERFACE_H
#define PTO_DIALECT_PTO_IR_HANDLEINTERFACE_H

#include "mlir/IR/OpDefinition.h"

#include <array>
#include <optional>
#include <variant>

namespace mlir::pto {

/// The ways to make a handle. The type of the op's result says the rest.
namespace handle {

/// A tile or a ring, as for `pto.alloc_tile`. Each value may be null.
struct Allocation {
  Value address, validRows, validCols;
};

/// A pointer to a byte address on the chip.
struct Address {
  Value address;
};

/// A pointer to the start of a tile, or `elements` after another pointer. Null
/// stands for zero.
struct Offset {
  Value source, elements;
};

/// As for `pto.make_tensor_view`.
struct View {
  Value pointer;
  ValueRange shape, strides;
};

/// As for `pto.partition_view`.
struct Window {
  Value view;
  ValueRange offsets, sizes;
};

/// As for `pto.multi_tile_get`.
struct Slot {
  Value ring, index;
};

/// As for `pto.subview`. The valid extents may be null.
struct Rectangle {
  Value tile, row, col, validRows, validCols;
};

/// The bytes of a contiguous tile, with another shape.
struct Reshape {
  Value tile;
  /// For each dimension, that of `tile` whose valid extent a `?` takes, if any.
  std::array<std::optional<unsigned>, 2> validFrom;
};

/// No new handle, but a change to `tile`, as for `pto.set_validshape`.
struct ValidShapeChange {
  Value tile, validRows, validCols;
};

} // namespace handle

using HandleDefinition =
    std::variant<handle::Allocation, handle::Address, handle::Offset,
                 handle::View, handle::Window, handle::Slot, handle::Rectangle,
                 handle::Reshape, handle::ValidShapeChange>;

} // namespace mlir::pto

#include "pto/Dialect/PTO/IR/HandleInterface.h.inc"

#endif // PTO_DIALECT_PTO_IR_HANDLEINTERFACE_H
