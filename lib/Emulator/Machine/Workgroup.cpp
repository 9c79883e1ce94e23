//===- Workgroup.cpp - Runs the waves of a workgroup ----------------------===//

#include "Machine/Workgroup.h"
#include "Machine/Scout.h"

using namespace llvm;
using namespace mlir::pto::emu;

Workgroup::Workgroup(const Dispatch &dispatch, StoredBytes *stored)
    : dispatch(dispatch),
      memory(dispatch.memory, stored, /*checkRaces=*/dispatch.waves > 1),
      executions(dispatch.program.instructions.size()) {
  for (unsigned index = 0; index < dispatch.waves; ++index)
    waves.push_back(std::make_unique<Wave>(*this, index));
}

static constexpr uint64_t kStepsBetweenReports = 1 << 18;

uint64_t Workgroup::getStepLimit() const {
  // A timed run keeps every step.
  constexpr uint64_t kMaxTimedSteps = 10'000'000;
  uint64_t limit = dispatch.options.stepLimit;
  return dispatch.isTimed() ? std::min(limit, kMaxTimedSteps) : limit;
}

void Workgroup::start(const Dim3 &id) {
  this->id = id;
  pollingWave = nullptr;
  stepCount = 0;
  nextReport = kStepsBetweenReports;
  // Reaching the limit could take minutes, so a long run looks ahead.
  nextLook = getStepLimit() / 1024;
  lds.reset(dispatch.ldsBytes, dispatch.waves, dispatch.program.writesLdsBytes);
  memory.passBarrier();
  for (Wave &wave : make_pointee_range(waves)) {
    wave.reset();
    dispatch.initializeRegisters(wave, id);
  }
}

bool Workgroup::openBarrier() {
  bool anyWaiting = false;
  for (Wave &wave : make_pointee_range(waves)) {
    lds.publish(wave);
    if (wave.state == Wave::State::AtBarrier) {
      wave.state = Wave::State::Running;
      anyWaiting = true;
    }
  }
  memory.passBarrier();
  return anyWaiting;
}

Error Workgroup::run(function_ref<bool()> keepGoing) {
  if (Wave *wave = std::exchange(pollingWave, nullptr))
    wave->state = Wave::State::Running;
  uint64_t limit = getStepLimit();
  do {
    for (Wave &wave : make_pointee_range(waves)) {
      while (wave.state == Wave::State::Running) {
        uint64_t certain = stepCount;
        if (stepCount == nextLook) {
          certain += countCertainSteps(wave, limit - stepCount, keepGoing);
          nextLook = std::max(certain, 2 * stepCount) + 1;
        }
        if (certain == limit)
          wave.fail(Fault::StepLimit,
                    "the workgroup has not ended after " + Twine(limit) +
                        " instructions; if that is no endless loop, " +
                        (limit < dispatch.options.stepLimit
                             ? "run it without the timing model"
                             : "raise the limit with --step-limit"));
        stepCount +=
            wave.run(std::min({limit, nextReport, nextLook}) - stepCount);
        if (wave.state == Wave::State::Faulted)
          return createStringError(report);
        if (stepCount == nextReport) {
          if (!keepGoing())
            return Error::success();
          nextReport += kStepsBetweenReports;
        }
      }
      if (wave.state == Wave::State::Polling) {
        pollingWave = &wave;
        return Error::success();
      }
    }
  } while (openBarrier());
  return Error::success();
}

Error Workgroup::giveUpPolling(const Twine &message) {
  pollingWave->fail(Fault::StepLimit, message);
  return createStringError(report);
}

WorkgroupSteps Workgroup::takeSteps() {
  WorkgroupSteps steps;
  for (Wave &wave : make_pointee_range(waves))
    steps.push_back(std::move(wave.steps));
  return steps;
}
