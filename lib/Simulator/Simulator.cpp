//===- Simulator.cpp - Runs the blocks of a launch ------------------------===//

#include "pto/Simulator/Simulator.h"

#include "BlockRun.h"
#include "Device/Workers.h"
#include "Trace.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/ThreadPool.h"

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
    auto ptr = dyn_cast<PtrType>(getPassedType(type));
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
      trace.emplace(*options.trace, program.getNumCores());
    arrays.joined = joinOverlapping(getBuffers(arguments));
    if (!options.disabledChecks.contains(Check::NoAlias))
      arrays.readOnly =
          findReadOnlyBytes(getBuffers(arguments), [&](size_t index) {
            return isNoAlias(kernel, index);
          });
    arrays.checksRaces = total > 1 && !options.isDryRun &&
                         !options.disabledChecks.contains(Check::BlockRace);
  }

  Report run() {
    bool writesText = trace || (options.printed && program.prints());
    llvm::DefaultThreadPool pool(
        chooseWorkers(writesText ? 1 : options.threads, total));
    for (unsigned i = 1; i < pool.getMaxConcurrency(); ++i)
      pool.async([this] { runBlocks(); });
    runBlocks();
    pool.wait();
    for (unsigned pipe = 0; pipe < kNumPipes && totalCycles != 0; ++pipe)
      report.utilization[pipe] = double(busyCycles[pipe]) / totalCycles;
    for (auto &[position, warning] : warnings)
      if (llvm::none_of(report.warnings, [op = warning.op](const Fault &known) {
            return known.op == op;
          }))
        report.warnings.push_back(std::move(warning));
    return std::move(report);
  }

private:
  using Mode = Interpreter::Mode;

  uint64_t getBlock(uint64_t position) const {
    return options.onlyBlocks.empty() ? position : options.onlyBlocks[position];
  }

  void runBlocks() {
    for (uint64_t i = next++; i < firstFaulty; i = next++)
      runBlock(i, options.isDryRun ? Mode::Dry : Mode::Real);
  }

  void runBlock(uint64_t position, Mode mode) {
    uint64_t block = getBlock(position);
    if (trace)
      trace->beginBlock(block);
    auto shouldGoOn = [&] {
      std::lock_guard<std::mutex> lock(mutex);
      if (options.progress && !cancelled)
        cancelled = !options.progress(finished, total);
      return !cancelled && position < firstFaulty;
    };
    BlockRun blockRun(program, options, arrays, mode, block,
                      trace ? &*trace : nullptr, shouldGoOn);
    blockRun.run(kernel, arguments);
    if (blockRun.needsData())
      return runBlock(position, Mode::DryWithData);
    std::optional<BlockRace> race;
    if (arrays.checksRaces && blockRun.getFaults().empty())
      race = races.add(position, blockRun.takeAccesses());

    std::lock_guard<std::mutex> lock(mutex);
    ++finished;
    addCycles(blockRun);
    addFaults(position, std::move(blockRun.getFaults()));
    if (race)
      addFaults(race->later.position, {describe(*race)});
    for (Fault &warning : blockRun.getWarnings())
      addWarning(position, std::move(warning));
  }

  void setBlock(Fault &fault, uint64_t position) {
    fault.block = getBlock(position);
    if (options.numBlocks > 1)
      fault.notes.push_back(
          {kernel.getLoc(),
           formatv("in block {0} of {1}", *fault.block, options.numBlocks)});
  }

  void addFaults(uint64_t position, std::vector<Fault> faults) {
    if (faults.empty() || position > firstFaulty)
      return;
    firstFaulty = position;
    report.faults = std::move(faults);
    for (Fault &fault : report.faults)
      setBlock(fault, position);
  }

  void addWarning(uint64_t position, Fault warning) {
    if (llvm::any_of(warnings, [&](const auto &known) {
          return known.first < position && known.second.op == warning.op;
        }))
      return;
    setBlock(warning, position);
    warnings.emplace(position, std::move(warning));
  }

  Fault describe(const BlockRace &race) const {
    auto getOp = [](const BlockAccess &access) {
      return static_cast<Operation *>(const_cast<void *>(access.site));
    };
    Operation *op = getOp(race.later), *other = getOp(race.earlier);
    uint64_t otherBlock = getBlock(race.earlier.position);
    StringRef otherDoes = !race.earlier.isWrite ? "reads"
                          : race.later.isWrite  ? "gives another value"
                                                : "writes";
    return {Fault::Kind::FailedCheck,
            op,
            formatv("'{0}' {1} {2}, which block {3} {4}; that is a race, since "
                    "nothing orders blocks [{5}]",
                    op->getName(), race.later.isWrite ? "writes" : "reads",
                    describeAddress(getBuffers(arguments), race.address),
                    otherBlock, otherDoes, getName(Check::BlockRace)),
            {{other->getLoc(), formatv("block {0} does so here", otherBlock)}},
            Check::BlockRace};
  }

  void addCycles(BlockRun &block) {
    uint64_t cycles = block.getMost(std::mem_fn(&Pipes::getCycles));
    report.modelledCycles = std::max(report.modelledCycles, cycles);
    report.dependenceBound =
        std::max(report.dependenceBound,
                 block.getMost(std::mem_fn(&Pipes::getDependenceBound)));
    totalCycles += cycles;
    for (unsigned pipe = 0; pipe < kNumPipes; ++pipe)
      busyCycles[pipe] += block.getMost(
          [&](const Pipes &pipes) { return pipes.getBusyCycles(Pipe(pipe)); });
  }

  const Program &program;
  func::FuncOp kernel;
  ArrayRef<Argument> arguments;
  const Options &options;
  std::optional<Trace> trace;
  Arrays arrays;
  RaceDetector races;

  const uint64_t total;
  std::atomic<uint64_t> next = 0;
  /// Blocks before this one still run to their end, so that the same faults
  /// are reported however threads are scheduled.
  std::atomic<uint64_t> firstFaulty;

  std::mutex mutex;
  Report report;
  /// By the position of their block. An op may be here again for an earlier
  /// one.
  std::multimap<uint64_t, Fault> warnings;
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
