//===- Recorder.cpp - Where the modelled cycles go ------------------------===//

#include "Timing/Recorder.h"

#include "llvm/Support/FormatVariadic.h"

#include <numeric>

using namespace llvm;
using namespace mlir::pto::emu;

static constexpr std::array<StringRef, kStalls> kStallNames = {
    "issuing",      "issue-slot",  "vector-alu", "matrix-pipe", "lds-queue",
    "memory-queue", "memory-wait", "lds-wait",   "scalar-wait", "barrier"};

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
      {"pid", 0},
      {"tid", track},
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
    trace->attribute("pid", 0);
    trace->attribute("tid", track);
    trace->attribute("ts", span.begin);
    trace->attribute("dur", span.end - span.begin);
    trace->attributeObject("args", [&] {
      trace->attribute("address", formatv("{0:x}", span.address));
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
  if (span.name != name || span.end != time) {
    writeSpan(track);
    span = {name, isStall, inst.address, time};
  }
  span.end = time + cycles;
}

void Recorder::writeProfile(raw_ostream &os, const Counters &counters) const {
  os << formatv("{0} modelled cycles, MFMA busy {1:P1}, {2} LDS conflict "
                "cycles\n\nCycles of all waves:\n",
                counters.modelledCycles, counters.mfmaBusy,
                counters.ldsConflictCycles);
  std::array<uint64_t, kStalls> sums = {};
  for (const Totals &total : totals)
    for (auto [sum, cycles] : zip(sums, total.cycles))
      sum += cycles;
  uint64_t all = std::accumulate(sums.begin(), sums.end(), uint64_t(0));
  for (auto [name, sum] : zip(kStallNames, sums))
    if (sum)
      os << formatv("  {0,-13} {1,12} {2,7:P1}\n", name, sum,
                    double(sum) / all);

  static constexpr const char *kRow =
      "{0,8} {1,8} {2,10} {3,8} {4,-12} {5,9}  {6}\n";
  os << "\n"
     << formatv(kRow, "address", "runs", "stalled", "per run", "mostly on",
                "conflicts", "instruction");
  for (auto [inst, total] : zip(program.instructions, totals)) {
    if (!total.executions)
      continue;
    ArrayRef<uint64_t> stalls = ArrayRef(total.cycles).drop_front();
    uint64_t stalled =
        std::accumulate(stalls.begin(), stalls.end(), uint64_t(0));
    StringRef cause =
        stalled ? kStallNames[max_element(stalls) - total.cycles.data()] : "-";
    os << formatv(kRow, formatv("{0:x}", inst.address), total.executions,
                  stalled,
                  formatv("{0:F1}", double(stalled) / total.executions), cause,
                  total.conflictCycles, inst.text);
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
