//===- Launch.h - Runs a kernel on the emulator -----------------*- C++ -*-===//

#ifndef PTO_EMULATOR_LAUNCH_H
#define PTO_EMULATOR_LAUNCH_H

#include "pto/Emulator/CodeObject.h"

namespace mlir::pto::emu {

using pto::Buffer;
using pto::LaunchOptions;
using pto::TimingOptions;
using Argument = KernelArgument;
using Counters = InstructionCounters;
using Value = ScalarBytes;

/// The most instructions that the waves of one workgroup may execute, unless
/// the launch gives a limit.
inline constexpr uint64_t kDefaultStepLimit = 200'000'000;

/// Checks the arguments, the sizes and the LDS of a launch, without running it.
llvm::Error checkLaunch(const CodeObject &object, const Kernel &kernel,
                        llvm::ArrayRef<Argument> arguments,
                        const LaunchOptions &options);

/// Runs `kernel`, one of the kernels of `object`. A hazard or a fault ends the
/// launch with a `LaunchFault` that gives the instruction's address and text
/// and ends in a tag such as `[emu-missing-wait]`. Buffers may be partly
/// written then.
llvm::Expected<Counters> launch(const CodeObject &object, const Kernel &kernel,
                                llvm::ArrayRef<Argument> arguments,
                                const LaunchOptions &options = {});

/// Predicts the launch's time on a GPU from a few of its workgroups. The kernel
/// is not checked, and buffers may be partly written.
llvm::Expected<Prediction> predict(const CodeObject &object,
                                   const Kernel &kernel,
                                   llvm::ArrayRef<Argument> arguments,
                                   const LaunchOptions &options = {});

} // namespace mlir::pto::emu

#endif // PTO_EMULATOR_LAUNCH_H
