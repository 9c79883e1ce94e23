//===- Summary.cpp - What pto-run says of a launch ------------------------===//

#include "Driver/Summary.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace mlir::pto;

static std::string describe(const Prediction &prediction, StringRef chip) {
  std::string text = formatv(
      "predicted to take {0:f1} us on {1}, bound by {2}; {3:P0} of the matrix "
      "roof, {4:P0} of the memory roof",
      prediction.microseconds, chip, prediction.bound, prediction.matrixShare,
      prediction.memoryShare);
  if (!prediction.whyUncalibrated.empty())
    text += "\nthe figure is uncalibrated: " + prediction.whyUncalibrated;
  return text;
}

std::string mlir::pto::summarize(const RunReport &report) {
  if (report.prediction)
    return describe(*report.prediction, report.place);
  if (!report.counters && !report.pipes && !report.milliseconds)
    return "was launched on " + report.place;
  std::string text = "ran";
  uint64_t cycles = report.pipes ? report.pipes->modelledCycles : 0;
  if (report.counters) {
    cycles = report.counters->modelledCycles;
    text += formatv(
        " {0} instructions",
        sum_of(make_second_range(report.counters->instructions), uint64_t(0)));
  }
  text += " on " + report.place;
  if (report.pipes || cycles != 0)
    text += formatv(" in {0} modelled cycles", cycles);
  if (report.milliseconds)
    text += formatv(" in {0:f4} ms (measured)", *report.milliseconds);
  return text;
}

template <typename Number>
static json::Object toObject(const std::map<std::string, Number> &numbers) {
  json::Object object;
  for (const auto &[name, number] : numbers)
    object[name] = number;
  return object;
}

json::Object mlir::pto::getCounters(const RunReport &report) {
  if (const std::optional<Prediction> &prediction = report.prediction)
    return json::Object{{"predicted_microseconds", prediction->microseconds},
                        {"bound", prediction->bound},
                        {"matrix_roof_share", prediction->matrixShare},
                        {"memory_roof_share", prediction->memoryShare},
                        {"calibrated", prediction->whyUncalibrated.empty()},
                        {"details", json::Object(prediction->details)}};
  if (const std::optional<InstructionCounters> &counters = report.counters)
    return json::Object{{"instructions", toObject(counters->instructions)},
                        {"bytes_stored", counters->bytesStored},
                        {"bytes_stored_again", counters->bytesStoredAgain},
                        {"lds_conflict_cycles", counters->ldsConflictCycles},
                        {"modelled_cycles", counters->modelledCycles},
                        {"mfma_busy", counters->mfmaBusy}};
  if (const std::optional<PipeCounters> &pipes = report.pipes)
    return json::Object{{"modelled_cycles", pipes->modelledCycles},
                        {"dependence_bound", pipes->dependenceBound},
                        {"pipe_utilization", toObject(pipes->utilization)}};
  return json::Object{{"measured_milliseconds", report.milliseconds}};
}

static std::string describeType(const Parameter &parameter) {
  if (!parameter.typeName.empty())
    return parameter.typeName;
  if (parameter.kind == Parameter::Kind::Buffer)
    return "pointer";
  return formatv("{0} bytes", parameter.size);
}

std::string mlir::pto::describeWrongCount(const Signature &kernel,
                                          size_t given) {
  size_t count = kernel.parameters.size();
  return formatv("kernel '{0}' takes {1} argument{2} ({3}), but got {4}",
                 kernel.name, count, count == 1 ? "" : "s",
                 join(map_range(kernel.parameters, describeType), ", "), given);
}

std::string mlir::pto::getWayOut(const Finding &finding) {
  if (!finding.check)
    return "";
  return formatv("if this is meant, pass --no-check={0}",
                 getName(*finding.check));
}
