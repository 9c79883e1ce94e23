//===- Shadow.h - Who last touched each byte ------------------------------===//

#ifndef PTO_LIB_SIMULATOR_SHADOW_H
#define PTO_LIB_SIMULATOR_SHADOW_H

#include "Core.h"
#include "pto/Dialect/PTO/IR/PTOInterfaces.h"
#include "llvm/ADT/IntrusiveRefCntPtr.h"

#include <map>

namespace mlir::pto::sim {

/// A point in a block's run: a vector clock, and the modelled time.
struct Moment {
  void join(const Moment &other) {
    for (unsigned track = 0; track < kMaxTracks; ++track)
      completed[track] = std::max(completed[track], other.completed[track]);
    cycle = std::max(cycle, other.cycle);
    never |= other.never;
  }

  /// How many ops of each track are complete by then, under every schedule.
  std::array<uint64_t, kMaxTracks> completed = {};
  uint64_t cycle = 0;
  /// The moment lies behind a wait that nothing satisfies.
  bool never = false;
};

/// One run of a data op.
struct OpRun : llvm::RefCountedBase<OpRun> {
  bool isCompleteBy(const Moment &moment) const {
    return end.completed[getTrack()] <= moment.completed[getTrack()];
  }
  unsigned getTrack() const { return core.getTrack(pipe); }

  Operation *op;
  Core core;
  Pipe pipe;
  PipeOpKind kind;
  Moment end;
  /// When it would end if it waited for data dependences alone.
  uint64_t earliestEnd;
};
using OpRunRef = llvm::IntrusiveRefCntPtr<const OpRun>;

struct ByteRange {
  int64_t begin, end;
};

/// For each byte of one memory, its last writer and each track's last reader
/// and atomic add since. Any earlier access is ordered before one of those, or
/// was a race.
class Shadow {
public:
  using Visitor = function_ref<void(const OpRun &, bool isWrite, ByteRange)>;

  /// Visits the earlier accesses that an access to `range` conflicts with.
  void visitConflicts(ByteRange range, bool isWrite, bool isAtomicAdd,
                      Visitor visit) const;

  void addRead(ByteRange range, const OpRunRef &run);
  void addAtomicAdd(ByteRange range, const OpRunRef &run);
  void addWrite(ByteRange range, const OpRunRef &run);

private:
  struct Segment {
    explicit Segment(int64_t end, OpRunRef writer = nullptr)
        : end(end), writer(std::move(writer)) {}

    int64_t end;
    OpRunRef writer;
    SmallVector<OpRunRef, 2> readers;
    SmallVector<OpRunRef, 0> adders;
  };
  using Segments = std::map<int64_t, Segment>;

  /// Ends any segment that spans `position` there, and returns the first
  /// segment from `position` on.
  Segments::iterator splitAt(int64_t position);
  /// Visits segments that make up `range`, after making any that are missing.
  void cover(ByteRange range, function_ref<void(Segment &)> visit);

  /// Disjoint, by first byte.
  Segments segments;
};

} // namespace mlir::pto::sim

#endif // PTO_LIB_SIMULATOR_SHADOW_H
