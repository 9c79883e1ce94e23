//===- ArgumentLoads.h - Load a kernel's arguments together -------------===//

#ifndef PTO_LIB_TARGET_AMDGPU_ARGUMENTLOADS_H
#define PTO_LIB_TARGET_AMDGPU_ARGUMENTLOADS_H

namespace llvm {
class MachineFunction;
} // namespace llvm

namespace mlir::pto::amdgpu {

/// The back end sinks the load of each argument that is not preloaded to its
/// first use, which then waits for it. This starts them at the entry, so
/// that they take one latency. It needs SSA form.
bool hoistArgumentLoads(llvm::MachineFunction &function);

} // namespace mlir::pto::amdgpu

#endif // PTO_LIB_TARGET_AMDGPU_ARGUMENTLOADS_H
