//===- GlobalTile.h - Where a tile of registers lies in global memory -----===//
//
// Whole vectors go through one buffer descriptor, rebased at the window's
// corner. Its bound drops the rows past the end, and a lane past the last
// column gets an offset that no descriptor reaches. What that leaves out, the
// vector that straddles the edge or all of a window that no descriptor can
// hold, is moved by a loop over a lane's columns with 64-bit addresses.
//
//===----------------------------------------------------------------------===//

#ifndef PTO_LIB_CONVERSION_PTOGPUTOROCDL_GLOBALTILE_H
#define PTO_LIB_CONVERSION_PTOGPUTOROCDL_GLOBALTILE_H

#include "Picks.h"

#include "Dialect/PTOGPU/Utils/Geometry.h"

namespace mlir::ptogpu {

/// Adjacent elements that one instruction moves in each lane.
struct Vector {
  /// Where lane 0 of wave 0 has its first element, and what other lanes add.
  Coord coord;
  Digits lanes;
  /// The elements, in pieces of at most 32 bits or of one element.
  SmallVector<Value, 4> words;
};

class GlobalTile {
public:
  /// The descriptor takes only vectors that start at a multiple of `alignment`
  /// bytes. With none, it takes no vector.
  GlobalTile(Lowering &l, WindowOp window, Value tile, int64_t run,
             std::optional<int64_t> alignment = 1);

  Value getDescriptor() const { return descriptor; }
  Int getOffset(const Vector &vector);

  /// Calls `move` for each element that the descriptor does not cover, with its
  /// address, its row of vectors and its index among their elements. `move`
  /// returns a value for the row, which is zero where it was not called, and
  /// `finish` folds those into the values that are carried along, if all rows
  /// have the same columns.
  using Move = function_ref<Value(Value, ArrayRef<Vector>, Int)>;
  using Finish =
      function_ref<SmallVector<Value>(ValueRange, ArrayRef<Value>, Int)>;
  SmallVector<Value> moveRest(ArrayRef<Vector> vectors, ValueRange carried,
                              Move move, Finish finish);

private:
  IntPair getPosition(ArrayRef<Digit> lanes);
  Int getOwnIndex(const Vector &vector);
  Pick getPick(const Vector &vector);
  Int findFirstLeft(ArrayRef<Vector> row);
  Value moveElement(ArrayRef<Vector> row, Int index, Move move);

  Lowering &l;
  ImplicitLocOpBuilder &b;
  WindowOp window;
  const Layout &layout;
  int64_t elementBytes, run;
  Geometry geometry;
  /// Whether lanes must be masked along each dimension.
  std::array<bool, 2> isMasked;
  IntPair strideBytes;
  /// The columns that the descriptor covers, and whether any are left.
  Int covered, hasRest, isRegular;
  Value descriptor;
  SmallVector<std::pair<Digits, IntPair>> positions;
  /// By the position of a lane's first element, and what a vector adds to that.
  DenseMap<std::pair<Value, int64_t>, Pick> picks;
};

/// For a load that `isStream`.
void lowerStream(Lowering &l, LoadOp op);

/// Runs of vectors that differ only in their column.
SmallVector<ArrayRef<Vector>> getRows(ArrayRef<Vector> vectors);

/// The register digits in the order of memory: a vector, columns, rows.
Digits getMemoryOrder(const Layout &layout);

Type getWordType(Lowering &l, int64_t elementBits, int64_t run);

/// The elements of `tile`, in vectors of `run`.
SmallVector<Vector> getVectors(Lowering &l, Value tile, int64_t run);

/// Element `index` of a row of vectors, as an integer.
Int chooseElement(Lowering &l, ArrayRef<Vector> row, Int index, int64_t bits);

} // namespace mlir::ptogpu

#endif // PTO_LIB_CONVERSION_PTOGPUTOROCDL_GLOBALTILE_H
