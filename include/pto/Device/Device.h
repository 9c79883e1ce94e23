//===- Device.h - Where kernels run -----------------------------*- C++ -*-===//
//
// The emulator and HIP are opened through pto/Runtime/Device.h, and the
// simulator through pto/Simulator/Device.h.
//
//===----------------------------------------------------------------------===//

#ifndef PTO_DEVICE_DEVICE_H
#define PTO_DEVICE_DEVICE_H

#include "pto/Device/Launch.h"
#include "pto/Device/Prediction.h"

#include <map>

namespace mlir::pto {

/// Kernels in the form that some device runs: an `emu::CodeObject`, or a
/// `sim::KernelIR`.
class Executable {
public:
  enum class Kind { CodeObject, IR };

  Kind getKind() const { return kind; }

protected:
  explicit Executable(Kind kind) : kind(kind) {}

private:
  Kind kind;
};

/// Something that a device found wrong with a kernel or its launch.
struct Finding {
  enum class Kind {
    /// A missing wait, a race within a workgroup, a deadlock and the like.
    Ordering,
    OutOfBounds,
    StepLimit,
    /// The one that `check` names.
    FailedCheck,
    Other,
  };

  struct Note {
    const void *location = nullptr;
    std::string message;
  };

  Kind kind = Kind::Other;
  /// It may end in a tag, such as `[emu-missing-wait]`.
  std::string message;
  /// Null, or a place that the executable can name: see `sim::KernelIR`.
  const void *location = nullptr;
  std::vector<Note> notes;
  std::optional<Dim3> workgroup;
  std::optional<Check> check;
};

/// The error of a launch that the kernel's own doing has ended.
class LaunchFault : public llvm::ErrorInfo<LaunchFault> {
public:
  static char ID;

  explicit LaunchFault(std::vector<Finding> findings)
      : findings(std::move(findings)) {}

  /// At least one.
  llvm::ArrayRef<Finding> getFindings() const { return findings; }

  void log(llvm::raw_ostream &stream) const override;
  std::error_code convertToErrorCode() const override {
    return llvm::inconvertibleErrorCode();
  }

private:
  std::vector<Finding> findings;
};

struct InstructionCounters {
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

struct PipeCounters {
  /// The cycles of the slowest block.
  uint64_t modelledCycles = 0;
  /// What no synchronization can beat.
  uint64_t dependenceBound = 0;
  /// The share of cycles in which each pipe runs a data op.
  std::map<std::string, double> utilization;
};

/// What a device observed of one launch.
struct RunReport {
  /// From the emulator.
  std::optional<InstructionCounters> counters;
  /// From the emulator, in place of a run.
  std::optional<Prediction> prediction;
  /// The kernel's measured time, from a GPU.
  std::optional<double> milliseconds;
  /// From the simulator.
  std::optional<PipeCounters> pipes;
  /// Where the kernel ran, as in "the gfx950 emulator".
  std::string place;
  std::vector<Finding> warnings;
};

/// Something that runs kernels on arguments in host memory.
class Device {
public:
  virtual ~Device() = default;

  virtual Executable::Kind getExecutableKind() const = 0;

  /// The chip whose code the device runs; empty if it is not bound to one.
  virtual std::string getChip() const { return {}; }

  /// Runs `kernel`, one of the kernels of `executable`, to its end, and leaves
  /// the results in the buffers of `arguments`. After a `LaunchFault` they may
  /// be partly written.
  virtual llvm::Expected<RunReport>
  run(const Executable &executable, const Signature &kernel,
      llvm::ArrayRef<KernelArgument> arguments,
      const LaunchOptions &options) = 0;
};

} // namespace mlir::pto

#endif // PTO_DEVICE_DEVICE_H
