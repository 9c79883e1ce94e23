//===- CodeObjectProgram.cpp - Launches machine code ----------------------===//

#include "Tools/Program.h"

#include "Driver/Statistics.h"
#include "Driver/Summary.h"
#include "Support/Error.h"
#include "Tools/Process.h"

#include "llvm/Support/WithColor.h"

using namespace llvm;
using namespace mlir::pto;

namespace {
class CodeObjectProgram final : public Program {
public:
  CodeObjectProgram(StringRef fileName, emu::CodeObject object,
                    const emu::Kernel &kernel, Device &device)
      : fileName(fileName), object(std::move(object)), kernel(kernel),
        device(device) {}

  const Signature &getSignature() const override { return kernel; }

  Error blame(std::optional<unsigned>, const Twine &message) override {
    return createStringError(fileName + ": " + message);
  }

  Expected<RunReport> run(ArrayRef<KernelArgument> arguments,
                          const LaunchOptions &launch) override {
    if (!launch.workgroup && !kernel.requiredWorkgroup)
      WithColor::note() << formatv(
          "kernel '{0}' states no workgroup size, so it gets its largest, {1} "
          "work-items; choose another with --workgroup\n",
          kernel.name, kernel.maxWorkgroupSize);
    Progress progress("running");
    Expected<RunReport> report =
        device.run(object, kernel, arguments, progress.watch(launch));
    if (report)
      return report;
    return withContext(
        fileName,
        handleErrors(report.takeError(), [](const LaunchFault &fault) {
          std::string wayOut = getWayOut(fault.getFindings().front());
          return createStringError(fault.message() +
                                   (wayOut.empty() ? "" : "\n" + wayOut));
        }));
  }

private:
  std::string fileName;
  emu::CodeObject object;
  const emu::Kernel &kernel;
  Device &device;
};
} // namespace

Expected<emu::CodeObject>
mlir::pto::loadCodeObject(MemoryBufferRef file, const Device &device,
                          const RunToolOptions &options) {
  StringRef name = file.getBufferIdentifier();
  if (device.getExecutableKind() != Executable::Kind::CodeObject)
    return makeError("'{0}' is a code object, and the simulator runs source; "
                     "use --device=emu or give the .mlir file",
                     name);
  Expected<emu::CodeObject> object = emu::CodeObject::load(file.getBuffer());
  if (!object)
    return withContext(name, object.takeError());
  for (const std::string &chip : {options.chip.value_or(""), device.getChip()})
    if (!chip.empty() && chip != object->getChip())
      return makeError("'{0}' holds code for {1}, not for {2}", name,
                       object->getChip(), chip);
  if (Error error = object->findKernel(options.compile.kernel).takeError())
    return withContext(name, std::move(error));
  if (options.statistics)
    printStatistics(*object, outs(), options.dynamicLdsBytes.value_or(0));
  return object;
}

Expected<std::unique_ptr<Program>>
mlir::pto::loadCodeObjectProgram(MemoryBufferRef file, Device &device,
                                 const RunToolOptions &options) {
  Expected<emu::CodeObject> object = loadCodeObject(file, device, options);
  if (!object)
    return object.takeError();
  return std::make_unique<CodeObjectProgram>(
      file.getBufferIdentifier(), *object,
      cantFail(object->findKernel(options.compile.kernel)), device);
}
