//===- Scheduler.h - One queue for each pipe ------------------------------===//

#ifndef PTO_LIB_SIMULATOR_SCHEDULER_H
#define PTO_LIB_SIMULATOR_SCHEDULER_H

#include "Shadow.h"
#include "llvm/ADT/FunctionExtras.h"

#include <deque>
#include <random>

namespace mlir::pto::sim {

/// What an op does to memory and registers when it completes.
using Work = llvm::unique_function<void()>;

/// Holds the ops that are in progress, and completes them as late as it can, in
/// a random order among those that the program's edges allow.
class Scheduler {
public:
  Scheduler(uint64_t seed, unsigned numCores)
      : queues(numCores * kNumPipes), random(seed) {}

  /// Puts an op in progress. It may complete once all of `start` has.
  void enqueue(unsigned track, const Moment &start, Work work);

  void complete(const OpRun &run);
  void completeAll();

private:
  struct Task {
    Moment start;
    Work work;
  };

  /// Completes a few ops of one pipe. Edges point back in the order of issue,
  /// so the oldest op in progress is always ready.
  void advance();
  bool isReady(unsigned track) const;

  std::deque<std::deque<Task>> queues;
  Moment now;
  size_t numInProgress = 0;
  std::minstd_rand random;
};

} // namespace mlir::pto::sim

#endif // PTO_LIB_SIMULATOR_SCHEDULER_H
