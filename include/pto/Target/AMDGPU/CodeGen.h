//===- CodeGen.h - From the LLVM dialect to machine code --------*- C++ -*-===//

#ifndef PTO_TARGET_AMDGPU_CODEGEN_H
#define PTO_TARGET_AMDGPU_CODEGEN_H

#include "mlir/IR/BuiltinOps.h"

#include <string>

namespace mlir::pto::amdgpu {

enum class CodeFormat {
  /// A linked code object, as `hipModuleLoadData` takes it.
  CodeObject,
  Assembly,
  /// Optimised LLVM IR, as text.
  LLVMIR,
};

struct CodeGenOptions {
  std::string chip = "gfx950";
  CodeFormat format = CodeFormat::CodeObject;
  /// The `ld.lld` to run. If empty, that of the LLVM that the project was built
  /// with, or else the first on `PATH`.
  std::string linker;
};

/// Generates code for `module`, which holds the LLVM and ROCDL dialects only,
/// and sets its target triple and data layout. A function's `pto.arg_types`
/// becomes the `.type_name` of its arguments in the code object's metadata.
/// The ops' locations are given debug scopes, and become a line table.
///
/// Failures are reported as diagnostics. Several threads may call this at once,
/// on different modules; no `llvm::cl::opt` is changed.
FailureOr<std::string> generateCode(ModuleOp module,
                                    const CodeGenOptions &options);

} // namespace mlir::pto::amdgpu

#endif // PTO_TARGET_AMDGPU_CODEGEN_H
