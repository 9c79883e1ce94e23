//===- Transforms.h - What the passes on ptogpu share ---------------------===//

#ifndef PTO_LIB_DIALECT_PTOGPU_TRANSFORMS_TRANSFORMS_H
#define PTO_LIB_DIALECT_PTOGPU_TRANSFORMS_TRANSFORMS_H

#include "Dialect/PTOGPU/Analysis/Dependences.h"
#include "Dialect/PTOGPU/Analysis/Stages.h"
#include "Dialect/PTOGPU/Utils/Loops.h"
#include "Dialect/PTOGPU/Utils/Views.h"
#include "pto/Dialect/PTOGPU/Transforms/Passes.h"
#include "pto/Dialect/PTOGPU/Transforms/Patterns.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Rewrite/FrozenRewritePatternSet.h"

namespace mlir::ptogpu {

/// Cuts the cycles of loop-carried values that nothing else uses, so that
/// canonicalization can delete them.
void cutDeadCycles(Operation *root);

/// Calls `rewrite` on each kernel under `root`, and simplifies those that it
/// says it has changed.
LogicalResult rewriteAndSimplify(Operation *root,
                                 function_ref<bool(Kernel &)> rewrite);

/// The passes of these names, for those that run them on a kernel themselves.
FrozenRewritePatternSet getSimplifyPatterns(MLIRContext *context);
void simplify(Kernel &kernel, const FrozenRewritePatternSet &patterns);
void unrollInnerLoops(Kernel &kernel, bool mayLoad);
void sinkPrefetches(Kernel &kernel);
void rerollFirstTrips(Kernel &kernel);
void regularizeSteps(Kernel &kernel, bool remarks);

/// A copy of a kernel, for rewrites that may not work out.
struct Trial : Kernel {
  explicit Trial(const Kernel &kernel)
      : Kernel(kernel), copy(kernel.function->clone()) {
    function = cast<FunctionOpInterface>(*copy);
  }

  OwningOpRef<Operation *> copy;
};

/// Returns whether all loops with products have come out plain, and fit LDS.
/// If not, the kernel may be worse off.
bool flattenPanels(Kernel &kernel);

/// Replaces any layouts that the kernel's tiles have, except those of
/// `ptogpu.wrap`.
LogicalResult assignLayouts(Kernel &kernel);

/// The types disagree afterwards, until layouts are assigned again.
void eraseLayoutConversions(Kernel &kernel);

/// Gives each group of overlapping views a buffer that is just large enough.
void splitBuffer(AllocOp alloc);

/// Whether `loop` holds a matrix product and a copy.
inline bool isProductLoop(scf::ForOp loop) {
  return contains<MmaOp>(loop) && contains<CopyOp>(loop);
}

/// Whether nothing is gained by knowing that one side of `product` holds zeros
/// beyond its depth, or that is known.
bool isUnmasked(MmaOp product, unsigned side);

/// Records that it does. A mask would hold all of that side in registers at
/// once. With zeros on both sides, the product may as well take all of k.
void unmaskSide(RewriterBase &rewriter, MmaOp product, unsigned side);

/// If the second half of a trip runs only if the loop goes on for half a step,
/// makes the halves trips of their own.
void alternateHalves(scf::ForOp loop);

/// Moves the reads for a trip's first product after all of its copies, if they
/// would crowd the registers and their buffers fit side by side.
void batchCopies(scf::ForOp loop, Kernel &kernel);

/// Sets `ptogpu.stages` and `ptogpu.stage` in the loops that have none.
LogicalResult assignStages(Kernel &kernel, bool remarks);

} // namespace mlir::ptogpu

#endif // PTO_LIB_DIALECT_PTOGPU_TRANSFORMS_TRANSFORMS_H
