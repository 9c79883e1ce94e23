//===- Simulator.cpp - Runs the blocks of a launch ------------------------===//

#include "pto/Simulator/Simulator.h"

#include "Interpreter.h"
#include "Support/Threads.h"
#include "Trace.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Threading.h"

#include <atomic>
#include <mutex>

using namespace mlir;
using namespace mlir::pto;
using namespace mlir::pto::sim;

using llvm::formatv;

void Fault::emit() const {
  InFlightDiagnostic diag = emitError(op->getLoc(), message);
  for (const Note &note : notes)
    diag.attachNote(note.loc) << note.message;
}

/// Why the launch does not suit `kernel`, or nothing.
static std::string checkLaunch(func::FuncOp kernel,
                               ArrayRef<Argument> arguments,
                               const Options &options) {
  if (arguments.size() != kernel.getNumArguments())
    return formatv("the kernel takes {0} arguments, but was given {1}",
                   kernel.getNumArguments(), arguments.size());
  for (auto [index, type] : llvm::enumerate(kernel.getArgumentTypes())) {
    auto ptr = dyn_cast<PtrType>(type);
    bool isScalar = type.isIndex() || type.isF64() || type.isInteger(1) ||
                    isArithmeticType(type);
    if (!isScalar && !(ptr && ptr.getSpace() == AddressSpace::GM))
      return formatv("argument {0} has type {1}, but a kernel takes only "
                     "scalars and pointers to gm",
                     index, type);
    if (isScalar == std::holds_alternative<Buffer>(arguments[index]))
      return formatv("argument {0} has type {1}, so it needs {2}", index, type,
                     isScalar ? "a number" : "an array");
  }
  for (uint64_t block : options.onlyBlocks)
    if (block >= options.numBlocks)
      return formatv("there is no block {0} among {1}", block,
                     options.numBlocks);
  return "";
}

namespace {
/// Hands blocks to threads, and gathers what they report.
class Launch {
public:
  Launch(const Program &program, func::FuncOp kernel,
         ArrayRef<Argument> arguments, const Options &options)
      : program(program), kernel(kernel), arguments(arguments),
        options(options),
        total(options.onlyBlocks.empty() ? options.numBlocks
                                         : options.onlyBlocks.size()),
        firstFaulty(total) {
    if (options.trace)
      trace.emplace(*options.trace);
  }

  Report run() {
    constexpr uint64_t kMaxThreads = 256;
    // The interpreter recurses on regions and calls.
    constexpr size_t kStackBytes = 4 << 20;
    uint64_t wanted = trace ? 1
                            : llvm::hardware_concurrency(options.threads)
                                  .compute_thread_count();
    runOnThreads(std::min({total, wanted, kMaxThreads}), kStackBytes,
                 [this](unsigned) { runBlocks(); });
    for (unsigned pipe = 0; pipe < kNumPipes && totalCycles != 0; ++pipe)
      report.utilization[pipe] = double(busyCycles[pipe]) / totalCycles;
    return std::move(report);
  }

private:
  void runBlocks() {
    for (uint64_t i = next++; i < firstFaulty; i = next++)
      runBlock(i);
  }

  void runBlock(uint64_t position) {
    uint64_t block =
        options.onlyBlocks.empty() ? position : options.onlyBlocks[position];
    if (trace)
      trace->beginBlock(block);
    auto shouldGoOn = [&] {
      std::lock_guard<std::mutex> lock(mutex);
      if (options.progress && !cancelled)
        cancelled = !options.progress(finished, total);
      return !cancelled && position < firstFaulty;
    };
    Interpreter interpreter(program, options, block, trace ? &*trace : nullptr,
                            shouldGoOn);
    interpreter.runKernel(kernel, arguments);

    std::lock_guard<std::mutex> lock(mutex);
    ++finished;
    addCycles(interpreter.getPipes());
    if (interpreter.getFaults().empty() || position > firstFaulty)
      return;
    firstFaulty = position;
    report.faults = std::move(interpreter.getFaults());
    if (options.numBlocks > 1)
      for (Fault &fault : report.faults)
        fault.notes.push_back(
            {kernel.getLoc(),
             formatv("in block {0} of {1}", block, options.numBlocks)});
  }

  void addCycles(const Pipes &pipes) {
    report.modelledCycles = std::max(report.modelledCycles, pipes.getCycles());
    report.dependenceBound =
        std::max(report.dependenceBound, pipes.getDependenceBound());
    totalCycles += pipes.getCycles();
    for (unsigned pipe = 0; pipe < kNumPipes; ++pipe)
      busyCycles[pipe] += pipes.getBusyCycles(Pipe(pipe));
  }

  const Program &program;
  func::FuncOp kernel;
  ArrayRef<Argument> arguments;
  const Options &options;
  std::optional<Trace> trace;

  const uint64_t total;
  std::atomic<uint64_t> next = 0;
  /// Blocks before this one still run to their end, so that the same faults
  /// are reported however threads are scheduled.
  std::atomic<uint64_t> firstFaulty;

  std::mutex mutex;
  Report report;
  uint64_t finished = 0, totalCycles = 0;
  std::array<uint64_t, kNumPipes> busyCycles = {};
  bool cancelled = false;
};
} // namespace

Report sim::simulate(func::FuncOp kernel, ArrayRef<Argument> arguments,
                     const Options &options) {
  Program program;
  if (std::optional<Fault> fault = program.load(kernel))
    return {{std::move(*fault)}};
  if (std::string error = checkLaunch(kernel, arguments, options);
      !error.empty())
    return {{Fault{Fault::Kind::Invalid, kernel, error}}};
  return Launch(program, kernel, arguments, options).run();
}
