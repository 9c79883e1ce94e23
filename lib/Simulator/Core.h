//===- Core.h - The cores of a block --------------------------------------===//

#ifndef PTO_LIB_SIMULATOR_CORE_H
#define PTO_LIB_SIMULATOR_CORE_H

#include "pto/Dialect/PTO/IR/PTOAttrs.h"

namespace mlir::pto::sim {

/// A kernel with queues has the cube core, and then its vector cores. Any other
/// has one core, which runs all of it.
struct Core {
  static constexpr unsigned kMaxCount = 3;

  KernelKind getKind() const {
    return index == 0 ? KernelKind::Cube : KernelKind::Vector;
  }
  unsigned getSubblock() const { return index == 0 ? 0 : index - 1; }
  std::string getName() const {
    return index == 0 ? "the cube core"
                      : "vector core " + std::to_string(getSubblock());
  }
  /// Tracks number the pipes of all cores.
  unsigned getTrack(Pipe pipe) const {
    return index * kNumPipes + unsigned(pipe);
  }
  bool operator==(const Core &) const = default;

  unsigned index = 0;
};

inline constexpr unsigned kMaxTracks = Core::kMaxCount * kNumPipes;

} // namespace mlir::pto::sim

#endif // PTO_LIB_SIMULATOR_CORE_H
