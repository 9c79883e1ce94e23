//===- Turns.h - Runs the cores of a block one at a time ------------------===//

#ifndef PTO_LIB_SIMULATOR_TURNS_H
#define PTO_LIB_SIMULATOR_TURNS_H

#include "mlir/Support/LLVM.h"
#include "llvm/ADT/STLFunctionalExtras.h"

#include <condition_variable>
#include <deque>
#include <mutex>
#include <random>

namespace mlir::pto::sim {

/// Coroutines. Each has a thread for its stack, but only one runs at a time, in
/// an order that depends on the seed alone.
class Turns {
public:
  explicit Turns(uint64_t seed) : random(seed) {}

  /// Runs `body(0)` to `body(count - 1)`. Once one fails, the others' waits do.
  void run(unsigned count, function_ref<LogicalResult(unsigned)> body);

  /// Lets others run, now and then even if `isReady` holds already. Fails if it
  /// never will.
  LogicalResult waitUntil(function_ref<bool()> isReady);

  /// Whether all that had not ended were waiting for each other.
  bool isDeadlocked() const { return deadlocked; }
  /// Whether a body failed, or there was a deadlock.
  bool isStopped() const { return stopped; }

private:
  struct Coroutine {
    std::condition_variable resumed;
    /// Null unless it waits.
    function_ref<bool()> isReady;
    bool hasEnded = false;
  };

  /// Gives the turn to one that can go on, which may be the current one.
  void pass();
  void awaitTurn(unsigned index);

  std::deque<Coroutine> coroutines;
  std::mutex mutex;
  unsigned current = 0;
  bool stopped = false, deadlocked = false;
  std::minstd_rand random;
};

} // namespace mlir::pto::sim

#endif // PTO_LIB_SIMULATOR_TURNS_H
