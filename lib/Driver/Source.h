//===- Source.h - A kernel file, parsed, with its diagnostics ---*- C++ -*-===//

#ifndef PTO_LIB_DRIVER_SOURCE_H
#define PTO_LIB_DRIVER_SOURCE_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/Diagnostics.h"
#include "mlir/IR/OwningOpRef.h"
#include "llvm/Support/SourceMgr.h"

namespace mlir::pto {

/// Owns a module and its context, and prints the diagnostics of both.
class Source {
public:
  /// `onPrinted` is called after each diagnostic, with its notes, has been
  /// printed to `stream`.
  explicit Source(raw_ostream &stream,
                  std::function<void(DiagnosticSeverity)> onPrinted = {});

  LogicalResult parse(llvm::MemoryBufferRef file);

  /// Gives each argument of a function the name that the text has for it, as a
  /// `NameLoc` around its location.
  void nameArguments();

  MLIRContext &getContext() { return context; }
  ModuleOp getModule() { return *module; }

private:
  struct Printer : SourceMgrDiagnosticHandler {
    using SourceMgrDiagnosticHandler::emitDiagnostic;
    using SourceMgrDiagnosticHandler::SourceMgrDiagnosticHandler;
  };

  MLIRContext context;
  llvm::SourceMgr sourceMgr;
  Printer printer;
  ScopedDiagnosticHandler handler;
  OwningOpRef<ModuleOp> module;
  bool isText = true;
};

} // namespace mlir::pto

#endif // PTO_LIB_DRIVER_SOURCE_H
