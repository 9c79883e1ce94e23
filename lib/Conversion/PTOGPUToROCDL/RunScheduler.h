//===- RunScheduler.h - Order one run of ops around its MFMAs -------------===//

#ifndef PTO_LIB_CONVERSION_PTOGPUTOROCDL_RUNSCHEDULER_H
#define PTO_LIB_CONVERSION_PTOGPUTOROCDL_RUNSCHEDULER_H

#include "Scheduling.h"

#include <set>

namespace mlir::ptogpu {

/// Ops that may change places with any of the others that they do not use. One
/// barrier may be among them, the *release*: it only frees the slots that the
/// reads before it took, for the loads after it.
struct Run {
  SmallVector<Operation *> ops;
  bool followsBarrier = false;
  /// The memory instructions that the next wait leaves in flight.
  int64_t leaving = 0;
};

/// Reorders a run by moving its ops, one by one, before its end. Time is
/// counted in the indices of its MFMAs, which keep their order.
class RunScheduler {
public:
  RunScheduler(const Run &run, Operation *end, const Kernel &kernel);

  /// Places everything but the last `held` MFMAs and what no other op needs.
  void schedule(size_t held);
  void placeRest();
  /// In their order.
  SmallVector<Operation *> getRest() const {
    return llvm::filter_to_vector(
        run.ops, [&](Operation *op) { return waiting.contains(op); });
  }

private:
  struct Read {
    Operation *op;
    /// The first MFMA that needs it.
    size_t deadline;
    /// When it must go, if those after it are to go singly.
    int64_t due = 0;
    size_t issuedAt = 0;
  };

  /// A distance of the chip table, in MFMAs of this run.
  size_t toIndices(size_t distance) const {
    return llvm::divideCeil(distance, pace);
  }
  size_t countFreeSlots() const;
  void findProductsAndReads();
  void findPace();
  void planRelease();
  void planReads();
  void findArithmetic();

  void place(Operation *op, bool isPinned = true);
  bool approach(Operation *op);
  void setPriority(size_t index);
  void placeReads(size_t index);
  void waitForReads(size_t index);
  void placeLoads(size_t index);
  void placeScalarLoads();
  void placeStores(size_t index);
  void placeRelease(Operation *product);
  void placeArithmetic(size_t slots);
  size_t countArithmeticSlots(size_t index) const;

  const Run &run;
  DenseSet<Operation *> waiting;
  ImplicitLocOpBuilder b;
  const Kernel &kernel;
  const pto::amdgpu::IssueDistances &distances;

  SmallVector<Operation *> products, loads, scalarLoads, release;
  SmallVector<Read> reads;
  /// Each with the number of MFMAs that it needs.
  SmallVector<std::pair<Operation *, size_t>> stores;
  /// Ops on floats, the most urgent first. `becomingReady` has the indices of
  /// those whose operands are there once each MFMA has been issued.
  SmallVector<Operation *> arithmetic;
  SmallVector<SmallVector<size_t, 0>> becomingReady;
  /// How many of them need nothing of this run, and make room for its results.
  size_t leadingArithmetic = 0;

  /// The MFMAs to place.
  size_t count = 0;
  /// The time from one to the next, in MFMAs of 16 cycles.
  size_t pace = 1;
  /// Whether they are what takes the time, so that other ops wait for room.
  bool isPaced = false;
  /// The release follows so many MFMAs, loads and reads.
  size_t releaseIndex = 0, loadsBeforeRelease = 0, readsBeforeRelease = 0;

  size_t issuedReads = 0, arrivedReads = 0, issuedLoads = 0, issuedStores = 0;
  std::set<size_t> ready;
  /// The slots of the arithmetic that has not been taken from `ready`.
  size_t slotsLeft = 0;
  /// The issue slots that have been filled since the last MFMA.
  size_t gap = 0;
  /// The cycles of work that the LDS has queued.
  int64_t ldsBacklog = 0;
  std::optional<size_t> priority;
};

} // namespace mlir::ptogpu

#endif // PTO_LIB_CONVERSION_PTOGPUTOROCDL_RUNSCHEDULER_H
