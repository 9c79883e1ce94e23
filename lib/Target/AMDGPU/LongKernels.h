//===- LongKernels.h - Keeps the back end's time linear ---------*- C++ -*-===//
//
// These leave kernels of usual length as they are. LLVM's own bounds are
// options of the process, which a library must not set.
//
//===----------------------------------------------------------------------===//

#ifndef PTO_LIB_TARGET_AMDGPU_LONGKERNELS_H
#define PTO_LIB_TARGET_AMDGPU_LONGKERNELS_H

#include "llvm/IR/PassManager.h"

namespace mlir::pto::amdgpu {

/// LLVM's coalescer makes one register of a wide value that passes through
/// branch after branch, in time that is cubic in their number. This moves such
/// a value to new registers now and then.
struct CutPhiChainsPass : llvm::PassInfoMixin<CutPhiChainsPass> {
  llvm::PreservedAnalyses run(llvm::Function &function,
                              llvm::FunctionAnalysisManager &analyses);
};

/// Sinking and scheduling compare each memory access of a block with all the
/// others. This ends a block that has too many.
struct SplitLongBlocksPass : llvm::PassInfoMixin<SplitLongBlocksPass> {
  llvm::PreservedAnalyses run(llvm::Function &function,
                              llvm::FunctionAnalysisManager &analyses);
};

} // namespace mlir::pto::amdgpu

#endif // PTO_LIB_TARGET_AMDGPU_LONGKERNELS_H
