//===- ComputeUnit.cpp - The timing model ---------------------------------===//
//
// Time advances in issue slots. In each, every SIMD offers its waves a turn, by
// priority and then by age, and a wave issues its next instruction if what that
// needs is free. The LDS and the memory path serve requests in order, so the
// time at which one completes is known when it issues.
//
// No register dependences are tracked: the code has the waits and the `s_nop`s
// that hardware needs, and they are what takes the time.
//
//===----------------------------------------------------------------------===//

#include "Timing/ComputeUnit.h"
#include "Isa/Spacing.h"
#include "Machine/WaitCounters.h"
#include "Timing/Parameters.h"
#include "Timing/Recorder.h"

#include <deque>

using namespace llvm;
using namespace mlir::pto::emu;
using namespace mlir::pto::emu::timing;

namespace {
using Time = uint64_t;

/// The times, in rising order, at which requests leave a queue.
class Departures {
public:
  void add(Time time) { times.push_back(time); }
  unsigned countAfter(Time now) {
    while (!times.empty() && times.front() <= now)
      times.pop_front();
    return times.size();
  }

private:
  std::deque<Time> times;
};

struct TimedWorkgroup;

struct TimedWave {
  bool hasEnded() const { return position == steps.size(); }

  TimedWorkgroup *workgroup;
  unsigned track, simd;
  std::vector<Step> steps;
  size_t position = 0;
  Time readyAt = 0;
  unsigned priority = 0;
  /// Rises with the order in which waves start.
  uint64_t serial;
  /// How many barriers the wave has reached, and whether it stands at one.
  uint64_t barriers = 0;
  bool isAtBarrier = false;
  std::array<Departures, kQueues> inFlight;
};

struct TimedWorkgroup {
  std::deque<TimedWave> waves;
  unsigned running = 0, waiting = 0;
  /// How many barriers have opened, and when the last one did.
  uint64_t barriers = 0;
  Time barrierOpensAt = 0;
  /// When its last instruction and its last request complete.
  Time doneAt = 0;
};

struct Simd {
  /// In the order in which they are offered a slot.
  SmallVector<TimedWave *, kMaxWavesPerSimd> waves;
  bool needsSorting = false;
  Time scalarFreeAt = 0, vectorFreeAt = 0, matrixFreeAt = 0;
  Time ldsPortFreeAt = 0, memoryPortFreeAt = 0;
};

class ComputeUnit {
public:
  using Supply = function_ref<std::optional<WorkgroupSteps>()>;

  ComputeUnit(const Program &program, unsigned resident,
              const TimingOptions &options)
      : program(program), alu(getVectorAlu(*program.chip)),
        memoryLatency(options.memoryLatency), recorder(program, options),
        workgroups(resident) {}

  void run(Supply supply, Counters &counters);

private:
  /// Replaces the workgroups that are done. Returns false if none is left.
  bool refill(Supply supply);
  void start(unsigned place, WorkgroupSteps steps);
  void runSlot(Simd &simd);
  void advance(TimedWave &wave);
  void openBarrierIfFull(TimedWorkgroup &workgroup);

  /// Each of these issues the step, or else says why it cannot.
  Stall issue(TimedWave &wave, const Step &step, const Instruction &inst);
  Stall issueScalar(TimedWave &wave, const Instruction &inst);
  Stall issueVector(Simd &simd, const Step &step, Unit unit);
  Stall issueLds(TimedWave &wave, const Step &step);
  Stall issueMemory(TimedWave &wave, const Step &step, bool writesLds);
  Stall issueWait(TimedWave &wave, WaitCount count);
  Stall issueBarrier(TimedWave &wave);

  void completeAt(TimedWave &wave, Queue queue, Time time) {
    wave.inFlight[queue].add(time);
    wave.workgroup->doneAt = std::max(wave.workgroup->doneAt, time);
  }

  const Program &program;
  VectorAlu alu;
  unsigned memoryLatency;
  Recorder recorder;

  Time now = 0;
  std::vector<std::unique_ptr<TimedWorkgroup>> workgroups;
  uint64_t startedWaves = 0;
  std::array<Simd, kSimds> simds;

  Time ldsFreeAt = 0;
  std::array<Departures, kSimds / 2> ldsQueues;

  Time memoryFreeAt = 0;
  Departures memoryQueue;
  /// The completion and the size of the latest requests, and their total size.
  std::deque<std::pair<Time, unsigned>> memoryWindow;
  unsigned windowBytes = 0;

  Time lastDoneAt = 0;
  uint64_t matrixCycles = 0, conflictCycles = 0;
};
} // namespace

//===----------------------------------------------------------------------===//
// Issue rules
//===----------------------------------------------------------------------===//

