//===- Trace.cpp - Chrome trace events ------------------------------------===//

#include "Trace.h"

#include "Support/Printable.h"

#include "mlir/IR/Operation.h"

using namespace mlir;
using namespace mlir::pto::sim;

using llvm::json::Object;

Trace::Trace(raw_ostream &stream, unsigned numCores)
    : json(stream), numCores(numCores) {
  json.objectBegin();
  json.attributeBegin("traceEvents");
  json.arrayBegin();
}

Trace::~Trace() {
  json.arrayEnd();
  json.attributeEnd();
  json.objectEnd();
}

void Trace::addEvent(StringRef phase, StringRef name, unsigned track,
                     Object fields) {
  fields["ph"] = phase;
  fields["name"] =
      llvm::json::isUTF8(name) ? name.str() : llvm::json::fixUTF8(name);
  // Viewers take an id of 0 for the idle task, and merge tracks of one id.
  fields["pid"] = numBlocks;
  fields["tid"] = (numBlocks - 1) * numCores * kNumPipes + track + 1;
  json.value(std::move(fields));
}

void Trace::beginBlock(uint64_t index) {
  ++numBlocks;
  auto named = [](std::string name) {
    return Object{{"args", Object{{"name", std::move(name)}}}};
  };
  addEvent("M", "process_name", 0, named("block " + std::to_string(index)));
  for (Core core; core.index < numCores; ++core.index)
    for (unsigned pipe = 0; pipe < kNumPipes; ++pipe)
      addEvent("M", "thread_name", core.getTrack(Pipe(pipe)),
               named(stringifyEnum(Pipe(pipe)).str() +
                     (numCores > 1 ? " of " + core.getName() : "")));
}

void Trace::addOp(Operation *op, unsigned track, uint64_t start,
                  uint64_t cycles) {
  Object fields{{"ts", start}, {"dur", cycles}};
  if (auto loc = op->getLoc()->findInstanceOf<FileLineColLoc>())
    fields["args"] = Object{{"file", makePrintable(loc.getFilename())},
                            {"line", loc.getLine()}};
  addEvent("X", op->getName().getStringRef(), track, std::move(fields));
}

void Trace::addArrow(StringRef name, unsigned from, uint64_t fromCycle,
                     unsigned to, uint64_t toCycle) {
  uint64_t id = ++numArrows;
  addEvent("s", name, from,
           Object{{"cat", "sync"}, {"id", id}, {"ts", fromCycle}});
  addEvent("f", name, to,
           Object{{"cat", "sync"}, {"id", id}, {"ts", toCycle}, {"bp", "e"}});
}
