//===- Pipes.cpp - The order and timing of one core's pipes ---------------===//

#include "Pipes.h"

#include "Trace.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::pto;
using namespace mlir::pto::sim;

using llvm::formatv;

static constexpr uint64_t kSyncOpCycles = 1;
static constexpr size_t kMaxFaults = 16;

std::string Flag::describe() const {
  return formatv("[{0}, {1}, {2}]", stringifyEnum(src), stringifyEnum(dst),
                 name.empty() ? "EVENT_ID" + std::to_string(number)
                              : name.str());
}

void Pipes::stall(Pipe pipe, const Moment &moment, Operation *op,
                  function_ref<std::string()> what) {
  PipeState &state = get(pipe);
  if (moment.never && !state.now.never) {
    state.stuckAt = op;
    state.stuckOn = what();
  }
  state.now.join(moment);
}

void Pipes::stallAll(const Moment &moment, Operation *op, StringRef what) {
  for (unsigned pipe = 0; pipe < kNumPipes; ++pipe)
    stall(Pipe(pipe), moment, op, [&] { return what.str(); });
}

void Pipes::occupy(Pipe pipe, Operation *op, uint64_t cycles) {
  Moment &now = get(pipe).now;
  now.cycle = std::max(now.cycle, issueCycle);
  if (trace && !now.never)
    trace->addOp(op, core.getTrack(pipe), now.cycle, cycles);
  now.cycle += cycles;
}

//===----------------------------------------------------------------------===//
// Data ops
//===----------------------------------------------------------------------===//

template <typename Visitor>
static void visitConflicts(const DataOp &data, Visitor visit) {
  for (const Touch &touch : data.touches)
    for (ByteRange range : touch.ranges)
      touch.memory->accesses.visitConflicts(
          range, touch.isWrite, touch.isAtomicAdd,
          [&](const OpRun &earlier, bool earlierWrites, ByteRange shared) {
            visit(touch, earlier, earlierWrites, shared);
          });
}

uint64_t Pipes::checkConflicts(const DataOp &data) {
  Moment &now = get(data.pipe).now;
  if (order == Order::ImplicitTiles && data.kind == PipeOpKind::Tile)
    visitConflicts(
        data, [&](const Touch &touch, const OpRun &earlier, bool, ByteRange) {
          if (earlier.kind == PipeOpKind::Tile &&
              touch.memory->kind != Memory::Kind::Array)
            now.join(earlier.end);
        });

  uint64_t earliestStart = 0;
  bool mayRace = true;
  visitConflicts(data, [&](const Touch &touch, const OpRun &earlier,
                           bool earlierWrites, ByteRange shared) {
    earliestStart = std::max(earliestStart, earlier.earliestEnd);
    if (mayRace && !earlier.isCompleteBy(now)) {
      reportRace(data, touch, earlier, earlierWrites, shared);
      mayRace = false;
    }
  });
  return earliestStart;
}

void Pipes::record(const DataOp &data, const OpRunRef &run) {
  for (const Touch &touch : data.touches) {
    Memory &memory = *touch.memory;
    for (ByteRange range : touch.ranges) {
      if (touch.isAtomicAdd)
        memory.accesses.addAtomicAdd(range, run);
      else if (touch.isWrite)
        memory.accesses.addWrite(range, run);
      else
        memory.accesses.addRead(range, run);
      if (syncsTiles && data.kind == PipeOpKind::Tile &&
          memory.kind != Memory::Kind::Array)
        memory.tileAccesses.addRead(range, run);
    }
  }
}

