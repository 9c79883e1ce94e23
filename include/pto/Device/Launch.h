//===- Launch.h - What any device is asked to run ---------------*- C++ -*-===//

#ifndef PTO_DEVICE_LAUNCH_H
#define PTO_DEVICE_LAUNCH_H

#include "pto/Device/Checks.h"

#include "llvm/ADT/SmallVector.h"

#include <array>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace mlir::pto {

/// Extents along x, y and z.
using Dim3 = std::array<uint32_t, 3>;

/// An argument that the caller of a kernel supplies.
struct Parameter {
  enum class Kind { Buffer, Value };

  Kind kind = Kind::Value;
  /// Both are empty where a code object's metadata has none.
  std::string name, typeName;
  /// Its bytes in a code object's argument segment.
  uint32_t offset = 0, size = 0;
  /// The promise that what is written here is no part of another argument.
  bool isNoAlias = false;
};

/// What a launch has to know of a kernel.
struct Signature {
  std::string name;
  /// In order. Hidden arguments, which a launch fills in, are left out.
  std::vector<Parameter> parameters;
  /// In work-items. Only machine code has these.
  uint32_t maxWorkgroupSize = 0;
  std::optional<Dim3> requiredWorkgroup;
};

/// Host memory that the kernel reads and writes in place. The emulator and the
/// simulator touch only the bytes that it accesses, so a sparse mapping may be
/// of any size. The buffers of a launch may overlap.
struct Buffer {
  void *data = nullptr;
  uint64_t size = 0;
  /// The kernel's pointer is this many bytes past `data`.
  uint64_t offset = 0;
};

/// The little-endian bytes of an argument that is passed by value.
using ScalarBytes = llvm::SmallVector<uint8_t, 8>;

/// One for each of `Signature::parameters`. `Buffer{}` is a null pointer.
using KernelArgument = std::variant<Buffer, ScalarBytes>;

/// Asks for the emulator's timing model: the cycles in which one compute unit
/// runs the launch's workgroups, with as many of them resident as fit.
struct TimingOptions {
  /// Cycles from a vector memory request to its data.
  unsigned memoryLatency = 500;
  /// If set, receives Chrome trace events, with one track for each wave, or on
  /// the simulator for each pipe.
  llvm::raw_ostream *trace = nullptr;
  /// If set, receives the disassembly with the number of executions and the
  /// stall cycles of each instruction.
  llvm::raw_ostream *profile = nullptr;
};

/// Asks the emulator for the time on a whole GPU, in place of a run. Buffers
/// may be partly written.
struct PredictionOptions {
  /// Replaces fitted parameters of the chip's model, by name.
  std::map<std::string, double> parameters;
};

/// A GPU heeds the first three. A block of a PTO kernel is one workgroup.
struct LaunchOptions {
  /// `workgroup`, or its default for `kernel`.
  Dim3 getWorkgroup(const Signature &kernel) const;

  /// In workgroups.
  Dim3 grid = {1, 1, 1};
  /// In work-items. The default is the kernel's required size, or else its
  /// largest.
  std::optional<Dim3> workgroup;
  uint32_t dynamicLdsBytes = 0;
  /// If not empty, only these workgroups of the grid run.
  std::vector<Dim3> onlyWorkgroups;
  /// The most steps that one workgroup may take; 0 is the device's own limit.
  uint64_t stepLimit = 0;
  /// The most host threads; 0 is one for each core. Counters and reports do not
  /// depend on it, and neither do results unless workgroups race.
  unsigned threads = 0;
  /// Whether to fill `InstructionCounters::bytesStoredAgain`, which takes a bit
  /// of memory for each byte stored.
  bool countRepeatedStores = false;
  std::optional<TimingOptions> timing;
  std::optional<PredictionOptions> prediction;
  /// Called now and then, from one thread at a time, with the number of
  /// finished workgroups and their total. Returning false cancels the launch.
  std::function<bool(uint64_t finished, uint64_t total)> progress;
  /// Picks the simulator's schedule.
  uint64_t seed = 0;
  CheckSet disabledChecks;
  /// Receives what a kernel prints on the simulator. Null is standard output.
  llvm::raw_ostream *printed = nullptr;
};

} // namespace mlir::pto

#endif // PTO_DEVICE_LAUNCH_H