Stall ComputeUnit::issueScalar(TimedWave &wave, const Instruction &inst) {
  Simd &simd = simds[wave.simd];
  if (simd.scalarFreeAt > now)
    return Stall::Issue;
  simd.scalarFreeAt = now + kSlotCycles;
  if (inst.opcode->unit == Unit::ScalarMemory)
    completeAt(wave, kScalarQueue, now + kScalarLatency);
  return Stall::None;
}

Stall ComputeUnit::issueVector(Simd &simd, const Step &step, Unit unit) {
  bool isMatrix = unit == Unit::Matrix || unit == Unit::WideMatrix;
  bool needsMatrixPipe =
      isMatrix || (unit == Unit::PackedF32 && !alu.packedF32OverlapsMatrix);
  if (needsMatrixPipe && simd.matrixFreeAt > now)
    return Stall::MatrixPipe;
  if (simd.vectorFreeAt > now)
    return Stall::VectorAlu;

  if (isMatrix) {
    simd.matrixFreeAt = now + step.cycles;
    matrixCycles += step.cycles;
    lastDoneAt = std::max(lastDoneAt, simd.matrixFreeAt);
  }
  simd.vectorFreeAt =
      now + (unit == Unit::WideMatrix       ? step.cycles
             : unit == Unit::Matrix         ? alu.matrixIssueCycles
             : unit == Unit::LaneSwap       ? kLaneSwapCycles
             : unit == Unit::Transcendental ? alu.transcendentalCycles
                                            : kSlotCycles);
  return Stall::None;
}

Stall ComputeUnit::issueLds(TimedWave &wave, const Step &step) {
  Simd &simd = simds[wave.simd];
  Departures &queue = ldsQueues[wave.simd / 2];
  if (queue.countAfter(now) >= kLdsQueuePerSimdPair)
    return Stall::LdsQueue;
  if (simd.ldsPortFreeAt > now)
    return Stall::Issue;
  simd.ldsPortFreeAt = now + kSlotCycles;

  ldsFreeAt = std::max(ldsFreeAt, now) + step.cycles;
  queue.add(ldsFreeAt);
  completeAt(wave, kLdsQueue, ldsFreeAt + kLdsLatency);
  conflictCycles += step.conflictCycles;
  return Stall::None;
}

Stall ComputeUnit::issueMemory(TimedWave &wave, const Step &step,
                               bool writesLds) {
  Simd &simd = simds[wave.simd];
  if (memoryQueue.countAfter(now) >= kMemoryQueue)
    return Stall::MemoryQueue;
  if (simd.memoryPortFreeAt > now)
    return Stall::Issue;
  simd.memoryPortFreeAt = now + kSlotCycles;

  // The request starts once enough of the earlier ones have completed.
  Time start = std::max(memoryFreeAt, now);
  for (windowBytes += step.bytes;
       !memoryWindow.empty() &&
       (windowBytes > kMaxBytesInFlight || memoryWindow.front().first <= start);
       memoryWindow.pop_front()) {
    start = std::max(start, memoryWindow.front().first);
    windowBytes -= memoryWindow.front().second;
  }
  memoryFreeAt =
      start + std::max<unsigned>(step.segments, step.bytesPerLane > 4
                                                    ? kWideAccessCycles
                                                    : kDwordAccessCycles);
  memoryQueue.add(memoryFreeAt);
  memoryWindow.emplace_back(memoryFreeAt + memoryLatency, step.bytes);
  completeAt(wave, kVectorMemoryQueue, memoryFreeAt + memoryLatency);

  // A direct load takes its share of the LDS's bandwidth, charged at once.
  if (writesLds)
    ldsFreeAt = std::max(ldsFreeAt, now) +
                divideCeil(kLanes * std::max<unsigned>(step.bytesPerLane, 4),
                           kLdsWriteBytesPerCycle);
  return Stall::None;
}

Stall ComputeUnit::issueWait(TimedWave &wave, WaitCount count) {
  if (count.vm != WaitCount::kAnyVm &&
      wave.inFlight[kVectorMemoryQueue].countAfter(now) > count.vm)
    return Stall::MemoryWait;
  unsigned lds = wave.inFlight[kLdsQueue].countAfter(now);
  unsigned scalar = wave.inFlight[kScalarQueue].countAfter(now);
  if (count.lgkm != WaitCount::kAnyLgkm && lds + scalar > count.lgkm)
    return lds > count.lgkm ? Stall::LdsWait : Stall::ScalarWait;
  return Stall::None;
}

void ComputeUnit::openBarrierIfFull(TimedWorkgroup &workgroup) {
  if (!workgroup.waiting || workgroup.waiting < workgroup.running)
    return;
  workgroup.waiting = 0;
  ++workgroup.barriers;
  workgroup.barrierOpensAt = now + kBarrierCycles - kSlotCycles;
}

Stall ComputeUnit::issueBarrier(TimedWave &wave) {
  TimedWorkgroup &workgroup = *wave.workgroup;
  if (!wave.isAtBarrier) {
    wave.isAtBarrier = true;
    ++wave.barriers;
    ++workgroup.waiting;
    openBarrierIfFull(workgroup);
  }
  if (workgroup.barriers < wave.barriers || workgroup.barrierOpensAt > now)
    return Stall::Barrier;
  wave.isAtBarrier = false;
  return Stall::None;
}

