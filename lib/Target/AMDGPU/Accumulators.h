//===- Accumulators.h - Keep each sum in its own registers ----------------===//

#ifndef PTO_LIB_TARGET_AMDGPU_ACCUMULATORS_H
#define PTO_LIB_TARGET_AMDGPU_ACCUMULATORS_H

namespace llvm {
class MachineFunction;
} // namespace llvm

namespace mlir::pto::amdgpu {

/// Gives an MFMA's result the registers of its addend, and keeps sums that are
/// in AGPRs there across branches. Runs just before SSA form ends.
bool pinAccumulators(llvm::MachineFunction &function);

/// Moves sums from AGPRs to the VGPRs that allocation has left unused, where
/// arithmetic needs no copy of them. Runs just after it.
bool moveSumsToSpareVgprs(llvm::MachineFunction &function);

} // namespace mlir::pto::amdgpu

#endif // PTO_LIB_TARGET_AMDGPU_ACCUMULATORS_H
