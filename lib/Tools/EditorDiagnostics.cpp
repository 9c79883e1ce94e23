//===- EditorDiagnostics.cpp - Our findings, for an editor ----------------===//

#include "Tools/EditorDiagnostics.h"

#include "pto/Dialect/PTO/Analysis/QueueOrdering.h"
#include "pto/Dialect/PTO/IR/PTODialect.h"
#include "pto/Dialect/PTO/IR/Supported.h"
#include "pto/Pipelines/Compile.h"

#include "mlir/AsmParser/AsmParser.h"
#include "mlir/AsmParser/AsmParserState.h"
#include "mlir/Support/ToolUtilities.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;
using namespace mlir::pto;

using llvm::lsp::Position;
using TextRange = llvm::lsp::Range;

namespace {
/// Turns places in a text into the protocol's lines and UTF-16 columns.
class Lines {
public:
  explicit Lines(StringRef text) : text(text) {
    for (auto [offset, c] : llvm::enumerate(text))
      if (c == '\n')
        starts.push_back(offset + 1);
  }

  size_t getOffset(size_t line, size_t byte) const {
    return std::min(starts[std::min(line, starts.size() - 1)] + byte,
                    text.size());
  }

  Position getPosition(size_t offset) const {
    size_t line = llvm::upper_bound(starts, offset) - starts.begin() - 1;
    int column = 0;
    for (unsigned char c : text.slice(starts[line], offset))
      column += ((c & 0xC0) != 0x80) + (c >= 0xF0);
    return {static_cast<int>(line), column};
  }

private:
  StringRef text;
  std::vector<size_t> starts = {0};
};
} // namespace

static llvm::lsp::Diagnostic describe(TextRange range, bool isError,
                                      std::string message) {
  return {range,
          isError ? llvm::lsp::DiagnosticSeverity::Error
                  : llvm::lsp::DiagnosticSeverity::Warning,
          /*source=*/"pto", std::move(message)};
}

llvm::lsp::Diagnostic pto::describeRefusal(const TextFault &fault,
                                           StringRef text) {
  Lines lines(text);
  Position start =
      lines.getPosition(lines.getOffset(fault.line - 1, fault.column - 1));
  return describe({start, {start.line, start.character + 1}}, /*isError=*/true,
                  fault.message);
}

/// Checks `part`, which lies within `text`.
static void checkPart(const llvm::lsp::URIForFile &uri, StringRef text,
                      StringRef part, const Lines &lines, MLIRContext &context,
                      std::vector<llvm::lsp::Diagnostic> &found) {
  llvm::SourceMgr sourceMgr;
  unsigned id = sourceMgr.AddNewSourceBuffer(
      llvm::MemoryBuffer::getMemBufferCopy(part, uri.file()), llvm::SMLoc());
  OwningOpRef<ModuleOp> module = ModuleOp::create(UnknownLoc::get(&context));
  AsmParserState state;
  {
    // MLIR's server reports these.
    ScopedDiagnosticHandler quiet(&context, [](Diagnostic &) {});
    if (failed(parseAsmSourceFile(sourceMgr, module->getBody(),
                                  ParserConfig(&context), &state)))
      return;
  }

  // A `loc` in the text would send the reader to another file.
  const char *copy = sourceMgr.getMemoryBuffer(id)->getBufferStart();
  auto locate = [&](llvm::SMRange range) {
    auto getPosition = [&](llvm::SMLoc place) {
      return lines.getPosition(part.data() - text.data() +
                               (place.getPointer() - copy));
    };
    Position start = getPosition(range.Start), end = getPosition(range.End);
    return FileLineColRange::get(&context, uri.file(), start.line + 1,
                                 start.character + 1, end.line + 1,
                                 end.character + 1);
  };
  for (const auto &definition : state.getOpDefs())
    definition.op->setLoc(locate(definition.loc));
  for (const auto &definition : state.getBlockDefs())
    for (auto [argument, name] :
         llvm::zip(definition.block->getArguments(), definition.arguments))
      if (name.loc.isValid())
        argument.setLoc(locate(name.loc));
  auto findRange = [&](Location loc, TextRange otherwise) {
    auto place = loc->findInstanceOf<FileLineColRange>();
    if (!place || place.getFilename() != uri.file() || !place.getStartLine())
      return otherwise;
    return TextRange(
        {int(place.getStartLine()) - 1, int(place.getStartColumn()) - 1},
        {int(place.getEndLine()) - 1, int(place.getEndColumn()) - 1});
  };

  TextRange top(lines.getPosition(part.data() - text.data()));
  ScopedDiagnosticHandler collect(&context, [&](Diagnostic &diagnostic) {
    TextRange range = findRange(diagnostic.getLocation(), top);
    found.push_back(
        describe(range, diagnostic.getSeverity() == DiagnosticSeverity::Error,
                 diagnostic.str()));
    auto &notes = found.back().relatedInformation.emplace();
    for (Diagnostic &note : diagnostic.getNotes())
      notes.emplace_back(
          llvm::lsp::Location(uri, findRange(note.getLocation(), range)),
          note.str());
  });
  // The server opens any MLIR, and has nothing to say about other dialects.
  auto isOurs = [](Operation *op) {
    return isa_and_present<PTODialect>(op->getDialect())
               ? WalkResult::interrupt()
               : WalkResult::advance();
  };
  if (!module->walk(isOurs).wasInterrupted())
    return;
  for (func::FuncOp kernel : findKernels(*module))
    if (!takesProgramOrder(kernel, SyncMode::Auto))
      (void)verifySync(kernel);
    else if (succeeded(rejectUnsupported(kernel)))
      (void)verifyQueues(kernel);
  // Kernels of other dialects, which cannot rely on program order.
  module->walk([](FunctionOpInterface function) {
    if (!isa<func::FuncOp>(function) && !function.isExternal() &&
        SymbolTable::symbolKnownUseEmpty(function, function->getParentOp()))
      (void)verifySync(function);
  });
}

std::vector<llvm::lsp::Diagnostic>
pto::findOrderingFaults(const llvm::lsp::URIForFile &uri, StringRef text,
                        const DialectRegistry &registry) {
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  context.allowUnregisteredDialects();
  context.printOpOnDiagnostic(false);
  Lines lines(text);
  std::vector<llvm::lsp::Diagnostic> found;
  for (StringRef part : llvm::split(text, kDefaultSplitMarker))
    checkPart(uri, text, part, lines, context, found);
  return found;
}
