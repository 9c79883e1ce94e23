//===- Process.cpp - What every tool does as a process --------------------===//

#include "Tools/Process.h"

#include "Support/Error.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Support/ErrorHandling.h"
#include "llvm/Support/PrettyStackTrace.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Signals.h"
#include "llvm/Support/WithColor.h"

#include <atomic>
#include <csignal>
#include <malloc.h>
#include <new>
#include <sys/resource.h>
#include <unistd.h>

using namespace llvm;
using namespace mlir::pto;

/// Needs no memory, and may be called from any thread.
static void writeToStderr(StringRef text) {
  [[maybe_unused]] ssize_t written =
      write(STDERR_FILENO, text.data(), text.size());
}

[[noreturn]] static void stopWithError(StringRef message) {
  sys::RunInterruptHandlers();
  writeToStderr("error: ");
  writeToStderr(message);
  writeToStderr("\n");
  _exit(1);
}

/// Parsers and analyses recurse along chains of values, which no limit bounds.
static void growStack() {
  // Linux leaves 128 MiB of address space below the main thread's stack.
  constexpr rlim_t kStackBytes = rlim_t(120) << 20;
  rlimit limit{};
  if (getrlimit(RLIMIT_STACK, &limit) != 0 || limit.rlim_cur >= kStackBytes)
    return;
  limit.rlim_cur = std::min(kStackBytes, limit.rlim_max);
  setrlimit(RLIMIT_STACK, &limit);
}

/// The C library reserves 64 MiB of addresses for each thread's heap, so under
/// `ulimit -v` many cores would leave none for the work.
static void shareHeapIfCapped() {
#ifdef M_ARENA_MAX
  rlimit limit{};
  if (getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY)
    mallopt(M_ARENA_MAX,
            1 + static_cast<int>(std::min<rlim_t>(limit.rlim_cur >> 30, 256)));
#endif
}

static constexpr int kStopSignals[] = {SIGHUP, SIGINT, SIGTERM};

static SmallVector<int> findIgnoredSignals() {
  return filter_to_vector(kStopSignals, [](int signal) {
    struct sigaction action = {};
    sigaction(signal, nullptr, &action);
    return action.sa_handler == SIG_IGN;
  });
}

/// LLVM's handler gives way to a second signal before it has removed the
/// unfinished files, and `timeout` sends two.
static void stopBySignal(int signal) {
  static std::atomic_flag isStopping;
  if (isStopping.test_and_set())
    return;
  sys::RunInterruptHandlers();
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

ToolProcess::ToolProcess(int &argc, const char **&argv)
    : ignoredSignals(findIgnoredSignals()), init(argc, argv) {
  growStack();
  shareHeapIfCapped();
  // An output file could otherwise get the number of a closed standard stream.
  (void)sys::Process::FixupStandardFileDescriptors();
  setBugReportMsg("This is a bug in pto. Please report it with the input and "
                  "the text below.\n");
  for (int signal : kStopSignals)
    std::signal(signal,
                is_contained(ignoredSignals, signal) ? SIG_IGN : stopBySignal);
  // A file past its size limit is an error, not a reason to stop.
  std::signal(SIGXFSZ, SIG_IGN);

  std::set_new_handler([] { stopWithError("out of memory"); });
  install_bad_alloc_error_handler(
      [](void *, const char *, bool) { stopWithError("out of memory"); });
  // The back end has no other way to give up on an instruction.
  install_fatal_error_handler([](void *, const char *reason, bool) {
    stopWithError(std::string("LLVM cannot go on: ") + reason);
  });
}

int mlir::pto::reportResult(Error error) {
  outs().flush();
  if (std::error_code failure = outs().error()) {
    outs().clear_error();
    error = joinErrors(
        std::move(error),
        makeError("cannot write to standard output: {0}", failure.message()));
  }
  if (!error)
    return 0;
  handleAllErrors(
      std::move(error), [](const DiagnosedError &) {},
      [](const ErrorInfoBase &info) {
        WithColor::error() << info.message() << "\n";
      });
  return 1;
}

Progress::Progress(std::string activity) : activity(std::move(activity)) {
  if (sys::Process::StandardErrIsDisplayed())
    thread = std::thread([this] { show(); });
}

Progress::~Progress() {
  if (!thread.joinable())
    return;
  {
    std::lock_guard lock(mutex);
    done = true;
  }
  changed.notify_one();
  thread.join();
}

LaunchOptions Progress::watch(LaunchOptions launch) {
  launch.progress = [this](uint64_t nowFinished, uint64_t nowTotal) {
    std::lock_guard lock(mutex);
    finished = nowFinished;
    total = nowTotal;
    return true;
  };
  return launch;
}

void Progress::show() {
  constexpr unsigned kQuietSeconds = 2;
  constexpr StringLiteral kEraseLine = "\r\033[K";
  std::unique_lock lock(mutex);
  unsigned seconds = 0;
  while (
      !changed.wait_for(lock, std::chrono::seconds(1), [&] { return done; })) {
    if (++seconds < kQuietSeconds)
      continue;
    std::string line;
    raw_string_ostream stream(line);
    stream << kEraseLine << activity << ": ";
    if (total != 0)
      stream << finished << " of " << total << " workgroups, ";
    // With the cursor in front, a diagnostic overwrites the line.
    stream << seconds << " s\r";
    writeToStderr(line);
  }
  if (seconds >= kQuietSeconds)
    writeToStderr(kEraseLine);
}
