//===- Coverage.h - Counts that only stop where a matrix does -------------===//
//
// Authors shorten a tile at the edge of its matrix, as `min(k - start, step)`.
// A window has no elements beyond that edge anyway.
//
//===----------------------------------------------------------------------===//

#ifndef PTO_LIB_DIALECT_PTOGPU_ANALYSIS_COVERAGE_H
#define PTO_LIB_DIALECT_PTOGPU_ANALYSIS_COVERAGE_H

#include "Kernel.h"

namespace mlir::ptogpu {

/// The positions of a window along one dimension, from `first` on.
struct Stretch {
  mutable WindowOp window;
  unsigned dim;
  int64_t first = 0;
};

/// Whether `count` reaches into each of the next `length` positions that is
/// inside the matrix, if it takes `per` for each.
bool coversMatrix(Value count, const Stretch &stretch, int64_t length,
                  int64_t per = 1);

/// Whether `op` converts each element to another type, and zero to zero.
inline bool isCast(Operation *op) {
  return isa_and_present<arith::ExtFOp, arith::TruncFOp, arith::SIToFPOp,
                         arith::UIToFPOp, arith::ExtSIOp, arith::ExtUIOp>(op);
}

/// A tile that a product takes, whose `dim` has `per` values of k in each
/// element.
struct ProductOperand {
  /// A factor and any scales of it.
  static SmallVector<ProductOperand, 2> get(MmaOp product, unsigned side);
  ProductOperand skipTransposes() const;
  /// The same, and casts too. Where that tile is zero, so is this.
  ProductOperand skipCasts() const;

  Value tile;
  unsigned dim;
  int64_t per;
};

/// Where a factor or its scales come from, if a window of the same trip reaches
/// the product through one buffer. The stretch runs along k, in the tile that
/// is read. That is also the window's dimension, unless the view has a fold.
struct FactorSource : Stretch {
  static std::optional<FactorSource> find(ProductOperand operand,
                                          MmaOp product);

  FoldAttr getFold() const { return read.getViewOp().getFoldAttr(); }

  mutable ReadOp read;
  /// The copy, or the write of a load.
  Operation *fill;
  /// In elements, and the values of k in each.
  int64_t length, per;
};

/// The one op that puts a window in all of the buffer of `read`, earlier in its
/// trip, and that window.
std::pair<Operation *, WindowOp> findFill(ReadOp read);

inline bool isFilledWhole(ReadOp read) { return findFill(read).second; }

/// The copy of the same trip that `read` takes all of, if nothing else does.
CopyOp findOwnCopy(ReadOp read);

} // namespace mlir::ptogpu

#endif // PTO_LIB_DIALECT_PTOGPU_ANALYSIS_COVERAGE_H
