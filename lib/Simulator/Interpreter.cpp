//===- Interpreter.cpp - Runs one core ------------------------------------===//

#include "Interpreter.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::pto;
using namespace mlir::pto::sim;

using llvm::formatv;

static constexpr unsigned kMaxDepth = 1000;
static constexpr int64_t kMaxOnChipBytes = int64_t(256) << 20;
static constexpr int64_t kMaxBursts = 1 << 24;
static constexpr uint64_t kStepsBetweenPolls = 1 << 16;
/// How far to look past a deadlock for the other pipes that get stuck.
static constexpr uint64_t kOpsAfterDeadlock = 10'000;
/// In every float type this is a finite value far from zero, so a read of
/// unwritten bytes shows in the result.
static constexpr uint8_t kUnwrittenByte = 0x4b;

Interpreter::Interpreter(const Program &program, const Options &options,
                         Arrays &arrays, Mode mode, BlockState &block,
                         Core core, Trace *trace,
                         function_ref<bool()> shouldGoOn)
    : program(program), options(options), arrays(arrays), mode(mode),
      block(block), core(core), shouldGoOn(shouldGoOn),
      pipes(options.order, program.syncsTiles(), core, block.scheduler, trace,
            faults) {}

LogicalResult Interpreter::fail(Fault::Kind kind, Operation *op,
                                const Twine &message) {
  // A real scalar unit might never have got this far.
  if (!pipes.isDeadlocked() || kind == Fault::Kind::Cancelled)
    faults.push_back(
        {kind, op,
         ("'" + op->getName().getStringRef() + "' " + message).str()});
  return failure();
}

Fault Interpreter::makeFault(Check check, Operation *op, const Twine &message) {
  return {Fault::Kind::FailedCheck,
          op,
          formatv("'{0}' {1} [{2}]", op->getName(), message, getName(check)),
          {},
          check};
}

LogicalResult Interpreter::fail(Check check, Operation *op,
                                const Twine &message) {
  if (isEnabled(check) && !pipes.isDeadlocked())
    faults.push_back(makeFault(check, op, message));
  return failure(isEnabled(check));
}

//===----------------------------------------------------------------------===//
// Control
//===----------------------------------------------------------------------===//

LogicalResult Interpreter::runKernel(func::FuncOp kernel,
                                     ArrayRef<Argument> arguments) {
  for (auto [parameter, argument] :
       llvm::zip_equal(kernel.getArguments(), arguments)) {
    if (const auto *bits = std::get_if<uint64_t>(&argument))
      set(parameter, Format(parameter.getType()).fromInteger(*bits));
    else
      set(parameter, getArgumentPointer(parameter));
  }
  activeFunctions.push_back(kernel);
  return failure(failed(runBlock(kernel.front())) || pipes.isDeadlocked());
}

LogicalResult Interpreter::lookAhead() {
  func::FuncOp kernel = activeFunctions.front();
  Interpreter scout(program, options, arrays, mode, block, core,
                    /*trace=*/nullptr, shouldGoOn);
  scout.isScout = scout.hasLookedAhead = hasLookedAhead = true;
  for (Value parameter : kernel.getArguments())
    scout.set(parameter, lookup(parameter));
  scout.activeFunctions.push_back(kernel);
  // Any other fault is reported when the run gets there.
  if (succeeded(scout.runBlock(kernel.front())) || scout.faults.empty() ||
      scout.faults.back().kind != Fault::Kind::StepLimit)
    return success();
  faults.push_back(scout.faults.back());
  return failure();
}

LogicalResult Interpreter::takeSteps(Operation *op, uint64_t count) {
  steps += count;
  if (steps > options.stepLimit)
    return fail(Fault::Kind::StepLimit, op,
                formatv("is past the limit of {0} steps for one block; if the "
                        "kernel does end, raise it with --step-limit",
                        options.stepLimit));
  if (steps > options.stepLimit / 256 && !hasLookedAhead &&
      !pipes.isDeadlocked() && failed(lookAhead()))
    return failure();
  if (steps >= nextPoll) {
    nextPoll = steps + kStepsBetweenPolls;
    if (!shouldGoOn())
      return fail(Fault::Kind::Cancelled, op,
                  "was about to run when the run was cancelled");
  }
  return failure(pipes.isDeadlocked() &&
                 ++opsSinceDeadlock > kOpsAfterDeadlock);
}

LogicalResult Interpreter::runOp(Operation *op) {
  const Program::OpInfo &info = getInfo(op);
  if (info.confinement && info.confinement != core.getKind())
    return success();
  if (isScout && info.steering != Program::Steering::Steers)
    return failure(info.steering == Program::Steering::ByData ||
                   failed(takeSteps(op, 1 + info.leastCycles)));
  passScalarMarks(op);
  return failure(failed(takeSteps(op, 1)) ||
                 failed(overflows.visit(*this, op)) ||
                 failed(info.handler(*this, op)) || lacksData);
}