OpRunRef Pipes::issue(const DataOp &data, Work work) {
  PipeState &state = get(data.pipe);
  for (const OpRunRef &event : data.waits)
    stall(data.pipe, event->end, data.op,
          [&] { return "an event from " + stringifyEnum(event->pipe).str(); });

  if (order == Order::Program)
    state.now.join(programOrder);
  ArrayRef<OpRunRef> pushes;
  if (data.handover) {
    state.now.join(data.handover->slotFreed);
    pushes = data.handover->pushes;
  }
  for (const OpRunRef &push : pushes) {
    state.now.join(push->end);
    state.earliestFree = std::max(state.earliestFree, push->earliestEnd);
  }

  unsigned track = core.getTrack(data.pipe);
  auto run = llvm::makeIntrusiveRefCnt<OpRun>();
  run->op = data.op;
  run->core = core;
  run->pipe = data.pipe;
  run->kind = data.kind;
  // What follows a deadlock would only repeat it as races.
  uint64_t earliestStart = deadlock ? 0 : checkConflicts(data);
  state.earliestFree =
      std::max(state.earliestFree, earliestStart) + data.cycles;
  run->earliestEnd = state.earliestFree;

  if (order == Order::Program)
    work();
  else if (!state.now.never)
    scheduler.enqueue(track, state.now, std::move(work));

  occupy(data.pipe, data.op, data.cycles);
  state.busyCycles += data.cycles;
  ++state.now.completed[track];
  run->end = state.now;
  if (data.kind == PipeOpKind::Tile)
    state.lastTileOp = state.now;
  if (order == Order::Program)
    programOrder = state.now;

  if (trace && !state.now.never) {
    auto addArrow = [&](StringRef name, const OpRun &from) {
      trace->addArrow(name, from.getTrack(), from.end.cycle - 1, track,
                      state.now.cycle - data.cycles);
    };
    for (const OpRunRef &event : data.waits)
      addArrow("event", *event);
    for (const OpRunRef &push : pushes)
      addArrow(data.handover->queue, *push);
  }
  if (!deadlock)
    record(data, run);
  return run;
}

LogicalResult Pipes::await(const OpRun &run) {
  if (run.end.never)
    return failure();
  if (order != Order::Program)
    scheduler.complete(run);
  issueCycle = std::max(issueCycle, run.end.cycle);
  return success();
}

//===----------------------------------------------------------------------===//
// Synchronization
//===----------------------------------------------------------------------===//

void Pipes::setFlag(Operation *op, Flag flag) {
  if (order == Order::Program)
    return;
  Moment &now = get(flag.src).now;
  if (deadlock && !deadlock->lateSet && !now.never &&
      !(flag < deadlock->flag) && !(deadlock->flag < flag))
    deadlock->lateSet = op;

  FlagState &state = flags[flag];
  if (state.setter) {
    if (deadlock)
      return;
    if (Fault *fault = report(
            Fault::Kind::DoubleSet, op,
            formatv("the flag {0} is already set, so this signal is lost "
                    "[sync-double-set]",
                    flag.describe())))
      fault->notes.push_back(
          {state.setter->getLoc(), "it was set here, with no wait since"});
    return;
  }
  // A pipe that runs ahead stalls until its last signal is consumed.
  now.cycle = std::max(now.cycle, state.consumedCycle);
  occupy(flag.src, op, kSyncOpCycles);
  state.setter = op;
  state.set = now;
}

void Pipes::waitFlag(Operation *op, Flag flag) {
  if (order == Order::Program)
    return;
  FlagState &state = flags[flag];
  if (!state.setter) {
    if (!deadlock)
      deadlock = Deadlock{op, flag};
    state.set.never = true;
  }
  stall(flag.dst, state.set, op, [&] { return "the flag " + flag.describe(); });
  occupy(flag.dst, op, kSyncOpCycles);
  const Moment &now = get(flag.dst).now;
  if (trace && !now.never)
    trace->addArrow(flag.describe(), core.getTrack(flag.src),
                    state.set.cycle - kSyncOpCycles, core.getTrack(flag.dst),
                    now.cycle - kSyncOpCycles);
  state.setter = nullptr;
  state.consumedCycle = now.cycle;
}

void Pipes::barrier(Operation *op, Pipe pipe) {
  if (order == Order::Program)
    return;
  // A pipe runs one op at a time, so it is always drained.
  if (pipe != Pipe::ALL)
    return occupy(pipe, op, kSyncOpCycles);
  Moment drained;
  for (const PipeState &state : pipes)
    drained.join(state.now);
  stallAll(drained, op, "the other pipes");
}

