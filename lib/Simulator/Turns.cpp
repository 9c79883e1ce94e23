//===- Turns.cpp - Runs the cores of a block one at a time ----------------===//

#include "Turns.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVector.h"

#include <thread>

using namespace mlir;
using namespace mlir::pto::sim;

/// One wait in this many passes the turn on without need.
static constexpr unsigned kWaitsPerYield = 4;

void Turns::run(unsigned count, function_ref<LogicalResult(unsigned)> body) {
  coroutines.resize(count);
  auto start = [&](unsigned index) {
    awaitTurn(index);
    stopped = stopped || failed(body(index));
    coroutines[index].hasEnded = true;
    pass();
  };
  pass();
  SmallVector<std::thread, 2> threads;
  for (unsigned index = 1; index < count; ++index)
    threads.emplace_back(start, index);
  start(0);
  for (std::thread &thread : threads)
    thread.join();
}

LogicalResult Turns::waitUntil(function_ref<bool()> isReady) {
  if (isReady() && random() % kWaitsPerYield != 0)
    return success();
  unsigned self = current;
  coroutines[self].isReady = isReady;
  pass();
  awaitTurn(self);
  coroutines[self].isReady = nullptr;
  return failure(stopped);
}

void Turns::pass() {
  SmallVector<unsigned, 3> alive, ready;
  for (auto [index, coroutine] : llvm::enumerate(coroutines)) {
    if (coroutine.hasEnded)
      continue;
    alive.push_back(index);
    if (stopped || !coroutine.isReady || coroutine.isReady())
      ready.push_back(index);
  }
  if (alive.empty())
    return;
  if (ready.empty())
    stopped = deadlocked = true;
  unsigned next = stopped ? alive.front() : ready[random() % ready.size()];
  std::lock_guard<std::mutex> lock(mutex);
  current = next;
  coroutines[next].resumed.notify_one();
}

void Turns::awaitTurn(unsigned index) {
  std::unique_lock<std::mutex> lock(mutex);
  coroutines[index].resumed.wait(lock, [&] { return current == index; });
}
