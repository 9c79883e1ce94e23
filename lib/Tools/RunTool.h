//===- RunTool.h - The work of pto-run --------------------------*- C++ -*-===//

#ifndef PTO_LIB_TOOLS_RUNTOOL_H
#define PTO_LIB_TOOLS_RUNTOOL_H

#include "Driver/Requests.h"
#include "pto/Device/Launch.h"
#include "pto/Pipelines/Compile.h"

namespace mlir::pto {

/// A `.npy` file that goes with a kernel argument.
struct ArgumentFile {
  unsigned index = 0;
  std::string path;
};

/// What is unset comes from the launch file, if there is one, or is a default.
struct RunToolOptions {
  std::string input;
  /// Its chip is not read: the device or a code object may decide that.
  CompileOptions compile;
  std::optional<std::string> chip;
  bool statistics = false;

  DeviceKind device = DeviceKind::Emulator;
  std::optional<Dim3> grid, workgroup;
  std::optional<uint32_t> dynamicLdsBytes;
  std::vector<std::string> arguments;
  uint64_t seed = 0;
  CheckSet disabledChecks;
  std::optional<uint64_t> stepLimit;
  unsigned threads = 0;
  std::vector<Dim3> onlyWorkgroups;
  std::optional<unsigned> memoryLatency;
  bool predict = false;
  std::optional<std::string> chipModel;

  std::vector<ArgumentFile> saves, expects;
  std::optional<double> relativeTolerance, absoluteTolerance;
  std::optional<std::string> counters, trace, profile;
};

llvm::Error runRunTool(const RunToolOptions &options);

} // namespace mlir::pto

#endif // PTO_LIB_TOOLS_RUNTOOL_H