Stall ComputeUnit::issue(TimedWave &wave, const Step &step,
                         const Instruction &inst) {
  switch (inst.opcode->unit) {
  case Unit::Nop:
    return Stall::None;
  case Unit::Priority:
    wave.priority = inst.getImmediate() & 3;
    simds[wave.simd].needsSorting = true;
    return Stall::None;
  case Unit::Wait:
    return issueWait(wave, WaitCount(inst.getImmediate()));
  case Unit::Barrier:
    return issueBarrier(wave);
  case Unit::Scalar:
  case Unit::Branch:
  case Unit::ScalarMemory:
    return issueScalar(wave, inst);
  case Unit::Vector:
  case Unit::Transcendental:
  case Unit::PackedF32:
  case Unit::LaneSwap:
  case Unit::Matrix:
  case Unit::WideMatrix:
    return issueVector(simds[wave.simd], step, inst.opcode->unit);
  case Unit::Lds:
    return issueLds(wave, step);
  case Unit::VectorMemory:
    return issueMemory(wave, step, inst.modifiers.lds);
  }
  llvm_unreachable("unknown unit");
}

//===----------------------------------------------------------------------===//
// Waves and workgroups
//===----------------------------------------------------------------------===//

void ComputeUnit::advance(TimedWave &wave) {
  const Step &step = wave.steps[wave.position];
  const Instruction &inst = program.instructions[step.instruction];
  Stall stall = issue(wave, step, inst);
  unsigned cycles = kSlotCycles;
  if (stall == Stall::None) {
    cycles = step.isTakenBranch ? kTakenBranchCycles
                                : kSlotCycles * getWaitStates(inst);
    ++wave.position;
  }
  recorder.record(wave.track, step, stall, now, cycles);
  wave.readyAt = now + cycles;

  if (wave.hasEnded()) {
    TimedWorkgroup &workgroup = *wave.workgroup;
    workgroup.doneAt = std::max(workgroup.doneAt, wave.readyAt);
    --workgroup.running;
    openBarrierIfFull(workgroup);
  }
}

void ComputeUnit::runSlot(Simd &simd) {
  if (std::exchange(simd.needsSorting, false))
    sort(simd.waves, [](const TimedWave *x, const TimedWave *y) {
      return std::tie(y->priority, x->serial) <
             std::tie(x->priority, y->serial);
    });
  for (TimedWave *wave : simd.waves)
    if (wave->readyAt <= now && !wave->hasEnded())
      advance(*wave);
}

void ComputeUnit::start(unsigned place, WorkgroupSteps steps) {
  workgroups[place] = std::make_unique<TimedWorkgroup>();
  TimedWorkgroup &workgroup = *workgroups[place];
  workgroup.running = steps.size();
  for (auto [index, waveSteps] : enumerate(steps)) {
    unsigned track = place * steps.size() + index;
    TimedWave &wave = workgroup.waves.emplace_back(
        TimedWave{&workgroup, track, track % kSimds, std::move(waveSteps)});
    wave.serial = startedWaves++;
    simds[wave.simd].waves.push_back(&wave);
    recorder.startWave(track, wave.simd);
  }
}

bool ComputeUnit::refill(Supply supply) {
  bool anyResident = false;
  for (auto [place, workgroup] : enumerate(workgroups)) {
    bool isDone = workgroup && !workgroup->running && workgroup->doneAt <= now;
    if (isDone) {
      lastDoneAt = std::max(lastDoneAt, workgroup->doneAt);
      for (TimedWave &wave : workgroup->waves)
        erase(simds[wave.simd].waves, &wave);
      workgroup.reset();
    }
    if (isDone || now == 0)
      if (std::optional<WorkgroupSteps> steps = supply())
        start(place, std::move(*steps));
    anyResident |= workgroup != nullptr;
  }
  return anyResident;
}

void ComputeUnit::run(Supply supply, Counters &counters) {
  for (; refill(supply); now += kSlotCycles) {
    // The SIMDs take turns at being first in line for what they share.
    for (unsigned i = 0; i < kSimds; ++i)
      runSlot(simds[(now / kSlotCycles + i) % kSimds]);
  }
  counters.modelledCycles = lastDoneAt;
  counters.ldsConflictCycles = conflictCycles;
  counters.mfmaBusy =
      lastDoneAt ? double(matrixCycles) / double(kSimds * lastDoneAt) : 0;
  recorder.finish(counters);
}

void mlir::pto::emu::modelComputeUnit(
    const Program &program, unsigned resident, const TimingOptions &options,
    function_ref<std::optional<WorkgroupSteps>()> supply, Counters &counters) {
  ComputeUnit(program, resident, options).run(supply, counters);
}
