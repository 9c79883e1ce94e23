//===- Sampler.h - Looks at single workgroups of a launch -------*- C++ -*-===//

#ifndef PTO_LIB_EMULATOR_PREDICTION_SAMPLER_H
#define PTO_LIB_EMULATOR_PREDICTION_SAMPLER_H

#include "Machine/Scout.h"
#include "Machine/Workgroup.h"
#include "Timing/Traffic.h"

namespace mlir::pto::emu {

/// What one workgroup does.
struct Sample {
  /// The start of each wave. The whole is `scale` times as long.
  WorkgroupSteps steps;
  double scale = 1;
  /// For each wave.
  std::vector<Traffic> traffic;
};

/// Computes as little of a workgroup as decides its branches and addresses. No
/// workgroup waits for another.
class Sampler {
public:
  explicit Sampler(const Dispatch &dispatch);

  /// The workgroup at `index` in the order of dispatch, with up to about
  /// `keptSteps` of its steps. Fails if the kernel faults.
  llvm::Expected<Sample> sample(uint64_t index, uint64_t keptSteps);
  /// The first lines that the workgroup loads, with its waves taking turns.
  std::vector<uint64_t> traceLoads(uint64_t index);

  /// Whether a branch or an address has depended on loaded vector data.
  bool dependsOnData() const { return depth != Scout::Depth::Addresses; }
  /// A measure of the host's work so far, in scouted instructions.
  uint64_t getEffort() const { return effort; }

private:
  void start(uint64_t index, std::vector<Traffic> &traffic);
  /// These two return false where the scout cannot follow.
  bool advance(Wave &wave);
  bool scoutAll(Sample &sample, uint64_t keptSteps);
  llvm::Error runAll(Sample &sample, uint64_t keptSteps);

  const Dispatch &dispatch;
  Workgroup machine;
  Scout::Depth depth = Scout::Depth::Addresses;
  Scout scout;
  /// Not even the deepest scout can follow the kernel.
  bool needsRun = false;
  uint64_t effort = 0;
};

} // namespace mlir::pto::emu

#endif // PTO_LIB_EMULATOR_PREDICTION_SAMPLER_H
