//===- SourceProgram.cpp - Compiles or simulates a kernel's source --------===//

#include "Tools/Program.h"

#include "Tools/Process.h"
#include "Tools/Source.h"
#include "Tools/Summary.h"
#include "pto/Simulator/Device.h"

#include <cstring>

using namespace mlir;
using namespace mlir::pto;

/// Adds what the launch tells of the arguments.
static void describeArguments(func::FuncOp kernel,
                              ArrayRef<KernelArgument> arguments,
                              OrderingOptions &ordering) {
  DenseMap<void *, unsigned> firstUses;
  for (auto [index, type] : llvm::enumerate(kernel.getArgumentTypes())) {
    const auto *buffer = std::get_if<Buffer>(&arguments[index]);
    if (buffer && buffer->data)
      if (auto [first, isNew] = firstUses.try_emplace(buffer->data, index);
          !isNew)
        ordering.aliasedArguments[index] = first->second;

    const auto *bytes = std::get_if<ScalarBytes>(&arguments[index]);
    if (!bytes || !type.isIntOrIndex() || bytes->size() > 8)
      continue;
    uint64_t bits = 0;
    std::memcpy(&bits, bytes->data(), bytes->size());
    ordering.knownArguments[index] =
        type.isUnsignedInteger() ? int64_t(bits)
                                 : llvm::SignExtend64(bits, bytes->size() * 8);
  }
}

static sim::Order chooseOrder(func::FuncOp kernel,
                              const CompileOptions &options) {
  if (takesProgramOrder(kernel, options.sync))
    return sim::Order::Program;
  return options.ordering.tileOrder == TileOrder::Implicit
             ? sim::Order::ImplicitTiles
             : sim::Order::Explicit;
}

namespace {
class SourceProgram final : public Program {
public:
  SourceProgram(StringRef fileName, std::unique_ptr<Source> source,
                func::FuncOp kernel, Device &device,
                const RunToolOptions &options)
      : fileName(fileName), source(std::move(source)), kernel(kernel),
        ir(kernel, chooseOrder(kernel, options.compile)), device(device),
        options(options) {}

  const Signature &getSignature() const override { return ir.getSignature(); }

  llvm::Error blame(std::optional<unsigned> index,
                    const Twine &message) override {
    Location loc =
        index ? kernel.getArgument(*index).getLoc() : kernel.getLoc();
    emitError(isa<UnknownLoc>(loc) ? kernel.getLoc() : loc, message);
    return makeDiagnosedError();
  }

  llvm::Expected<RunReport> run(ArrayRef<KernelArgument> arguments,
                                const LaunchOptions &launch) override;

private:
  llvm::Expected<emu::CodeObject> compileFor(OrderingOptions ordering);
  llvm::Error checkLaunch(ArrayRef<KernelArgument> arguments,
                          LaunchOptions launch);
  llvm::Expected<RunReport> runOnDevice(const Executable &executable,
                                        ArrayRef<KernelArgument> arguments,
                                        const LaunchOptions &launch);
  void report(const Finding &finding, bool isError);
  void locate(const Finding &finding, InFlightDiagnostic &diagnostic);

  std::string fileName;
  std::unique_ptr<Source> source;
  func::FuncOp kernel;
  sim::KernelIR ir;
  Device &device;
  const RunToolOptions &options;
  /// What cut the dry run short, other than a check.
  std::optional<Finding> obstacle;
};
} // namespace

llvm::Expected<RunReport> SourceProgram::run(ArrayRef<KernelArgument> arguments,
                                             const LaunchOptions &launch) {
  if (launch.grid[1] != 1 || launch.grid[2] != 1)
    return blame(std::nullopt, "the blocks of a PTO kernel have one index, so "
                               "the grid is one number");
  OrderingOptions ordering = options.compile.ordering;
  describeArguments(kernel, arguments, ordering);
  ordering.blockCount = launch.grid[0];
  if (failed(checkAssumptions(kernel, ordering)))
    return makeDiagnosedError();
  if (device.getExecutableKind() == ir.getKind())
    return runOnDevice(ir, arguments, launch);

  llvm::Expected<emu::CodeObject> object = compileFor(std::move(ordering));
  if (!object)
    return object.takeError();
  if (!launch.prediction)
    if (llvm::Error error = checkLaunch(arguments, launch))
      return error;
  llvm::Expected<RunReport> outcome = runOnDevice(*object, arguments, launch);
  if (outcome && obstacle)
    emitRemark(ir.getLocation(obstacle->location))
        << "the launch is checked only up to here: on the simulator, "
        << obstacle->message;
  return outcome;
}

