//===- OptTool.cpp - The work of pto-opt ----------------------------------===//

#include "Tools/OptTool.h"

#include "Support/Input.h"
#include "Tools/Outputs.h"
#include "Tools/Process.h"
#include "Tools/Source.h"
#include "pto/Pipelines/Parse.h"

#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/WithColor.h"

using namespace mlir;
using namespace mlir::pto;

/// Bytecode shows its nesting only once it is read, so it is read twice.
static llvm::Error checkBytecode(llvm::MemoryBufferRef file,
                                 const DialectRegistry &registry) {
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  context.allowUnregisteredDialects();
  llvm::SourceMgr sourceMgr;
  SourceMgrDiagnosticHandler handler(sourceMgr, &context);
  BytecodeGuard guard;
  if (!parseSource(file, sourceMgr,
                   ParserConfig(&context, /*verifyAfterParse=*/false)))
    return makeDiagnosedError();
  return llvm::Error::success();
}

static llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>>
readChecked(StringRef path, const DialectRegistry &registry) {
  if (path == "-" && llvm::sys::Process::StandardInIsUserInput())
    llvm::errs() << "(reading standard input; end it with Ctrl-D)\n";
  auto file = readInput(path);
  if (!file)
    return file;
  if (isBytecode(**file)) {
    if (llvm::Error error = checkBytecode(**file, registry))
      return error;
    return file;
  }
  StringRef name = (*file)->getBufferIdentifier();
  std::string text = decodeText((*file)->getBuffer());
  if (std::optional<TextFault> fault = checkText(text)) {
    std::string place =
        llvm::formatv("{0}:{1}:{2}", name, fault->line, fault->column);
    llvm::WithColor::error(llvm::errs(), place) << fault->message << "\n";
    return makeDiagnosedError();
  }
  return llvm::MemoryBuffer::getMemBufferCopy(text, name);
}

llvm::Error pto::runOptTool(StringRef input, StringRef output,
                            DialectRegistry &registry,
                            const MlirOptMainConfig &config) {
  auto file = readChecked(input, registry);
  if (!file)
    return file.takeError();

  // With --split-input-file, standard output shows the parts that succeeded.
  Outputs outputs;
  llvm::Expected<raw_ostream *> stream =
      output == "-" ? &llvm::outs() : outputs.open(output);
  if (!stream)
    return stream.takeError();
  if (failed(MlirOptMain(**stream, std::move(*file), registry, config)))
    return makeDiagnosedError();
  return outputs.commit();
}
