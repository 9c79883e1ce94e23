//===- Recorder.h - Where the modelled cycles go ----------------*- C++ -*-===//

#ifndef PTO_LIB_EMULATOR_TIMING_RECORDER_H
#define PTO_LIB_EMULATOR_TIMING_RECORDER_H

#include "Program.h"
#include "Timing/Step.h"
#include "pto/Emulator/Launch.h"

#include "llvm/Support/JSON.h"

namespace mlir::pto::emu {

/// Why a wave could not issue its next instruction.
enum class Stall : uint8_t {
  None,
  Issue,
  VectorAlu,
  MatrixPipe,
  LdsQueue,
  MemoryQueue,
  MemoryWait,
  LdsWait,
  ScalarWait,
  Barrier,
};
inline constexpr unsigned kStalls = unsigned(Stall::Barrier) + 1;

/// Turns what the model's waves do into the trace and the profile.
class Recorder {
public:
  Recorder(const Program &program, const TimingOptions &options);

  /// A track is a place for a wave; later workgroups reuse it.
  void startWave(unsigned track, unsigned simd);
  /// The wave on `track` spends `cycles` from `time` on `step`: issuing it, or
  /// stalled before it.
  void record(unsigned track, const Step &step, Stall stall, uint64_t time,
              unsigned cycles);
  void finish(const Counters &counters);

private:
  /// Consecutive cycles of one track with the same name and source line.
  struct Span {
    llvm::StringRef name;
    bool isStall = false;
    const Instruction *first = nullptr;
    uint64_t begin = 0, end = 0;
  };
  struct Totals {
    void add(const Totals &other);
    uint64_t countCycles() const;
    /// The cause of the most stall cycles, or "-".
    llvm::StringRef getMainStall() const;

    uint64_t executions = 0, conflictCycles = 0;
    std::array<uint64_t, kStalls> cycles = {};
  };

  void writeSpan(unsigned track);
  void writeLines(llvm::raw_ostream &os, uint64_t allCycles) const;
  void writeProfile(llvm::raw_ostream &os, const Counters &counters) const;

  const Program &program;
  const TimingOptions &options;
  std::optional<llvm::json::OStream> trace;
  std::vector<std::optional<Span>> openSpans;
  /// For each instruction.
  std::vector<Totals> totals;
};

} // namespace mlir::pto::emu

#endif // PTO_LIB_EMULATOR_TIMING_RECORDER_H
