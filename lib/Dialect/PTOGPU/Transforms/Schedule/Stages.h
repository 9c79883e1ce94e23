//===- Stages.h - Which loads may run ahead of their trip -----------------===//

#ifndef PTO_LIB_DIALECT_PTOGPU_TRANSFORMS_SCHEDULE_STAGES_H
#define PTO_LIB_DIALECT_PTOGPU_TRANSFORMS_SCHEDULE_STAGES_H

#include "Dialect/PTOGPU/Transforms/Transforms.h"

namespace mlir::ptogpu {

/// Why a loop is not pipelined, or a load does not run ahead.
struct Obstacle {
  /// Completes a sentence about the loop or the load.
  StringRef reason;
  /// The op that is in the way, if it is another.
  Operation *cause = nullptr;
};

/// What keeps all loads of `loop` from running ahead.
std::optional<Obstacle> findObstacle(Operation *loop);

/// What keeps a load or a copy from running before earlier trips of `loop`.
std::optional<Obstacle> findObstacle(Operation *load, scf::ForOp loop);

/// The loads and copies of a loop, in program order.
SmallVector<Operation *> getLoads(Operation *loop);

/// Sets `ptogpu.stages` and `ptogpu.stage` in the loops that have none.
LogicalResult assignStages(Kernel &kernel, bool remarks);

} // namespace mlir::ptogpu

#endif // PTO_LIB_DIALECT_PTOGPU_TRANSFORMS_SCHEDULE_STAGES_H
