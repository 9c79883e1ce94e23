//===- RunPlan.h - When the ops of a run are needed -----------------------===//

#ifndef PTO_LIB_CONVERSION_PTOGPUTOROCDL_RUNPLAN_H
#define PTO_LIB_CONVERSION_PTOGPUTOROCDL_RUNPLAN_H

#include "Timeline.h"

namespace mlir::ptogpu {

/// Ops that may change places with any of the others that they do not use. One
/// barrier may be among them, the *release*: it only frees the slots that the
/// reads before it took, for the loads after it.
struct Run {
  SmallVector<Operation *> ops;
  bool followsBarrier = false;
  /// The memory instructions that the next wait leaves in flight.
  int64_t leaving = 0;
  /// How many of the last MFMAs are left until after that wait.
  size_t held = 0;
};

/// Calls `visit` on `root` and on what it needs among `pending`, in order, and
/// takes them out of `pending`.
void visitWithOperands(Operation *root, DenseSet<Operation *> &pending,
                       function_ref<void(Operation *)> visit);

/// The ops of a run by kind, each in the order that it goes in. Times are in
/// cycles, as if the MFMAs started `period` apart.
struct RunPlan {
  struct Task {
    Operation *op;
    /// The latest time at which it holds nothing up.
    int64_t due = 0;
    /// How many MFMAs, and how many reads, it follows.
    size_t products = 0, reads = 0;
  };

  RunPlan(const Run &run, const CostModel &model);

  int64_t getTime(size_t product) const { return int64_t(product) * period; }

  SmallVector<Task> products, reads, loads, stores;
  /// Vector work on floats.
  SmallVector<Task> arithmetic;
  SmallVector<Operation *> scalarLoads, release;
  /// For each refill of a stream, the take of what it replaces.
  DenseMap<Operation *, Operation *> takes;
  /// The MFMAs that are not held.
  size_t count = 0;
  /// The reads that those and the arithmetic need.
  size_t neededReads = 0;
  int64_t period = 0;
  /// Whether packed arithmetic sets the pace of waves that share a SIMD. That
  /// cannot run under the other wave's MFMA either. So each in turn runs an
  /// MFMA with all that fits under it, and then leaves the vector unit alone.
  bool takesTurns = false;
  /// Whether there is more arithmetic than fits under the MFMAs.
  bool hasMuchArithmetic = false;
  /// Whether a stream keeps memory busier than any other unit.
  bool isBoundByMemory = false;
  /// The release follows so many MFMAs, loads and reads.
  size_t productsBeforeRelease = 0, loadsBeforeRelease = 0,
         readsBeforeRelease = 0;

private:
  void findProducts();
  void findReads();
  void findPeriod();
  int64_t getLoadingTime() const;
  void planRelease();
  void planLoads(MutableArrayRef<Task> group, size_t begin, size_t end);
  void planReads();
  void findArithmetic();
  void findSources();
  void followHeldFactors();
  void followTakes();
  void hastenCopies();
  void hastenRefills();

  const Run &run;
  const CostModel &model;
  const Kernel &kernel;
  const pto::amdgpu::IssueDistances &distances;
  DenseSet<Operation *> all;
};

} // namespace mlir::ptogpu

#endif // PTO_LIB_CONVERSION_PTOGPUTOROCDL_RUNPLAN_H
