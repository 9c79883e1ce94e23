//===- Recorder.cpp - Where the modelled cycles go ------------------------===//

#include "Timing/Recorder.h"

#include "llvm/Support/FormatVariadic.h"

#include <map>
#include <numeric>

using namespace llvm;
using namespace mlir::pto::emu;

static constexpr std::array<StringRef, kStalls> kStallNames = {
    "issuing",      "issue-slot",  "vector-alu", "matrix-pipe", "lds-queue",
    "memory-queue", "memory-wait", "lds-wait",   "scalar-wait", "barrier"};

/// Viewers take an id of 0 for the idle task.
static constexpr unsigned kProcessId = 1, kFirstTrackId = 1;

void Recorder::Totals::add(const Totals &other) {
  executions += other.executions;
  conflictCycles += other.conflictCycles;
  for (auto [sum, more] : zip(cycles, other.cycles))
    sum += more;
}

uint64_t Recorder::Totals::countCycles() const {
  return std::accumulate(cycles.begin(), cycles.end(), uint64_t(0));
}

StringRef Recorder::Totals::getMainStall() const {
  const uint64_t *most = max_element(ArrayRef(cycles).drop_front());
  return *most ? kStallNames[most - cycles.data()] : "-";
}

Recorder::Recorder(const Program &program, const TimingOptions &options)
    : program(program), options(options) {
  if (options.profile)
    totals.resize(program.instructions.size());
  if (!options.trace)
    return;
  trace.emplace(*options.trace);
  trace->objectBegin();
  trace->attributeBegin("traceEvents");
  trace->arrayBegin();
}

void Recorder::startWave(unsigned track, unsigned simd) {
  if (!trace)
    return;
  openSpans.resize(std::max<size_t>(openSpans.size(), track + 1));
  if (openSpans[track])
    return;
  openSpans[track].emplace();
  trace->value(json::Object{
      {"name", "thread_name"},
      {"ph", "M"},
      {"pid", kProcessId},
      {"tid", kFirstTrackId + track},
      {"args",
       json::Object{{"name", formatv("wave {0} (SIMD {1})", track, simd)}}},
  });
}

void Recorder::writeSpan(unsigned track) {
  const Span &span = *openSpans[track];
  if (span.begin == span.end)
    return;
  // Viewers take the times for microseconds; they are cycles.
  trace->object([&] {
    trace->attribute("name", span.name);
    trace->attribute("cat", span.isStall ? "stall" : "instruction");
    trace->attribute("ph", "X");
    trace->attribute("pid", kProcessId);
    trace->attribute("tid", kFirstTrackId + track);
    trace->attribute("ts", span.begin);
    trace->attribute("dur", span.end - span.begin);
    trace->attributeObject("args", [&] {
      trace->attribute("address", formatv("{0:x}", span.first->address));
      if (const SourceLine &source = span.first->source) {
        trace->attribute("file", StringRef(source.file));
        trace->attribute("line", source.line);
      }
    });
  });
}

void Recorder::record(unsigned track, const Step &step, Stall stall,
                      uint64_t time, unsigned cycles) {
  bool isStall = stall != Stall::None;
  if (options.profile) {
    Totals &total = totals[step.instruction];
    total.cycles[unsigned(stall)] += cycles;
    total.executions += !isStall;
    total.conflictCycles += isStall ? 0 : step.conflictCycles;
  }
  if (!trace)
    return;
  const Instruction &inst = program.instructions[step.instruction];
  StringRef name = isStall ? kStallNames[unsigned(stall)] : inst.getMnemonic();
  Span &span = *openSpans[track];
  if (span.name != name || span.end != time ||
      span.first->source != inst.source) {
    writeSpan(track);
    span = {name, isStall, &inst, time};
  }
  span.end = time + cycles;
}

void Recorder::writeLines(raw_ostream &os, uint64_t allCycles) const {
  std::map<SourceLine, Totals> sums;
  for (auto [inst, total] : zip(program.instructions, totals))
    if (inst.source && total.executions)
      sums[inst.source].add(total);
  if (sums.empty())
    return;
  std::vector<std::pair<SourceLine, Totals>> lines(sums.begin(), sums.end());
  sort(lines, [](const auto &a, const auto &b) {
    return std::pair(b.second.countCycles(), a.first) <
           std::pair(a.second.countCycles(), b.first);
  });

  static constexpr const char *kRow = "{0,12} {1,7} {2,8} {3,-12} {4,9}  {5}\n";
  os << "\n"
     << formatv(kRow, "cycles", "share", "runs", "mostly on", "conflicts",
                "source line");
  for (const auto &[source, sum] : lines)
    os << formatv(kRow, sum.countCycles(),
                  formatv("{0:P1}", double(sum.countCycles()) / allCycles),
                  sum.executions, sum.getMainStall(), sum.conflictCycles,
                  source.str());
}

void Recorder::writeProfile(raw_ostream &os, const Counters &counters) const {
  os << formatv("{0} modelled cycles, MFMA busy {1:P1}, {2} LDS conflict "
                "cycles\n\nCycles of all waves:\n",
                counters.modelledCycles, counters.mfmaBusy,
                counters.ldsConflictCycles);
  Totals sums;
  for (const Totals &total : totals)
    sums.add(total);
  uint64_t all = sums.countCycles();
  for (auto [name, sum] : zip(kStallNames, sums.cycles))
    if (sum)
      os << formatv("  {0,-13} {1,12} {2,7:P1}\n", name, sum,
                    double(sum) / all);
  writeLines(os, all);

  static constexpr const char *kRow =
      "{0,8} {1,8} {2,10} {3,8} {4,-12} {5,9}  {6}\n";
  os << "\n"
     << formatv(kRow, "address", "runs", "stalled", "per run", "mostly on",
                "conflicts", "instruction");
  for (auto [inst, total] : zip(program.instructions, totals)) {
    if (!total.executions)
      continue;
    uint64_t stalled =
        total.countCycles() - total.cycles[unsigned(Stall::None)];
    std::string text = inst.text;
    if (inst.source)
      text = formatv("{0,-56} ; {1}", inst.text, inst.source.str());
    os << formatv(kRow, formatv("{0:x}", inst.address), total.executions,
                  stalled,
                  formatv("{0:F1}", double(stalled) / total.executions),
                  total.getMainStall(), total.conflictCycles, text);
  }
}

void Recorder::finish(const Counters &counters) {
  if (options.profile)
    writeProfile(*options.profile, counters);
  if (!trace)
    return;
  for (auto [track, span] : enumerate(openSpans))
    if (span)
      writeSpan(track);
  trace->arrayEnd();
  trace->attributeEnd();
  trace->objectEnd();
}
