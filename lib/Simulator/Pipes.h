//===- Pipes.h - The order and timing of one core's pipes -----------------===//

#ifndef PTO_LIB_SIMULATOR_PIPES_H
#define PTO_LIB_SIMULATOR_PIPES_H

#include "Memory.h"
#include "Scheduler.h"
#include "pto/Simulator/Simulator.h"

namespace mlir::pto::sim {

class Trace;

/// The bytes of one memory that an op reads or writes.
struct Touch {
  Memory *memory;
  bool isWrite;
  bool isAtomicAdd = false;
  SmallVector<ByteRange, 2> ranges;
};

/// What a push or a pop waits for on other cores.
struct Handover {
  bool isPop = false;
  /// For the trace.
  StringRef queue;
  SmallVector<OpRunRef, 2> pushes;
  Moment slotFreed;
};

struct DataOp {
  Operation *op;
  Pipe pipe;
  PipeOpKind kind;
  uint64_t cycles;
  SmallVector<OpRunRef, 2> waits;
  SmallVector<Touch, 3> touches;
  const Handover *handover = nullptr;
};

/// Whether the op of `fault` has one of that kind among `known`.
bool repeats(const Fault &fault, ArrayRef<Fault> known);

struct Flag {
  std::string describe() const;
  bool operator<(const Flag &other) const {
    return std::tie(src, dst, number, name) <
           std::tie(other.src, other.dst, other.number, other.name);
  }

  Pipe src, dst;
  /// The id is a name, or if that is empty a number.
  int64_t number;
  StringRef name;
};

/// Takes ops in program order and works out what each is ordered after. A wait
/// pairs with the set before it, so that order, the faults and the cycles are
/// the same under every schedule.
class Pipes {
public:
  /// `syncsTiles` says whether `tsync` may be called with tiles.
  Pipes(Order order, bool syncsTiles, Core core, Scheduler &scheduler,
        Trace *trace, std::vector<Fault> &faults)
      : order(order), syncsTiles(syncsTiles), core(core), scheduler(scheduler),
        trace(trace), faults(faults) {}

  OpRunRef issue(const DataOp &data, Work work);
  void setFlag(Operation *op, Flag flag);
  void waitFlag(Operation *op, Flag flag);
  void barrier(Operation *op, Pipe pipe);
  /// With no tiles, waits for every tile op.
  void tsync(Operation *op, ArrayRef<Touch> tiles);

  /// Holds up issue until `run` is complete, which orders no data. Fails if it
  /// never will be.
  LogicalResult await(const OpRun &run);

  /// What an op on no pipe comes after: every op so far in program order, and
  /// otherwise all that `Pipe::S` has waited for.
  const Moment &getScalarMoment() const {
    return order == Order::Program ? programOrder : get(Pipe::S).now;
  }

  /// Completes every op so far, and changes no moment.
  void drain() { scheduler.completeAll(); }

  /// Whether a wait had no set. Issue may go on, to find who else gets stuck.
  bool isDeadlocked() const { return deadlock.has_value(); }

  /// Completes what can be, and reports what is left: stuck pipes, and at the
  /// end of the kernel flags that are still set.
  void finish(bool atEndOfKernel);

  uint64_t getCycles() const;
  uint64_t getDependenceBound() const;
  uint64_t getBusyCycles(Pipe pipe) const { return get(pipe).busyCycles; }

private:
  struct PipeState {
    Moment now;
    Moment lastTileOp;
    uint64_t earliestFree = 0;
    uint64_t busyCycles = 0;
    std::array<bool, kMaxTracks> hasRacedWith = {};
    /// Where the pipe is stuck, and what it is waiting for there.
    Operation *stuckAt = nullptr;
    std::string stuckOn;
  };

  struct FlagState {
    /// Null while the flag is clear.
    Operation *setter = nullptr;
    Moment set;
    uint64_t consumedCycle = 0;
  };

  struct Deadlock {
    Operation *wait;
    Flag flag;
    /// A set that would release the wait, but comes after it.
    Operation *lateSet = nullptr;
  };

  PipeState &get(Pipe pipe) { return pipes[unsigned(pipe)]; }
  const PipeState &get(Pipe pipe) const { return pipes[unsigned(pipe)]; }

  /// Makes `pipe` wait at `op` until `moment`, which `what` describes.
  void stall(Pipe pipe, const Moment &moment, Operation *op,
             function_ref<std::string()> what);
  void stallAll(const Moment &moment, Operation *op, StringRef what);
  void occupy(Pipe pipe, Operation *op, uint64_t cycles);

  /// Reports the first unordered conflict, and returns when the last conflict
  /// could end at the earliest.
  uint64_t checkConflicts(const DataOp &data);
  void record(const DataOp &data, const OpRunRef &run);

  /// Adds a fault, unless `op` has one of that kind or there are many already.
  Fault *report(Fault::Kind kind, Operation *op, std::string message);
  void reportRace(const DataOp &data, const Touch &touch, const OpRun &earlier,
                  bool earlierWrites, ByteRange shared);
  void reportDeadlock();

  Order order;
  bool syncsTiles;
  Core core;
  Scheduler &scheduler;
  Trace *trace;
  std::vector<Fault> &faults;

  std::array<PipeState, kNumPipes> pipes;
  std::map<Flag, FlagState> flags;
  /// No op starts before this cycle.
  uint64_t issueCycle = 0;
  Moment programOrder;
  std::optional<Deadlock> deadlock;
};

} // namespace mlir::pto::sim

#endif // PTO_LIB_SIMULATOR_PIPES_H
