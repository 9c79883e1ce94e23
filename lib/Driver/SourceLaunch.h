//===- SourceLaunch.h - Checks a launch against its source ------*- C++ -*-===//

#ifndef PTO_LIB_DRIVER_SOURCELAUNCH_H
#define PTO_LIB_DRIVER_SOURCELAUNCH_H

#include "pto/Emulator/CodeObject.h"
#include "pto/Pipelines/Compile.h"
#include "pto/Simulator/Device.h"

namespace mlir::pto {

/// How the simulator orders `kernel`, so that it agrees with the compiler.
sim::Order chooseOrder(func::FuncOp kernel, const CompileOptions &options);

/// Emits an error about the parameter at `index`, or about the whole kernel.
llvm::Error blameParameter(func::FuncOp kernel, std::optional<unsigned> index,
                           const Twine &message);

/// The steps around one launch, on any device, of a kernel whose source is at
/// hand. What they find becomes diagnostics.
class SourceLaunch {
public:
  SourceLaunch(const sim::KernelIR &ir, ArrayRef<KernelArgument> arguments,
               const LaunchOptions &launch)
      : ir(ir), arguments(arguments), grid(launch.grid) {}

  /// Adds what the launch tells to `ordering`, and checks its assumptions.
  llvm::Error addFacts(OrderingOptions &ordering);

  /// Makes the checks that machine code cannot. A prediction has none.
  llvm::Error dryRun(const emu::CodeObject &code, LaunchOptions launch);

  /// Reports what the device found.
  llvm::Expected<RunReport> diagnose(llvm::Expected<RunReport> outcome);

private:
  void report(const Finding &finding, bool isError);
  void locate(const Finding &finding, InFlightDiagnostic &diagnostic);

  const sim::KernelIR &ir;
  ArrayRef<KernelArgument> arguments;
  Dim3 grid;
  /// What cut the dry run short, other than a check.
  std::optional<Finding> obstacle;
};

} // namespace mlir::pto

#endif // PTO_LIB_DRIVER_SOURCELAUNCH_H
