//===- SourceFile.h - A tool's input, which may be anything -----*- C++ -*-===//

#ifndef PTO_LIB_TOOLS_SOURCEFILE_H
#define PTO_LIB_TOOLS_SOURCEFILE_H

#include "Driver/Source.h"

#include "llvm/Support/Error.h"

namespace mlir::pto {

/// Reads text or bytecode. Diagnostics go to standard error.
llvm::Expected<std::unique_ptr<Source>>
parseSourceFile(llvm::MemoryBufferRef file);

/// Whether `file` is an ELF file, or is named like a code object.
bool isCodeObject(llvm::MemoryBufferRef file);

} // namespace mlir::pto

#endif // PTO_LIB_TOOLS_SOURCEFILE_H
