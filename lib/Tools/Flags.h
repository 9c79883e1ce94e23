//===- Flags.h - The flags that pto-compile and pto-run share ---*- C++ -*-===//

#ifndef PTO_LIB_TOOLS_FLAGS_H
#define PTO_LIB_TOOLS_FLAGS_H

#include "pto/Pipelines/Compile.h"

#include "llvm/Support/CommandLine.h"

namespace mlir::pto {

/// Removes LLVM's own flag called `name`, so that a tool may define one.
llvm::StringRef claimFlagName(llvm::StringRef name);

/// Parses the command line and exits on bad usage. `--help` lists `categories`.
void parseCommandLine(
    int argc, char **argv, llvm::StringRef overview,
    llvm::ArrayRef<const llvm::cl::OptionCategory *> categories);

struct CompileFlags {
  CompileFlags();

  CompileOptions getOptions() const;

  llvm::cl::OptionCategory category;
  llvm::cl::opt<std::string> chip, kernel, linker;
  llvm::cl::opt<Epilogue> epilogue;
  llvm::cl::opt<unsigned> waves, mfma;
  llvm::cl::opt<SyncMode> sync;
  llvm::cl::opt<TileOrder> tileOrder;
  llvm::cl::list<std::string> assumptions;
  llvm::cl::opt<bool> statistics, remarks;
};

} // namespace mlir::pto

#endif // PTO_LIB_TOOLS_FLAGS_H
