//===- Launch.cpp - The C API for launches and their reports --------------===//

#include "CAPI/Wrap.h"
#include "Device/Buffers.h"
#include "Driver/SourceLaunch.h"
#include "Driver/Summary.h"
#include "Runtime/Arguments.h"
#include "Runtime/HipDevice.h"
#include "Support/Error.h"

#include "mlir/CAPI/Utils.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::pto;
using llvm::Error;
using llvm::Expected;

namespace {
/// Text for a callback that may be null.
class Output {
public:
  Output(MlirStringCallback callback, void *userData) {
    if (callback)
      stream.emplace(callback, userData).SetBufferSize(1 << 16);
  }
  ~Output() {
    if (stream)
      stream->flush();
  }

  raw_ostream *get() { return stream ? &*stream : nullptr; }

private:
  std::optional<mlir::detail::CallbackOstream> stream;
};

class Launch {
public:
  Launch(capi::Kernel &kernel, capi::OpenDevice &open,
         const MlirPTOKernelLaunch &given)
      : kernel(kernel), open(open), given(given),
        trace(given.onTrace, given.userData),
        profile(given.onProfile, given.userData),
        printed(given.onPrint, given.userData) {}

  Expected<RunReport> perform();

private:
  Error convertOptions();
  Error convertArguments();
  Expected<KernelArgument> convertArgument(size_t index);
  Expected<KernelArgument> convertArray(size_t index);
  Error replaceChangingArrays();
  Expected<RunReport> runCode();

  capi::Kernel &kernel;
  capi::OpenDevice &open;
  const MlirPTOKernelLaunch &given;
  Output trace, profile, printed;
  LaunchOptions options;
  HipOptions hipOptions;
  std::vector<KernelArgument> arguments;
  std::map<void *, Array> standIns;
};
} // namespace

Error Launch::convertOptions() {
  if (Error error = checkRequests(
          open.kind, {.trace = trace.get() != nullptr,
                      .profile = profile.get() != nullptr,
                      .memoryLatency = given.memoryLatency != nullptr,
                      .onlyWorkgroups = given.numOnlyWorkgroups != 0,
                      .predict = given.mode == MlirPTOLaunchPredict,
                      .chipModel = given.chipModel.length != 0}))
    return error;
  hipOptions.stream = given.stream;
  hipOptions.isTrial = given.mode == MlirPTOLaunchMeasure;
  if (hipOptions.isTrial && open.kind != DeviceKind::Hip)
    return makeError("only a GPU has a time to measure");

  options.grid = capi::convertExtents(given.grid);
  options.workgroup = capi::convertWorkgroup(given.workgroup);
  options.dynamicLdsBytes = given.dynamicLdsBytes;
  options.seed = given.seed;
  options.stepLimit = given.stepLimit;
  options.threads = given.threads;
  options.printed = printed.get();
  for (intptr_t i = 0; i < given.numOnlyWorkgroups; ++i)
    options.onlyWorkgroups.push_back(std::to_array(given.onlyWorkgroups[i]));
  if (given.onProgress)
    options.progress = [this](uint64_t finished, uint64_t total) {
      return given.onProgress(finished, total, given.userData);
    };

  options.disabledChecks = open.disabledChecks;
  if (given.disabledChecks.length != 0)
    for (StringRef name : llvm::split(unwrap(given.disabledChecks), ',')) {
      Expected<Check> check = parseCheck(name);
      if (!check)
        return check.takeError();
      options.disabledChecks.insert(*check);
    }

  options.countRepeatedStores = given.countsTime;
  if (given.countsTime || trace.get() || profile.get() || given.memoryLatency)
    options.timing = {.trace = trace.get(), .profile = profile.get()};
  if (given.memoryLatency)
    options.timing->memoryLatency = *given.memoryLatency;
  if (given.mode == MlirPTOLaunchPredict)
    options.prediction.emplace();
  if (given.chipModel.length == 0)
    return Error::success();
  return withContext("the chip's model",
                     parseChipModel(unwrap(given.chipModel))
                         .moveInto(options.prediction->parameters));
}

Expected<KernelArgument> Launch::convertArray(size_t index) {
  const MlirPTOKernelArgument &array = given.arguments[index];
  const Parameter &parameter = kernel.signature.parameters[index];
  if (parameter.kind != Parameter::Kind::Buffer)
    return makeError("the kernel takes a number here, not an array");
  if (array.elementType.length != 0)
    if (Error error = checkElementType(unwrap(array.elementType), parameter))
      return error;

  HipOptions::Use &use = hipOptions.uses[index];
  use = {.isOnGpu = array.kind == MlirPTOKernelArgumentGpuArray,
         .isWritten = kernel.uses.written[index]};
  if (array.isReadOnly && use.isWritten && !options.prediction)
    return makeError("the array is read-only, but the kernel writes to it");
  if (use.isOnGpu && open.kind != DeviceKind::Hip && !options.prediction)
    return makeError("the array is on a GPU, so the device must be hip");
  if (use.isOnGpu && reinterpret_cast<uintptr_t>(array.data) % 4 != 0)
    return makeError("the array's address is not a multiple of 4 bytes; pass "
                     "the array that it is a part of, and an offset");
  return Buffer{array.data, array.size};
}

