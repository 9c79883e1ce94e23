//===- CodeObjectProgram.cpp - Launches machine code ----------------------===//

#include "Tools/Program.h"

#include "Support/Error.h"
#include "Tools/Process.h"
#include "Tools/Statistics.h"

using namespace llvm;
using namespace mlir::pto;

static Outcome summarize(const RunReport &report, StringRef chip) {
  Outcome outcome;
  if (report.milliseconds) {
    outcome.summary = formatv("ran on a {0} GPU in {1:f4} ms (measured)", chip,
                              *report.milliseconds);
    outcome.counters["measured_milliseconds"] = *report.milliseconds;
  }
  if (const std::optional<emu::Counters> &counters = report.counters) {
    uint64_t total = 0;
    json::Object instructions;
    for (const auto &[mnemonic, count] : counters->instructions) {
      instructions[mnemonic] = count;
      total += count;
    }
    outcome.summary =
        formatv("ran {0} instructions on the {1} emulator", total, chip);
    if (counters->modelledCycles != 0)
      outcome.summary +=
          formatv(" in {0} modelled cycles", counters->modelledCycles);
    outcome.counters =
        json::Object{{"instructions", std::move(instructions)},
                     {"bytes_stored", counters->bytesStored},
                     {"bytes_stored_again", counters->bytesStoredAgain},
                     {"lds_conflict_cycles", counters->ldsConflictCycles},
                     {"modelled_cycles", counters->modelledCycles},
                     {"mfma_busy", counters->mfmaBusy}};
  }
  return outcome;
}

namespace {
class CodeObjectProgram final : public Program {
public:
  CodeObjectProgram(StringRef fileName, emu::CodeObject object,
                    const emu::Kernel &kernel, std::unique_ptr<Device> device)
      : fileName(fileName), object(std::move(object)), kernel(kernel),
        device(std::move(device)) {}

  StringRef getKernelName() const override { return kernel.name; }
  ArrayRef<emu::Parameter> getParameters() const override {
    return kernel.parameters;
  }

  Error blame(std::optional<unsigned>, const Twine &message) override {
    return createStringError(fileName + ": " + message);
  }

  Expected<Outcome> run(ArrayRef<emu::Argument> arguments,
                        const emu::LaunchOptions &launch) override {
    Progress progress("running");
    emu::LaunchOptions watched = launch;
    watched.progress = progress.getCallback();
    Expected<RunReport> report =
        device->run(object, kernel, arguments, watched);
    if (!report)
      return withContext(fileName, report.takeError());
    return summarize(*report, object.getChip());
  }

private:
  std::string fileName;
  emu::CodeObject object;
  const emu::Kernel &kernel;
  std::unique_ptr<Device> device;
};
} // namespace

Expected<std::unique_ptr<Device>> mlir::pto::openDevice(DeviceKind kind) {
  if (kind == DeviceKind::Simulator)
    return nullptr;
  if (kind == DeviceKind::Hip)
    return createHipDevice();
  return createEmulatorDevice();
}

Expected<std::unique_ptr<Program>>
mlir::pto::loadCodeObjectProgram(MemoryBufferRef file,
                                 std::unique_ptr<Device> device,
                                 const RunToolOptions &options) {
  StringRef name = file.getBufferIdentifier();
  if (!device)
    return makeError("'{0}' is a code object, and the simulator runs source; "
                     "use --device=emu or give the .mlir file",
                     name);
  Expected<emu::CodeObject> object = emu::CodeObject::load(file.getBuffer());
  if (!object)
    return withContext(name, object.takeError());
  for (const std::string &chip : {options.chip.value_or(""), device->getChip()})
    if (!chip.empty() && chip != object->getChip())
      return makeError("'{0}' holds code for {1}, not for {2}", name,
                       object->getChip(), chip);
  Expected<const emu::Kernel &> kernel =
      object->findKernel(options.compile.kernel);
  if (!kernel)
    return withContext(name, kernel.takeError());
  if (options.statistics)
    printStatistics(*object, outs(), options.dynamicLdsBytes.value_or(0));
  return std::make_unique<CodeObjectProgram>(name, std::move(*object), *kernel,
                                             std::move(device));
}
