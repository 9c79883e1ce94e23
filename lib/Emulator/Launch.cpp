//===- Launch.cpp - Spreads a launch's workgroups over host threads -------===//

#include "Device/Workers.h"
#include "Machine/Workgroup.h"
#include "Timing/ComputeUnit.h"

#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/ThreadPool.h"

#include <atomic>
#include <deque>
#include <mutex>

using namespace llvm;
using namespace mlir::pto;
using namespace mlir::pto::emu;

namespace {
class Launcher {
public:
  Launcher(const Dispatch &dispatch, ArrayRef<KernelArgument> arguments);

  Expected<Counters> run();

private:
  /// Runs the workgroups from `begin` up to `end` on all threads.
  void runRange(uint64_t begin, uint64_t end);
  void work(Workgroup &machine);
  void workInTurns();
  Workgroup &addMachine();
  void start(Workgroup &machine, uint64_t index);
  /// Returns false if the workgroup has only stopped to poll.
  bool runWorkgroup(Workgroup &machine, uint64_t index);
  void fail(uint64_t index, Finding finding);
  void fail(uint64_t index, Check check, StringRef message);
  void fail(uint64_t index, const Workgroup &machine, Error error);
  std::string describeRace(const BlockRace &race) const;
  void runTimed(Counters &counters);
  /// Tells the caller of the progress. Returns false once it has cancelled.
  bool poll();
  bool hasStopped() const { return isCancelled || firstFailure < total; }

  const Dispatch &dispatch;
  const LaunchOptions &options;
  uint64_t total;
  std::vector<Buffer> buffers;
  std::vector<ReadOnlyBytes> readOnly;
  std::optional<RaceDetector> races;
  StoredBytes stored;
  DefaultThreadPool pool;
  /// One for each thread, or for each workgroup that polls.
  std::vector<std::unique_ptr<Workgroup>> machines;

  uint64_t rangeBegin = 0, rangeEnd = 0;
  /// For each workgroup of the range, if the launch is timed.
  std::vector<WorkgroupSteps> steps;
  std::atomic<uint64_t> nextIndex = 0, finished = 0;
  std::atomic<bool> isCancelled = false;

  std::mutex mutex;
  /// Workgroups before a failed one still finish, and the first failure is the
  /// one reported, so the report does not depend on the threads.
  std::atomic<uint64_t> firstFailure = UINT64_MAX;
  Finding report;
};
} // namespace

Launcher::Launcher(const Dispatch &dispatch, ArrayRef<KernelArgument> arguments)
    : dispatch(dispatch), options(dispatch.options),
      total(dispatch.countWorkgroups()), buffers(getBuffers(arguments)),
      // The order of atomics shows in their results.
      pool(chooseWorkers(
          dispatch.program.ordersWorkgroups ? 1 : options.threads, total)) {
  if (!options.disabledChecks.contains(Check::NoAlias))
    readOnly = findReadOnlyBytes(buffers, [&](size_t index) {
      return dispatch.kernel.parameters[index].isNoAlias;
    });
  // Atomics can order workgroups, and that is not followed.
  if (total > 1 && !options.disabledChecks.contains(Check::BlockRace) &&
      !dispatch.program.ordersWorkgroups)
    races.emplace();
  for (unsigned i = 0; i < pool.getMaxConcurrency(); ++i)
    addMachine();
}

Workgroup &Launcher::addMachine() {
  machines.push_back(std::make_unique<Workgroup>(
      dispatch, options.countRepeatedStores ? &stored : nullptr));
  machines.back()->memory.readOnly = readOnly;
  return *machines.back();
}

bool Launcher::poll() {
  if (!options.progress)
    return true;
  std::lock_guard<std::mutex> lock(mutex);
  if (!isCancelled && !options.progress(finished, total))
    isCancelled = true;
  return !isCancelled;
}

void Launcher::fail(uint64_t index, Finding finding) {
  std::lock_guard<std::mutex> lock(mutex);
  if (index >= firstFailure)
    return;
  firstFailure = index;
  report = std::move(finding);
  report.workgroup = dispatch.getWorkgroupId(index);
}

