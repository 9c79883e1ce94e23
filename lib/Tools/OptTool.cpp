//===- OptTool.cpp - The work of pto-opt ----------------------------------===//

#include "Tools/OptTool.h"

#include "Driver/Quoting.h"
#include "Support/Input.h"
#include "Tools/Bytecode.h"
#include "Tools/Outputs.h"
#include "Tools/Process.h"

#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/WithColor.h"

using namespace mlir;
using namespace mlir::pto;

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
  if (!config.shouldVerifyDiagnostics())
    quoteOnlyRegularFiles(registry);
  if (Progress progress("running passes");
      failed(MlirOptMain(**stream, std::move(*file), registry, config)))
    return makeDiagnosedError();
  return outputs.commit();
}