void Pipes::tsync(Operation *op, ArrayRef<Touch> tiles) {
  if (order == Order::Program)
    return;
  Moment done;
  if (tiles.empty())
    for (const PipeState &state : pipes)
      done.join(state.lastTileOp);
  for (const Touch &tile : tiles)
    for (ByteRange range : tile.ranges)
      tile.memory->tileAccesses.visitConflicts(
          range, /*isWrite=*/true, /*isAtomicAdd=*/false,
          [&](const OpRun &run, bool, ByteRange) { done.join(run.end); });
  stallAll(done, op, "earlier tile ops");
}

uint64_t Pipes::getCycles() const {
  uint64_t cycles = 0;
  for (const PipeState &state : pipes)
    cycles = std::max(cycles, state.now.cycle);
  return cycles;
}

uint64_t Pipes::getDependenceBound() const {
  uint64_t cycles = 0;
  for (const PipeState &state : pipes)
    cycles = std::max(cycles, state.earliestFree);
  return cycles;
}

//===----------------------------------------------------------------------===//
// Faults
//===----------------------------------------------------------------------===//

bool sim::repeats(const Fault &fault, ArrayRef<Fault> known) {
  return llvm::any_of(known, [&](const Fault &other) {
    return other.kind == fault.kind && other.op == fault.op;
  });
}

Fault *Pipes::report(Fault::Kind kind, Operation *op, std::string message) {
  Fault fault = {kind, op, std::move(message)};
  if ((faults.size() >= kMaxFaults && kind != Fault::Kind::Deadlock) ||
      repeats(fault, faults))
    return nullptr;
  return &faults.emplace_back(std::move(fault));
}

void Pipes::reportRace(const DataOp &data, const Touch &touch,
                       const OpRun &earlier, bool earlierWrites,
                       ByteRange shared) {
  // One missing edge tends to leave many accesses unordered.
  if (std::exchange(get(data.pipe).hasRacedWith[earlier.getTrack()], true))
    return;
  auto place = [&](Core where, Pipe pipe) {
    return earlier.core == core ? stringifyEnum(pipe).str() : where.getName();
  };
  Fault *fault = report(
      Fault::Kind::Race, data.op,
      formatv("'{0}' on {1} {2} bytes that '{3}' on {4} may still be {5} "
              "[sync-race]",
              data.op->getName().getStringRef(), place(core, data.pipe),
              touch.isWrite ? "writes" : "reads",
              earlier.op->getName().getStringRef(),
              place(earlier.core, earlier.pipe),
              earlierWrites ? "writing" : "reading"));
  if (!fault)
    return;
  fault->notes.push_back(
      {earlier.op->getLoc(),
       formatv("this op is still in progress; nothing orders {0} after it",
               place(core, data.pipe))});
  fault->notes.push_back(
      {touch.memory->loc.value_or(data.op->getLoc()),
       formatv("both touch bytes {0} to {1} of {2}", shared.begin,
               shared.end - 1, touch.memory->name)});
}

void Pipes::reportDeadlock() {
  Fault &fault = *report(
      Fault::Kind::Deadlock, deadlock->wait,
      formatv("{0} waits for the flag {1}, which has not been set "
              "[sync-deadlock]",
              stringifyEnum(deadlock->flag.dst), deadlock->flag.describe()));
  if (deadlock->lateSet) {
    fault.notes.push_back({deadlock->lateSet->getLoc(),
                           "this set comes too late: it must precede its wait "
                           "in program order"});
    return;
  }
  for (auto [pipe, state] : llvm::enumerate(pipes))
    if (state.stuckAt)
      fault.notes.push_back(
          {state.stuckAt->getLoc(),
           formatv("{0} is stuck here, waiting for {1}",
                   stringifyEnum(Pipe(pipe)), state.stuckOn)});
}

void Pipes::finish(bool atEndOfKernel) {
  scheduler.completeAll();
  if (deadlock)
    return reportDeadlock();
  if (!atEndOfKernel)
    return;
  for (auto &[flag, state] : flags)
    if (state.setter)
      report(Fault::Kind::Unpaired, state.setter,
             formatv("the flag {0} is still set when the kernel ends "
                     "[sync-unpaired]",
                     flag.describe()));
}
