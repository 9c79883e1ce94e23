//===- QueueState.h - What is in a queue between cores --------------------===//

#ifndef PTO_LIB_SIMULATOR_QUEUESTATE_H
#define PTO_LIB_SIMULATOR_QUEUESTATE_H

#include "Memory.h"
#include "pto/Dialect/PTO/IR/Queues.h"
#include "pto/Simulator/Simulator.h"

#include <deque>

namespace mlir::pto::sim {

/// What one core pushed.
struct Parcel {
  QueueOpInterface push;
  OpRunRef run;
  /// Filled when the push completes.
  std::shared_ptr<Grid> elements;
  /// Null if no element is uninitialised.
  std::shared_ptr<Grid> marks;
  Operation *marksOrigin = nullptr;
};

/// One queue of one block, as far as its ops have been issued.
class QueueState {
public:
  /// A slot that a consumer has popped.
  struct Held {
    QueueOpInterface pop;
    /// The tile that it wrote.
    Patch tile;
  };

  QueueState(const Queue &queue, unsigned numCores);

  const Queue &getQueue() const { return queue; }

  /// Whether the op that `action` stands for can be issued on `core`.
  bool isReady(Core core, QueueAction action) const {
    return !findAwaited(core, action);
  }
  /// The first core that must move before it can, if any.
  std::optional<Core> findAwaited(Core core, QueueAction action) const;
  /// What it waits for then, as in `tile 3 of queue 0 to the cube core`.
  std::string describeWait(Core core, QueueAction action) const;

  /// When the slot of the core's next push was freed by all consumers.
  Moment getSlotFreed(Core core) const;
  void push(Core core, Parcel parcel);

  uint64_t getNumPops(Core core) const { return ends[core.index].numPops; }
  /// One for each producer, which make up the core's next pop.
  ArrayRef<Parcel> peek(Core core) const;
  void pop(Core core, Held held);

  /// Null if the core holds no slot.
  const Held *getOldestHeld(Core core) const;
  void free(Core core, const Moment &moment);

  /// At the end of the kernel: the tiles not popped, and the slots not freed.
  void reportLeftovers(std::vector<Fault> &faults) const;

private:
  struct End {
    uint64_t numPushes = 0, numPops = 0;
    std::deque<Held> held;
    uint64_t getNumFrees() const { return numPops - held.size(); }
  };
  struct Slot {
    SmallVector<Parcel, 2> parcels;
    /// The last free of each core.
    std::array<Moment, Core::kMaxCount> freed;
  };

  const Queue &queue;
  SmallVector<Core, 2> producers, consumers;
  std::array<End, Core::kMaxCount> ends;
  std::vector<Slot> slots;
};

} // namespace mlir::pto::sim

#endif // PTO_LIB_SIMULATOR_QUEUESTATE_H
