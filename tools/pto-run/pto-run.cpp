//===- pto-run.cpp - Runs a kernel and checks its results -----------------===//

#include "Tools/Flags.h"
#include "Tools/Process.h"
#include "Tools/RunTool.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir::pto;
namespace cl = llvm::cl;

namespace {
/// Reads `X[,Y[,Z]]`. What is left out is `Omitted`, which is also the least.
template <uint32_t Omitted>
struct Dim3Parser : cl::basic_parser<Dim3> {
  using basic_parser::basic_parser;

  bool parse(cl::Option &option, llvm::StringRef, llvm::StringRef text,
             Dim3 &result) {
    llvm::SmallVector<llvm::StringRef> parts;
    text.split(parts, ',');
    result.fill(Omitted);
    bool isValid = parts.size() <= result.size();
    for (auto [part, entry] : llvm::zip(parts, result))
      isValid &= !part.trim().getAsInteger(10, entry) && entry >= Omitted;
    return !isValid &&
           option.error("'" + text + "' is not one to three numbers from " +
                        llvm::Twine(Omitted) +
                        " to 4294967295, as in 4 or 4,2");
  }

  llvm::StringRef getValueName() const override { return "X[,Y[,Z]]"; }
};

struct ArgumentFileParser : cl::basic_parser<ArgumentFile> {
  using basic_parser::basic_parser;

  bool parse(cl::Option &option, llvm::StringRef, llvm::StringRef text,
             ArgumentFile &result) {
    auto [index, path] = text.split(':');
    result.path = path;
    return (index.getAsInteger(10, result.index) || path.empty()) &&
           option.error("'" + text +
                        "' is not an argument's index and a file, as in "
                        "2:c.npy");
  }

  llvm::StringRef getValueName() const override { return "INDEX:FILE.npy"; }
};

struct CheckParser : cl::basic_parser<Check> {
  using basic_parser::basic_parser;

  bool parse(cl::Option &option, llvm::StringRef, llvm::StringRef text,
             Check &result) {
    llvm::Error error = parseCheck(text).moveInto(result);
    return error && option.error(llvm::toString(std::move(error)));
  }

  llvm::StringRef getValueName() const override { return "NAME,..."; }
};
} // namespace

template <typename T>
static std::optional<T> ifGiven(const cl::opt<T> &flag) {
  return flag.getNumOccurrences() ? std::optional(flag.getValue())
                                  : std::nullopt;
}

template <typename T, typename Parser>
static std::optional<T> lastOf(const cl::list<T, bool, Parser> &flag) {
  return flag.empty() ? std::nullopt : std::optional(*std::prev(flag.end()));
}

