//===- RunMove.h - A few rows between memory and a buffer -----------------===//

#ifndef PTO_LIB_DIALECT_PTOGPU_TRANSFORMS_MEMORY_RUNMOVE_H
#define PTO_LIB_DIALECT_PTOGPU_TRANSFORMS_MEMORY_RUNMOVE_H

#include "Dialect/PTOGPU/Transforms/Transforms.h"

namespace mlir::ptogpu {

/// Moves a *run* of a few rows or columns: a load that is written to a buffer,
/// or a read of one that is stored. Many that follow one another in the buffer
/// can become one move, through a window that picks.
struct RunMove {
  /// The move that ends in `sink`, without its dimension.
  static std::optional<RunMove> find(Operation *sink);

  /// Says along which dimension of the buffer the runs follow one another.
  /// Returns whether a window can pick them.
  bool setDim(unsigned along);
  /// The same dimension, of the window.
  unsigned getAxis() const { return dim ^ isTransposed; }
  bool isLoad() const { return isa<LoadOp>(global); }
  Operation *getSink() const { return isLoad() ? local : global; }
  /// What has to be the same for all runs.
  SmallVector<Value> getSharedOperands() const;
  /// Whether so many runs may be moved in any order, once all but the last of
  /// those with equal indices are dropped.
  bool canMerge(int64_t count, const Kernel &kernel) const;

  /// Moves the runs at `indices`, of which the first is at `place` in `buffer`.
  /// They have `length` rows there, and `left` is that of the first.
  void createMerged(ImplicitLocOpBuilder &b, Value indices, Value buffer,
                    Int place, Int length, Value left) const;

  Operation *global, *local;
  mutable WindowOp window;
  /// Of the access of the buffer.
  Coord shape;
  SmallVector<Value, 2> origin, bound;
  bool isTransposed;
  unsigned dim = 0;
  int64_t run = 0;
  /// If the run may be cut short, the rows that are left from its start on.
  Value left = nullptr;
};

} // namespace mlir::ptogpu

#endif // PTO_LIB_DIALECT_PTOGPU_TRANSFORMS_MEMORY_RUNMOVE_H
