//===- LineScopes.h - Lets locations reach the line table -------*- C++ -*-===//

#ifndef PTO_LIB_TARGET_AMDGPU_LINESCOPES_H
#define PTO_LIB_TARGET_AMDGPU_LINESCOPES_H

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

namespace mlir::pto::amdgpu {

/// Gives each op of `function` one file and line in a debug scope, without
/// which LLVM drops it. A function that has a scope, or no line, is left alone.
void addLineScopes(LLVM::LLVMFuncOp function);

} // namespace mlir::pto::amdgpu

#endif // PTO_LIB_TARGET_AMDGPU_LINESCOPES_H