LogicalResult Interpreter::runBlock(Block &body) {
  if (depth == kMaxDepth)
    return fail(
        Fault::Kind::Invalid, body.getParentOp(),
        formatv("is nested in more than {0} regions and calls", kMaxDepth));
  ++depth;
  llvm::scope_exit leave([&] { --depth; });
  for (Operation &op : body)
    if (failed(runOp(&op)))
      return failure();
  return success();
}

LogicalResult Interpreter::runCall(func::CallOp call) {
  func::FuncOp callee = getInfo(call).callee;
  if (llvm::is_contained(activeFunctions, callee))
    return fail(Fault::Kind::Invalid, call,
                "is recursive, which a kernel cannot be");
  unsigned callerChain = callChain;
  callChain = callChains.try_emplace({call, callChain}, callChains.size() + 1)
                  .first->second;
  activeFunctions.push_back(callee);
  forward(call.getOperands(), callee.getArguments());
  if (failed(runBlock(callee.front())))
    return failure();
  forward(callee.front().back().getOperands(), call.getResults());
  activeFunctions.pop_back();
  callChain = callerChain;
  return success();
}

void Interpreter::forward(ValueRange sources, ValueRange targets) {
  overflows.forward(sources, targets);
  SmallVector<RuntimeValue, 4> contents;
  // A scout has only the scalars.
  for (Value source : sources)
    contents.push_back(values.lookup(source));
  for (auto [target, value] : llvm::zip_equal(targets, contents))
    set(target, std::move(value));
  if (markedScalars.empty())
    return;
  auto marks = llvm::map_to_vector(
      sources, [&](Value value) { return isMarked(value); });
  for (auto [target, marked] : llvm::zip_equal(targets, marks))
    setMarked(target, marked);
}

int64_t Interpreter::getInteger(OpFoldResult value) const {
  if (auto attr = dyn_cast<Attribute>(value))
    return cast<IntegerAttr>(attr).getValue().getSExtValue();
  Value scalar = cast<Value>(value);
  return Format(scalar.getType()).toInteger(get<Bits>(scalar));
}

//===----------------------------------------------------------------------===//
// Memory
//===----------------------------------------------------------------------===//

LogicalResult Interpreter::grow(Operation *op, Memory &memory, int64_t size) {
  onChipBytes += size - memory.size;
  if (onChipBytes > kMaxOnChipBytes)
    return fail(Fault::Kind::OutOfBounds, op,
                formatv("goes past the simulator's {0} MiB of on-chip memory",
                        kMaxOnChipBytes >> 20));
  if (hasData())
    memory.storage.resize(size, kUnwrittenByte);
  if (isEnabled(Check::Uninitialised))
    memory.marks.resize(size, 0xff);
  memory.data = memory.storage.data();
  memory.size = size;
  return success();
}

FailureOr<Memory *> Interpreter::getOwnMemory(Operation *allocation,
                                              int64_t bytes) {
  Memory *&memory = ownMemories[{allocation, callChain}];
  if (!memory) {
    memory = &memories.emplace_back(
        Memory{Memory::Kind::Tile, "this tile", allocation->getLoc()});
    if (failed(grow(allocation, *memory, bytes)))
      return failure();
  }
  // In a loop, the contents do not carry over.
  llvm::fill(memory->marks, 0xff);
  memory->origin = nullptr;
  return memory;
}

FailureOr<Memory *> Interpreter::takeSlot(Operation *pop, unsigned queue,
                                          unsigned number, int64_t bytes) {
  Memory *&memory = slots[{queue, number}];
  if (!memory)
    memory = &memories.emplace_back(Memory{Memory::Kind::Tile, "this tile"});
  memory->loc = pop->getLoc();
  memory->freedBy = nullptr;
  if (bytes > memory->size && failed(grow(pop, *memory, bytes)))
    return failure();
  return memory;
}

Memory *Interpreter::getSpace(AddressSpace space) {
  Memory *&memory = spaces[space];
  if (!memory)
    memory = &memories.emplace_back(Memory{
        Memory::Kind::Space, formatv("the {0} buffer", stringifyEnum(space))});
  return memory;
}

