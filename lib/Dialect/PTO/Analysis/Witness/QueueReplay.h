//===- QueueReplay.h - The queues of one concrete run ---------------------===//

#ifndef PTO_LIB_DIALECT_PTO_ANALYSIS_WITNESS_QUEUEREPLAY_H
#define PTO_LIB_DIALECT_PTO_ANALYSIS_WITNESS_QUEUEREPLAY_H

#include "VectorClock.h"

namespace mlir::pto::ordering {

class QueueReplay {
public:
  QueueReplay(const Program &program, const KernelNode *kernel);

  /// Some bytes of a buffer.
  struct Region {
    unsigned buffer;
    ConcreteFootprint footprint;
  };

  /// A core that has to act before `core` can run `node`, if any.
  std::optional<CoreId> findAwaited(const IssueNode *node, CoreId core) const;
  /// Joins what the push or pop `node` waits for into `clock`.
  void acquire(const IssueNode *node, CoreId core, VectorClock &clock) const;
  /// Runs a push, a pop into `tile`, or a free.
  void run(const Moment &now, const VectorClock &clock,
           const std::optional<Region> &tile);
  /// Notes an access to what may be a popped tile.
  void touch(const Moment &now, const VectorClock &clock, const Region &region,
             Budget &steps);

  /// `stops` has, for each core, the op at which it waits, if it has not ended.
  void finish(ArrayRef<Moment> stops);

  /// Found since they were last taken.
  std::vector<Witness> faults;

private:
  struct Passage {
    Moment moment;
    VectorClock clock;
  };
  struct Held {
    Moment pop;
    /// Of the pop, and of the ops on its tile.
    VectorClock clock;
    std::optional<Region> tile;
  };
  /// What one core has done with one queue.
  struct End {
    /// Pushes, or else frees.
    int64_t numReleased = 0;
    /// The last of those for each slot.
    std::vector<Passage> released;
    std::deque<Held> held;
    Moment last;

    int64_t getNumPops() const { return numReleased + held.size(); }
  };

  ArrayRef<CoreId> getPeers(CoreId core) const;
  End &getEnd(const Queue &queue, CoreId core) {
    return ends[queue.index][core];
  }
  const End &getEnd(const Queue &queue, CoreId core) const {
    return ends[queue.index][core];
  }
  Witness &addFault(QueueFault fault, const Queue &queue, const Moment &at,
                    CoreId peer);
  void release(const Moment &now, const VectorClock &clock);
  void pop(const Moment &now, const VectorClock &clock,
           const std::optional<Region> &tile);
  void free(const Moment &now, const VectorClock &clock);
  void findLeftovers(const Queue &queue, CoreId consumer);
  /// Names one result of a pop that gives its slot.
  std::tuple<CoreId, unsigned, int64_t> getSlotKey(CoreId core,
                                                   const Region &region) const;

  const Program &program;
  const QueuePairing &pairing;
  std::vector<std::array<End, kNumCores>> ends;
  /// The frees that have given such results back.
  std::map<std::tuple<CoreId, unsigned, int64_t>, Moment> freedSlots;
};

} // namespace mlir::pto::ordering

#endif // PTO_LIB_DIALECT_PTO_ANALYSIS_WITNESS_QUEUEREPLAY_H
