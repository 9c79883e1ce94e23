//===- Values.h - What SSA values hold at run time ------------------------===//

#ifndef PTO_LIB_SIMULATOR_VALUES_H
#define PTO_LIB_SIMULATOR_VALUES_H

#include "Memory.h"

#include <memory>
#include <variant>

namespace mlir::pto::sim {

struct Pointer {
  /// `rows` runs of `bytes` bytes, which start `stride` bytes apart.
  Patch getBytes(int64_t bytes, int64_t rows = 1, int64_t stride = 0) const;
  Pointer advance(int64_t elements) const;

  Memory *memory;
  /// In bits.
  int64_t position;
  unsigned elementBits;
};

struct Tile {
  /// A contiguous tile with the valid shape that `type` has, or all of it where
  /// that is `?`.
  Tile(TileType type, Memory *memory, int64_t position);

  /// Sets a valid extent that the type leaves open.
  void setValid(unsigned dim, int64_t extent);

  /// A rectangle that starts inside the tile. What overhangs lies nowhere.
  Patch getPatch(int64_t rows, int64_t cols, int64_t row = 0,
                 int64_t col = 0) const;
  Patch getValidPatch() const { return getPatch(valid[0], valid[1]); }
  Patch getWholePatch() const {
    return getPatch(type.getRows(), type.getCols());
  }
  /// The element that is `index`th in the order of the tile's layout.
  Patch getElement(int64_t index) const;
  bool isContiguous() const;

  TileType type;
  Memory *memory;
  /// In bits, as are the strides.
  int64_t position;
  std::array<int64_t, 2> strides;
  std::array<int64_t, 2> valid;
};

/// Shared, so that `pto.set_validshape` shows through every copy of the value.
using TileHandle = std::shared_ptr<Tile>;

/// A tensor view, or a window of one.
struct View {
  // The elements that pair with the valid region of `tile`. They are one
  // column, row by row, unless they are evenly spaced in each row.
  Patch getPatch(const Tile &tile, std::optional<unsigned> rowDims) const;
  Patch pickAlong(unsigned axis, const Tile &tile, ArrayRef<int64_t> indices,
                  int64_t run) const;
  Patch pickElements(ArrayRef<int64_t> numbers) const;

  /// The bytes that the whole shape spans, unless it is empty.
  std::optional<ByteRange> getBounds() const;

  struct Dim {
    int64_t extent, stride;
    int64_t offset = 0, size = 0;
  };

  Pointer base;
  SmallVector<Dim, 2> dims;
};

/// A vector register or a mask. V fills it when it runs the op that makes it.
struct Register {
  Bits getLane(unsigned lane, unsigned laneBytes) const;
  void setLane(unsigned lane, unsigned laneBytes, Bits value);
  bool isActive(unsigned lane, unsigned laneBytes) const {
    return bytes[lane * laneBytes];
  }

  std::array<uint8_t, VRegType::kBytes> bytes = {};
  /// If set, its bytes are the marks of these. They are known at issue.
  std::unique_ptr<Register> marks;
  /// The op to wait for before the issuing side may look at `bytes`.
  OpRunRef producer;
};
using RegisterRef = std::shared_ptr<Register>;

/// Scalars are their bits. A ring is its first slot, and an event is the run
/// that recorded it, or null.
using RuntimeValue = std::variant<Bits, Pointer, std::shared_ptr<const View>,
                                  TileHandle, RegisterRef, OpRunRef>;

} // namespace mlir::pto::sim

#endif // PTO_LIB_SIMULATOR_VALUES_H
