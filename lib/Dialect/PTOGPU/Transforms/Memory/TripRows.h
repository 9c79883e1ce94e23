//===- TripRows.h - A scalar on all trips of a loop at once ---------------===//

#ifndef PTO_LIB_DIALECT_PTOGPU_TRANSFORMS_MEMORY_TRIPROWS_H
#define PTO_LIB_DIALECT_PTOGPU_TRANSFORMS_MEMORY_TRIPROWS_H

#include "Dialect/PTOGPU/Transforms/Transforms.h"

namespace mlir::ptogpu {

/// *Spreads* the integers of a short loop into rows, which hold what those are
/// on each trip.
class TripRows {
public:
  /// The loop has at `most` so many trips. `b` stands before it.
  TripRows(ImplicitLocOpBuilder &b, scf::ForOp loop, int64_t most)
      : b(b), loop(loop), most(most) {}

  bool canSpread(Value value, unsigned depth = 0);
  Value spread(Value value);
  Int getTrips();
  Int atFirstTrip(Value value);

private:
  bool isFixed(Value value) { return loop.isDefinedOutsideOfLoop(value); }
  bool canSpreadAccess(Operation *access);
  Value spreadAccess(Operation *access);

  ImplicitLocOpBuilder &b;
  scf::ForOp loop;
  int64_t most;
  Value tripCount;
  DenseMap<Value, Value> rows;
  DenseSet<Value> spreadable;
};

} // namespace mlir::ptogpu

#endif // PTO_LIB_DIALECT_PTOGPU_TRANSFORMS_MEMORY_TRIPROWS_H
