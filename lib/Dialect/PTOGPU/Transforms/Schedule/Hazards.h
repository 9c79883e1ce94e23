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

/// An access, with what is known of its place as of some point after it.
struct PlacedAccess : Access {
  /// A copy has two.
  static SmallVector<PlacedAccess, 2> of(Operation *op);

  bool operator==(const PlacedAccess &) const = default;

  /// Whether a later access may touch the same bytes from another lane, with
  /// one of the two writing.
  bool conflictsWith(const PlacedAccess &later) const;

  /// Restates the slot in terms of the values of the loop's next trip.
  void crossBackEdge(Operation *loop);

  /// Restates a fixed place as a slot of `ring`, as of the loop's first trip.
  void enterLoop(scf::ForOp loop, const RingSlot &ring);

  /// Whether it is complete only once a wait has counted it off. The waves of a
  /// workgroup share one in-order path to global memory, so a barrier alone
  /// orders their loads and stores.
  bool isAsynchronous = false;
  /// Whether the window's operands may have changed since.
  bool isOfEarlierTrip = false;
  /// The branch whose current run it is part of, if arguments are apart there.
  Operation *apartBranch = nullptr;
  /// The addresses in LDS that it lies within.
  int64_t begin = 0, end = 0;
  std::optional<RingSlot> slot;
};

} // namespace mlir::ptogpu

#endif // PTO_LIB_DIALECT_PTOGPU_TRANSFORMS_SCHEDULE_HAZARDS_H
