//===- Launch.h - Runs a kernel on the emulator -----------------*- C++ -*-===//

#ifndef PTO_EMULATOR_LAUNCH_H
#define PTO_EMULATOR_LAUNCH_H

#include "pto/Emulator/CodeObject.h"

#include <functional>
#include <map>
#include <variant>

namespace mlir::pto::emu {

/// Host memory that the kernel reads and writes in place. Only the bytes that
/// it accesses are touched, so a sparse mapping may be of any size.
struct Buffer {
  void *data = nullptr;
  uint64_t size = 0;
  /// The kernel's pointer is this many bytes past `data`.
  uint64_t offset = 0;
};

/// The little-endian bytes of an argument that is passed by value.
using Value = llvm::SmallVector<uint8_t, 8>;

/// One for each of `Kernel::parameters`. `Buffer{}` is a null pointer.
using Argument = std::variant<Buffer, Value>;

/// Asks for the timing model: the cycles in which one compute unit runs the
/// launch's workgroups, with as many of them resident as fit.
struct TimingOptions {
  /// Cycles from a vector memory request to its data.
  unsigned memoryLatency = 500;
  /// If set, receives Chrome trace events, with one track for each wave.
  llvm::raw_ostream *trace = nullptr;
  /// If set, receives the disassembly with the number of executions and the
  /// stall cycles of each instruction.
  llvm::raw_ostream *profile = nullptr;
};

struct LaunchOptions {
  /// `workgroup`, or its default for `kernel`.
  Dim3 getWorkgroup(const Kernel &kernel) const;

  /// In workgroups.
  Dim3 grid = {1, 1, 1};
  /// In work-items. The default is the kernel's required size, or else its
  /// largest.
  std::optional<Dim3> workgroup;
  uint32_t dynamicLdsBytes = 0;
  /// If not empty, only these workgroups of the grid run.
  std::vector<Dim3> onlyWorkgroups;
  /// The most instructions that the waves of one workgroup may execute.
  uint64_t stepLimit = 200'000'000;
  /// Host threads; 0 is one for each core. Counters and reports do not depend
  /// on it, and neither do results unless workgroups race with each other.
  unsigned threads = 0;
  /// Whether to fill `Counters::bytesStoredAgain`, which takes a bit of memory
  /// for each byte stored.
  bool countRepeatedStores = false;
  std::optional<TimingOptions> timing;
  /// Called now and then, from one thread at a time, with the number of
  /// finished workgroups and their total. Returning false cancels the launch.
  std::function<bool(uint64_t finished, uint64_t total)> progress;
};

struct Counters {
  /// Executions by mnemonic, one for each wave that ran the instruction.
  std::map<std::string, uint64_t> instructions;
  /// Bytes stored to buffers, and how many of those had been stored before.
  uint64_t bytesStored = 0, bytesStoredAgain = 0;

  // The timing model fills the rest.
  uint64_t modelledCycles = 0;
  /// LDS cycles beyond those that the same accesses take without conflicts.
  uint64_t ldsConflictCycles = 0;
  /// The share of cycles, from 0 to 1, in which the matrix pipes are busy.
  double mfmaBusy = 0;
};

/// Checks the arguments, the sizes and the LDS of a launch, without running it.
llvm::Error checkLaunch(const CodeObject &object, const Kernel &kernel,
                        llvm::ArrayRef<Argument> arguments,
                        const LaunchOptions &options);

/// Runs `kernel`, one of the kernels of `object`. A hazard or a fault ends the
/// launch with an error that gives the instruction's address and text and ends
/// in a tag such as `[emu-missing-wait]`. Buffers may be partly written then.
llvm::Expected<Counters> launch(const CodeObject &object, const Kernel &kernel,
                                llvm::ArrayRef<Argument> arguments,
                                const LaunchOptions &options = {});

} // namespace mlir::pto::emu

#endif // PTO_EMULATOR_LAUNCH_H
