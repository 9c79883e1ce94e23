//===- Passes.h - Passes on the ptogpu dialect ----------------------------===//

#ifndef PTO_DIALECT_PTOGPU_TRANSFORMS_PASSES_H
#define PTO_DIALECT_PTOGPU_TRANSFORMS_PASSES_H

#include "mlir/Pass/Pass.h"

namespace mlir::ptogpu {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "pto/Dialect/PTOGPU/Transforms/Passes.h.inc"

} // namespace mlir::ptogpu

#endif // PTO_DIALECT_PTOGPU_TRANSFORMS_PASSES_H
