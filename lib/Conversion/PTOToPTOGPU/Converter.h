//===- Converter.h - The state of converting one kernel -------------------===//

#ifndef PTO_LIB_CONVERSION_PTOTOPTOGPU_CONVERTER_H
#define PTO_LIB_CONVERSION_PTOTOPTOGPU_CONVERTER_H

#include "Arithmetic.h"
#include "AtomicModes.h"
#include "HandleClasses.h"

#include "Dialect/PTOGPU/Analysis/Facts.h"
#include "Dialect/PTOGPU/Analysis/Kernel.h"
#include "Dialect/PTOGPU/Utils/Expander.h"

namespace mlir::pto {

using ptogpu::Coord;
using ptogpu::Int;
using ptogpu::IntPair;

/// A rectangle of a whole tile, which lies at a byte offset of a buffer.
struct TileRef {
  Int getValid(unsigned dim) const { return end[dim] - origin[dim]; }
  /// The offset of the first element in the buffer.
  Int getStart() const;
  /// Drops the rows and columns before `skipped`.
  TileRef from(const IntPair &skipped) const;
  /// Makes the valid region `extent`, which must lie inside the tile.
  TileRef withValid(const IntPair &extent) const;

  Value buffer;
  TileType root;
  Int offset;
  /// The valid region, in coordinates of the whole tile.
  IntPair origin, end;
};

/// Each pto value becomes these parts:
///
///   GM pointer       LLVM pointer, offset in elements
///   on-chip pointer  offset in bytes
///   tensor view      a GM pointer's, shape..., strides...
///   partition        a tensor view's, offsets..., sizes...
///   tile, ring       the `offset`, `origin` and `end` of a `TileRef`
///   vector register  a tile of one row
///   mask             a tile of 256 bytes, each all zeros or all ones
///   event            nothing
class Converter final : public ptogpu::Expander {
public:
  Converter(func::FuncOp kernel, int64_t waves, unsigned mfmaSize)
      : Expander(kernel), waves(waves), mfmaSize(mfmaSize), kernel(kernel) {}

  LogicalResult convertKernel();

  SmallVector<Value> getParts(Value value) override { return parts.at(value); }
  void setParts(Value value, ValueRange values) override {
    parts[value] = values;
  }
  Value getOnlyPart(Value value) { return parts.at(value).front(); }

  Int index(int64_t number) { return Int::index(b, number); }
  IntPair indices(Coord pair) { return {index(pair[0]), index(pair[1])}; }
  Value splat(Value scalar, Coord shape);
  Int iota(Coord shape, unsigned dim);
  /// Repeats a row or a column.
  Value broadcast(Value line, Coord shape);

  const HandleClasses &getClasses() const { return classes; }
  /// Makes the buffer of an allocation, unless it exists already.
  void ensureBuffer(Value handle);
  TileRef getTile(Value tile);
  void setTile(Value tile, const TileRef &ref);
  /// Elements that start `byteOffset` bytes after an on-chip pointer.
  TileRef getRow(Value pointer, Int byteOffset, Type element, int64_t count);
  /// Lets reads through `pointer` run up to `bytes` past the end of its tile.
  void allowOverhang(Value pointer, int64_t bytes);
  /// A new staging buffer.
  TileRef createStage(Type element, Coord shape);
  /// A new buffer, which is in LDS only if it has to be.
  TileRef createScratch(Type element, Coord shape);

  /// With `overhangs`, `shape` may reach beyond the whole tile.
  Value read(const TileRef &ref, Coord shape, bool overhangs = false);
  Value read(Value tile, Coord shape);
  void write(Value value, const TileRef &ref, Value mask = nullptr);
  /// `positions` is an `i32` tile. It counts the elements of the whole tile in
  /// the order of their addresses.
  Value readAt(const TileRef &ref, Value positions);
  void writeAt(Value value, const TileRef &ref, Value positions);

  const int64_t waves;
  const unsigned mfmaSize;

private:
  bool isExpanded(Type type) override;
  bool isLowered(Operation *op) override;
  LogicalResult lower(Operation *op) override;
  SmallVector<Type> getPartTypes(Value value) override;
  LogicalResult convertSignature();
  Value createBuffer(const HandleClasses::Buffer &buffer);

  func::FuncOp kernel;
  HandleClasses classes;
  SmallVector<Value> buffers;
  DenseMap<Value, SmallVector<Value>> parts;
};

Int toBytes(Int elements, Type element);

bool isGlobalPointer(Type type);

/// The shape in which ops compute on a tile. Front ends pad a single row or
/// column to 32 bytes, and that padding is left out.
Coord getWorkShape(TileType type);
inline Coord getWorkShape(Value tile) {
  return getWorkShape(cast<TileType>(tile.getType()));
}

void lowerDmaCopy(Converter &c, CopyOpInterface op);

// Each lowers the ops of its family, and returns nothing for other ops.
std::optional<LogicalResult> lowerViewOp(Converter &c, Operation *op);
std::optional<LogicalResult> lowerGlobalOp(Converter &c, Operation *op);
std::optional<LogicalResult> lowerPermuteOp(Converter &c, Operation *op);
std::optional<LogicalResult> lowerTileOp(Converter &c, Operation *op);
std::optional<LogicalResult> lowerBlockScaleOp(Converter &c, Operation *op);
std::optional<LogicalResult> lowerVectorOp(Converter &c, Operation *op);

} // namespace mlir::pto

#endif // PTO_LIB_CONVERSION_PTOTOPTOGPU_CONVERTER_H
