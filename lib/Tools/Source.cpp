//===- Source.cpp - A kernel file, parsed, with its diagnostics -----------===//

#include "Tools/Source.h"

#include "Support/Error.h"
#include "Tools/Bytecode.h"
#include "Tools/Process.h"
#include "Tools/Quoting.h"
#include "pto/Pipelines/Parse.h"
#include "pto/Pipelines/Registration.h"

#include "mlir/Bytecode/BytecodeReader.h"
#include "llvm/Support/WithColor.h"

using namespace mlir;
using namespace mlir::pto;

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
  quoteOnlyRegularFiles(sourceMgr);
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
  if (isBytecode(file))
    if (llvm::Error error =
            checkBytecode(file, source->context.getDialectRegistry()))
      return error;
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
