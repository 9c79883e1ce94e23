//===- Sampler.cpp - Looks at single workgroups of a launch ---------------===//

#include "Prediction/Sampler.h"

using namespace llvm;
using namespace mlir::pto::emu;

Sampler::Sampler(const Dispatch &dispatch)
    : dispatch(dispatch), machine(dispatch, /*stored=*/nullptr),
      scout(machine, depth) {}

void Sampler::start(uint64_t index, std::vector<Traffic> &traffic) {
  machine.start(dispatch.getWorkgroupId(index));
  traffic.assign(dispatch.waves, {});
  for (auto [number, own] : enumerate(traffic))
    machine.getWave(number).traffic = &own;
}

bool Sampler::advance(Wave &wave) {
  ++effort;
  if (scout.step())
    return true;
  if (wave.state != Wave::State::Polling)
    return wave.state == Wave::State::Ended;
  wave.leavePollingLoop();
  return true;
}

bool Sampler::scoutAll(Sample &sample, uint64_t keptSteps) {
  constexpr uint64_t kMaxSteps = 50'000'000;
  uint64_t limit = std::min(dispatch.options.stepLimit, kMaxSteps);
  uint64_t total = 0, kept = 0;
  sample.steps.assign(dispatch.waves, {});
  for (auto [index, steps] : enumerate(sample.steps)) {
    Wave &wave = machine.getWave(index);
    scout.follow(wave);
    while (wave.state == Wave::State::Running) {
      if (++total > limit) {
        needsRun = true;
        return false;
      }
      if (!advance(wave))
        return false;
      if (steps.size() <= keptSteps / dispatch.waves)
        steps.push_back(wave.step);
    }
    kept += steps.size();
  }
  sample.scale = double(total) / double(kept);
  return true;
}

Error Sampler::runAll(Sample &sample, uint64_t keptSteps) {
  while (true) {
    bool goesOn = true;
    auto poll = [&] {
      const auto &progress = dispatch.options.progress;
      return goesOn = goesOn && (!progress || progress(0, 0));
    };
    if (Error error = machine.run(poll))
      return error;
    if (!goesOn)
      return createStringError(std::errc::operation_canceled,
                               "the launch was cancelled");
    if (!machine.isPolling())
      break;
    machine.skipPolling();
  }
  constexpr uint64_t kEffortOfAStep = 20;
  effort += kEffortOfAStep * machine.getStepCount();

  sample.steps = machine.takeSteps();
  uint64_t kept = 0;
  for (std::vector<Step> &steps : sample.steps) {
    steps.resize(
        std::min<uint64_t>(steps.size(), keptSteps / dispatch.waves + 1));
    steps.shrink_to_fit();
    kept += steps.size();
  }
  sample.scale = double(machine.getStepCount()) / double(kept);
  return Error::success();
}

Expected<Sample> Sampler::sample(uint64_t index, uint64_t keptSteps) {
  Sample sample;
  while (!needsRun) {
    start(index, sample.traffic);
    if (scoutAll(sample, keptSteps))
      return sample;
    needsRun |= depth == Scout::Depth::Loads;
    depth = Scout::Depth::Loads;
    scout = Scout(machine, depth);
  }
  start(index, sample.traffic);
  if (Error error = runAll(sample, keptSteps))
    return error;
  return sample;
}

std::vector<uint64_t> Sampler::traceLoads(uint64_t index) {
  constexpr size_t kLines = 2048, kSteps = 1 << 16;
  std::vector<Traffic> traffic;
  start(index, traffic);
  size_t longest = 0;
  for (auto [number, own] : enumerate(traffic)) {
    own.lineLimit = kLines / dispatch.waves;
    Wave &wave = machine.getWave(number);
    scout.follow(wave);
    for (size_t steps = 0; steps < kSteps / dispatch.waves; ++steps)
      if (wave.state != Wave::State::Running ||
          own.lines.size() == own.lineLimit || !advance(wave))
        break;
    longest = std::max(longest, own.lines.size());
  }

  std::vector<uint64_t> lines;
  for (size_t position = 0; position < longest; ++position)
    for (const Traffic &own : traffic)
      if (position < own.lines.size())
        lines.push_back(own.lines[position]);
  return lines;
}
