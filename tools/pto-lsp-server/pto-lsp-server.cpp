//===- pto-lsp-server.cpp - The language server ---------------------------===//

#include "Tools/LanguageServer.h"
#include "Tools/Process.h"
#include "pto/Pipelines/Registration.h"

#include "mlir/InitAllDialects.h"
#include "llvm/Support/CommandLine.h"

using namespace mlir;
using llvm::lsp::JSONStreamStyle;
namespace cl = llvm::cl;

int main(int argc, char **argv) {
  pto::ToolProcess process(argc, argv);
  // The flags of mlir-lsp-server, which editors pass to whatever replaces it.
  cl::OptionCategory category("Options");
  cl::opt<JSONStreamStyle> inputStyle(
      "input-style", cl::desc("How messages are separated"), cl::cat(category),
      cl::values(clEnumValN(JSONStreamStyle::Standard, "standard",
                            "By the protocol's headers"),
                 clEnumValN(JSONStreamStyle::Delimited, "delimited",
                            "By '// -----' lines, with '//' comments")));
  cl::opt<std::string> log("log", cl::desc("error, info or verbose"),
                           cl::init("info"), cl::cat(category));
  cl::opt<bool> pretty("pretty", cl::desc("Indent the JSON output"),
                       cl::cat(category));
  cl::opt<bool> litTest(
      "lit-test", cl::cat(category),
      cl::desc("--input-style=delimited --pretty, and accept test: URIs"));
  cl::HideUnrelatedOptions(category);
  cl::ParseCommandLineOptions(argc, argv, "PTO language server\n");

  DialectRegistry registry;
  registerAllDialects(registry);
  pto::registerDialects(registry);
  return pto::reportResult(pto::runLanguageServer(
      registry, {litTest ? JSONStreamStyle::Delimited : inputStyle,
                 litTest || pretty, log}));
}
