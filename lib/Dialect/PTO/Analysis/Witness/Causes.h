//===- Causes.h - Groups the faults that one mend would cure --------------===//

#ifndef PTO_LIB_DIALECT_PTO_ANALYSIS_WITNESS_CAUSES_H
#define PTO_LIB_DIALECT_PTO_ANALYSIS_WITNESS_CAUSES_H

#include "Replay.h"

namespace mlir::pto::ordering {

struct Cause {
  /// A flag op that stands in the right place, and the pipes that it needs.
  struct WrongPipe {
    FlagNode *node;
    Pipe src, dst;
    /// The ops that have to change, `node` among them.
    size_t numOps;
  };

  const Witness *witness;
  /// A fault of a flag that follows from it.
  const Witness *consequence = nullptr;
  std::optional<WrongPipe> wrongPipe = {};
  /// The other faults that its mend cures, in program order.
  SmallVector<const Witness *, 0> alsoCured = {};
};

/// The root causes among the witnesses of one kernel, in program order.
SmallVector<Cause, 0> findCauses(AnalyzedProgram &program,
                                 ArrayRef<Witness> witnesses);

} // namespace mlir::pto::ordering

#endif // PTO_LIB_DIALECT_PTO_ANALYSIS_WITNESS_CAUSES_H
