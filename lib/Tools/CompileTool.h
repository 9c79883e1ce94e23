//===- CompileTool.h - The work of pto-compile ------------------*- C++ -*-===//

#ifndef PTO_LIB_TOOLS_COMPILETOOL_H
#define PTO_LIB_TOOLS_COMPILETOOL_H

#include "pto/Pipelines/Compile.h"

#include "llvm/Support/Error.h"

namespace mlir::pto {

struct CompileToolOptions {
  std::string input;
  /// If not empty, what diagnostics and line tables call the input.
  std::string inputName;
  /// If unset, text goes to standard output.
  std::optional<std::string> output;
  CompileOptions compile;
  bool statistics = false;
};

llvm::Error runCompileTool(const CompileToolOptions &options);

} // namespace mlir::pto

#endif // PTO_LIB_TOOLS_COMPILETOOL_H
