//===- PTOInterfaces.h - Op interfaces of the pto dialect -----------------===//

#ifndef PTO_DIALECT_PTO_IR_PTOINTERFACES_H
#define PTO_DIALECT_PTO_IR_PTOINTERFACES_H

#include "mlir/IR/OpDefinition.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"
#include "pto/Dialect/PTO/IR/PTOTypes.h"

namespace mlir::pto {

/// `pto.tsync` waits for tile ops alone, and only they may rely on implicit
/// order.
enum class PipeOpKind { Tile, Copy, Vector };

/// One read or write of an op: an operand, and the part of it that is touched.
struct Access {
  enum class Mode { Read, Write };
  enum class Part {
    /// The valid region of a tile.
    ValidRegion,
    /// All of a tile, whatever its valid region.
    WholeTile,
    /// The rectangle of a tile at [`row`, `col`] with the valid shape of
    /// `shapeOf`.
    Rectangle,
    /// Element `offset` of a tile, counted in the order of its `blayout`.
    Element,
    /// What `pto.tload` would read from a partition view into `shapeOf`.
    Window,
    /// `bytes` bytes that start `offset` elements after a pointer.
    Bytes,
  };

  static Access validRegion(Mode mode, OpOperand &tile) {
    return {mode, Part::ValidRegion, &tile};
  }
  static Access wholeTile(Mode mode, OpOperand &tile) {
    return {mode, Part::WholeTile, &tile};
  }
  static Access rectangle(Mode mode, OpOperand &tile, Value row, Value col,
                          Value shapeOf) {
    return {mode, Part::Rectangle, &tile, shapeOf, row, col};
  }
  static Access element(Mode mode, OpOperand &tile, Value index) {
    return {mode, Part::Element, &tile, {}, {}, {}, index};
  }
  static Access window(Mode mode, OpOperand &view, Value shapeOf) {
    return {mode, Part::Window, &view, shapeOf};
  }
  static Access byteRange(Mode mode, OpOperand &ptr, Value offset,
                          OpFoldResult bytes) {
    return {mode, Part::Bytes, &ptr, {}, {}, {}, offset, bytes};
  }

  bool isWrite() const { return mode == Mode::Write; }
  Value getValue() const { return operand->get(); }

  Mode mode;
  Part part;
  OpOperand *operand;
  Value shapeOf = {};
  Value row = {};
  Value col = {};
  /// Null stands for zero.
  Value offset = {};
  /// A signed integer; less than 1 touches nothing.
  OpFoldResult bytes = {};
  /// If not null, the bytes are touched `burstCount` times, `burstStride` bytes
  /// apart from start to start.
  Value burstCount = {};
  Value burstStride = {};
  /// If not null, unit `i` of `unitBytes` bytes is touched only if this mask is
  /// active at byte `i * maskStride`.
  Value mask = {};
  unsigned unitBytes = 0;
  unsigned maskStride = 0;
  /// How many dimensions of a window make rows, if not all but the last.
  std::optional<unsigned> rowDims = {};
  /// If not null, this tile picks from a window as for `pto.mgather`.
  Value indices = {};
  std::optional<unsigned> axis = {};
  int64_t run = 1;
  /// Such writes need no order among themselves.
  bool isAtomicAdd = false;
};

/// Which element of an input goes with element [r, c] of the destination.
enum class Broadcast {
  /// [r, c].
  None,
  /// The input is a scalar.
  Scalar,
  /// [r, 0].
  PerRow,
  /// [0, c].
  PerColumn,
};

struct ElementwiseInput {
  Value value;
  Broadcast broadcast;
};

/// Marks an op that is read and printed, but cannot be checked, run or
/// compiled.
template <typename ConcreteType>
class ParseOnly : public OpTrait::TraitBase<ConcreteType, ParseOnly> {};

namespace detail {
MutableOperandRange getTrailingEvents(Operation *op);
Value getRecordedEvent(Operation *op);
LogicalResult verifyEventOrder(Operation *op);
} // namespace detail

} // namespace mlir::pto

#include "pto/Dialect/PTO/IR/PTOInterfaces.h.inc"

namespace mlir::pto {

/// Implements `MemoryEffectOpInterface::getEffects` for an op with a footprint.
void getEffectsFromFootprint(
    FootprintOpInterface op,
    SmallVectorImpl<MemoryEffects::EffectInstance> &effects);

} // namespace mlir::pto

#endif // PTO_DIALECT_PTO_IR_PTOINTERFACES_H
