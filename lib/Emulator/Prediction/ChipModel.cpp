//===- ChipModel.cpp - From a workload to a time --------------------------===//
//
// A round's time sets the load on the memory system and on the matrix pipes.
// Those set the latency and the clock, and those the time. The model finds the
// time at which that closes. benchmark/calibration/chip_model.py has the same
// equations, to fit the parameters.
//
// Times are in nanoseconds, so bytes over time are gigabytes a second.
//
//===----------------------------------------------------------------------===//

#include "Prediction/ChipModel.h"
#include "Support/Error.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringExtras.h"

#include <cmath>

using namespace llvm;
using namespace mlir::pto;
using namespace mlir::pto::emu;

namespace {
/// These are the output of benchmark/calibration/fit.py. They change only with
/// measurements from hardware. docs/prediction.md says what each one means.
struct Parameters {
  double launch = 1970;
  double l2Latency = 383;
  double lastLevelDelay = 36.2;
  double hbmDelay = 42.4;
  double queueDelay = 152;
  double l2Bandwidth = 35900;
  double lastLevelBandwidth = 14500;
  double readEfficiency = 1;
  double writeEfficiency = 0.881;
  double atomicBandwidth = 2070;
  double clockDroop = 0.94;
};

constexpr std::pair<StringLiteral, double Parameters::*> kParameters[] = {
    {"launch_ns", &Parameters::launch},
    {"l2_latency_ns", &Parameters::l2Latency},
    {"last_level_delay_ns", &Parameters::lastLevelDelay},
    {"hbm_delay_ns", &Parameters::hbmDelay},
    {"queue_delay_ns", &Parameters::queueDelay},
    {"l2_gb_per_s", &Parameters::l2Bandwidth},
    {"last_level_gb_per_s", &Parameters::lastLevelBandwidth},
    {"read_efficiency", &Parameters::readEfficiency},
    {"write_efficiency", &Parameters::writeEfficiency},
    {"atomic_gb_per_s", &Parameters::atomicBandwidth},
    {"clock_droop", &Parameters::clockDroop},
};

/// The loads and the arithmetic of one round.
class RoundModel {
public:
  RoundModel(const Chip &chip, const Parameters &parameters,
             const Workload &workload, const Round &round);

  double findTime() const;
  StringRef findBound(double time) const;

private:
  /// These two hold if the round takes `time`.
  double getLatency(double time) const;
  double getClock(double time) const;
  /// `latency` is in cycles.
  double getCycles(double latency) const;

  const Chip &chip;
  const Parameters &parameters;
  const Workload &workload;
  const Round &round;
  /// How long the L2s, the last level and HBM are busy.
  std::array<double, 3> busyTimes;
};
} // namespace

static double getHbmBandwidth(const Chip &chip) {
  return 1000 * chip.terabytesPerSecond;
}

/// How long the chip's matrix pipes need for one workgroup, at the peak clock.
static double getMatrixTime(const Chip &chip, const Workload &workload) {
  return workload.matrixCycles / (kSimds * chip.computeUnits * chip.gigahertz);
}

RoundModel::RoundModel(const Chip &chip, const Parameters &parameters,
                       const Workload &workload, const Round &round)
    : chip(chip), parameters(parameters), workload(workload), round(round) {
  const Misses &misses = workload.misses;
  busyTimes = {round.workgroups * misses.l1 / parameters.l2Bandwidth,
               round.workgroups * misses.l2 / parameters.lastLevelBandwidth,
               round.workgroups * misses.lastLevel /
                   (parameters.readEfficiency * getHbmBandwidth(chip))};
}

double RoundModel::getLatency(double time) const {
  const Misses &misses = workload.misses;
  double latency =
      parameters.l2Latency + (parameters.lastLevelDelay * misses.l2 +
                              parameters.hbmDelay * misses.lastLevel) /
                                 std::max(misses.l1, 1.0);
  // Each level is a queue, whose wait grows as u / (1 - u) with its use u.
  for (double busy : busyTimes)
    latency += parameters.queueDelay * busy / (time - busy);
  return latency;
}

double RoundModel::getClock(double time) const {
  double share = round.workgroups * getMatrixTime(chip, workload) / time;
  return chip.gigahertz / (1 + parameters.clockDroop * share);
}

