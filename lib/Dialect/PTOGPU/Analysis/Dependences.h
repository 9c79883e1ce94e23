//===- Dependences.h - Whether two accesses may change places -------------===//

#ifndef PTO_LIB_DIALECT_PTOGPU_ANALYSIS_DEPENDENCES_H
#define PTO_LIB_DIALECT_PTOGPU_ANALYSIS_DEPENDENCES_H

#include "Kernel.h"

namespace mlir::ptogpu {

/// Different pointer arguments are taken not to overlap.
bool mayAlias(WindowOp first, WindowOp second);

} // namespace mlir::ptogpu

#endif // PTO_LIB_DIALECT_PTOGPU_ANALYSIS_DEPENDENCES_H
