//===- SourceProgram.cpp - Compiles or simulates a kernel's source --------===//

#include "Tools/Program.h"

#include "Driver/SourceLaunch.h"
#include "Tools/Process.h"
#include "Tools/SourceFile.h"

using namespace mlir;
using namespace mlir::pto;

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
    return blameParameter(kernel, index, message);
  }

  llvm::Expected<RunReport> run(ArrayRef<KernelArgument> arguments,
                                const LaunchOptions &launch) override;

private:
  llvm::Expected<emu::CodeObject> compileFor(OrderingOptions ordering);

  std::string fileName;
  std::unique_ptr<Source> source;
  func::FuncOp kernel;
  sim::KernelIR ir;
  Device &device;
  const RunToolOptions &options;
};
} // namespace

llvm::Expected<RunReport> SourceProgram::run(ArrayRef<KernelArgument> arguments,
                                             const LaunchOptions &launch) {
  SourceLaunch checked(ir, arguments, launch);
  OrderingOptions ordering = options.compile.ordering;
  if (llvm::Error error = checked.addFacts(ordering))
    return error;

  std::optional<emu::CodeObject> object;
  const Executable *executable = &ir;
  if (device.getExecutableKind() != ir.getKind()) {
    if (llvm::Error error = compileFor(std::move(ordering)).moveInto(object))
      return error;
    executable = &*object;
    Progress progress("checking");
    if (llvm::Error error = checked.dryRun(*object, progress.watch(launch)))
      return error;
  }
  Progress progress("running");
  return checked.diagnose(device.run(*executable, getSignature(), arguments,
                                     progress.watch(launch)));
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

llvm::Expected<std::unique_ptr<Program>>
pto::loadSourceProgram(llvm::MemoryBufferRef file, Device &device,
                       const RunToolOptions &options) {
  auto source = parseSourceFile(file);
  if (!source)
    return source.takeError();
  func::FuncOp kernel =
      selectKernel((*source)->getModule(), options.compile.kernel);
  if (!kernel)
    return makeDiagnosedError();
  return std::make_unique<SourceProgram>(
      file.getBufferIdentifier(), std::move(*source), kernel, device, options);
}
