//===- StageLoads.h - Send the loads beside products through LDS ----------===//

#ifndef PTO_LIB_DIALECT_PTOGPU_TRANSFORMS_MEMORY_STAGELOADS_H
#define PTO_LIB_DIALECT_PTOGPU_TRANSFORMS_MEMORY_STAGELOADS_H

#include "Dialect/PTOGPU/Transforms/Transforms.h"

namespace mlir::ptogpu {

/// Fills all of `view`, with zeros beyond what `load` would have given.
void copyPadded(ImplicitLocOpBuilder &b, LoadOp load, Value view);

/// Memory answers in order, so a wait for a load into registers would also be
/// one for the copies that run further ahead, and a wait for a scalar load is
/// one for all reads. So small tiles should go through LDS with the copies. So
/// should a mask or a bias for a product, of which a lane would load a few
/// bytes of a row.
bool shouldJoinCopies(LoadOp load, scf::ForOp loop, Kernel &kernel);

/// Makes copies of those, as far as LDS has room. A copy that is to be
/// `streamed` takes none.
void stageOtherLoads(scf::ForOp loop, Kernel &kernel, CopyOp streamed = {});

/// Makes copies of the loads into registers that would hold up the products of
/// a loop.
void stageLoads(Kernel &kernel);

} // namespace mlir::ptogpu

#endif // PTO_LIB_DIALECT_PTOGPU_TRANSFORMS_MEMORY_STAGELOADS_H
