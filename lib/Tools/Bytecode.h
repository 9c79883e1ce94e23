//===- Bytecode.h - Tries bytecode where it can do no harm ------*- C++ -*-===//

#ifndef PTO_LIB_TOOLS_BYTECODE_H
#define PTO_LIB_TOOLS_BYTECODE_H

#include "mlir/IR/DialectRegistry.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/MemoryBufferRef.h"

namespace mlir::pto {

/// MLIR's reader trusts its input, and a damaged file can make it corrupt the
/// heap. This reads `file` in a child process, and fails with a diagnostic
/// unless it is safe to read here.
llvm::Error checkBytecode(llvm::MemoryBufferRef file,
                          const DialectRegistry &registry);

} // namespace mlir::pto

#endif // PTO_LIB_TOOLS_BYTECODE_H