LogicalResult Interpreter::reach(Operation *op, Memory &memory,
                                 ByteRange range) {
  if (memory.freedBy && !pipes.isDeadlocked())
    faults.push_back(
        {Fault::Kind::Race,
         op,
         formatv("'{0}' uses a popped tile after its slot is freed, when a "
                 "later push may overwrite it [sync-race]",
                 op->getName()),
         {{memory.freedBy->getLoc(), "the slot is freed here"},
          {*memory.loc, "the tile is popped here"}}});
  if (memory.freedBy)
    return failure();
  if (range.begin >= 0 && range.end <= memory.size)
    return success();
  if (range.begin >= 0 && memory.kind == Memory::Kind::Space)
    return grow(op, memory, range.end);

  std::string message =
      formatv("touches bytes {0} to {1}, outside ", range.begin, range.end - 1);
  if (memory.kind == Memory::Kind::Space)
    message += memory.name;
  else
    message +=
        formatv("the {0} bytes of {1}", memory.size,
                memory.kind == Memory::Kind::Tile ? "its tile" : memory.name);
  return fail(Fault::Kind::OutOfBounds, op, message);
}

FailureOr<Patch> Interpreter::locateBytes(Operation *op, const Access &access) {
  Pointer ptr = get<Pointer>(access.getValue());
  if (access.offset)
    ptr = ptr.advance(getInteger(access.offset));
  int64_t bytes = getInteger(access.bytes);

  if (access.burstCount) {
    int64_t count = getInteger(access.burstCount);
    if (count > kMaxBursts)
      return fail(
          Fault::Kind::Invalid, op,
          formatv("has {0} bursts, over the limit of {1}", count, kMaxBursts));
    return ptr.getBytes(bytes, count, getInteger(access.burstStride));
  }

  if (access.mask) {
    const Register &mask = *get<RegisterRef>(access.mask);
    if (mask.producer && failed(await(*mask.producer)))
      return failure();
    Patch units = ptr.getBytes(access.unitBytes, bytes / access.unitBytes,
                               access.unitBytes);
    for (auto [unit, start] : llvm::enumerate(units.rowStarts))
      if (!mask.isActive(unit, access.maskStride))
        start = Patch::kNowhere;
    return units;
  }

  // A register load cannot be masked, so it may overhang the end of a tile.
  Patch patch = ptr.getBytes(bytes);
  int64_t bytesLeft = ptr.memory->size - ptr.position / 8;
  if (ptr.memory->kind == Memory::Kind::Tile && !access.isWrite() &&
      bytesLeft > 0 &&
      cast<PipeOpInterface>(op).getPipeOpKind() == PipeOpKind::Vector)
    patch.endCol = std::min(bytes, bytesLeft);
  return patch;
}

FailureOr<Patch> Interpreter::locateWindow(Operation *op,
                                           const Access &access) {
  const View &view = getView(access.getValue());
  const Tile &tile = getTile(access.shapeOf);
  if (!access.indices)
    return view.getPatch(tile, access.rowDims);

  // If the indices are not ordered before this op, that is reported as a race.
  const Tile &at = getTile(access.indices);
  Patch source = access.axis ? at.getValidPatch()
                             : at.getPatch(tile.valid[0], tile.valid[1]);
  if (std::optional<ByteRange> bounds = source.getBounds();
      !revealData() || (bounds && failed(reach(op, *at.memory, *bounds))))
    return failure();
  Format format(at.type.getElementType());
  std::vector<int64_t> indices;
  for (Grid grid = source.read(); Bits bits : grid.elements)
    indices.push_back(format.toInteger(bits));
  return access.axis ? view.pickAlong(*access.axis, tile, indices, access.run)
                     : view.pickElements(indices);
}

FailureOr<Patch> Interpreter::locate(Operation *op, const Access &access) {
  switch (access.part) {
  case Access::Part::ValidRegion:
    return getTile(access.getValue()).getValidPatch();
  case Access::Part::WholeTile:
    return getTile(access.getValue()).getWholePatch();
  case Access::Part::Rectangle: {
    const Tile &tile = getTile(access.getValue());
    auto [rows, cols] = getTile(access.shapeOf).valid;
    int64_t row = getInteger(access.row), col = getInteger(access.col);
    if (rows == 0 || cols == 0)
      return tile.getPatch(rows, cols, tile.type.getRows(),
                           tile.type.getCols());
    if (row < 0 || col < 0 || row > tile.type.getRows() - rows ||
        col > tile.type.getCols() - cols)
      return fail(Fault::Kind::OutOfBounds, op,
                  formatv("selects {0}x{1} elements at [{2}, {3}] of a tile of "
                          "{4}x{5}",
                          rows, cols, row, col, tile.type.getRows(),
                          tile.type.getCols()));
    return tile.getPatch(rows, cols, row, col);
  }
  case Access::Part::Element: {
    const Tile &tile = getTile(access.getValue());
    int64_t index = getInteger(access.offset);
    if (index < 0 || index >= tile.type.getNumElements())
      return fail(Fault::Kind::OutOfBounds, op,
                  formatv("selects element {0} of a tile that has {1}", index,
                          tile.type.getNumElements()));
    return tile.getElement(index);
  }
  case Access::Part::Window:
    return locateWindow(op, access);
  case Access::Part::Bytes:
    return locateBytes(op, access);
  }
  llvm_unreachable("unknown part");
}

