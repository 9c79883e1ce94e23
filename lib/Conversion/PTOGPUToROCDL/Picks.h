//===- Picks.h - The coordinates that a window picks ----------------------===//

#ifndef PTO_LIB_CONVERSION_PTOGPUTOROCDL_PICKS_H
#define PTO_LIB_CONVERSION_PTOGPUTOROCDL_PICKS_H

#include "Lowering.h"

#include "Dialect/PTOGPU/Utils/Geometry.h"

namespace mlir::ptogpu {

/// A row or a column of a matrix.
struct Pick {
  Int coordinate;
  /// Whether that is inside the matrix.
  Int exists;
};

/// Gives a wave a position whose index is in the same register as those of all
/// its lanes. Null, if there is none.
using Neighbor = std::function<Int(Int wave)>;

/// Turns positions along the axis of a window with indices into coordinates.
/// Lanes pass indices to one another, so all of them must be active.
class Picks {
public:
  Picks(Lowering &l, WindowOp window) : l(l), window(window) {}

  /// Fails unless the indices have the layout that this needs.
  static LogicalResult check(Lowering &l, WindowOp window);

  /// As an `i32`, which serves a window that `checkRegular` accepts; or with
  /// `isWide`, as an index.
  Pick get(Int position, bool isWide = false) const;

  /// As `get` if the window picks its rows, and otherwise `row` itself. It does
  /// not exist beyond the window's extent either.
  Pick findRow(const Geometry &geometry, Int row, bool isWide) const;

  /// For a regular window, the bytes from the matrix to the run that holds
  /// `position`. A run that is far outside the matrix comes out just outside.
  Int getRunOffset(Int position, const Neighbor &neighbor,
                   Int strideBytes) const;

  /// The bytes to the row at `position`, or a masked offset if that is outside.
  Int getRowOffset(Int position, const Neighbor &neighbor,
                   Int strideBytes) const;

  /// Calls `find` once for each `instruction` that fills a `type`. LLVM would
  /// leave the exchange between lanes in a loop, so for an access that
  /// `isDirect` it goes before that.
  Int findOnce(Type type, int64_t instruction, bool isDirect,
               function_ref<Int()> find) const;

  /// As `get`, for an element's own index.
  Pick fromIndex(Int index, bool isWide = false) const;

private:
  Int getStart(Int index, bool isWide) const;
  /// What `transform` makes of the index for `position`.
  Int fetch(Int position, const Neighbor &neighbor,
            function_ref<Int(Int)> transform) const;
  Pick finish(Int coordinate) const;

  Lowering &l;
  mutable WindowOp window;
};

} // namespace mlir::ptogpu

#endif // PTO_LIB_CONVERSION_PTOGPUTOROCDL_PICKS_H
