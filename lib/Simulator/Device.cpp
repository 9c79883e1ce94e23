//===- Device.cpp - The simulator as a device -----------------------------===//

#include "pto/Simulator/Device.h"

#include "Program.h"

#include <cstring>

using namespace mlir;
using namespace mlir::pto;
using namespace mlir::pto::sim;

KernelIR::KernelIR(func::FuncOp kernel, Order order)
    : Executable(Kind::IR), kernel(kernel), order(order) {
  signature.name = kernel.getName();
  for (auto [index, type] : llvm::enumerate(kernel.getArgumentTypes())) {
    Parameter &parameter = signature.parameters.emplace_back();
    llvm::raw_string_ostream(parameter.typeName) << getPassedType(type);
    parameter.kind = type.isIntOrIndexOrFloat() ? Parameter::Kind::Value
                                                : Parameter::Kind::Buffer;
    parameter.size = type.isIntOrFloat()
                         ? llvm::divideCeil(type.getIntOrFloatBitWidth(), 8)
                         : 8;
    parameter.isNoAlias = isNoAlias(kernel, index);
  }
}

Location KernelIR::getLocation(const void *location) const {
  return location ? Location::getFromOpaquePointer(location) : kernel->getLoc();
}

static sim::Argument toArgument(const KernelArgument &argument) {
  if (const auto *buffer = std::get_if<Buffer>(&argument))
    return *buffer;
  const auto &bytes = std::get<ScalarBytes>(argument);
  uint64_t bits = 0;
  std::memcpy(&bits, bytes.data(), std::min(bytes.size(), sizeof(bits)));
  return bits;
}

static Finding::Kind classify(Fault::Kind kind) {
  if (kind <= Fault::Kind::Unpaired)
    return Finding::Kind::Ordering;
  if (kind == Fault::Kind::OutOfBounds)
    return Finding::Kind::OutOfBounds;
  if (kind == Fault::Kind::StepLimit)
    return Finding::Kind::StepLimit;
  return kind == Fault::Kind::FailedCheck ? Finding::Kind::FailedCheck
                                          : Finding::Kind::Other;
}

static std::vector<Finding> toFindings(ArrayRef<Fault> faults) {
  std::vector<Finding> findings;
  for (const Fault &fault : faults) {
    Finding &finding = findings.emplace_back(
        Finding{.kind = classify(fault.kind),
                .message = fault.message,
                .location = fault.op->getLoc().getAsOpaquePointer(),
                .check = fault.check});
    if (fault.block)
      finding.workgroup = {uint32_t(*fault.block), 0, 0};
    for (const Fault::Note &note : fault.notes)
      finding.notes.push_back({note.loc.getAsOpaquePointer(), note.message});
  }
  return findings;
}

static llvm::Expected<RunReport> run(func::FuncOp kernel,
                                     ArrayRef<KernelArgument> arguments,
                                     const LaunchOptions &launch,
                                     Options options) {
  if (launch.grid[1] != 1 || launch.grid[2] != 1)
    return llvm::createStringError("the blocks of a PTO kernel have one index, "
                                   "so the grid is one number");
  options.numBlocks = launch.grid[0];
  for (Dim3 block : launch.onlyWorkgroups) {
    if (block[0] >= launch.grid[0] || block[1] != 0 || block[2] != 0)
      return llvm::createStringError("a chosen workgroup is outside the grid");
    options.onlyBlocks.push_back(block[0]);
  }
  options.seed = launch.seed;
  if (launch.stepLimit != 0)
    options.stepLimit = launch.stepLimit;
  options.threads = launch.threads;
  options.progress = launch.progress;

  Report report =
      simulate(kernel, llvm::map_to_vector(arguments, toArgument), options);
  if (!report.faults.empty())
    return llvm::make_error<LaunchFault>(toFindings(report.faults));
  PipeCounters pipes = {report.modelledCycles, report.dependenceBound};
  for (auto [pipe, share] : llvm::enumerate(report.utilization))
    pipes.utilization[stringifyPipe(Pipe(pipe)).str()] = share;
  return RunReport{.pipes = std::move(pipes),
                   .place = "the simulator",
                   .warnings = toFindings(report.warnings)};
}

llvm::Expected<RunReport> sim::dryRun(const KernelIR &kernel,
                                      ArrayRef<KernelArgument> arguments,
                                      const LaunchOptions &options) {
  using enum Check;
  CheckSet disabled = options.disabledChecks;
  bool hasWork = false;
  for (Check check : getAllChecks()) {
    if (!llvm::is_contained({Assume, NoAlias, Uninitialised, ViewSize}, check))
      disabled.insert(check);
    hasWork |= !disabled.contains(check);
  }
  if (!hasWork)
    return RunReport();
  return run(
      kernel.getKernel(), arguments, options,
      {.order = Order::Program, .disabledChecks = disabled, .isDryRun = true});
}

namespace {
class SimulatorDevice final : public Device {
public:
  Executable::Kind getExecutableKind() const override {
    return Executable::Kind::IR;
  }

  llvm::Expected<RunReport> run(const Executable &executable, const Signature &,
                                ArrayRef<KernelArgument> arguments,
                                const LaunchOptions &options) override {
    const auto *kernel = dyn_cast<KernelIR>(&executable);
    if (!kernel)
      return llvm::createStringError("the simulator runs source, not a code "
                                     "object");
    return ::run(kernel->getKernel(), arguments, options,
                 {.order = kernel->getOrder(),
                  .trace = options.timing ? options.timing->trace : nullptr,
                  .printed = options.printed ? options.printed : &llvm::outs(),
                  .disabledChecks = options.disabledChecks});
  }
};
} // namespace

std::unique_ptr<Device> pto::createSimulatorDevice() {
  return std::make_unique<SimulatorDevice>();
}
