//===- Source.cpp - A kernel file, parsed, with its diagnostics -----------===//

#include "Driver/Source.h"

#include "Driver/Quoting.h"
#include "pto/Pipelines/Parse.h"
#include "pto/Pipelines/Registration.h"

#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/WithColor.h"

using namespace mlir;
using namespace mlir::pto;

/// Prints a diagnostic that has no line to quote: it has no location, or is
/// about a file that was refused unread, whose line could flood the terminal.
static LogicalResult printUnquoted(Diagnostic &diagnostic, bool isUnreadText,
                                   raw_ostream &stream) {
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
  llvm::WithColor::error(stream, prefix) << diagnostic << "\n";
  return success();
}

Source::Source(raw_ostream &stream,
               std::function<void(DiagnosticSeverity)> onPrinted)
    : context(MLIRContext::Threading::DISABLED),
      printer(sourceMgr, &context, stream),
      handler(&context, [this, &stream, onPrinted = std::move(onPrinted)](
                            Diagnostic &diagnostic) {
        bool isUnreadText = isText && sourceMgr.getNumBuffers() == 0;
        if (failed(printUnquoted(diagnostic, isUnreadText, stream)))
          printer.emitDiagnostic(diagnostic);
        if (onPrinted)
          onPrinted(diagnostic.getSeverity());
      }) {
  quoteOnlyRegularFiles(sourceMgr);
  DialectRegistry registry;
  registerDialects(registry);
  context.appendDialectRegistry(registry);
  context.printOpOnDiagnostic(false);
}

LogicalResult Source::parse(llvm::MemoryBufferRef file) {
  isText = !isBytecode(file);
  module = parseSource(file, sourceMgr, ParserConfig(&context));
  return success(bool(module));
}

void Source::nameArguments() {
  if (!isText)
    return;
  unsigned id = sourceMgr.getMainFileID();
  StringRef file = sourceMgr.getMemoryBuffer(id)->getBufferIdentifier();
  module->walk([&](func::FuncOp function) {
    if (function.isExternal())
      return;
    for (BlockArgument argument : function.getArguments()) {
      auto place = dyn_cast<FileLineColLoc>(argument.getLoc());
      if (!place || place.getFilename() != file)
        continue;
      llvm::SMLoc start = sourceMgr.FindLocForLineAndColumn(id, place.getLine(),
                                                            place.getColumn());
      StringRef rest = start.isValid() ? start.getPointer() : "";
      if (!rest.consume_front("%"))
        continue;
      StringRef name = rest.take_while([](char c) {
        return llvm::isAlnum(c) || StringRef("$._-").contains(c);
      });
      argument.setLoc(NameLoc::get(StringAttr::get(&context, name), place));
    }
  });
}
