//===- SourceLaunch.cpp - Checks a launch against its source --------------===//

#include "Driver/SourceLaunch.h"

#include "Driver/DiagnosedError.h"
#include "Driver/Summary.h"
#include "pto/Emulator/Launch.h"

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

sim::Order pto::chooseOrder(func::FuncOp kernel,
                            const CompileOptions &options) {
  if (takesProgramOrder(kernel, options.sync))
    return sim::Order::Program;
  return options.ordering.tileOrder == TileOrder::Implicit
             ? sim::Order::ImplicitTiles
             : sim::Order::Explicit;
}

llvm::Error pto::blameParameter(func::FuncOp kernel,
                                std::optional<unsigned> index,
                                const Twine &message) {
  Location loc = index ? kernel.getArgument(*index).getLoc() : kernel.getLoc();
  emitError(isa<UnknownLoc>(loc) ? kernel.getLoc() : loc, message);
  return makeDiagnosedError();
}

llvm::Error SourceLaunch::addFacts(OrderingOptions &ordering) {
  func::FuncOp kernel = ir.getKernel();
  if (grid[1] != 1 || grid[2] != 1)
    return blameParameter(kernel, std::nullopt,
                          "the blocks of a PTO kernel have one index, so the "
                          "grid is one number");
  describeArguments(kernel, arguments, ordering);
  ordering.blockCount = grid[0];
  if (failed(checkAssumptions(kernel, ordering)))
    return makeDiagnosedError();
  return llvm::Error::success();
}

llvm::Error SourceLaunch::dryRun(const emu::CodeObject &code,
                                 LaunchOptions launch) {
  if (launch.prediction)
    return llvm::Error::success();
  // A grid that no GPU can launch would take hours to get through.
  const emu::Kernel &entry =
      llvm::cantFail(code.findKernel(ir.getSignature().name));
  if (llvm::Error error = emu::checkLaunch(code, entry, arguments, launch))
    return diagnose(std::move(error)).takeError();

  // The given limit counts instructions, and one of those can be many steps.
  constexpr uint64_t kStepsPerInstruction = 256;
  launch.stepLimit =
      std::min(llvm::SaturatingMultiply(launch.stepLimit, kStepsPerInstruction),
               sim::Options().stepLimit);
  llvm::Expected<RunReport> outcome = sim::dryRun(ir, arguments, launch);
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
SourceLaunch::diagnose(llvm::Expected<RunReport> outcome) {
  if (outcome) {
    for (const Finding &warning : outcome->warnings)
      report(warning, /*isError=*/false);
    if (obstacle)
      emitRemark(ir.getLocation(obstacle->location))
          << "the launch is checked only up to here: on the simulator, "
          << obstacle->message;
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
        return blameParameter(ir.getKernel(), std::nullopt, other.message());
      });
}

void SourceLaunch::report(const Finding &finding, bool isError) {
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
void SourceLaunch::locate(const Finding &finding,
                          InFlightDiagnostic &diagnostic) {
  if (obstacle && obstacle->kind == Finding::Kind::OutOfBounds &&
      finding.kind == obstacle->kind)
    diagnostic.attachNote(ir.getLocation(obstacle->location))
        << "on the simulator, " << obstacle->message;
  else
    diagnostic.attachNote()
        << "--device=sim reports a fault of the kernel at its op";
}
