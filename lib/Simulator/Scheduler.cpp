//===- Scheduler.cpp - One queue for each pipe ----------------------------===//

#include "Scheduler.h"

using namespace mlir;
using namespace mlir::pto::sim;

/// How far issue may run ahead. It bounds memory, and never blocks for good.
static constexpr size_t kMaxInProgress = 256;
/// Runs of ops let one pipe get well ahead of the others.
static constexpr unsigned kMaxRun = 8;

void Scheduler::enqueue(Pipe pipe, const Moment &start, Work work) {
  queues[unsigned(pipe)].push_back({start, std::move(work)});
  if (++numInProgress > kMaxInProgress)
    advance();
}

void Scheduler::complete(const OpRun &run) {
  while (!run.isCompleteBy(now))
    advance();
}

void Scheduler::completeAll() {
  while (numInProgress != 0)
    advance();
}

bool Scheduler::isReady(unsigned pipe) const {
  return !queues[pipe].empty() &&
         llvm::equal(queues[pipe].front().start.completed, now.completed,
                     std::less_equal<>());
}

void Scheduler::advance() {
  SmallVector<unsigned, kNumPipes> ready;
  for (unsigned pipe = 0; pipe < kNumPipes; ++pipe)
    if (isReady(pipe))
      ready.push_back(pipe);
  assert(!ready.empty() && "the oldest op waits for nothing later");

  unsigned pipe = ready[random() % ready.size()];
  for (unsigned run = 1 + random() % kMaxRun; run && isReady(pipe); --run) {
    queues[pipe].front().work();
    queues[pipe].pop_front();
    ++now.completed[pipe];
    --numInProgress;
  }
}
