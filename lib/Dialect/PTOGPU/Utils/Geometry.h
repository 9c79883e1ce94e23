//===- Geometry.h - Where a window lies and how it can be accessed --------===//

#ifndef PTO_LIB_DIALECT_PTOGPU_UTILS_GEOMETRY_H
#define PTO_LIB_DIALECT_PTOGPU_UTILS_GEOMETRY_H

#include "Int.h"

#include "Dialect/PTOGPU/Analysis/AccessPlans.h"
#include "Dialect/PTOGPU/Analysis/Skews.h"

namespace mlir::ptogpu {

/// The same window, for the transposed tile.
WindowOp createTransposed(OpBuilder &b, WindowOp window);

/// The objections to `value` being a multiple of `n`, a power of two.
Int checkMultiple(Int value, int64_t n);

/// The objections to `0 <= value < limit`, a power of two of at most 2^31.
Int checkBelow(Int value, int64_t limit);

/// The scalars that describe a window under a tile of some shape. Along an axis
/// that the window picks, bounds are of positions in the tile, and offsets are
/// of coordinates in the matrix.
class Geometry {
public:
  /// Offsets within a window stay below this along each dimension, so that
  /// their sum is less than the offset that masks a lane.
  static constexpr int64_t kMaxSpanBytes = 1 << 30;

  Geometry(ImplicitLocOpBuilder &b, WindowOp window, Coord shape,
           int64_t elementBits);

  /// The rows or columns of the tile that exist are [begin, end), as i32.
  Int getBegin(unsigned dim) const;
  Int getEnd(unsigned dim) const { return end[dim]; }
  Int getStride(unsigned dim) const { return strides[dim]; }

  Int toBytes(Int elements) const {
    return elementBits < 8 ? elements / 2 : elements * (elementBits / 8);
  }

  /// The offset of an element from the window's base, in elements.
  Int getElementOffset(const IntPair &coord) const;
  Value getAddress(Int elementOffset) const;
  /// As an integer, and zero unless it `exists`. A 4-bit element is the low
  /// half of a byte.
  Int loadElement(IntPair coord, Int exists) const;
  /// The address of element [0, 0], whether or not that exists.
  Value getOriginAddress() const { return getAddress(first); }
  /// The same in fewer instructions, if the window is regular and has a row.
  Value getRegularOriginAddress() const;

  /// Whether a window with a skew has an early byte at `byte` of the row
  /// `row + rows`. Few constants then share each answer.
  Int isEarly(Int row, int64_t rows, Int byte) const;
  /// The same for the register at `start` of a lane at `position`.
  Int isEarly(const IntPair &position, Coord start) const;

  /// Addresses [begin, end) that hold all of the elements. An empty window has
  /// an end of zero.
  IntPair getAddressRange() const;

  // The checks return *objections*: an i32 that is zero if the answer is yes.
  // Those combine by OR, at half the scalar instructions of booleans.

  /// Is no element before [0, 0] cut off, and do offsets up to `extent` fit a
  /// buffer descriptor? Other windows take 64-bit addresses.
  Int checkRegular(Coord extent) const;

  /// Does every row start at a multiple of `bytes`? For adjacent columns.
  Int checkAligned(int64_t bytes) const;

  /// Can direct-to-LDS loads reach the window, and are its rows multiples of
  /// `granule` bytes?
  Int checkDirect(int64_t granule) const;

  /// Do rows of so many `cols` not overlap, in a window that is regular? Only
  /// then does a descriptor's bound drop all of those that are missing.
  Int checkRowsApart(Int cols) const {
    return (strides[0].toI32() - cols.clamp(0, kMaxSpanBytes).toI32()) >> 31;
  }

  /// Can a descriptor reach the window for a stream in `layout`?
  Int checkStream(const Layout &layout) const {
    return checkRegular({layout.getExtent(0), layout.getExtent(1)}) |
           checkAligned(1);
  }

  /// Does the matrix span less than `bytes`? Indices may lead anywhere in it.
  Int checkWholeMatrix(int64_t bytes) const;

private:
  ImplicitLocOpBuilder &b;
  mutable WindowOp window;
  Value base;
  Coord shape;
  int64_t elementBits;
  IntPair origin, strides, end;
  /// Of the matrix, and of the window, in elements from the base.
  Int offset, first;
};

} // namespace mlir::ptogpu

#endif // PTO_LIB_DIALECT_PTOGPU_UTILS_GEOMETRY_H
