//===- Link.h - From an object file to a code object ------------*- C++ -*-===//

#ifndef PTO_LIB_TARGET_AMDGPU_LINK_H
#define PTO_LIB_TARGET_AMDGPU_LINK_H

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <string>

namespace mlir::pto::amdgpu {

/// Links `object` by running `linker`, or an `ld.lld` found on this machine if
/// that is empty. It is a child process because lld, as a library, resets every
/// `llvm::cl::opt` of its host.
llvm::Expected<std::string> linkCodeObject(llvm::StringRef object,
                                           llvm::StringRef linker);

} // namespace mlir::pto::amdgpu

#endif // PTO_LIB_TARGET_AMDGPU_LINK_H
