//===- SkewPlan.h - Which rows of a loop to skew, and when it pays --------===//

#ifndef PTO_LIB_DIALECT_PTOGPU_TRANSFORMS_SCHEDULE_SKEWPLAN_H
#define PTO_LIB_DIALECT_PTOGPU_TRANSFORMS_SCHEDULE_SKEWPLAN_H

#include "Dialect/PTOGPU/Analysis/Kernel.h"
#include "Dialect/PTOGPU/Analysis/Skews.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::ptogpu {

/// A copy or a stream whose rows may be misaligned, and can be skewed.
struct SkewableRows {
  int64_t getBits() const { return getElementBits(tile); }
  RankedTensorType getHeads() const { return getHeadsType(tile.getType()); }

  Operation *load;
  /// What the trip has of it in registers.
  TileValue tile;
  int64_t skew;
};

struct SkewPlan {
  /// None, if no usual number of trips would repay a skew.
  static std::optional<SkewPlan> get(scf::ForOp loop, Kernel &kernel);

  SmallVector<SkewableRows, 2> rows;
  /// The fewest trips that do, if three rows in four are misaligned, and if
  /// every second is.
  int64_t tripsForMost;
  std::optional<int64_t> tripsForHalf;
};

} // namespace mlir::ptogpu

#endif // PTO_LIB_DIALECT_PTOGPU_TRANSFORMS_SCHEDULE_SKEWPLAN_H