llvm::Expected<emu::CodeObject>
SourceProgram::compileFor(OrderingOptions ordering) {
  Progress progress("compiling");
  CompileOptions compileOptions = options.compile;
  compileOptions.kernel = getSignature().name;
  compileOptions.ordering = std::move(ordering);
  if (std::string chip = options.chip.value_or(device.getChip()); !chip.empty())
    compileOptions.lowering.chip = chip;
  FailureOr<std::string> code = compile(source->getModule(), compileOptions);
  if (failed(code))
    return makeDiagnosedError();
  return loadCodeObject({*code, fileName}, device, options);
}

llvm::Error SourceProgram::checkLaunch(ArrayRef<KernelArgument> arguments,
                                       LaunchOptions launch) {
  // The given limit counts instructions, and one of those can be many steps.
  constexpr uint64_t kStepsPerInstruction = 256;
  launch.stepLimit =
      std::min(llvm::SaturatingMultiply(launch.stepLimit, kStepsPerInstruction),
               sim::Options().stepLimit);
  Progress progress("checking");
  llvm::Expected<RunReport> outcome =
      sim::dryRun(ir, arguments, progress.watch(launch));
  if (outcome)
    for (const Finding &warning : outcome->warnings)
      report(warning, /*isError=*/false);
  return llvm::handleErrors(
      outcome.takeError(), [&](const LaunchFault &fault) -> llvm::Error {
        const Finding &first = fault.getFindings().front();
        // The device may not mind, and will say so if it does.
        if (!first.check) {
          obstacle = first;
          return llvm::Error::success();
        }
        report(first, /*isError=*/true);
        return makeDiagnosedError();
      });
}

llvm::Expected<RunReport>
SourceProgram::runOnDevice(const Executable &executable,
                           ArrayRef<KernelArgument> arguments,
                           const LaunchOptions &launch) {
  Progress progress("running");
  llvm::Expected<RunReport> outcome =
      device.run(executable, getSignature(), arguments, progress.watch(launch));
  if (outcome) {
    for (const Finding &warning : outcome->warnings)
      report(warning, /*isError=*/false);
    return outcome;
  }
  return llvm::handleErrors(
      outcome.takeError(),
      [&](const LaunchFault &fault) {
        for (const Finding &finding : fault.getFindings())
          report(finding, /*isError=*/true);
        return makeDiagnosedError();
      },
      [&](const llvm::ErrorInfoBase &other) {
        return blame(std::nullopt, other.message());
      });
}

void SourceProgram::report(const Finding &finding, bool isError) {
  Location loc = ir.getLocation(finding.location);
  InFlightDiagnostic diagnostic = isError ? emitError(loc, finding.message)
                                          : emitWarning(loc, finding.message);
  for (const Finding::Note &note : finding.notes)
    diagnostic.attachNote(ir.getLocation(note.location)) << note.message;
  if (!finding.location)
    locate(finding, diagnostic);
  if (std::string wayOut = getWayOut(finding); !wayOut.empty())
    diagnostic.attachNote() << wayOut;
}

/// Machine code has no locations, but the dry run may have met the same fault.
void SourceProgram::locate(const Finding &finding,
                           InFlightDiagnostic &diagnostic) {
  if (obstacle && obstacle->kind == Finding::Kind::OutOfBounds &&
      finding.kind == obstacle->kind)
    diagnostic.attachNote(ir.getLocation(obstacle->location))
        << "on the simulator, " << obstacle->message;
  else
    diagnostic.attachNote()
        << "--device=sim reports a fault of the kernel at its op";
}

llvm::Expected<std::unique_ptr<Program>>
pto::loadSourceProgram(llvm::MemoryBufferRef file, Device &device,
                       const RunToolOptions &options) {
  auto source = Source::parse(file);
  if (!source)
    return source.takeError();
  func::FuncOp kernel =
      selectKernel((*source)->getModule(), options.compile.kernel);
  if (!kernel)
    return makeDiagnosedError();
  return std::make_unique<SourceProgram>(
      file.getBufferIdentifier(), std::move(*source), kernel, device, options);
}
