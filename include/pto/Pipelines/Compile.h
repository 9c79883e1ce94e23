//===- Compile.h - From a module of kernels to a code object ----*- C++ -*-===//

#ifndef PTO_PIPELINES_COMPILE_H
#define PTO_PIPELINES_COMPILE_H

#include "pto/Dialect/PTO/Analysis/Ordering.h"
#include "pto/Pipelines/LowerToAMDGPU.h"

#include "mlir/IR/BuiltinOps.h"

#include <string>

namespace mlir::pto {

/// Which kernels must pass the ordering verifier.
enum class SyncMode {
  /// A kernel with only tile ops and no sync op means program order. Any other
  /// is verified.
  Auto,
  /// Every kernel is verified.
  Manual,
  /// Every kernel is taken in program order.
  Ignore,
};

/// Whether `mode` takes `kernel` in program order, and so does not verify it.
bool takesProgramOrder(func::FuncOp kernel, SyncMode mode);

enum class OutputFormat {
  CodeObject,
  Assembly,
  LLVMIR,
  /// The LLVM and ROCDL dialects, as text.
  MLIR,
};

struct CompileOptions {
  SyncMode sync = SyncMode::Auto;
  OrderingOptions ordering;
  LowerToAMDGPUOptions lowering;
  /// If not empty, the only kernel to compile.
  std::string kernel;
  OutputFormat format = OutputFormat::CodeObject;
  /// The `ld.lld` to run. If empty, one is looked for.
  std::string linker;
};

/// The kernel of `module` called `name`, or its only kernel if `name` is empty.
/// Null after a diagnostic that lists the kernels.
func::FuncOp selectKernel(ModuleOp module, StringRef name = {});

/// Verifies the ordering of the kernels in `module`, and returns their code.
/// `module` is not changed. Failures are reported as diagnostics. Threads may
/// call this at the same time, each with a context of its own.
FailureOr<std::string> compile(ModuleOp module,
                               const CompileOptions &options = {});

} // namespace mlir::pto

#endif // PTO_PIPELINES_COMPILE_H