FailureOr<Patch> Interpreter::resolve(Operation *op, const Access &access) {
  FailureOr<Patch> patch = locate(op, access);
  if (failed(patch))
    return failure();
  std::optional<ByteRange> bounds = patch->getBounds();
  if (bounds && access.part == Access::Part::Window &&
      failed(checkView(op, getView(access.getValue()))))
    return failure();
  if (bounds && failed(reach(op, *patch->memory, *bounds)))
    return failure();
  return patch;
}

//===----------------------------------------------------------------------===//
// Issue
//===----------------------------------------------------------------------===//

/// The cost model. Keep docs/simulator.md in step with it.
static uint64_t getCycles(const DataOp &data, uint64_t multiplyAdds) {
  constexpr uint64_t kGlobalStartup = 100, kGlobalBytesPerCycle = 64;
  constexpr uint64_t kOnChipBytesPerCycle = 256;
  constexpr uint64_t kMultiplyAddsPerCycle = 16 * 16 * 16;

  if (data.kind == PipeOpKind::Vector)
    return 1;
  if (data.pipe == Pipe::M)
    return kOnChipStartup +
           llvm::divideCeil(multiplyAdds, kMultiplyAddsPerCycle);
  uint64_t largest = 0;
  for (const Touch &touch : data.touches) {
    uint64_t bytes = 0;
    for (ByteRange range : touch.ranges)
      bytes += range.end - range.begin;
    if (touch.memory->kind == Memory::Kind::Array || data.handover)
      return kGlobalStartup + llvm::divideCeil(bytes, kGlobalBytesPerCycle);
    largest = std::max(largest, bytes);
  }
  return kOnChipStartup + llvm::divideCeil(largest, kOnChipBytesPerCycle);
}

FailureOr<OpRunRef> Interpreter::issue(Operation *op, MakeWork makeWork,
                                       uint64_t multiplyAdds) {
  auto pipeOp = cast<PipeOpInterface>(op);
  DataOp data = {op, pipeOp.getPipe(), pipeOp.getPipeOpKind()};
  for (Value event : pipeOp.getWaitedEvents())
    if (const OpRunRef &run = get<OpRunRef>(event))
      data.waits.push_back(run);

  SmallVector<Patch, 4> patches;
  for (const Access &access : getInfo(op).accesses) {
    FailureOr<Patch> patch = resolve(op, access);
    if (failed(patch))
      return failure();
    Touch &touch = data.touches.emplace_back(
        Touch{patch->memory, access.isWrite(), access.isAtomicAdd});
    patch->getByteRanges(touch.ranges);
    if (patch->memory->kind == Memory::Kind::Array &&
        failed(touchArray(op, touch)))
      return failure();
    patches.push_back(std::move(*patch));
  }

  data.cycles = getCycles(data, multiplyAdds);
  if (failed(takeSteps(op, data.cycles)))
    return failure();
  markScratch(getInfo(op).accesses, patches);
  Work work = makeWork(patches);
  if (arrays.checksRaces && llvm::any_of(data.touches, [](const Touch &touch) {
        return touch.isWrite && touch.memory->log;
      }))
    work = [this, op, store = std::move(work)]() mutable {
      block.log.writer = op;
      store();
    };
  OpRunRef run = submit(data, std::move(work));
  if (Value event = pipeOp.getRecordedEvent())
    set(event, run);
  return run;
}

FailureOr<OpRunRef> Interpreter::issueTransfer(Operation *op, const Patch &tile,
                                               const Handover &handover,
                                               Work work) {
  DataOp data = {op, cast<PipeOpInterface>(op).getPipe(), PipeOpKind::Tile};
  data.handover = &handover;
  tile.getByteRanges(
      data.touches.emplace_back(Touch{tile.memory, handover.isPop}).ranges);
  data.cycles = getCycles(data, /*multiplyAdds=*/0);
  if (failed(takeSteps(op, data.cycles)))
    return failure();
  return submit(data, std::move(work));
}

OpRunRef Interpreter::submit(const DataOp &data, Work work) {
  if (mode == Mode::DryWithData)
    work();
  return mode == Mode::Real ? pipes.issue(data, std::move(work)) : dryOp;
}

LogicalResult Interpreter::await(const OpRun &run) {
  return mode == Mode::Real ? pipes.await(run) : success(revealData());
}

bool Interpreter::revealData() {
  pipes.drain();
  lacksData |= !hasData();
  return hasData();
}