Expected<KernelArgument> Launch::convertArgument(size_t index) {
  const MlirPTOKernelArgument &argument = given.arguments[index];
  if (argument.kind == MlirPTOKernelArgumentArray ||
      argument.kind == MlirPTOKernelArgumentGpuArray)
    return convertArray(index);

  const Parameter &parameter = kernel.signature.parameters[index];
  StringRef bytes(static_cast<const char *>(argument.data), argument.size);
  OwnedArgument value = ScalarBytes(bytes.bytes_begin(), bytes.bytes_end());
  if (argument.kind == MlirPTOKernelArgumentNumber &&
      parameter.kind == Parameter::Kind::Value)
    if (Error error = makeScalar(bytes, parameter).moveInto(value))
      return error;
  if (Error error = bindArgument(value, parameter))
    return error;
  return borrow(value);
}

Error Launch::convertArguments() {
  ArrayRef<Parameter> parameters = kernel.signature.parameters;
  if (given.numArguments != std::ssize(parameters))
    return kernel.blame(
        std::nullopt, describeWrongCount(kernel.signature, given.numArguments));
  hipOptions.uses.resize(parameters.size());
  for (auto [index, parameter] : llvm::enumerate(parameters)) {
    Expected<KernelArgument> argument = convertArgument(index);
    if (!argument) {
      std::string name =
          parameter.name.empty() ? "" : " ('" + parameter.name + "')";
      return kernel.blame(index,
                          llvm::formatv("argument {0}{1}: {2}", index, name,
                                        llvm::toString(argument.takeError())));
    }
    arguments.push_back(std::move(*argument));
  }
  return Error::success();
}

/// A prediction may run a part of the kernel, so it gets arrays of its own for
/// those that would change. Zeros take no memory, and serve if nothing reads.
Error Launch::replaceChangingArrays() {
  std::vector<Buffer> buffers = joinOverlapping(getBuffers(arguments));
  for (auto [buffer, use] : llvm::zip(buffers, hipOptions.uses)) {
    if (buffer.size == 0 || !(use.isWritten || use.isOnGpu) ||
        standIns.contains(buffer.data))
      continue;
    Expected<Array> zeros = Array::zeros(ElementType::U8, int64_t(buffer.size));
    if (!zeros)
      return zeros.takeError();
    bool isRead =
        llvm::any_of(kernel.uses.read.set_bits(), [&](unsigned index) {
          return buffers[index].data == buffer.data;
        });
    if (isRead && !use.isOnGpu)
      std::memcpy(zeros->getBytes().data(), buffer.data, buffer.size);
    standIns.emplace(buffer.data, std::move(*zeros));
  }
  for (auto [argument, buffer] : llvm::zip(arguments, buffers))
    if (auto found = standIns.find(buffer.data); found != standIns.end())
      std::get<Buffer>(argument).data =
          found->second.getBytes().data() + buffer.offset;
  return Error::success();
}

Expected<RunReport> Launch::runCode() {
  const emu::Kernel &entry =
      llvm::cantFail(kernel.code->findKernel(kernel.signature.name));
  if (open.kind != DeviceKind::Hip)
    return open.device->run(*kernel.code, entry, arguments, options);
  return static_cast<HipDevice &>(*open.device)
      .launch(*kernel.code, entry, arguments, options, hipOptions);
}

Expected<RunReport> Launch::perform() {
  for (auto step : {&Launch::convertOptions, &Launch::convertArguments})
    if (Error error = (this->*step)())
      return error;
  if (options.prediction)
    if (Error error = replaceChangingArrays())
      return error;
  if (!kernel.ir)
    return runCode();

  SourceLaunch checked(*kernel.ir, arguments, options);
  OrderingOptions ordering = kernel.options.ordering;
  if (Error error = checked.addFacts(ordering))
    return error;
  if (open.kind == DeviceKind::Simulator)
    return checked.diagnose(
        open.device->run(*kernel.ir, kernel.signature, arguments, options));

  if (Error error = kernel.requireCode(open.device->getChip()))
    return error;
  // The simulator cannot read a GPU's memory.
  if (llvm::none_of(hipOptions.uses, [](auto use) { return use.isOnGpu; }))
    if (Error error = checked.dryRun(*kernel.code, options))
      return error;
  return checked.diagnose(runCode());
}

MlirPTOReport mlirPTOKernelLaunch(MlirPTOKernel kernel, MlirPTODevice device,
                                  MlirPTOKernelLaunch launch) {
  Expected<RunReport> report =
      Launch(*unwrap(kernel), *unwrap(device), launch).perform();
  if (failed(unwrap(kernel)->report(report.takeError())))
    return {nullptr};
  return wrap(new RunReport(std::move(*report)));
}

void mlirPTOReportDestroy(MlirPTOReport report) { delete unwrap(report); }

double mlirPTOReportGetCounter(MlirPTOReport report, MlirStringRef name) {
  return getCounters(*unwrap(report))
      .getNumber(unwrap(name))
      .value_or(std::numeric_limits<double>::quiet_NaN());
}

void mlirPTOReportPrint(MlirPTOReport report, MlirPTOFormat format,
                        MlirStringCallback onText, void *userData) {
  std::string text =
      format == MlirPTOFormatJSON
          ? llvm::formatv("{0}",
                          llvm::json::Value(getCounters(*unwrap(report))))
          : summarize(*unwrap(report));
  onText(wrap(text), userData);
}
