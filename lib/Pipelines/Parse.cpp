//===- Parse.cpp - Read kernels as users bring them -----------------------===//

#include "pto/Pipelines/Parse.h"

#include "Support/Input.h"
#include "Support/Nearest.h"

#include "mlir/AsmParser/AsmParser.h"
#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Parser/Parser.h"
#include "llvm/Support/CrashRecoveryContext.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;

/// Adds a note to MLIR's message for an unknown op, unless it suggests one.
static void suggestOp(Diagnostic &diagnostic, MLIRContext *context) {
  std::string message = diagnostic.str();
  StringRef rest = message;
  bool isUnknown =
      (rest.consume_front("custom op '") && rest.contains("' is unknown")) ||
      rest.consume_front("unregistered operation '");
  if (!isUnknown || rest.contains("did you mean") ||
      !diagnostic.getNotes().empty())
    return;
  StringRef name = rest.split('\'').first;
  SmallVector<StringRef> names;
  for (RegisteredOperationName op : context->getRegisteredOperations())
    names.push_back(op.getStringRef());
  std::optional<StringRef> nearest = pto::findNearest(name, names);
  if (!name.contains('.'))
    nearest = pto::findNearest(("pto." + name).str(), names);
  if (nearest)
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
                                  const ParserConfig &config, Location loc) {
  ParserConfig unverified(config.getContext(), /*verifyAfterParse=*/false);
  LogicalResult result = failure();
  // MLIR's reader trusts its input. This guard is active only in a host that
  // has enabled crash recovery.
  if (!llvm::CrashRecoveryContext().RunSafely([&] {
        result =
            success(succeeded(readBytecodeFile(source, &top, unverified)) &&
                    succeeded(checkRegionNesting(top)));
      }))
    return emitError(loc, "this MLIR bytecode is damaged");
  return result;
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
    suggestOp(diagnostic, context);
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
  if (failed(fromBytecode ? readBytecode(source, top, config, loc)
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
