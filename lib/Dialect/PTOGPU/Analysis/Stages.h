//===- Stages.h - Which loads may run ahead of their trip -----------------===//

#ifndef PTO_LIB_DIALECT_PTOGPU_ANALYSIS_STAGES_H
#define PTO_LIB_DIALECT_PTOGPU_ANALYSIS_STAGES_H

#include "Kernel.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::ptogpu {

/// Why a loop is not pipelined, or a load does not run ahead.
struct Obstacle {
  /// Completes a sentence about the loop or the load.
  StringRef reason;
  /// The op that is in the way, if it is another.
  Operation *cause = nullptr;
  /// Whether it is only that arguments may overlap.
  bool isOverlapOfArguments = false;
};

/// What keeps all loads of `loop` from running ahead.
std::optional<Obstacle> findObstacle(Operation *loop);

/// What keeps a load or a copy from running before earlier trips of `loop`.
std::optional<Obstacle> findObstacle(Operation *load, scf::ForOp loop);

/// The loads in `loop` that the window of `load`, or whether it runs, follows
/// from. They have to run further ahead than it does.
SmallVector<LoadOp> getAddressLoads(Operation *load, scf::ForOp loop);

/// The reads and transposes that make the factors of `product`, and then the
/// product, if nothing else of the trip goes into it. Otherwise nothing.
SmallVector<Operation *> getEarlySlice(MmaOp product, scf::ForOp loop);

/// The loads and copies of a loop, in program order.
SmallVector<Operation *> getLoads(Operation *loop);

/// A loop within `loop` that reads global memory, if there is one.
Operation *findLoadingInnerLoop(scf::ForOp loop);

/// The registers of each lane that a tile takes. Without a layout, an estimate.
int64_t countRegisters(ShapedType tile, const Kernel &kernel);

/// How many trips' worth of `loads` the registers can hold while in flight.
int64_t countTripsInRegisters(ArrayRef<Operation *> loads, Operation *loop,
                              const Kernel &kernel);

} // namespace mlir::ptogpu

#endif // PTO_LIB_DIALECT_PTOGPU_ANALYSIS_STAGES_H
