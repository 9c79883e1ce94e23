//===- Transforms.h - What the passes on ptogpu share ---------------------===//

#ifndef PTO_LIB_DIALECT_PTOGPU_TRANSFORMS_TRANSFORMS_H
#define PTO_LIB_DIALECT_PTOGPU_TRANSFORMS_TRANSFORMS_H

#include "Dialect/PTOGPU/Utils/Facts.h"
#include "Dialect/PTOGPU/Utils/Int.h"
#include "Dialect/PTOGPU/Utils/Kernel.h"
#include "pto/Dialect/PTOGPU/Transforms/Passes.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

namespace mlir::ptogpu {

void populateIntegerPatterns(RewritePatternSet &patterns);
void populateLoopPatterns(RewritePatternSet &patterns);

/// The number of the current trip, from 0. Moves `b` to the start of the body.
Int createTripNumber(ImplicitLocOpBuilder &b, scf::ForOp loop);

/// Cuts the cycles of loop-carried values that nothing else uses, so that
/// canonicalization can delete them.
void cutDeadCycles(Operation *root);

/// Replaces any layouts that the kernel's tiles have, except those of
/// `ptogpu.wrap`.
LogicalResult assignLayouts(Kernel &kernel);

/// The types disagree afterwards, until layouts are assigned again.
void eraseLayoutConversions(Kernel &kernel);

/// The bytes [begin, end) of its buffer that a view may cover.
std::pair<int64_t, int64_t> getByteRange(ViewOp view);

/// Gives each group of overlapping views a buffer that is just large enough.
void splitBuffer(AllocOp alloc);

/// The `for` loops that hold a matrix product and a copy, but no other loop.
SmallVector<scf::ForOp> findProductLoops(Kernel &kernel);

} // namespace mlir::ptogpu

#endif // PTO_LIB_DIALECT_PTOGPU_TRANSFORMS_TRANSFORMS_H
