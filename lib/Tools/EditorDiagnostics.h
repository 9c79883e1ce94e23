//===- EditorDiagnostics.h - Our findings, for an editor --------*- C++ -*-===//

#ifndef PTO_LIB_TOOLS_EDITORDIAGNOSTICS_H
#define PTO_LIB_TOOLS_EDITORDIAGNOSTICS_H

#include "Support/Input.h"

#include "mlir/IR/DialectRegistry.h"
#include "llvm/Support/LSP/Protocol.h"

namespace mlir::pto {

/// Verifies the ordering of the kernels in `text` as `pto-compile` would. Parts
/// between `// -----` lines stand alone, and one that does not parse is
/// skipped.
std::vector<llvm::lsp::Diagnostic>
findOrderingFaults(const llvm::lsp::URIForFile &uri, StringRef text,
                   const DialectRegistry &registry);

llvm::lsp::Diagnostic describeRefusal(const TextFault &fault, StringRef text);

} // namespace mlir::pto

#endif // PTO_LIB_TOOLS_EDITORDIAGNOSTICS_H
