//===- Optimize.h - The LLVM IR pipeline ------------------------*- C++ -*-===//

#ifndef PTO_LIB_TARGET_AMDGPU_OPTIMIZE_H
#define PTO_LIB_TARGET_AMDGPU_OPTIMIZE_H

namespace llvm {
class Module;
class TargetMachine;
} // namespace llvm

namespace mlir::pto::amdgpu {

/// Runs LLVM's optimiser, with the target's own passes, on `module`.
void optimize(llvm::Module &module, llvm::TargetMachine &machine);

} // namespace mlir::pto::amdgpu

#endif // PTO_LIB_TARGET_AMDGPU_OPTIMIZE_H