void Launcher::fail(uint64_t index, Check check, StringRef message) {
  Dim3 id = dispatch.getWorkgroupId(index);
  fail(index,
       {.kind = Finding::Kind::FailedCheck,
        .message = formatv("{0} (kernel '{1}', workgroup ({2})) [{3}]", message,
                           dispatch.kernel.name,
                           make_range(id.begin(), id.end()), getName(check)),
        .check = check});
}

std::string Launcher::describeRace(const BlockRace &race) const {
  auto name = [](const BlockAccess &access) {
    return describe(static_cast<const Instruction *>(access.site));
  };
  Dim3 other = dispatch.getWorkgroupId(race.earlier.position);
  return formatv("{0}: {1} {2}, which workgroup ({3}) {4} by {5}; that is a "
                 "race, since nothing orders workgroups",
                 name(race.later), race.later.isWrite ? "writes" : "reads",
                 describeAddress(buffers, race.address),
                 make_range(other.begin(), other.end()),
                 !race.earlier.isWrite ? "reads"
                 : race.later.isWrite  ? "gives another value"
                                       : "writes",
                 name(race.earlier));
}

static Finding::Kind classify(Fault fault) {
  if (fault == Fault::OutOfBounds)
    return Finding::Kind::OutOfBounds;
  if (fault == Fault::StepLimit)
    return Finding::Kind::StepLimit;
  return is_contained(
             {Fault::PartialExec, Fault::UnknownInstruction, Fault::Trap},
             fault)
             ? Finding::Kind::Other
             : Finding::Kind::Ordering;
}

static std::optional<Check> getCheck(Fault fault) {
  if (fault == Fault::WaitStates || fault == Fault::StoreHazard)
    return Check::WaitStates;
  if (fault == Fault::PackedF32)
    return Check::PackedF32;
  return std::nullopt;
}

void Launcher::fail(uint64_t index, const Workgroup &machine, Error error) {
  fail(index, {.kind = classify(machine.getFault()),
               .message = toString(std::move(error)),
               .check = getCheck(machine.getFault())});
}

void Launcher::start(Workgroup &machine, uint64_t index) {
  if (races)
    machine.memory.log.emplace();
  machine.start(dispatch.getWorkgroupId(index));
}

bool Launcher::runWorkgroup(Workgroup &machine, uint64_t index) {
  GlobalMemory &memory = machine.memory;
  Error error = machine.run([&] { return index < firstFailure && poll(); });
  if (!memory.forbiddenWrite.empty())
    fail(index, Check::NoAlias, memory.forbiddenWrite);
  if (error) {
    fail(index, machine, std::move(error));
    return true;
  }
  if (machine.isPolling())
    return false;
  if (races)
    if (auto race = races->add(index, std::move(*memory.log)))
      fail(race->later.position, Check::BlockRace, describeRace(*race));
  if (dispatch.isTimed())
    steps[index - rangeBegin] = machine.takeSteps();
  ++finished;
  poll();
  return true;
}

void Launcher::work(Workgroup &machine) {
  for (uint64_t index = nextIndex++;
       index < rangeEnd && index < firstFailure && !isCancelled;
       index = nextIndex++) {
    start(machine, index);
    runWorkgroup(machine, index);
  }
}

