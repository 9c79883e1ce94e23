//===- CompileTool.cpp - The work of pto-compile --------------------------===//

#include "Tools/CompileTool.h"

#include "Driver/Statistics.h"
#include "Support/Error.h"
#include "Support/Input.h"
#include "Tools/Outputs.h"
#include "Tools/Process.h"
#include "Tools/SourceFile.h"

using namespace mlir;
using namespace mlir::pto;

/// The statistics describe the code object, whichever format was asked for.
static llvm::Error writeStatistics(ModuleOp module, CompileOptions options,
                                   std::string code, raw_ostream &stream) {
  if (options.format != OutputFormat::CodeObject) {
    options.format = OutputFormat::CodeObject;
    ScopedDiagnosticHandler dropRepeats(
        module.getContext(), [](Diagnostic &diagnostic) {
          return success(diagnostic.getSeverity() != DiagnosticSeverity::Error);
        });
    FailureOr<std::string> compiled = compile(module, options);
    if (failed(compiled))
      return makeDiagnosedError();
    code = std::move(*compiled);
  }
  llvm::Expected<emu::CodeObject> object = emu::CodeObject::load(code);
  if (!object)
    return object.takeError();
  printStatistics(*object, stream);
  return llvm::Error::success();
}

llvm::Error pto::runCompileTool(const CompileToolOptions &options) {
  std::optional<std::string> output = options.output;
  if (!output && options.compile.format != OutputFormat::CodeObject)
    output = "-";
  if (!output && !options.statistics)
    return makeError("name the output file with -o, as in -o kernel.hsaco");

  auto file = readInput(options.input);
  if (!file)
    return file.takeError();
  Outputs outputs;
  outputs.protect(options.input);
  llvm::Expected<raw_ostream *> stream =
      output ? outputs.open(*output) : &llvm::nulls();
  if (!stream)
    return stream.takeError();

  std::string statistics;
  {
    Progress progress("compiling");
    auto source = parseSourceFile(
        {(*file)->getBuffer(), options.inputName.empty()
                                   ? (*file)->getBufferIdentifier()
                                   : StringRef(options.inputName)});
    if (!source)
      return source.takeError();
    ModuleOp module = (*source)->getModule();
    FailureOr<std::string> code = compile(module, options.compile);
    if (failed(code))
      return makeDiagnosedError();
    **stream << *code;

    llvm::raw_string_ostream statisticsStream(statistics);
    if (options.statistics)
      if (llvm::Error error = writeStatistics(
              module, options.compile, std::move(*code), statisticsStream))
        return error;
  }
  raw_ostream &console =
      outputs.takesStandardOutput() ? llvm::errs() : llvm::outs();
  if (llvm::Error error = outputs.commit())
    return error;
  console << statistics;
  return llvm::Error::success();
}
