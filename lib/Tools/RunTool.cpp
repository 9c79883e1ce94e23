//===- RunTool.cpp - The work of pto-run ----------------------------------===//

#include "Tools/RunTool.h"

#include "Driver/Summary.h"
#include "Runtime/LaunchFile.h"
#include "Support/Error.h"
#include "Support/Input.h"
#include "Tools/Outputs.h"
#include "Tools/Program.h"
#include "Tools/SourceFile.h"
#include "pto/Runtime/Device.h"
#include "pto/Simulator/Device.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

using namespace llvm;
using namespace mlir::pto;

static bool isLaunchFile(MemoryBufferRef file) {
  if (sys::path::extension(file.getBufferIdentifier())
          .equals_insensitive(".json"))
    return true;
  std::string start = decodeText(file.getBuffer().take_front(256));
  StringRef text = StringRef(start).ltrim();
  return text.consume_front("{") && text.ltrim().starts_with("\"");
}

static Error checkOptions(const RunToolOptions &options) {
  for (auto tolerance : {options.relativeTolerance, options.absoluteTolerance})
    if (tolerance && !(*tolerance >= 0))
      return makeError("--rtol and --atol cannot be negative or NaN");
  if (options.stepLimit == 0u)
    return makeError("--step-limit must be at least 1");

  return checkRequests(options.device,
                       {.save = !options.saves.empty(),
                        .expect = !options.expects.empty(),
                        .trace = options.trace.has_value(),
                        .profile = options.profile.has_value(),
                        .memoryLatency = options.memoryLatency.has_value(),
                        .onlyWorkgroups = !options.onlyWorkgroups.empty(),
                        .predict = options.predict,
                        .chipModel = options.chipModel.has_value()});
}

static Expected<std::map<std::string, double>>
readChipModel(const std::string &path) {
  Expected<std::unique_ptr<MemoryBuffer>> file = readInput(path);
  if (!file)
    return file.takeError();
  auto parameters = parseChipModel((*file)->getBuffer());
  if (!parameters)
    return withContext(path, parameters.takeError());
  return parameters;
}

static Expected<std::unique_ptr<Device>> openDevice(DeviceKind kind) {
  if (kind == DeviceKind::Hip)
    return createHipDevice();
  return kind == DeviceKind::Simulator ? createSimulatorDevice()
                                       : createEmulatorDevice();
}

namespace {
/// One run of the tool. All that can be found wrong beforehand is, so that no
/// long run is lost to a slip on the command line.
class Run {
public:
  explicit Run(RunToolOptions options) : options(std::move(options)) {}

  Error perform() {
    for (auto step : {&Run::loadProgram, &Run::makeArguments, &Run::loadChecks,
                      &Run::openOutputs, &Run::launch, &Run::check, &Run::save})
      if (Error error = (this->*step)())
        return error;
    return Error::success();
  }

private:
  raw_ostream &getConsole() {
    return outputs.takesStandardOutput() ? errs() : outs();
  }
  struct Comparison {
    unsigned index;
    std::string path;
    Array expected;
    Tolerance tolerance;
  };

  Error loadProgram();
  Error applyLaunchFile(MemoryBufferRef file);
  Error makeArguments();
  Error loadChecks();
  Error addCheck(unsigned index, const std::string &path, Tolerance tolerance);
  Error openOutputs();
  Error launch();
  Error check();
  Error save();

  Expected<Array &> findArray(unsigned index, StringRef flag);

  RunToolOptions options;
  std::optional<LaunchFile> launchFile;
  std::string launchFolder;
  std::unique_ptr<Device> device;
  std::unique_ptr<Program> program;
  std::vector<OwnedArgument> arguments;
  std::vector<Comparison> checks;

  Outputs outputs;
  std::vector<std::pair<const Array *, raw_ostream *>> saves;
  raw_ostream *counters = nullptr, *trace = nullptr, *profile = nullptr;
  /// Printed at the end, and only if all went well.
  std::string summary;
};
} // namespace

Error Run::applyLaunchFile(MemoryBufferRef file) {
  if (!options.arguments.empty())
    return makeError("--arg cannot be used with a launch file, which lists the "
                     "arguments itself");
  Expected<LaunchFile> parsed =
      parseLaunchFile(file.getBuffer(), file.getBufferIdentifier());
  if (!parsed)
    return parsed.takeError();
  launchFile = std::move(*parsed);
  launchFolder = sys::path::parent_path(options.input);

  if (options.compile.kernel.empty())
    options.compile.kernel = launchFile->kernel;
  if (!options.chip && !launchFile->target.empty())
    options.chip = launchFile->target;
  if (!options.grid)
    options.grid = launchFile->grid;
  if (!options.workgroup)
    options.workgroup = launchFile->workgroup;
  if (!options.dynamicLdsBytes)
    options.dynamicLdsBytes = launchFile->dynamicLdsBytes;
  for (Check check : launchFile->disabledChecks)
    options.disabledChecks.insert(check);
  return Error::success();
}

Error Run::loadProgram() {
  Expected<std::unique_ptr<MemoryBuffer>> file = readInput(options.input);
  if (!file)
    return file.takeError();
  outputs.protect(options.input);
  if (options.chipModel)
    outputs.protect(*options.chipModel);
  if (isLaunchFile(**file)) {
    if (Error error = applyLaunchFile(**file))
      return error;
    std::string path = resolvePath(launchFolder, launchFile->codeObject);
    outputs.protect(path);
    file = readInput(path);
    if (!file)
      return withContext(options.input, file.takeError());
  }

  if (Error error = openDevice(options.device).moveInto(device))
    return error;
  auto load = isCodeObject(**file) ? loadCodeObjectProgram : loadSourceProgram;
  return load(**file, *device, options).moveInto(program);
}

