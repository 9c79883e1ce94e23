//===- StoreGroup.h - Stores that may be joined -----------------*- C++ -*-===//

#ifndef PTO_LIB_DIALECT_PTOGPU_TRANSFORMS_UPSTREAM_STOREGROUP_H
#define PTO_LIB_DIALECT_PTOGPU_TRANSFORMS_UPSTREAM_STOREGROUP_H

#include "IndexBuilder.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::ptogpu::upstream {

/// An op with effects, in a block or under the branches of that block.
struct Step {
  Operation *op;
  /// The op of the block that is or holds it.
  Operation *top;
  /// The branches around it, outermost first.
  SmallVector<scf::IfOp, 1> branches;
  /// Those of them whose `else` it is in.
  SmallVector<scf::IfOp, 1> elses;
};

/// Whether `op` is a branch that only masks loads and stores. An `else` is then
/// the way of some lanes at an edge.
bool isMask(Operation *op, LaneAnalysis &lanes);

/// In program order. A loop is one step.
SmallVector<Step> listSteps(Block &block);

/// Which element of a group is where. A coordinate's row counts a pitch that is
/// known only at run time, so with constant strides all rows are 0.
struct Arrangement {
  Digits lanes;
  /// For each element, in lane 0.
  SmallVector<Coord> coords;
};

/// Narrow stores of a whole wave, which write no byte twice and can all wait
/// for the last of them, if `guard` holds.
struct StoreGroup {
  /// Takes the first of `steps` and as many of the later ones as it can, except
  /// those in `taken`. The guard can be tested before `front`. If not even the
  /// first can be taken, there are no stores.
  static StoreGroup collect(ArrayRef<Step> steps, Operation *front,
                            const DenseSet<Operation *> &taken,
                            LaneAnalysis &analysis);

  /// The offset from `base` that each thread has for `coord`, if its lane bits
  /// step by `lanes`.
  Polynomial getOffset(Coord coord, ArrayRef<Digit> lanes,
                       size_t threads) const;

  SmallVector<Step> stores;
  SmallVector<Element> elements;
  Arrangement arrangement;
  /// Lane bits that also change the address in ways that are not understood.
  unsigned opaqueBits = 0;

  Value base;
  /// The offset of the first element, and of one row.
  Polynomial origin, pitch;
  bool isNontemporal = false;
  Guard guard;

  /// The op that ended the group, and which proof failed there.
  Operation *obstacle = nullptr;
  StringRef reason;
};

} // namespace mlir::ptogpu::upstream

#endif // PTO_LIB_DIALECT_PTOGPU_TRANSFORMS_UPSTREAM_STOREGROUP_H
