//===- Threads.cpp - Work on as many threads as can be had ----------------===//

#include "Support/Threads.h"

#include <atomic>
#include <pthread.h>
#include <vector>

namespace {
struct Team {
  llvm::function_ref<void(unsigned)> work;
  std::atomic<unsigned> nextNumber = 1;
};
} // namespace

static void *runMember(void *context) {
  auto *team = static_cast<Team *>(context);
  team->work(team->nextNumber++);
  return nullptr;
}

void mlir::pto::runOnThreads(unsigned count, size_t stackBytes,
                             llvm::function_ref<void(unsigned)> work) {
  Team team{work};
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, stackBytes);
  std::vector<pthread_t> threads;
  pthread_t thread;
  while (threads.size() + 1 < count &&
         pthread_create(&thread, &attributes, runMember, &team) == 0)
    threads.push_back(thread);
  pthread_attr_destroy(&attributes);

  work(0);
  for (pthread_t each : threads)
    pthread_join(each, nullptr);
}
