//===- Threads.h - Work on as many threads as can be had --------*- C++ -*-===//

#ifndef PTO_LIB_SUPPORT_THREADS_H
#define PTO_LIB_SUPPORT_THREADS_H

#include "llvm/ADT/STLFunctionalExtras.h"

#include <cstddef>

namespace mlir::pto {

/// Calls `work` with the numbers below `count`, each on a thread of its own,
/// and waits for them. Number 0 runs on the caller's thread. Where the system
/// refuses a thread, LLVM's pool would abort; here its number is left out, so
/// `work` must take its jobs from a common queue.
void runOnThreads(unsigned count, size_t stackBytes,
                  llvm::function_ref<void(unsigned)> work);

} // namespace mlir::pto

#endif // PTO_LIB_SUPPORT_THREADS_H
