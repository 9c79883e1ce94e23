//===- BlockRun.cpp - Runs the cores of one block -------------------------===//

#include "BlockRun.h"

#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::pto;
using namespace mlir::pto::sim;

using llvm::formatv;

static uint64_t getSeed(const Options &options, uint64_t block) {
  return (options.seed + 1) * 0x9e3779b97f4a7c15 + block;
}

BlockRun::BlockRun(const Program &program, const Options &options,
                   Arrays &arrays, Interpreter::Mode mode, uint64_t block,
                   Trace *trace, function_ref<bool()> shouldGoOn)
    : program(program),
      shared{*this, block,
             Scheduler(getSeed(options, block), program.getNumCores()),
             BlockLog{arrays.storing}},
      turns(getSeed(options, block)) {
  for (Core core; core.index < program.getNumCores(); ++core.index)
    cores.emplace_back(program, options, arrays, mode, shared, core, trace,
                       shouldGoOn);
  for (const Queue &queue : program.getQueues().getQueues())
    queues.emplace_back(queue, cores.size());
}

void BlockRun::run(func::FuncOp kernel, ArrayRef<Argument> arguments) {
  turns.run(cores.size(), [&](unsigned index) {
    return cores[index].runKernel(kernel, arguments);
  });
  for (Interpreter &core : cores) {
    core.getPipes().finish(/*atEndOfKernel=*/!turns.isStopped());
    gather(core.getCore(), core.getFaults(), faults);
    gather(core.getCore(), core.getWarnings(), warnings);
  }
  if (turns.isDeadlocked())
    reportDeadlock();
  if (turns.isStopped())
    return;
  std::vector<Fault> leftovers;
  for (const QueueState &queue : queues)
    queue.reportLeftovers(leftovers);
  for (Fault &fault : leftovers)
    if (!repeats(fault, faults))
      faults.push_back(std::move(fault));
}

void BlockRun::gather(Core core, std::vector<Fault> &from,
                      std::vector<Fault> &to) {
  size_t numEarlier = to.size();
  for (Fault &fault : from) {
    if (repeats(fault, ArrayRef(to).take_front(numEarlier)))
      continue;
    if (cores.size() > 1)
      fault.notes.push_back({fault.op->getLoc(), "on " + core.getName()});
    to.push_back(std::move(fault));
  }
}

bool BlockRun::needsData() const {
  return llvm::any_of(cores, std::mem_fn(&Interpreter::needsData));
}

uint64_t BlockRun::getMost(function_ref<uint64_t(const Pipes &)> figure) {
  uint64_t most = 0;
  for (Interpreter &core : cores)
    most = std::max(most, figure(core.getPipes()));
  return most;
}

QueueState &BlockRun::getQueue(Operation *op) {
  return queues[program.getQueues().getQueue(op).index];
}

LogicalResult BlockRun::await(Core core, QueueOpInterface op) {
  // The other cores would only get stuck behind this one's flag.
  if (cores[core.index].getPipes().isDeadlocked())
    return failure();
  QueueState &queue = getQueue(op);
  QueueAction action = op.getAction();
  waiting[core.index] = op;
  if (failed(turns.waitUntil([&] { return queue.isReady(core, action); })))
    return failure();
  waiting[core.index] = nullptr;
  return success();
}

void BlockRun::reportDeadlock() {
  auto getAwaited = [&](Core core) {
    QueueOpInterface op = waiting[core.index];
    return *getQueue(op).findAwaited(core, op.getAction());
  };
  auto describe = [&](Core core) {
    QueueOpInterface op = waiting[core.index];
    return formatv("{0} waits here for {1}", core.getName(),
                   getQueue(op).describeWait(core, op.getAction()))
        .str();
  };

  // Blame a core that waits for one that has ended, or else is in a cycle.
  Core blamed;
  while (!waiting[blamed.index])
    ++blamed.index;
  if (Core next = getAwaited(blamed);
      waiting[next.index] && getAwaited(next) != blamed)
    blamed = next;
  Core awaited = getAwaited(blamed);
  Fault &fault = faults.emplace_back(
      Fault{Fault::Kind::Deadlock, waiting[blamed.index],
            formatv("{0}{1} [sync-deadlock]", describe(blamed),
                    waiting[awaited.index] ? ", and is itself waiting"
                                           : ", and has ended")});
  for (Core core; core.index < cores.size(); ++core.index)
    if (waiting[core.index] && core != blamed)
      fault.notes.push_back({waiting[core.index].getLoc(), describe(core)});
  if (waiting[awaited.index])
    return;
  const Queue &queue = getQueue(fault.op).getQueue();
  fault.notes.push_back({awaited.getKind() == queue.getProducer()
                             ? queue.producerOpening->getLoc()
                             : queue.consumerOpening->getLoc(),
                         awaited.getName() + " opens its end here"});
}
