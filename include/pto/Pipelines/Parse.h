//===- Parse.h - Read kernels as users bring them ---------------*- C++ -*-===//

#ifndef PTO_PIPELINES_PARSE_H
#define PTO_PIPELINES_PARSE_H

#include "mlir/IR/AsmState.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"
#include "llvm/Support/MemoryBufferRef.h"

namespace llvm {
class SourceMgr;
} // namespace llvm

namespace mlir::pto {

/// Parses MLIR text or bytecode, and adds `source` to `sourceMgr` so that
/// diagnostics can quote it. Beyond MLIR's own parser, it reads text with a
/// byte-order mark or in UTF-16, refuses nesting that would overflow the stack,
/// and suggests the nearest name for an unknown op. Null after a diagnostic.
OwningOpRef<ModuleOp> parseSource(llvm::MemoryBufferRef source,
                                  llvm::SourceMgr &sourceMgr,
                                  const ParserConfig &config);

} // namespace mlir::pto

#endif // PTO_PIPELINES_PARSE_H
