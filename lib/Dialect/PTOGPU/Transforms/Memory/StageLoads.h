//===- StageLoads.h - Send the loads beside products through LDS ----------===//

#ifndef PTO_LIB_DIALECT_PTOGPU_TRANSFORMS_MEMORY_STAGELOADS_H
#define PTO_LIB_DIALECT_PTOGPU_TRANSFORMS_MEMORY_STAGELOADS_H

#include "Dialect/PTOGPU/Transforms/Transforms.h"

namespace mlir::ptogpu {

/// Fills all of `view`, with zeros beyond what `load` would have given.
void copyPadded(ImplicitLocOpBuilder &b, LoadOp load, Value view);

/// Makes copies of the loads into registers that would hold up the products of
/// a loop.
void stageLoads(Kernel &kernel);

} // namespace mlir::ptogpu

#endif // PTO_LIB_DIALECT_PTOGPU_TRANSFORMS_MEMORY_STAGELOADS_H
