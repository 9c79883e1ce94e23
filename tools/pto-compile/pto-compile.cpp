//===- pto-compile.cpp - Compiles kernels for AMD GPUs --------------------===//

#include "Tools/CompileTool.h"
#include "Tools/Flags.h"
#include "Tools/Process.h"

using namespace mlir::pto;
namespace cl = llvm::cl;

int main(int argc, char **argv) {
  ToolProcess process(argc, argv);
  CompileFlags flags;
  cl::cat category(flags.category);
  cl::opt<std::string> input(
      cl::Positional, cl::Required,
      cl::desc("<kernels.mlir, or - for standard input>"));
  cl::opt<std::string> output("o", cl::desc("The output file, or -"),
                              cl::value_desc("file"), category);
  cl::opt<std::string> inputName("input-name",
                                 cl::desc("What diagnostics call the input"),
                                 cl::value_desc("name"), category);
  cl::opt<OutputFormat> format(
      "emit", cl::desc("What to write"),
      cl::values(clEnumValN(OutputFormat::CodeObject, "hsaco",
                            "A code object (default)"),
                 clEnumValN(OutputFormat::Assembly, "asm", "Assembly"),
                 clEnumValN(OutputFormat::LLVMIR, "llvm", "Optimised LLVM IR"),
                 clEnumValN(OutputFormat::MLIR, "mlir",
                            "The LLVM and ROCDL dialects")),
      cl::init(OutputFormat::CodeObject), category);
  parseCommandLine(argc, argv, "Compiles PTO kernels for AMD GPUs\n",
                   {&flags.category});

  CompileToolOptions options;
  options.input = input;
  options.inputName = inputName;
  if (output.getNumOccurrences())
    options.output = output;
  options.compile = flags.getOptions();
  options.compile.format = format;
  options.statistics = flags.statistics;
  return reportResult(runCompileTool(options));
}
