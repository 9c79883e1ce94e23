//===- Launch.cpp - Spreads a launch's workgroups over host threads -------===//

#include "Machine/Workgroup.h"
#include "Support/Threads.h"
#include "Timing/ComputeUnit.h"

#include "llvm/Support/Threading.h"

#include <atomic>
#include <mutex>

using namespace llvm;
using namespace mlir::pto::emu;

namespace {
class Launcher {
public:
  explicit Launcher(const Dispatch &dispatch);

  Expected<Counters> run();

private:
  Dim3 getWorkgroupId(uint64_t index) const;
  /// Runs the workgroups from `begin` up to `end` on all threads.
  void runRange(uint64_t begin, uint64_t end);
  void work(Workgroup &machine);
  void runTimed(Counters &counters);
  /// Tells the caller of the progress. Returns false once it has cancelled.
  bool poll();
  bool hasStopped() const { return isCancelled || firstFailure < total; }

  const Dispatch &dispatch;
  const LaunchOptions &options;
  uint64_t total;
  StoredBytes stored;
  /// One for each thread.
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
  std::string report;
};
} // namespace

Launcher::Launcher(const Dispatch &dispatch)
    : dispatch(dispatch), options(dispatch.options) {
  total = options.onlyWorkgroups.size();
  if (!total)
    total = SaturatingMultiply<uint64_t>(
        uint64_t(options.grid[0]) * options.grid[1], options.grid[2]);

  constexpr unsigned kMaxThreads = 256;
  uint64_t threads =
      std::min(kMaxThreads,
               hardware_concurrency(options.threads).compute_thread_count());
  // The order of atomics shows in their results.
  if (dispatch.program.hasGlobalAtomics)
    threads = 1;
  for (unsigned i = 0; i < std::min(threads, total); ++i)
    machines.push_back(std::make_unique<Workgroup>(
        dispatch, options.countRepeatedStores ? &stored : nullptr));
}

Dim3 Launcher::getWorkgroupId(uint64_t index) const {
  if (!options.onlyWorkgroups.empty())
    return options.onlyWorkgroups[index];
  uint64_t row = index / options.grid[0];
  return {uint32_t(index % options.grid[0]), uint32_t(row % options.grid[1]),
          uint32_t(row / options.grid[1])};
}

bool Launcher::poll() {
  if (!options.progress)
    return true;
  std::lock_guard<std::mutex> lock(mutex);
  if (!isCancelled && !options.progress(finished, total))
    isCancelled = true;
  return !isCancelled;
}

void Launcher::work(Workgroup &machine) {
  for (uint64_t index; (index = nextIndex++) < rangeEnd;) {
    if (isCancelled || index > firstFailure)
      return;
    if (Error error = machine.run(getWorkgroupId(index), [&] {
          return index < firstFailure && poll();
        })) {
      std::string text = toString(std::move(error));
      std::lock_guard<std::mutex> lock(mutex);
      if (index < firstFailure) {
        firstFailure = index;
        report = std::move(text);
      }
      return;
    }
    if (dispatch.isTimed())
      steps[index - rangeBegin] = machine.takeSteps();
    ++finished;
    poll();
  }
}

void Launcher::runRange(uint64_t begin, uint64_t end) {
  nextIndex = rangeBegin = begin;
  rangeEnd = end;
  constexpr size_t kStackBytes = 1 << 20;
  mlir::pto::runOnThreads(machines.size(), kStackBytes,
                          [&](unsigned thread) { work(*machines[thread]); });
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
      steps.resize(std::min(perThread * machines.size(), total - supplied));
      runRange(supplied, supplied + steps.size());
    }
    if (supplied == total || hasStopped())
      return std::nullopt;
    WorkgroupSteps &next = steps[supplied++ - rangeBegin];
    longest = std::max<uint64_t>(longest, next.size() * next.front().size());
    return std::move(next);
  };
  unsigned resident = dispatch.program.getResidentWorkgroups(
      dispatch.kernel, dispatch.waves, dispatch.ldsBytes);
  modelComputeUnit(dispatch.program, resident, *options.timing, supply,
                   counters);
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
    return createStringError(report);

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

Dim3 LaunchOptions::getWorkgroup(const Kernel &kernel) const {
  return workgroup.value_or(
      kernel.requiredWorkgroup.value_or(Dim3{kernel.maxWorkgroupSize, 1, 1}));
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
  Expected<std::unique_ptr<Dispatch>> dispatch =
      Dispatch::create(object.getImpl(), kernel, arguments, options);
  if (!dispatch)
    return dispatch.takeError();
  return Launcher(**dispatch).run();
}
