//===- Process.h - What every tool does as a process ------------*- C++ -*-===//

#ifndef PTO_LIB_TOOLS_PROCESS_H
#define PTO_LIB_TOOLS_PROCESS_H

#include "Driver/DiagnosedError.h"
#include "pto/Device/Launch.h"

#include "llvm/Support/Error.h"
#include "llvm/Support/InitLLVM.h"

#include <condition_variable>
#include <mutex>
#include <thread>

namespace mlir::pto {

/// Sets a tool's process up: Ctrl-C or SIGTERM removes unfinished outputs, and
/// a full disk or a lack of memory is an error like any other. For `main` only.
class ToolProcess {
public:
  ToolProcess(int &argc, const char **&argv);
  ToolProcess(int &argc, char **&argv)
      : ToolProcess(argc, const_cast<const char **&>(argv)) {}

private:
  /// Found before LLVM installs its handlers.
  llvm::SmallVector<int> ignoredSignals;
  llvm::InitLLVM init;
};

/// Prints `error`, if it failed, and returns the exit status for it.
int reportResult(llvm::Error error);

/// Shows what a tool is doing on the last line of a terminal, once that has
/// taken a few seconds. Does nothing if standard error is not a terminal.
class Progress {
public:
  explicit Progress(std::string activity);
  ~Progress();

  /// `launch`, made to tell of its finished workgroups.
  LaunchOptions watch(LaunchOptions launch);

private:
  void show();

  std::string activity;
  std::mutex mutex;
  std::condition_variable changed;
  uint64_t finished = 0, total = 0;
  bool done = false;
  std::thread thread;
};

} // namespace mlir::pto

#endif // PTO_LIB_TOOLS_PROCESS_H
