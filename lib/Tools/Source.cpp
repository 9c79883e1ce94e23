//===- Source.cpp - A kernel file, parsed, with its diagnostics -----------===//

#include "Tools/Source.h"

#include "Support/Error.h"
#include "Tools/Process.h"
#include "pto/Pipelines/Parse.h"
#include "pto/Pipelines/Registration.h"

#include "llvm/Support/CrashRecoveryContext.h"
#include "llvm/Support/FileSystem.h"

using namespace mlir;
using namespace mlir::pto;

/// A location may name any file, and reading a pipe to quote it could block.
static bool canQuote(Location loc, const llvm::SourceMgr &sourceMgr) {
  auto place = dyn_cast<FileLineColLoc>(loc);
  if (!place)
    return true;
  StringRef path = place.getFilename();
  if (sourceMgr.getNumBuffers() != 0 &&
      sourceMgr.getMemoryBuffer(1)->getBufferIdentifier() == path)
    return true;
  return !llvm::sys::fs::exists(path) || llvm::sys::fs::is_regular_file(path);
}

Source::Source()
    : context(MLIRContext::Threading::DISABLED),
      handler(sourceMgr, &context,
              [this](Location loc) { return canQuote(loc, sourceMgr); }) {
  DialectRegistry registry;
  registerDialects(registry);
  context.appendDialectRegistry(registry);
  context.printOpOnDiagnostic(false);
}

llvm::Expected<std::unique_ptr<Source>>
Source::parse(llvm::MemoryBufferRef file) {
  if (isCodeObject(file))
    return makeError("'{0}' is a code object, not a file of kernels in MLIR",
                     file.getBufferIdentifier());
  auto source = std::make_unique<Source>();
  BytecodeGuard guard;
  source->module =
      parseSource(file, source->sourceMgr, ParserConfig(&source->context));
  if (!source->module)
    return makeDiagnosedError();
  return source;
}

bool pto::isCodeObject(llvm::MemoryBufferRef file) {
  return file.getBuffer().starts_with("\177ELF") ||
         file.getBufferIdentifier().ends_with(".hsaco");
}

BytecodeGuard::BytecodeGuard() { llvm::CrashRecoveryContext::Enable(); }
BytecodeGuard::~BytecodeGuard() { llvm::CrashRecoveryContext::Disable(); }