/// Runs the range in order, on one thread. While workgroups poll, later ones
/// start, as many as the chip holds, and the range grows to take them in.
void Launcher::workInTurns() {
  // A turn this short has, most likely, only polled again.
  constexpr uint64_t kIdleSteps = 256;
  uint64_t places = uint64_t(dispatch.program.chip->computeUnits) *
                    dispatch.getResidentWorkgroups();
  SmallVector<Workgroup *> unused(
      map_range(machines, [](auto &machine) { return machine.get(); }));
  std::deque<std::pair<Workgroup *, uint64_t>> waiting;
  uint64_t idleTurns = 0, turnsDue = 0;

  while (!hasStopped() && (nextIndex < rangeEnd || !waiting.empty())) {
    if (!turnsDue && nextIndex < total && waiting.size() < places) {
      if (nextIndex == rangeEnd)
        steps.resize(++rangeEnd - rangeBegin);
      Workgroup &machine =
          unused.empty() ? addMachine() : *unused.pop_back_val();
      waiting.emplace_front(&machine, nextIndex++);
      start(machine, waiting.front().second);
    }
    auto [machine, index] = waiting.front();
    waiting.pop_front();
    uint64_t before = machine->getStepCount();
    if (runWorkgroup(*machine, index)) {
      unused.push_back(machine);
      idleTurns = 0;
      turnsDue = waiting.size();
      continue;
    }
    waiting.emplace_back(machine, index);
    turnsDue -= turnsDue != 0;
    bool isIdle = before && machine->getStepCount() - before <= kIdleSteps;
    idleTurns = isIdle ? idleTurns + 1 : 0;
    if (idleTurns > waiting.size() + options.stepLimit / kIdleSteps)
      fail(index, *machine,
           machine->giveUpPolling(
               "polls memory that no other workgroup changes" +
               (nextIndex < total
                    ? formatv("; the chip holds {0} of the launch's {1} "
                              "workgroups at once",
                              places, total)
                    : std::string())));
  }
}

void Launcher::runRange(uint64_t begin, uint64_t end) {
  nextIndex = rangeBegin = begin;
  rangeEnd = end;
  if (dispatch.program.ordersWorkgroups)
    return workInTurns();
  for (Workgroup &machine : drop_begin(make_pointee_range(machines)))
    pool.async([&] { work(machine); });
  work(*machines.front());
  pool.wait();
}

void Launcher::runTimed(Counters &counters) {
  // Steps take memory, so only so many of them run ahead of the model.
  constexpr uint64_t kStepsPerThread = 1 << 20, kMaxWorkgroupsPerThread = 64;
  uint64_t supplied = 0, longest = 0;
  auto supply = [&]() -> std::optional<WorkgroupSteps> {
    if (supplied == rangeEnd && supplied < total && !hasStopped()) {
      uint64_t perThread =
          longest ? std::clamp<uint64_t>(kStepsPerThread / longest, 1,
                                         kMaxWorkgroupsPerThread)
                  : 1;
      steps.resize(
          std::min(perThread * pool.getMaxConcurrency(), total - supplied));
      runRange(supplied, supplied + steps.size());
    }
    if (supplied == total || hasStopped())
      return std::nullopt;
    WorkgroupSteps &next = steps[supplied++ - rangeBegin];
    longest = std::max<uint64_t>(longest, next.size() * next.front().size());
    return std::move(next);
  };
  modelComputeUnit(dispatch.program, dispatch.getResidentWorkgroups(),
                   *options.timing, supply, counters);
}

Expected<Counters> Launcher::run() {
  Counters counters;
  if (dispatch.isTimed())
    runTimed(counters);
  else
    runRange(0, total);
  if (isCancelled)
    return createStringError(std::errc::operation_canceled,
                             "the launch was cancelled");
  if (hasStopped())
    return make_error<LaunchFault>(std::vector{report});

  for (const Workgroup &machine : make_pointee_range(machines)) {
    for (auto [inst, count] :
         zip(dispatch.program.instructions, machine.executions))
      if (count)
        counters.instructions[inst.getMnemonic().str()] += count;
    counters.bytesStored += machine.memory.bytesStored;
    counters.bytesStoredAgain += machine.memory.bytesStoredAgain;
  }
  return counters;
}

Error mlir::pto::emu::checkLaunch(const CodeObject &object,
                                  const Kernel &kernel,
                                  ArrayRef<Argument> arguments,
                                  const LaunchOptions &options) {
  return Dispatch::create(object.getImpl(), kernel, arguments, options)
      .takeError();
}

Expected<Counters> mlir::pto::emu::launch(const CodeObject &object,
                                          const Kernel &kernel,
                                          ArrayRef<Argument> arguments,
                                          const LaunchOptions &options) {
  LaunchOptions limited = options;
  if (limited.stepLimit == 0)
    limited.stepLimit = kDefaultStepLimit;
  Expected<std::unique_ptr<Dispatch>> dispatch =
      Dispatch::create(object.getImpl(), kernel, arguments, limited);
  if (!dispatch)
    return dispatch.takeError();
  return Launcher(**dispatch, arguments).run();
}