double RoundModel::getCycles(double latency) const {
  latency = std::max<double>(latency, kLatencies.front());
  size_t i = 0;
  while (i + 2 < kLatencies.size() && latency > kLatencies[i + 1])
    ++i;
  return std::lerp(round.cycles[i], round.cycles[i + 1],
                   (latency - kLatencies[i]) /
                       (kLatencies[i + 1] - kLatencies[i]));
}

double RoundModel::findTime() const {
  double low = *max_element(busyTimes) + 1;
  double high = 1000 * (low + round.cycles.back());
  for (unsigned i = 0; i < 32; ++i) {
    double time = std::sqrt(low * high), clock = getClock(time);
    (getCycles(getLatency(time) * clock) / clock > time ? low : high) = time;
  }
  return high;
}

StringRef RoundModel::findBound(double time) const {
  constexpr double kNearlyAll = 0.75;
  static constexpr StringLiteral kLevels[] = {
      "L2 bandwidth", "last-level bandwidth", "HBM bandwidth"};
  const double *busiest = max_element(busyTimes);
  if (*busiest > kNearlyAll * time)
    return kLevels[busiest - busyTimes.data()];
  double cycles = time * getClock(time);
  double resident = std::ceil(round.workgroups / chip.computeUnits);
  if (resident * workload.matrixCycles / kSimds > kNearlyAll * cycles)
    return "the matrix pipes";
  return round.cycles.front() > kNearlyAll * cycles ? "instruction issue"
                                                    : "memory latency";
}

static Expected<Parameters> getParameters(const PredictionOptions &options) {
  Parameters parameters;
  auto names = make_first_range(kParameters);
  for (const auto &[name, value] : options.parameters) {
    auto found = find(names, name);
    if (found == names.end())
      return makeError("the chip's model has no parameter '{0}'; it has {1}",
                       name, join(names, ", "));
    if (!(value >= 1e-6 && value <= 1e9))
      return makeError("the parameter '{0}' must be from 1e-6 to 1e9", name);
    parameters.*kParameters[found - names.begin()].second = value;
  }
  return parameters;
}

static json::Object getDetails(const Chip &chip, const Parameters &parameters,
                               const Workload &workload) {
  json::Object values;
  for (auto [name, member] : kParameters)
    values[name] = parameters.*member;
  json::Array rounds;
  for (const Round &round : workload.rounds)
    rounds.push_back(json::Object{{"count", round.count},
                                  {"workgroups", round.workgroups},
                                  {"cycles", json::Array(round.cycles)}});
  return json::Object{{"parameters", std::move(values)},
                      {"compute_units", chip.computeUnits},
                      {"peak_ghz", chip.gigahertz},
                      {"hbm_gb_per_s", getHbmBandwidth(chip)},
                      {"latencies", json::Array(kLatencies)},
                      {"rounds", std::move(rounds)},
                      {"l2_bytes", workload.misses.l1},
                      {"last_level_bytes", workload.misses.l2},
                      {"hbm_bytes", workload.misses.lastLevel},
                      {"stored_bytes", workload.storedBytes},
                      {"atomic_bytes", workload.atomicBytes},
                      {"matrix_cycles", workload.matrixCycles}};
}

Expected<Prediction>
mlir::pto::emu::modelChip(const Chip &chip, const Workload &workload,
                          const PredictionOptions &options) {
  Expected<Parameters> parameters = getParameters(options);
  if (!parameters)
    return parameters.takeError();

  MapVector<StringRef, double> times;
  times["the launch"] = parameters->launch;
  double workgroups = 0;
  for (const Round &round : workload.rounds) {
    if (!round.count)
      continue;
    RoundModel model(chip, *parameters, workload, round);
    double time = model.findTime();
    times[model.findBound(time)] += round.count * time;
    workgroups += round.count * round.workgroups;
  }
  // Workgroups move in step, so all write at once, and nothing hides that.
  times["HBM bandwidth"] +=
      workgroups * workload.storedBytes /
      (parameters->writeEfficiency * getHbmBandwidth(chip));
  times["atomics"] =
      workgroups * workload.atomicBytes / parameters->atomicBandwidth;

  double time = sum_of(make_second_range(times));
  double hbmBytes = workload.misses.lastLevel + workload.storedBytes;
  return Prediction{
      .microseconds = time / 1000,
      .bound = max_element(times, less_second())->first.str(),
      .matrixShare = workgroups * getMatrixTime(chip, workload) / time,
      .memoryShare = workgroups * hbmBytes / getHbmBandwidth(chip) / time,
      .details = getDetails(chip, *parameters, workload)};
}
