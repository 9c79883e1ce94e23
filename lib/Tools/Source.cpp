//===- Source.cpp - A kernel file, parsed, with its diagnostics -----------===//

#include "Tools/Source.h"

#include "Support/Error.h"
#include "Support/Input.h"
#include "Tools/Process.h"
#include "pto/Pipelines/Parse.h"
#include "pto/Pipelines/Registration.h"

#include "mlir/Bytecode/BytecodeReader.h"
#include "llvm/Support/CrashRecoveryContext.h"
#include "llvm/Support/VirtualFileSystem.h"
#include "llvm/Support/WithColor.h"

using namespace mlir;
using namespace mlir::pto;

namespace {
/// Opens the files that diagnostics quote. A location may name any file, and a
/// pipe or a device might never end.
class QuotableFiles final : public llvm::vfs::ProxyFileSystem {
public:
  QuotableFiles() : ProxyFileSystem(llvm::vfs::getRealFileSystem()) {}

  llvm::ErrorOr<std::unique_ptr<llvm::vfs::File>>
  openFileForRead(const Twine &path) override {
    llvm::ErrorOr<llvm::vfs::Status> file = status(path);
    if (!file || !file->isRegularFile() || file->getSize() > kMaxInputBytes)
      return std::errc::invalid_argument;
    return ProxyFileSystem::openFileForRead(path);
  }
};
} // namespace

/// Prints a diagnostic that has no line to quote: it has no location, or is
/// about a file that was refused unread, whose line could flood the terminal.
static LogicalResult printUnquoted(Diagnostic &diagnostic, bool isUnreadText) {
  auto place = dyn_cast<FileLineColLoc>(diagnostic.getLocation());
  bool wasRefused = place && isUnreadText;
  if (diagnostic.getSeverity() != DiagnosticSeverity::Error ||
      !diagnostic.getNotes().empty() ||
      !(wasRefused || isa<UnknownLoc>(diagnostic.getLocation())))
    return failure();
  std::string prefix;
  if (place)
    prefix = llvm::formatv("{0}:{1}:{2}", place.getFilename().getValue(),
                           place.getLine(), place.getColumn());
  llvm::WithColor::error(llvm::errs(), prefix) << diagnostic << "\n";
  return success();
}

Source::Source(bool isText)
    : context(MLIRContext::Threading::DISABLED), handler(sourceMgr, &context),
      plainHandler(&context, [this, isText](Diagnostic &diagnostic) {
        return printUnquoted(diagnostic,
                             isText && sourceMgr.getNumBuffers() == 0);
      }) {
  sourceMgr.setVirtualFileSystem(llvm::makeIntrusiveRefCnt<QuotableFiles>());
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
  auto source = std::make_unique<Source>(!isBytecode(file));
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
