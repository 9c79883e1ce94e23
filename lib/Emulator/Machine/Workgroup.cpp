//===- Workgroup.cpp - Runs the waves of a workgroup ----------------------===//

#include "Machine/Workgroup.h"
#include "Machine/LookAhead.h"

using namespace llvm;
using namespace mlir::pto::emu;

Workgroup::Workgroup(const Dispatch &dispatch, StoredBytes *stored)
    : dispatch(dispatch),
      memory(dispatch.memory, stored, /*checkRaces=*/dispatch.waves > 1),
      executions(dispatch.program.instructions.size()) {
  for (unsigned index = 0; index < dispatch.waves; ++index)
    waves.push_back(std::make_unique<Wave>(*this, index));
}

void Workgroup::start() {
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

Error Workgroup::run(const Dim3 &id, function_ref<bool()> keepGoing) {
  constexpr uint64_t kStepsBetweenPolls = 1 << 18;
  this->id = id;
  start();

  // A timed run keeps every step.
  constexpr uint64_t kMaxTimedSteps = 10'000'000;
  bool isLimitedByTiming =
      dispatch.isTimed() && dispatch.options.stepLimit > kMaxTimedSteps;
  uint64_t limit =
      isLimitedByTiming ? kMaxTimedSteps : dispatch.options.stepLimit;
  // Reaching the limit could take minutes, so a long run looks ahead.
  uint64_t steps = 0, nextPoll = kStepsBetweenPolls, nextLook = limit / 1024;
  do {
    for (Wave &wave : make_pointee_range(waves)) {
      while (wave.state == Wave::State::Running) {
        uint64_t certain = steps;
        if (steps == nextLook) {
          certain += countCertainSteps(wave, limit - steps, keepGoing);
          nextLook = std::max(certain, 2 * steps) + 1;
        }
        if (certain == limit)
          wave.fail(Fault::StepLimit,
                    "the workgroup has not ended after " + Twine(limit) +
                        " instructions; if that is no endless loop, " +
                        (isLimitedByTiming
                             ? "run it without the timing model"
                             : "raise the limit with --step-limit"));
        steps += wave.run(std::min({limit, nextPoll, nextLook}) - steps);
        if (wave.state == Wave::State::Faulted)
          return createStringError(report);
        if (steps == nextPoll) {
          if (!keepGoing())
            return Error::success();
          nextPoll += kStepsBetweenPolls;
        }
      }
    }
  } while (openBarrier());
  return Error::success();
}

WorkgroupSteps Workgroup::takeSteps() {
  WorkgroupSteps steps;
  for (Wave &wave : make_pointee_range(waves))
    steps.push_back(std::move(wave.steps));
  return steps;
}
