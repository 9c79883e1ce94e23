//===- SourceProgram.cpp - Compiles or simulates a kernel's source --------===//

#include "Tools/Program.h"

#include "Support/Error.h"
#include "Tools/Process.h"
#include "Tools/Source.h"

using namespace mlir;
using namespace mlir::pto;

static emu::Parameter describeParameter(Type type) {
  emu::Parameter parameter;
  llvm::raw_string_ostream(parameter.typeName) << type;
  parameter.kind = type.isIntOrIndexOrFloat() ? emu::Parameter::Kind::Value
                                              : emu::Parameter::Kind::Buffer;
  parameter.size = type.isIntOrFloat()
                       ? llvm::divideCeil(type.getIntOrFloatBitWidth(), 8)
                       : 8;
  return parameter;
}

static std::map<unsigned, int64_t>
getKnownIntegers(func::FuncOp kernel, ArrayRef<emu::Argument> arguments) {
  std::map<unsigned, int64_t> known;
  for (auto [index, type] : llvm::enumerate(kernel.getArgumentTypes())) {
    const auto *bytes = std::get_if<emu::Value>(&arguments[index]);
    if (!bytes || !type.isIntOrIndex() || bytes->size() > 8)
      continue;
    uint64_t bits = getBits(*bytes);
    known[index] = type.isUnsignedInteger()
                       ? int64_t(bits)
                       : llvm::SignExtend64(bits, bytes->size() * 8);
  }
  return known;
}

namespace {
class SourceProgram final : public Program {
public:
  SourceProgram(StringRef fileName, std::unique_ptr<Source> source,
                func::FuncOp kernel, std::unique_ptr<Device> device,
                const RunToolOptions &options)
      : fileName(fileName), source(std::move(source)), kernel(kernel),
        name(kernel.getName()),
        parameters(
            llvm::map_to_vector(kernel.getArgumentTypes(), describeParameter)),
        device(std::move(device)), options(options) {}

  StringRef getKernelName() const override { return name; }
  ArrayRef<emu::Parameter> getParameters() const override { return parameters; }

  llvm::Error blame(std::optional<unsigned> index,
                    const Twine &message) override {
    Location loc =
        index ? kernel.getArgument(*index).getLoc() : kernel.getLoc();
    emitError(isa<UnknownLoc>(loc) ? kernel.getLoc() : loc, message);
    return makeDiagnosedError();
  }

  llvm::Expected<Outcome> run(ArrayRef<emu::Argument> arguments,
                              const emu::LaunchOptions &launch) override {
    if (launch.grid[1] != 1 || launch.grid[2] != 1)
      return blame(std::nullopt,
                   "the blocks of a PTO kernel have one index, so "
                   "the grid is one number");
    OrderingOptions ordering = options.compile.ordering;
    ordering.knownArguments = getKnownIntegers(kernel, arguments);
    ordering.blockCount = launch.grid[0];
    if (failed(checkAssumptions(kernel, ordering)))
      return makeDiagnosedError();
    return device ? compileAndRun(arguments, launch, std::move(ordering))
                  : simulateKernel(kernel, arguments, launch, options);
  }

private:
  FailureOr<std::string> compileFor(OrderingOptions ordering) {
    Progress progress("compiling");
    CompileOptions compileOptions = options.compile;
    compileOptions.kernel = name;
    compileOptions.ordering = std::move(ordering);
    if (std::string chip = options.chip.value_or(device->getChip());
        !chip.empty())
      compileOptions.lowering.chip = chip;
    return compile(source->getModule(), compileOptions);
  }

  llvm::Expected<Outcome> compileAndRun(ArrayRef<emu::Argument> arguments,
                                        const emu::LaunchOptions &launch,
                                        OrderingOptions ordering) {
    FailureOr<std::string> code = compileFor(std::move(ordering));
    if (failed(code))
      return makeDiagnosedError();
    auto program = loadCodeObjectProgram(llvm::MemoryBufferRef(*code, fileName),
                                         std::move(device), options);
    if (!program)
      return program.takeError();
    llvm::Expected<Outcome> outcome = (*program)->run(arguments, launch);
    if (outcome)
      return outcome;
    std::string message = llvm::toString(outcome.takeError());
    StringRef cause = message;
    cause.consume_front(fileName + ": ");
    InFlightDiagnostic diagnostic = emitError(kernel.getLoc(), cause);
    uint64_t block = 0;
    if (cause.contains("[emu-out-of-bounds]") &&
        !cause.rsplit("workgroup (").second.consumeInteger(10, block))
      noteFaultyOp(*diagnostic.getUnderlyingDiagnostic(), kernel, arguments,
                   block, launch.grid[0]);
    else if (cause.contains("[emu-"))
      diagnostic.attachNote()
          << "--device=sim reports a fault of the kernel at its op";
    return makeDiagnosedError();
  }

  std::string fileName;
  std::unique_ptr<Source> source;
  func::FuncOp kernel;
  std::string name;
  SmallVector<emu::Parameter, 0> parameters;
  std::unique_ptr<Device> device;
  const RunToolOptions &options;
};
} // namespace

llvm::Expected<std::unique_ptr<Program>>
pto::loadSourceProgram(llvm::MemoryBufferRef file,
                       std::unique_ptr<Device> device,
                       const RunToolOptions &options) {
  auto source = Source::parse(file);
  if (!source)
    return source.takeError();
  func::FuncOp kernel =
      selectKernel((*source)->getModule(), options.compile.kernel);
  if (!kernel)
    return makeDiagnosedError();
  return std::make_unique<SourceProgram>(file.getBufferIdentifier(),
                                         std::move(*source), kernel,
                                         std::move(device), options);
}
