//===- Simulate.cpp - Launches a kernel on the simulator ------------------===//

#include "Tools/Program.h"

#include "Tools/Process.h"
#include "pto/Simulator/Simulator.h"

using namespace mlir;
using namespace mlir::pto;

static sim::Argument convert(const emu::Argument &argument) {
  if (const auto *buffer = std::get_if<emu::Buffer>(&argument))
    return sim::Buffer{buffer->data, buffer->size, buffer->offset};
  return getBits(std::get<emu::Value>(argument));
}

static Outcome summarize(const sim::Report &report) {
  llvm::json::Object utilization;
  for (auto [pipe, share] : llvm::enumerate(report.utilization))
    utilization[stringifyPipe(static_cast<Pipe>(pipe))] = share;
  return {llvm::formatv("ran on the simulator in {0} modelled cycles",
                        report.modelledCycles),
          llvm::json::Object{{"modelled_cycles", report.modelledCycles},
                             {"dependence_bound", report.dependenceBound},
                             {"pipe_utilization", std::move(utilization)}}};
}

llvm::Expected<Outcome> pto::simulateKernel(func::FuncOp kernel,
                                            ArrayRef<emu::Argument> arguments,
                                            const emu::LaunchOptions &launch,
                                            const RunToolOptions &options) {
  Progress progress("running");
  sim::Options simulation;
  if (takesProgramOrder(kernel, options.compile.sync))
    simulation.order = sim::Order::Program;
  else if (options.compile.ordering.tileOrder == TileOrder::Implicit)
    simulation.order = sim::Order::ImplicitTiles;
  simulation.numBlocks = launch.grid[0];
  for (emu::Dim3 block : launch.onlyWorkgroups) {
    if (block[0] >= launch.grid[0] || block[1] != 0 || block[2] != 0)
      return llvm::createStringError("--only-workgroup is outside the grid");
    simulation.onlyBlocks.push_back(block[0]);
  }
  simulation.disabledChecks = options.disabledChecks;
  simulation.seed = options.seed;
  simulation.stepLimit = options.stepLimit.value_or(simulation.stepLimit);
  simulation.threads = launch.threads;
  simulation.trace = launch.timing ? launch.timing->trace : nullptr;
  simulation.progress = progress.getCallback();

  sim::Report report = sim::simulate(
      kernel, llvm::map_to_vector(arguments, convert), simulation);
  if (report.faults.empty())
    return summarize(report);
  for (const sim::Fault &fault : report.faults)
    fault.emit();
  return makeDiagnosedError();
}

void pto::noteFaultyOp(Diagnostic &diagnostic, func::FuncOp kernel,
                       ArrayRef<emu::Argument> arguments, uint64_t block,
                       uint64_t numBlocks) {
  // This is only a hint, so it does not take long.
  constexpr uint64_t kStepLimit = 1'000'000;
  sim::Report report =
      sim::simulate(kernel, llvm::map_to_vector(arguments, convert),
                    {.order = sim::Order::Program,
                     .numBlocks = numBlocks,
                     .onlyBlocks = {block},
                     .stepLimit = kStepLimit});
  if (!report.faults.empty() &&
      report.faults[0].kind == sim::Fault::Kind::OutOfBounds)
    diagnostic.attachNote(report.faults[0].op->getLoc())
        << "on the simulator, " << report.faults[0].message;
  else
    diagnostic.attachNote()
        << "--device=sim reports a fault of the kernel at its op";
}