int main(int argc, char **argv) {
  ToolProcess process(argc, argv);
  CompileFlags compileFlags;
  cl::OptionCategory runCategory("Launch"), emulatorCategory("Emulator");
  cl::cat run(runCategory), emulator(emulatorCategory);

  cl::opt<std::string> input(
      cl::Positional, cl::Required,
      cl::desc("<kernels.mlir, kernel.hsaco or launch.json>"));
  cl::opt<DeviceKind> device(
      "device", cl::desc("Where to run"),
      cl::values(clEnumValN(DeviceKind::Emulator, "emu",
                            "The AMDGPU emulator (default)"),
                 clEnumValN(DeviceKind::Simulator, "sim",
                            "The simulator of PTO's pipes"),
                 clEnumValN(DeviceKind::Hip, "hip", "An AMD GPU")),
      cl::init(DeviceKind::Emulator), run);
  cl::list<Dim3, bool, Dim3Parser<1>> grid(
      "grid", cl::desc("The number of blocks (default: 1)"), run);
  cl::list<Dim3, bool, Dim3Parser<1>> workgroup(
      "workgroup", cl::desc("Work-items, if a code object leaves them open"),
      run);
  cl::opt<unsigned> dynamicLds(
      "dynamic-lds", cl::desc("LDS beyond what a code object declares"),
      cl::value_desc("bytes"), run);
  cl::list<std::string> arguments(
      "arg",
      cl::desc("The next kernel argument: a .npy file, a number, "
               "zeros:64x64xbf16, random:64x64xbf16, same:0 or null"),
      cl::value_desc("value"), run);
  cl::list<ArgumentFile, bool, ArgumentFileParser> saves(
      "save", cl::desc("Write an array after the run; indices start at 0"),
      run);
  cl::list<ArgumentFile, bool, ArgumentFileParser> expects(
      "expect", cl::desc("Fail unless an array ends up equal to this one"),
      run);
  cl::opt<double> rtol("rtol", cl::desc("Relative tolerance (default: 0)"),
                       run);
  cl::opt<double> atol("atol", cl::desc("Absolute tolerance (default: 0)"),
                       run);
  std::string checksHelp =
      "Turn these checks off: " +
      llvm::join(llvm::map_range(getAllChecks(),
                                 [](Check check) { return getName(check); }),
                 ", ");
  cl::list<Check, bool, CheckParser> disabledChecks(
      "no-check", cl::desc(checksHelp), cl::CommaSeparated, run);
  cl::opt<uint64_t> seed(
      "seed", cl::desc("Seeds random arrays and the simulator's schedule"),
      cl::value_desc("N"), run);
  cl::opt<std::string> counters(
      "counters", cl::desc("Write instruction counts and modelled cycles"),
      cl::value_desc("file.json"), run);
  cl::opt<std::string> trace("trace", cl::desc("Write a timeline for Perfetto"),
                             cl::value_desc("file.json"), run);
  cl::opt<uint64_t> stepLimit(
      "step-limit", cl::desc("Stop a block that runs more steps than this"),
      cl::value_desc("N"), run);
  cl::opt<unsigned> threads(
      claimFlagName("threads"),
      cl::desc("Host threads at most (default: one a core)"),
      cl::value_desc("N"), run);

  cl::list<Dim3, bool, Dim3Parser<0>> onlyWorkgroups(
      "only-workgroup",
      cl::desc("Run just this workgroup of the grid; may be repeated"), run);
  cl::opt<unsigned> memoryLatency(
      "memory-latency", cl::desc("For the timing model (default: 500)"),
      cl::value_desc("cycles"), emulator);
  cl::opt<std::string> profile(
      "profile", cl::desc("Write the code with executions and stall cycles"),
      cl::value_desc("file"), emulator);
  cl::opt<bool> predict(
      "predict", cl::desc("Predict the time on a GPU, in place of a run"),
      emulator);
  cl::opt<std::string> chipModel("chip-model",
                                 cl::desc("Fitted parameters for --predict"),
                                 cl::value_desc("file.json"), emulator);

  parseCommandLine(argc, argv, "Runs a PTO kernel or an AMDGPU code object\n",
                   {&runCategory, &emulatorCategory, &compileFlags.category});

  RunToolOptions options;
  options.input = input;
  options.compile = compileFlags.getOptions();
  options.chip = ifGiven(compileFlags.chip);
  options.statistics = compileFlags.statistics;
  options.device = device;
  options.grid = lastOf(grid);
  options.workgroup = lastOf(workgroup);
  options.dynamicLdsBytes = ifGiven(dynamicLds);
  options.arguments.assign(arguments.begin(), arguments.end());
  options.saves.assign(saves.begin(), saves.end());
  options.expects.assign(expects.begin(), expects.end());
  options.relativeTolerance = ifGiven(rtol);
  options.absoluteTolerance = ifGiven(atol);
  options.seed = seed;
  for (Check check : disabledChecks)
    options.disabledChecks.insert(check);
  options.counters = ifGiven(counters);
  options.trace = ifGiven(trace);
  options.profile = ifGiven(profile);
  options.stepLimit = ifGiven(stepLimit);
  options.threads = threads;
  options.onlyWorkgroups.assign(onlyWorkgroups.begin(), onlyWorkgroups.end());
  options.memoryLatency = ifGiven(memoryLatency);
  options.predict = predict;
  options.chipModel = ifGiven(chipModel);
  return reportResult(runRunTool(options));
}
