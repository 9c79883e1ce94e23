//===- Parse.cpp - Read kernels as users bring them -----------------------===//

#include "pto/Pipelines/Parse.h"

#include "Support/Input.h"
#include "Support/Nearest.h"

#include "mlir/AsmParser/AsmParser.h"
#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Parser/Parser.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;

/// If `diagnostic` points at the name of an op that does not exist, adds the
/// nearest that does. The pto dialect does that for its own custom syntax.
static void suggestOp(Diagnostic &diagnostic, llvm::SourceMgr &sourceMgr,
                      MLIRContext *context) {
  auto place = dyn_cast<FileLineColLoc>(diagnostic.getLocation());
  unsigned id = sourceMgr.getMainFileID();
  const llvm::MemoryBuffer *file = sourceMgr.getMemoryBuffer(id);
  if (!place || place.getFilename() != file->getBufferIdentifier())
    return;
  llvm::SMLoc start =
      sourceMgr.FindLocForLineAndColumn(id, place.getLine(), place.getColumn());
  StringRef rest = start.isValid() ? start.getPointer() : "";
  if (rest.starts_with("pto."))
    return;
  rest.consume_front("\"");
  StringRef word = rest.take_while(
      [](char c) { return llvm::isAlnum(c) || c == '_' || c == '.'; });

  SmallVector<StringRef> names;
  for (RegisteredOperationName op : context->getRegisteredOperations())
    names.push_back(op.getStringRef());
  // A word without a dialect may be a keyword, so it has to match exactly.
  bool isBare = !word.contains('.');
  std::string name = (isBare ? "pto." : "") + word.str();
  std::optional<StringRef> nearest = pto::findNearest(name, names);
  if (nearest && isBare == (*nearest == name) &&
      !llvm::is_contained(names, "func." + word.str()))
    diagnostic << "; did you mean '" << *nearest << "'?";
}

/// Checks the nesting of regions without recursion. If it is too deep, empties
/// `top` from the inside, since destroying it whole would recurse.
static LogicalResult checkRegionNesting(Block &top) {
  SmallVector<std::pair<Operation *, unsigned>> ops;
  for (Operation &op : top)
    ops.push_back({&op, 0});
  for (size_t i = 0; i < ops.size(); ++i) {
    auto [parent, depth] = ops[i];
    for (Region &region : parent->getRegions())
      for (Operation &op : region.getOps())
        ops.push_back({&op, depth + 1});
  }
  if (ops.empty() || ops.back().second <= pto::kMaxNesting)
    return success();

  emitError(ops.back().first->getLoc())
      << "nested more than " << pto::kMaxNesting << " deep, which is the limit";
  for (Operation *op : llvm::make_first_range(llvm::reverse(ops))) {
    op->dropAllDefinedValueUses();
    op->erase();
  }
  return failure();
}

static LogicalResult readBytecode(llvm::MemoryBufferRef source, Block &top,
                                  const ParserConfig &config) {
  ParserConfig unverified(config.getContext(), /*verifyAfterParse=*/false);
  return success(succeeded(readBytecodeFile(source, &top, unverified)) &&
                 succeeded(checkRegionNesting(top)));
}

static LogicalResult readText(llvm::MemoryBufferRef source, Block &top,
                              llvm::SourceMgr &sourceMgr,
                              const ParserConfig &config) {
  MLIRContext *context = config.getContext();
  StringRef name = source.getBufferIdentifier();
  std::string text = pto::decodeText(source.getBuffer());
  if (std::optional<pto::TextFault> fault = pto::checkText(text))
    return emitError(
        FileLineColLoc::get(context, name, fault->line, fault->column),
        fault->message);
  unsigned id = sourceMgr.AddNewSourceBuffer(
      llvm::MemoryBuffer::getMemBufferCopy(text, name), llvm::SMLoc());

  // The parser reads the first buffer of a source manager.
  llvm::SourceMgr alone;
  alone.AddNewSourceBuffer(
      llvm::MemoryBuffer::getMemBuffer(*sourceMgr.getMemoryBuffer(id)),
      llvm::SMLoc());
  ScopedDiagnosticHandler suggestions(context, [&](Diagnostic &diagnostic) {
    suggestOp(diagnostic, alone, context);
    return failure();
  });
  return parseAsmSourceFile(alone, &top, config);
}

OwningOpRef<ModuleOp> pto::parseSource(llvm::MemoryBufferRef source,
                                       llvm::SourceMgr &sourceMgr,
                                       const ParserConfig &config) {
  MLIRContext *context = config.getContext();
  Location loc = FileLineColLoc::get(context, source.getBufferIdentifier(),
                                     /*line=*/0, /*column=*/0);
  Block top;
  bool fromBytecode = isBytecode(source);
  if (failed(fromBytecode ? readBytecode(source, top, config)
                          : readText(source, top, sourceMgr, config)))
    return nullptr;

  OwningOpRef<ModuleOp> module;
  if (llvm::hasSingleElement(top) && isa<ModuleOp>(top.front())) {
    module = cast<ModuleOp>(top.front());
    module.get()->remove();
  } else {
    module = ModuleOp::create(loc);
    module->getBody()->getOperations().splice(module->begin(),
                                              top.getOperations());
  }
  if (fromBytecode && config.shouldVerifyAfterParse() &&
      failed(verify(*module)))
    return nullptr;
  return module;
}
