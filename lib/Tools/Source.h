//===- Source.h - A kernel file, parsed, with its diagnostics ---*- C++ -*-===//

#ifndef PTO_LIB_TOOLS_SOURCE_H
#define PTO_LIB_TOOLS_SOURCE_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/Diagnostics.h"
#include "mlir/IR/OwningOpRef.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/SourceMgr.h"

namespace mlir::pto {

/// Owns a module and its context, and prints the diagnostics of both.
class Source {
public:
  static llvm::Expected<std::unique_ptr<Source>>
  parse(llvm::MemoryBufferRef file);

  explicit Source(bool isText);

  ModuleOp getModule() { return *module; }

private:
  MLIRContext context;
  llvm::SourceMgr sourceMgr;
  SourceMgrDiagnosticHandler handler;
  ScopedDiagnosticHandler plainHandler;
  OwningOpRef<ModuleOp> module;
};

/// Whether `file` is an ELF file, or is named like a code object.
bool isCodeObject(llvm::MemoryBufferRef file);

} // namespace mlir::pto

#endif // PTO_LIB_TOOLS_SOURCE_H
