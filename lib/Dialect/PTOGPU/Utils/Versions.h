//===- Versions.h - Choose at run time between two forms of code ----------===//

#ifndef PTO_LIB_DIALECT_PTOGPU_UTILS_VERSIONS_H
#define PTO_LIB_DIALECT_PTOGPU_UTILS_VERSIONS_H

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"

namespace mlir::ptogpu {

/// The results of `ops` that other ops use.
SmallVector<Value> getEscapingValues(ArrayRef<Operation *> ops);

/// Where `condition` holds, runs copies of adjacent `ops` instead of them.
scf::IfOp addVersion(ArrayRef<Operation *> ops, Value condition,
                     IRMapping &mapping);

/// The same for `loop` and the rest of its block. It fails if that might take
/// more LDS.
LogicalResult addVersionWithEpilogue(scf::ForOp loop, Value condition,
                                     IRMapping &mapping);

} // namespace mlir::ptogpu

#endif // PTO_LIB_DIALECT_PTOGPU_UTILS_VERSIONS_H
