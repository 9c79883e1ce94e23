//===- Predict.cpp - Predicts a launch's time on a GPU --------------------===//
//
// A few workgroups are sampled. The timing model turns their steps into cycles
// at several latencies, and the model of the caches turns their loads into
// bytes at each level. The model of the chip then finds the latency and the
// clock.
//
//===----------------------------------------------------------------------===//

#include "Prediction/ChipModel.h"
#include "Timing/ComputeUnit.h"

#include <cmath>

using namespace llvm;
using namespace mlir::pto;
using namespace mlir::pto::emu;

namespace {
class Surveyor {
public:
  explicit Surveyor(const Dispatch &dispatch)
      : dispatch(dispatch), sampler(dispatch),
        total(dispatch.countWorkgroups()),
        resident(dispatch.getResidentWorkgroups()) {}

  Expected<Workload> survey();
  /// How the launch differs from all that the parameters were fitted to.
  StringRef findDifference(const Workload &workload) const;

private:
  Error takeSamples();
  /// Counts what an average sample does, and returns the lines that it loads.
  RegionCounts count(Workload &workload) const;
  /// The cycles of a compute unit that holds `copies` of `sample`.
  double replay(const Sample &sample, unsigned copies, unsigned latency) const;
  Round modelRound(uint64_t count, uint64_t workgroups) const;

  const Dispatch &dispatch;
  Sampler sampler;
  uint64_t total;
  unsigned resident;
  std::vector<Sample> samples;
};
} // namespace

Error Surveyor::takeSamples() {
  constexpr uint64_t kSamples = 8, kMaxEffort = 1'000'000, kKeptSteps = 400'000;
  // Steps of the golden ratio spread over each dimension of any grid.
  constexpr double kStride = 0.6180339887;
  const auto &progress = dispatch.options.progress;
  uint64_t count = std::min(total, kSamples);
  for (uint64_t i = 0; i < count && sampler.getEffort() < kMaxEffort; ++i) {
    if (progress && !progress(i, count))
      return createStringError(std::errc::operation_canceled,
                               "the launch was cancelled");
    double place = std::fmod(0.5 + double(i) * kStride, 1);
    uint64_t index = total == count ? i : uint64_t(place * double(total));
    if (Error error = sampler.sample(index, kKeptSteps / resident)
                          .moveInto(samples.emplace_back()))
      return error;
  }
  return Error::success();
}

RegionCounts Surveyor::count(Workload &workload) const {
  ArrayRef<Instruction> code = dispatch.program.instructions;
  double weight = 1.0 / double(samples.size());
  RegionCounts lines = {};
  for (const Sample &sample : samples) {
    for (const Traffic &traffic : sample.traffic) {
      for (auto [sum, own] : zip(lines, traffic.loadedLines))
        sum += weight * own;
      workload.storedBytes += weight * double(traffic.storedBytes);
      workload.atomicBytes += weight * double(traffic.atomicBytes);
    }
    double scaled = weight * sample.scale;
    for (const std::vector<Step> &steps : sample.steps) {
      for (const Step &step : steps) {
        const Instruction &inst = code[step.instruction];
        if (inst.passes)
          workload.matrixCycles += scaled * step.cycles;
        else if (isVectorAlu(inst.opcode->unit))
          workload.vectorInstructions += scaled;
        if (inst.opcode->unit == Unit::Transcendental)
          workload.transcendentals += scaled;
      }
    }
  }
  return lines;
}

double Surveyor::replay(const Sample &sample, unsigned copies,
                        unsigned latency) const {
  unsigned left = copies;
  auto supply = [&]() -> std::optional<WorkgroupSteps> {
    if (!left)
      return std::nullopt;
    --left;
    return sample.steps;
  };
  Counters counters;
  modelComputeUnit(dispatch.program, copies, {.memoryLatency = latency}, supply,
                   counters);
  return double(counters.modelledCycles) * sample.scale;
}

/// Samples that agree in this take the same time, near enough.
static std::pair<uint64_t, uint64_t> getSize(const Sample &sample) {
  uint64_t count = 0, bytes = 0;
  for (const std::vector<Step> &steps : sample.steps) {
    count += steps.size();
    for (const Step &step : steps)
      bytes += step.bytes;
  }
  return {uint64_t(double(count) * sample.scale), bytes};
}

Round Surveyor::modelRound(uint64_t count, uint64_t workgroups) const {
  if (!count || !workgroups)
    return {};
  std::map<std::pair<uint64_t, uint64_t>, SmallVector<const Sample *>> kinds;
  for (const Sample &sample : samples)
    kinds[getSize(sample)].push_back(&sample);

  // While workgroups are waiting, a unit that is done early takes the next.
  bool isRefilled = total > workgroups;
  unsigned copies = divideCeil(workgroups, dispatch.program.chip->computeUnits);
  Round round{double(count), double(workgroups)};
  for (ArrayRef<const Sample *> kind : make_second_range(kinds)) {
    for (auto [cycles, latency] : zip(round.cycles, kLatencies)) {
      double own = replay(*kind.front(), copies, latency);
      cycles = isRefilled
                   ? cycles + own * double(kind.size()) / double(samples.size())
                   : std::max(cycles, own);
    }
  }
  return round;
}

Expected<Workload> Surveyor::survey() {
  if (Error error = takeSamples())
    return error;
  Workload workload;
  workload.misses = modelCaches(dispatch, sampler, count(workload));
  uint64_t places = uint64_t(dispatch.program.chip->computeUnits) * resident;
  workload.rounds = {modelRound(total / places, places),
                     modelRound(1, total % places)};
  return workload;
}

StringRef Surveyor::findDifference(const Workload &workload) const {
  const Chip &chip = *dispatch.program.chip;
  if (chip.generation != Generation::Cdna4)
    return "all measurements are from gfx950";
  // Even the shortest GEMM spends about this much on finding its tile.
  double room = workload.matrixCycles + 512.0 * dispatch.waves;
  if (workload.matrixCycles == 0 || workload.vectorInstructions > room ||
      64 * workload.transcendentals > room)
    return "only GEMMs were measured, and this kernel's work is of another "
           "kind";
  if (dispatch.scratchBytes)
    return "no measured kernel uses scratch memory";
  if (resident > 1 && total > chip.computeUnits)
    return "no measured launch has several workgroups on a compute unit";
  if (sampler.dependsOnData())
    return "the kernel's branches or addresses depend on its data";
  return "";
}

Expected<Prediction> mlir::pto::emu::predict(const CodeObject &object,
                                             const Kernel &kernel,
                                             ArrayRef<Argument> arguments,
                                             const LaunchOptions &options) {
  LaunchOptions timed = options;
  timed.timing.emplace();
  timed.onlyWorkgroups.clear();
  if (timed.stepLimit == 0)
    timed.stepLimit = kDefaultStepLimit;
  Expected<std::unique_ptr<Dispatch>> dispatch =
      Dispatch::create(object.getImpl(), kernel, arguments, timed);
  if (!dispatch)
    return dispatch.takeError();

  Surveyor surveyor(**dispatch);
  Expected<Workload> workload = surveyor.survey();
  if (!workload)
    return workload.takeError();
  Expected<Prediction> prediction =
      modelChip(*object.getImpl().chip, *workload,
                options.prediction.value_or(PredictionOptions()));
  if (prediction)
    prediction->whyUncalibrated = surveyor.findDifference(*workload);
  return prediction;
}
