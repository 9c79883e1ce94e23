//===- Hiding.h - Empty inline assembly that hides a value from LLVM ------===//

#ifndef PTO_LIB_TARGET_AMDGPU_HIDING_H
#define PTO_LIB_TARGET_AMDGPU_HIDING_H

#include "llvm/ADT/StringRef.h"

namespace mlir::pto::amdgpu {

/// The constraints that keep the value in registers of each kind. A kernel's
/// argument that is hidden in SGPRs is loaded anew at that place.
inline constexpr llvm::StringLiteral kInSgprs = "=s,0", kInVgprs = "=v,0",
                                     kInAgprs = "=a,0";

} // namespace mlir::pto::amdgpu

#endif // PTO_LIB_TARGET_AMDGPU_HIDING_H
