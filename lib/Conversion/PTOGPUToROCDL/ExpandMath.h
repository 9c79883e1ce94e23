//===- ExpandMath.h - The math dialect without a library ------------------===//

#ifndef PTO_LIB_CONVERSION_PTOGPUTOROCDL_EXPANDMATH_H
#define PTO_LIB_CONVERSION_PTOGPUTOROCDL_EXPANDMATH_H

#include "mlir/IR/Operation.h"

namespace mlir::ptogpu {

/// Rewrites the `math` ops for which LLVM would call a library, or miss the
/// bounds that docs/language.md states. Reports an op that cannot meet them.
LogicalResult expandMath(Operation *root);

} // namespace mlir::ptogpu

#endif // PTO_LIB_CONVERSION_PTOGPUTOROCDL_EXPANDMATH_H
