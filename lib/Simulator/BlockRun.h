//===- BlockRun.h - Runs the cores of one block ---------------------------===//

#ifndef PTO_LIB_SIMULATOR_BLOCKRUN_H
#define PTO_LIB_SIMULATOR_BLOCKRUN_H

#include "Interpreter.h"
#include "QueueState.h"
#include "Turns.h"

namespace mlir::pto::sim {

/// An interpreter for each core, and the queues between them.
class BlockRun {
public:
  /// `shouldGoOn` is asked now and then.
  BlockRun(const Program &program, const Options &options, Arrays &arrays,
           Interpreter::Mode mode, uint64_t block, Trace *trace,
           function_ref<bool()> shouldGoOn);

  /// `arguments` must suit the kernel's parameters.
  void run(func::FuncOp kernel, ArrayRef<Argument> arguments);

  std::vector<Fault> &getFaults() { return faults; }
  std::vector<Fault> &getWarnings() { return warnings; }
  AccessLog takeAccesses() { return std::move(shared.log.accesses); }
  /// Whether a dry run gave up.
  bool needsData() const;
  /// The most that `figure` gives for the pipes of any core.
  uint64_t getMost(function_ref<uint64_t(const Pipes &)> figure);

  // The rest is for the handlers of queue ops.

  QueueState &getQueue(Operation *op);
  /// Holds up the issue of `core` until its push or pop is ready.
  LogicalResult await(Core core, QueueOpInterface op);

private:
  void reportDeadlock();
  /// Takes what a core reports, less what another has reported already.
  void gather(Core core, std::vector<Fault> &from, std::vector<Fault> &to);

  const Program &program;
  BlockState shared;
  std::deque<Interpreter> cores;
  std::vector<QueueState> queues;
  Turns turns;
  /// The op at which each core waits, if it does.
  std::array<QueueOpInterface, Core::kMaxCount> waiting;
  std::vector<Fault> faults, warnings;
};

} // namespace mlir::pto::sim

#endif // PTO_LIB_SIMULATOR_BLOCKRUN_H
