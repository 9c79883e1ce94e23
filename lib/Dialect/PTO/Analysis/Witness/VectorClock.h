//===- VectorClock.h - What is known to have completed --------------------===//

#ifndef PTO_LIB_DIALECT_PTO_ANALYSIS_WITNESS_VECTORCLOCK_H
#define PTO_LIB_DIALECT_PTO_ANALYSIS_WITNESS_VECTORCLOCK_H

#include "Replay.h"

namespace mlir::pto::ordering {

/// For each core and pipe, the time of its last op that is known to have
/// completed.
struct VectorClock {
  std::array<std::array<uint64_t, kNumPipes>, kNumCores> times = {};

  void join(const VectorClock &other) {
    for (unsigned core = 0; core < kNumCores; ++core)
      for (unsigned pipe = 0; pipe < kNumPipes; ++pipe)
        times[core][pipe] =
            std::max(times[core][pipe], other.times[core][pipe]);
  }
  bool follows(const Moment &moment) const {
    return moment.time <=
           times[moment.core][unsigned(cast<IssueNode>(moment.node)->pipe)];
  }
};

} // namespace mlir::pto::ordering

#endif // PTO_LIB_DIALECT_PTO_ANALYSIS_WITNESS_VECTORCLOCK_H
