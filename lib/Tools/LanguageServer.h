//===- LanguageServer.h - The work of pto-lsp-server ------------*- C++ -*-===//

#ifndef PTO_LIB_TOOLS_LANGUAGESERVER_H
#define PTO_LIB_TOOLS_LANGUAGESERVER_H

#include "mlir/IR/DialectRegistry.h"
#include "llvm/Support/LSP/Transport.h"

namespace mlir::pto {

struct LanguageServerOptions {
  llvm::lsp::JSONStreamStyle inputStyle = llvm::lsp::JSONStreamStyle::Standard;
  bool pretty = false;
  /// The value of `mlir-lsp-server`'s `--log`.
  std::string log = "info";
};

/// Serves an editor on the standard streams until it says `exit`. The process
/// must have no other thread, since it forks.
llvm::Error runLanguageServer(DialectRegistry &registry,
                              const LanguageServerOptions &options);

} // namespace mlir::pto

#endif // PTO_LIB_TOOLS_LANGUAGESERVER_H
