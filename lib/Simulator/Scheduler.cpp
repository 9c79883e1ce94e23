//===- Scheduler.cpp - One queue for each pipe ----------------------------===//

#include "Scheduler.h"

using namespace mlir;
using namespace mlir::pto::sim;

/// How far issue may run ahead. It bounds memory, and never blocks for good.
static constexpr size_t kMaxInProgress = 256;
/// Runs of ops let one pipe get well ahead of the others.
static constexpr unsigned kMaxRun = 8;

void Scheduler::enqueue(unsigned track, const Moment &start, Work work) {
  queues[track].push_back({start, std::move(work)});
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

bool Scheduler::isReady(unsigned track) const {
  return !queues[track].empty() &&
         std::equal(now.completed.begin(),
                    now.completed.begin() + queues.size(),
                    queues[track].front().start.completed.begin(),
                    std::greater_equal<>());
}

void Scheduler::advance() {
  SmallVector<unsigned, kMaxTracks> ready;
  for (unsigned track = 0; track < queues.size(); ++track)
    if (isReady(track))
      ready.push_back(track);
  assert(!ready.empty() && "the oldest op waits for nothing later");

  unsigned track = ready[random() % ready.size()];
  for (unsigned run = 1 + random() % kMaxRun; run && isReady(track); --run) {
    queues[track].front().work();
    queues[track].pop_front();
    ++now.completed[track];
    --numInProgress;
  }
}
