//===- SignedBytes.h - Convert a signed byte where it is in its word ------===//

#ifndef PTO_LIB_TARGET_AMDGPU_SIGNEDBYTES_H
#define PTO_LIB_TARGET_AMDGPU_SIGNEDBYTES_H

namespace llvm {
class MachineFunction;
} // namespace llvm

namespace mlir::pto::amdgpu {

/// Has each conversion to f32 select its own signed byte, which halves the
/// instructions for weights of `i8`. Runs in SSA form.
bool selectSignedBytes(llvm::MachineFunction &function);

} // namespace mlir::pto::amdgpu

#endif // PTO_LIB_TARGET_AMDGPU_SIGNEDBYTES_H
