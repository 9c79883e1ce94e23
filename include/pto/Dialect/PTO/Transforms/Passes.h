//===- Passes.h - Passes that check and write synchronization -------------===//

#ifndef PTO_DIALECT_PTO_TRANSFORMS_PASSES_H
#define PTO_DIALECT_PTO_TRANSFORMS_PASSES_H

#include "mlir/Pass/Pass.h"
#include "pto/Dialect/PTO/Analysis/Ordering.h"

namespace mlir::pto {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "pto/Dialect/PTO/Transforms/Passes.h.inc"

} // namespace mlir::pto

#endif // PTO_DIALECT_PTO_TRANSFORMS_PASSES_H
