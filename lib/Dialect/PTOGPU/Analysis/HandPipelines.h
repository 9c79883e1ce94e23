//===- HandPipelines.h - Match the slots and guards that authors write ----===//

#ifndef PTO_LIB_DIALECT_PTOGPU_ANALYSIS_HANDPIPELINES_H
#define PTO_LIB_DIALECT_PTOGPU_ANALYSIS_HANDPIPELINES_H

#include "Kernel.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::ptogpu {

/// `(position + phase) % count`.
struct Remainder {
  Value position;
  int64_t phase, count;
};

std::optional<Remainder> matchRemainder(Value value, unsigned depth = 0);

/// The offset `start + index * bytes`.
struct Slot {
  Remainder index;
  int64_t bytes, start;
};

/// The slot of a ring that `view` lies in.
std::optional<Slot> matchSlot(ViewOp view);

/// The positive `n`, if `condition` is `counter + n < upper`, however its terms
/// are arranged.
std::optional<int64_t> matchGuardDistance(Value condition, scf::ForOp loop);

/// That distance in steps, if it is a few whole ones.
std::optional<int64_t> matchTripGuard(Value condition, scf::ForOp loop);

} // namespace mlir::ptogpu

#endif // PTO_LIB_DIALECT_PTOGPU_ANALYSIS_HANDPIPELINES_H
