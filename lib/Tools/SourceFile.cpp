//===- SourceFile.cpp - A tool's input, which may be anything -------------===//

#include "Tools/SourceFile.h"

#include "Driver/DiagnosedError.h"
#include "Support/Error.h"
#include "Tools/Bytecode.h"

#include "mlir/Bytecode/BytecodeReader.h"

using namespace mlir;
using namespace mlir::pto;

llvm::Expected<std::unique_ptr<Source>>
pto::parseSourceFile(llvm::MemoryBufferRef file) {
  if (isCodeObject(file))
    return makeError("'{0}' is a code object, not a file of kernels in MLIR",
                     file.getBufferIdentifier());
  auto source = std::make_unique<Source>(llvm::errs());
  if (isBytecode(file))
    if (llvm::Error error =
            checkBytecode(file, source->getContext().getDialectRegistry()))
      return error;
  if (failed(source->parse(file)))
    return makeDiagnosedError();
  return source;
}

bool pto::isCodeObject(llvm::MemoryBufferRef file) {
  return file.getBuffer().starts_with("\177ELF") ||
         file.getBufferIdentifier().ends_with(".hsaco");
}
