//===- Transforms.h - What the passes on ptogpu share ---------------------===//

#ifndef PTO_LIB_DIALECT_PTOGPU_TRANSFORMS_TRANSFORMS_H
#define PTO_LIB_DIALECT_PTOGPU_TRANSFORMS_TRANSFORMS_H

#include "Dialect/PTOGPU/Analysis/Dependences.h"
#include "Dialect/PTOGPU/Utils/Loops.h"
#include "Dialect/PTOGPU/Utils/Views.h"
#include "pto/Dialect/PTOGPU/Transforms/Passes.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

namespace mlir::ptogpu {

void populateIntegerPatterns(RewritePatternSet &patterns);
void populateLoopPatterns(RewritePatternSet &patterns);

/// Cuts the cycles of loop-carried values that nothing else uses, so that
/// canonicalization can delete them.
void cutDeadCycles(Operation *root);

/// Replaces any layouts that the kernel's tiles have, except those of
/// `ptogpu.wrap`.
LogicalResult assignLayouts(Kernel &kernel);

/// The types disagree afterwards, until layouts are assigned again.
void eraseLayoutConversions(Kernel &kernel);

/// Gives each group of overlapping views a buffer that is just large enough.
void splitBuffer(AllocOp alloc);

/// The `for` loops that hold a matrix product and a copy, but no other loop.
SmallVector<scf::ForOp> findProductLoops(Kernel &kernel);

} // namespace mlir::ptogpu

#endif // PTO_LIB_DIALECT_PTOGPU_TRANSFORMS_TRANSFORMS_H
