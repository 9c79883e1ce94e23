//===- Workers.h - The host threads that run blocks -------------*- C++ -*-===//

#ifndef PTO_LIB_DEVICE_WORKERS_H
#define PTO_LIB_DEVICE_WORKERS_H

#include "llvm/Support/Threading.h"

namespace mlir::pto {

/// A thread for each core, but no more than `threads`, unless that is 0, and
/// no more than there are `blocks`.
inline llvm::ThreadPoolStrategy chooseWorkers(unsigned threads,
                                              uint64_t blocks) {
  uint64_t most = std::min<uint64_t>(threads ? threads : UINT16_MAX, blocks);
  llvm::ThreadPoolStrategy strategy =
      llvm::hardware_concurrency(std::max<uint64_t>(most, 1));
  strategy.Limit = true;
  return strategy;
}

} // namespace mlir::pto

#endif // PTO_LIB_DEVICE_WORKERS_H
