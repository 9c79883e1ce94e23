//===- Passes.h - Passes from one dialect to the next ---------------------===//

#ifndef PTO_CONVERSION_PASSES_H
#define PTO_CONVERSION_PASSES_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace mlir::pto {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "pto/Conversion/Passes.h.inc"

} // namespace mlir::pto

#endif // PTO_CONVERSION_PASSES_H
