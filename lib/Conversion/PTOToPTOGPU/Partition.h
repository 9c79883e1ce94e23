//===- Partition.h - The matrices that a window of GM consists of ---------===//

#ifndef PTO_LIB_CONVERSION_PTOTOPTOGPU_PARTITION_H
#define PTO_LIB_CONVERSION_PTOTOPTOGPU_PARTITION_H

#include "Converter.h"

namespace mlir::pto {

/// One dimension of a partition.
struct Axis {
  static Axis getUnit(Converter &c);
  /// The size, if that is a constant and all of those elements exist.
  std::optional<int64_t> getWholeSize() const;

  Int shape, stride, origin, size;
};

ptogpu::WindowOp createWindow(Converter &c, Value base, Int offset,
                              const Axis &rows, const Axis &cols);

/// These run lanes along what memory has adjacent. With `atomic`, the elements
/// are combined with what is there, as that type.
Value load(Converter &c, ptogpu::WindowOp window, Coord shape, Type element);
void store(Converter &c, Value tile, ptogpu::WindowOp window,
           std::optional<AtomicMode> atomic = std::nullopt);

/// A partition is just one matrix unless several dimensions of its rows, or of
/// its columns, have a size other than 1.
class Partition {
public:
  using Visitor =
      function_ref<void(ptogpu::WindowOp, const TileRef &, Coord shape)>;

  /// The whole partition as a matrix in the order of memory, and where a tile's
  /// elements are in that.
  struct Folded {
    ptogpu::WindowOp window;
    Coord shape;
    ptogpu::Fold fold;
  };

  Partition(Converter &c, Value partition, TileType tile,
            std::optional<unsigned> rowDims = std::nullopt);

  bool isOneMatrix() const { return stacked[0].empty() && stacked[1].empty(); }
  /// Visits each matrix with the part of `ref` that it goes with.
  void forEachMatrix(const TileRef &ref, Coord shape, Visitor visit);

  /// Possible if all dimensions but one lie end to end in memory.
  std::optional<Folded> fold(const TileRef &ref, Coord shape);

  /// The window of a partition of rank 2.
  ptogpu::WindowOp getWindow(const IntPair &valid);

  /// A window whose elements are those that a tile of `i64` gives the numbers
  /// of.
  ptogpu::WindowOp pickElements(Int numbers, const IntPair &valid);

private:
  void select(const Axis &axis, Int position);
  void forEachAlong(unsigned dim, const TileRef &ref, Coord shape,
                    Visitor visit);

  Converter &c;
  Value base;
  /// Of the view, and of the current matrix.
  Int viewOffset, offset, exists;
  /// Of the rows and of the columns: all, those of a matrix, and those that
  /// count matrices.
  std::array<SmallVector<Axis>, 2> groups;
  std::array<Axis, 2> matrix;
  std::array<SmallVector<Axis>, 2> stacked;
};

} // namespace mlir::pto

#endif // PTO_LIB_CONVERSION_PTOTOPTOGPU_PARTITION_H