Error Run::makeArguments() {
  ArrayRef<Parameter> parameters = program->getSignature().parameters;
  size_t given =
      launchFile ? launchFile->arguments.size() : options.arguments.size();
  if (given != parameters.size())
    return program->blame(
        std::nullopt,
        formatv("{0}; give one {1} for each",
                describeWrongCount(program->getSignature(), given),
                launchFile ? "entry of 'args'" : "--arg"));

  for (auto [index, parameter] : enumerate(parameters)) {
    // Arrays of one shape must not come out equal.
    uint64_t seed = options.seed * 0x9E3779B97F4A7C15 + index;
    Expected<OwnedArgument> argument =
        launchFile ? makeArgument(launchFile->arguments[index], parameter,
                                  launchFolder, arguments)
                   : makeArgument(options.arguments[index], parameter, seed,
                                  arguments);
    if (argument) {
      arguments.push_back(std::move(*argument));
      continue;
    }
    if (launchFile)
      return withContext(formatv("{0}: 'args[{1}]'", options.input, index),
                         argument.takeError());
    return program->blame(index, formatv("argument {0} (--arg={1}): {2}", index,
                                         options.arguments[index],
                                         toString(argument.takeError())));
  }
  return Error::success();
}

Expected<Array &> Run::findArray(unsigned index, StringRef flag) {
  if (index >= arguments.size())
    return makeError(
        "{0} names argument {1}, but kernel '{2}' has {3}, counted "
        "from 0",
        flag, index, program->getSignature().name, arguments.size());
  if (Array *array = getArray(arguments[index]))
    return *array;
  return makeError("{0} names argument {1}, which is not an array", flag,
                   index);
}

Error Run::addCheck(unsigned index, const std::string &path,
                    Tolerance tolerance) {
  Expected<Array &> actual = findArray(index, "--expect");
  if (!actual)
    return actual.takeError();
  Expected<Array> expected =
      loadExpected(path, *actual, program->getSignature().parameters[index]);
  if (!expected)
    return expected.takeError();
  outputs.protect(path);
  checks.push_back({index,
                    path,
                    std::move(*expected),
                    {options.relativeTolerance.value_or(tolerance.relative),
                     options.absoluteTolerance.value_or(tolerance.absolute)}});
  return Error::success();
}

Error Run::loadChecks() {
  if (launchFile && !options.predict)
    for (auto [index, argument] : enumerate(launchFile->arguments))
      if (!argument.expected.empty())
        if (Error error =
                addCheck(index, resolvePath(launchFolder, argument.expected),
                         argument.tolerance))
          return error;
  for (const ArgumentFile &expect : options.expects)
    if (Error error = addCheck(expect.index, expect.path, {}))
      return error;
  return Error::success();
}

Error Run::openOutputs() {
  for (const ArgumentFile &save : options.saves) {
    Expected<Array &> array = findArray(save.index, "--save");
    if (!array)
      return array.takeError();
    Expected<raw_ostream *> stream = outputs.open(save.path);
    if (!stream)
      return stream.takeError();
    saves.emplace_back(&*array, *stream);
  }
  for (auto [path, stream] : {std::pair(&options.counters, &counters),
                              std::pair(&options.trace, &trace),
                              std::pair(&options.profile, &profile)})
    if (*path)
      if (Error error = outputs.open(**path).moveInto(*stream))
        return error;
  return Error::success();
}

Error Run::launch() {
  LaunchOptions launch;
  launch.grid = options.grid.value_or(launch.grid);
  launch.workgroup = options.workgroup;
  launch.dynamicLdsBytes = options.dynamicLdsBytes.value_or(0);
  launch.onlyWorkgroups = options.onlyWorkgroups;
  launch.stepLimit = options.stepLimit.value_or(0);
  launch.seed = options.seed;
  launch.disabledChecks = options.disabledChecks;
  launch.threads = options.threads;
  launch.printed = &getConsole();
  launch.countRepeatedStores = counters != nullptr;
  if (counters || trace || profile || options.memoryLatency) {
    TimingOptions timing{.trace = trace, .profile = profile};
    timing.memoryLatency = options.memoryLatency.value_or(timing.memoryLatency);
    launch.timing = timing;
  }
  if (options.predict)
    launch.prediction.emplace();
  if (options.chipModel)
    if (Error error = readChipModel(*options.chipModel)
                          .moveInto(launch.prediction->parameters))
      return error;

  Expected<RunReport> outcome =
      program->run(map_to_vector(arguments, borrow), launch);
  if (!outcome)
    return outcome.takeError();
  if (counters)
    *counters << formatv("{0:2}\n", json::Value(getCounters(*outcome)));
  summary =
      formatv("{0}: {1}\n", program->getSignature().name, summarize(*outcome));
  return Error::success();
}

Error Run::check() {
  Error errors = Error::success();
  for (const Comparison &check : checks) {
    errors = joinErrors(std::move(errors),
                        withContext(formatv("argument {0} does not match {1}",
                                            check.index, check.path),
                                    compare(*getArray(arguments[check.index]),
                                            check.expected, check.tolerance)));
    summary += formatv("argument {0} matches {1}\n", check.index, check.path);
  }
  return errors;
}

Error Run::save() {
  for (auto [array, stream] : saves)
    array->writeNpy(*stream);
  raw_ostream &console = getConsole();
  if (Error error = outputs.commit())
    return error;
  console << summary;
  return Error::success();
}

Error mlir::pto::runRunTool(const RunToolOptions &options) {
  if (Error error = checkOptions(options))
    return error;
  return Run(options).perform();
}
