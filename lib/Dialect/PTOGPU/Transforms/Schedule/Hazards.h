//===- Hazards.h - Whether two accesses need a barrier --------------------===//

#ifndef PTO_LIB_DIALECT_PTOGPU_TRANSFORMS_SCHEDULE_HAZARDS_H
#define PTO_LIB_DIALECT_PTOGPU_TRANSFORMS_SCHEDULE_HAZARDS_H

#include "Dialect/PTOGPU/Transforms/Transforms.h"

namespace mlir::ptogpu {

/// The slot `(terms + phase) % count` of a ring of equal tiles.
struct RingSlot {
  bool operator==(const RingSlot &) const = default;

  int64_t address, slotBytes, count;
  SmallVector<std::pair<Value, int64_t>, 1> terms;
  int64_t phase;
};

/// A read or write of LDS, or of global memory.
struct MemoryAccess {
  /// A copy has one of each kind.
  static SmallVector<MemoryAccess, 2> of(Operation *op);

  bool operator==(const MemoryAccess &) const = default;

  /// Whether a later access may touch the same bytes from another lane, with
  /// one of the two writing.
  bool conflictsWith(const MemoryAccess &later) const;

  /// Restates the slot in terms of the values of the loop's next trip.
  void crossBackEdge(Operation *loop);

  /// Restates a fixed place as a slot of `ring`, as of the loop's first trip.
  void enterLoop(scf::ForOp loop, const RingSlot &ring);

  Operation *op;
  bool isWrite;
  /// Whether it is complete only once a wait has counted it off.
  bool isAsynchronous;
  /// Null for LDS.
  WindowOp window;
  /// Whether the window's operands may have changed since.
  bool isOfEarlierTrip = false;
  /// The addresses in LDS that it lies within.
  int64_t begin = 0, end = 0;
  std::optional<RingSlot> slot;
};

} // namespace mlir::ptogpu

#endif // PTO_LIB_DIALECT_PTOGPU_TRANSFORMS_SCHEDULE_HAZARDS_H
