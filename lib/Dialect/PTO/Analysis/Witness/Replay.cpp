//===- Replay.cpp - Shows a fault on one concrete launch ------------------===//

#include "Replay.h"

#include "Cursor.h"
#include "QueueReplay.h"

#include <set>

namespace mlir::pto::ordering {

/// The accesses remembered for each buffer, pipe and mode.
static constexpr size_t kMaxHistory = 1024;

namespace {

struct PastAccess {
  Moment moment;
  VectorClock clock;
  const MemoryUse *use;
  ConcreteFootprint footprint;
};

struct Slot {
  bool isSet = false;
  VectorClock clock;
  Moment last;
  /// Later faults on the flag would only follow from the first.
  bool hasFaulted = false;
};

/// What last happened between two pipes.
struct Link {
  /// The last set that has been waited for, and when.
  Moment set;
  FlagNode *wait = nullptr;
  uint64_t waitTime = 0;
  unsigned numSet = 0;
  Node *skipped = nullptr;
  bool skippedThenArm = false;
  uint64_t skipTime = 0;
};

struct CoreState {
  VectorClock pipes[kNumPipes];
  VectorClock tileOps;
  Link links[kNumPipes][kNumPipes];
  std::map<ConcreteFlag, Slot> slots;
  /// By buffer: the accesses, by pipe and mode, and the tiles of tile ops.
  std::map<unsigned, std::array<std::deque<PastAccess>, 2 * kNumPipes>> history;
  std::map<unsigned, SmallVector<PastAccess, 0>> tiles;
};

/// What issues ops: one core of a kernel with queues, or else all cores.
struct Thread {
  Thread(AnalyzedProgram &program, KernelNode *kernel, const Launch &launch,
         Budget &steps, uint64_t &time, std::optional<CoreId> core)
      : core(core), scalars(program, kernel, launch, steps),
        cursor(kernel,
               !core           ? Core::Both
               : core == kCube ? Core::Cube
                               : Core::Vector,
               scalars, steps, time),
        events(program.channelEnds.size()) {}

  std::optional<CoreId> core;
  Valuation scalars;
  Cursor cursor;
  std::vector<VectorClock> events;
  /// The push or pop that it has to wait at.
  Node *stop = nullptr;
};

class Runner {
public:
  Runner(AnalyzedProgram &program, KernelNode *kernel, const Launch &launch,
         const BitVector &watched, Budget &steps, const PipeChange &change);

  Run run();

private:
  bool isValid() const {
    return llvm::all_of(
        threads, [](const Thread &each) { return each.scalars.isValid; });
  }
  Valuation &getScalars() { return thread->scalars; }
  int64_t decide(Expr expr) { return getScalars().decide(expr); }
  CoreId getCore(const Node *node) const {
    return thread->core.value_or(CoreId(node->core));
  }

  bool runThread();
  void runNode(Node *node);
  void skip(CompoundNode *node, unsigned arm);
  void runFlag(FlagNode *node);
  void runBarrier(BarrierNode *node, CoreState &core);
  void runIssue(IssueNode *node);
  void checkAccesses(IssueNode *node, VectorClock &clock);
  void noteTiles(IssueNode *node, const VectorClock &clock);
  void forgetSlot(IssueNode *pop);
  void runOnQueues(IssueNode *node, const VectorClock &clock);
  void joinTileOps(CoreState &core, const MemoryUse &use, bool onlyWrites,
                   VectorClock &into);
  void findRaces(const PastAccess &access, unsigned buffer, CoreId other,
                 std::vector<Witness> &races,
                 SmallVectorImpl<VectorClock> &producers);
  void explainRace(Witness &race);
  void report(Witness witness);
  void reportQueueFaults();
  Moment now(Node *node) const {
    return {node, thread->cursor.trips, time, getCore(node)};
  }

  AnalyzedProgram &program;
  KernelNode *kernel;
  const Launch &launch;
  const BitVector &watched;
  Budget &steps;
  const PipeChange &change;

  uint64_t time = 0;
  std::deque<Thread> threads;
  /// The one that is running.
  Thread *thread = nullptr;
  CoreState cores[kNumCores];
  QueueReplay queues;
  bool hasMisusedSlot = false;
  std::set<std::tuple<Position, FaultKind, Pipe, QueueFault>> reported;
  std::vector<Witness> witnesses;
};

} // namespace

Runner::Runner(AnalyzedProgram &program, KernelNode *kernel,
               const Launch &launch, const BitVector &watched, Budget &steps,
               const PipeChange &change)
    : program(program), kernel(kernel), launch(launch), watched(watched),
      steps(steps), change(change), queues(program, kernel) {
  if (!kernel->hasQueues()) {
    threads.emplace_back(program, kernel, launch, steps, time, std::nullopt);
    return;
  }
  for (CoreId core : {kCube, kFirstVector, kSecondVector})
    if (core != kSecondVector || kernel->pairing.getNumVectorCores() > 1)
      threads.emplace_back(program, kernel, launch, steps, time, core)
          .scalars.joinBlock(threads.front().scalars, kernel,
                             /*subblock=*/core == kSecondVector);
}

void Runner::report(Witness witness) {
  auto [op, kind, pipe, queueFault] = witness.getKey();
  if (hasMisusedSlot || !isValid() ||
      llvm::any_of(
          threads,
          [](const Thread &each) { return !each.scalars.isCertain; }) ||
      !reported.insert({witness.at.node->begin, kind, pipe, queueFault}).second)
    return;
  for (Thread &each : threads) {
    llvm::append_range(witness.inputs, each.scalars.getUsedInputs());
    for (auto load : each.scalars.getLoads())
      if (!llvm::is_contained(witness.loads, load))
        witness.loads.push_back(load);
  }
  // The message names the core.
  llvm::erase_if(witness.inputs, [&](auto input) {
    return kernel->hasQueues() && input.first->self == kernel->subblockIndex;
  });
  llvm::sort(witness.inputs,
             [](auto a, auto b) { return a.first->id < b.first->id; });
  witness.inputs.erase(llvm::unique(witness.inputs), witness.inputs.end());
  witness.launch = launch;
  witnesses.push_back(std::move(witness));
}

/// A run has no meaning past a misused slot, so that fault is its only one.
void Runner::reportQueueFaults() {
  for (Witness &fault : std::exchange(queues.faults, {})) {
    QueueFault kind = fault.queueFault;
    size_t numBefore = witnesses.size();
    report(std::move(fault));
    if (witnesses.size() > numBefore &&
        (kind == QueueFault::NoSlotHeld || kind == QueueFault::WrongShape ||
         kind == QueueFault::UseAfterFree)) {
      witnesses.erase(witnesses.begin(), witnesses.end() - 1);
      hasMisusedSlot = true;
    }
  }
}

//===----------------------------------------------------------------------===//
// Synchronization
//===----------------------------------------------------------------------===//

void Runner::runFlag(FlagNode *node) {
  auto changed = change.pipes.find(node);
  auto [src, dst] = changed == change.pipes.end()
                        ? std::pair(node->src, node->dst)
                        : changed->second;
  ConcreteFlag flag = {getCore(node), change.keepsPairs ? node->src : src,
                       change.keepsPairs ? node->dst : dst,
                       node->name ? 0 : decide(node->id),
                       node->name ? node->name.getName() : StringRef()};
  bool isHardware = node->kernel->target != TargetArch::CPU;
  if (flag.number < 0 || (isHardware && flag.number >= kNumHardwareIds))
    report({FaultKind::BadId, now(node), {}, flag});

  CoreState &core = cores[getCore(node)];
  Link &link = core.links[unsigned(src)][unsigned(dst)];
  Slot &slot = core.slots[flag];
  if (slot.isSet == node->isSet && !std::exchange(slot.hasFaulted, true)) {
    Witness fault = {node->isSet ? FaultKind::DoubleSet : FaultKind::Deadlock,
                     now(node), slot.last, flag};
    if (link.skipTime > slot.last.time) {
      fault.skipped = link.skipped;
      fault.skippedThenArm = link.skippedThenArm;
    }
    for (const auto &[other, held] : core.slots)
      if (!node->isSet && held.isSet && other.number == flag.number &&
          other.name == flag.name && (other.src == src) != (other.dst == dst))
        fault.nearMisses.push_back({cast<FlagNode>(held.last.node), node});
    report(std::move(fault));
  }
  // A wait with no set goes on as if it had one, so that it is not blamed
  // twice.
  if (node->isSet || !slot.isSet)
    slot.clock = core.pipes[unsigned(src)];
  if (!node->isSet) {
    core.pipes[unsigned(dst)].join(slot.clock);
    link.set = slot.last;
    link.wait = node;
    link.waitTime = slot.isSet ? time : 0;
  }
  link.numSet += int(node->isSet) - int(slot.isSet);
  if (isHardware && node->isSet && link.numSet > kNumHardwareIds)
    report({FaultKind::TooManyIds, now(node), {}, flag});
  slot.isSet = node->isSet;
  slot.last = now(node);
}

/// Joins the clocks of the tile ops that have touched the tile of `use`.
void Runner::joinTileOps(CoreState &core, const MemoryUse &use, bool onlyWrites,
                         VectorClock &into) {
  std::optional<ConcreteFootprint> tile = getScalars().locate(*use.wholeTile);
  getScalars().isCertain &= tile.has_value();
  for (const PastAccess &past : core.tiles[decide(use.buffer)])
    if (tile && steps.spend() && (past.use->isWrite || !onlyWrites) &&
        findOverlap(past.footprint, *tile, steps).kind != Overlap::Kind::None)
      into.join(past.clock);
}

void Runner::runBarrier(BarrierNode *node, CoreState &core) {
  VectorClock drained;
  if (node->effect == BarrierNode::Effect::TileOps) {
    if (node->uses.empty())
      drained = core.tileOps;
    for (const MemoryUse &use : node->uses)
      joinTileOps(core, use, /*onlyWrites=*/false, drained);
  } else if (node->pipe == Pipe::ALL) {
    for (const VectorClock &clock : core.pipes)
      drained.join(clock);
  }
  for (VectorClock &clock : core.pipes)
    clock.join(drained);
}

//===----------------------------------------------------------------------===//
// Accesses
//===----------------------------------------------------------------------===//

void Runner::explainRace(Witness &race) {
  auto *consumer = cast<IssueNode>(race.at.node);
  Pipe src = cast<IssueNode>(race.earlier.node)->pipe, dst = consumer->pipe;
  CoreState &core = cores[getCore(consumer)];
  const Link &link = core.links[unsigned(src)][unsigned(dst)];
  const Link &reverse = core.links[unsigned(dst)][unsigned(src)];
  for (const auto &[flag, slot] : core.slots) {
    if (slot.isSet && slot.last.time > race.earlier.time && flag.src == src &&
        flag.dst == dst) {
      race.miss = Witness::Miss::NotAwaited;
      race.missedFlag = slot.last.node;
      race.flag = flag;
    }
  }
  auto standsBetween = [&](unsigned from, unsigned to) {
    const Link &other = core.links[from][to];
    return other.waitTime && other.set.time > race.earlier.time;
  };
  // Flags into and out of a third pipe are a chain, whose pipes are as meant.
  auto isInChain = [&](unsigned pipe) {
    return standsBetween(unsigned(src), pipe) &&
           standsBetween(pipe, unsigned(dst));
  };
  for (unsigned from = 0; from < kNumPipes; ++from)
    for (unsigned to = 0; to < kNumPipes; ++to)
      if (const Link &other = core.links[from][to];
          standsBetween(from, to) && !isInChain(from) && !isInChain(to))
        race.nearMisses.push_back({cast<FlagNode>(other.set.node), other.wait});
  if (link.skipTime > race.earlier.time) {
    race.skipped = link.skipped;
    race.skippedThenArm = link.skippedThenArm;
  }
  if (race.missedFlag || race.skipped)
    return;
  if (link.waitTime > race.earlier.time) {
    race.miss = Witness::Miss::SetTooEarly;
    race.missedFlag = link.set.node;
  } else if (reverse.waitTime && reverse.set.time > race.earlier.time) {
    race.miss = Witness::Miss::Reversed;
    race.missedFlag = reverse.set.node;
  }
}

/// A view is trusted not to overlap itself where its strides are not constants.
static bool areDistinctElements(const MemoryUse &a, const ConcreteFootprint &x,
                                const MemoryUse &b,
                                const ConcreteFootprint &y) {
  return a.isView() && a.viewShape == b.viewShape && haveSameIndexing(x, y) &&
         assumesDistinctElements(a.footprint, b.footprint) &&
         !llvm::equal(
             x.spans, y.spans, [](const auto &first, const auto &second) {
               return first.start < second.end && second.start < first.end;
             });
}

/// Finds the latest unordered conflict on each pipe of the core `other`.
void Runner::findRaces(const PastAccess &access, unsigned buffer, CoreId other,
                       std::vector<Witness> &races,
                       SmallVectorImpl<VectorClock> &producers) {
  const MemoryUse &use = *access.use;
  for (auto [index, accesses] : llvm::enumerate(cores[other].history[buffer])) {
    if (!use.isWrite && index % 2 == 0)
      continue;
    for (const PastAccess &past : llvm::reverse(accesses)) {
      if (access.clock.follows(past.moment) || !steps.spend())
        break;
      if (use.isAtomicAdd && past.use->isAtomicAdd)
        continue;
      Overlap overlap = findOverlap(past.footprint, access.footprint, steps);
      if (overlap.kind != Overlap::Kind::Some ||
          areDistinctElements(*past.use, past.footprint, use, access.footprint))
        continue;
      races.push_back({FaultKind::Race,
                       access.moment,
                       past.moment,
                       {},
                       &use,
                       past.use,
                       buffer,
                       overlap.bits});
      producers.push_back(past.clock);
      break;
    }
  }
}

void Runner::checkAccesses(IssueNode *node, VectorClock &clock) {
  CoreId own = getCore(node);
  SmallVector<std::pair<unsigned, PastAccess>, 3> accesses;
  std::vector<Witness> races;
  SmallVector<VectorClock, 2> producers;
  for (const MemoryUse &use : node->uses) {
    uint64_t buffer = decide(use.buffer);
    if (buffer >= watched.size() || !watched[buffer] || decide(use.isExact) < 0)
      continue;
    std::optional<ConcreteFootprint> footprint =
        getScalars().locate(use.footprint);
    if (!footprint)
      continue;
    accesses.push_back(
        {unsigned(buffer), {now(node), clock, &use, *footprint}});
    bool isShared = kernel->hasQueues() &&
                    program.buffers[buffer].space == AddressSpace::GM;
    for (CoreId other : {kFirstVector, kCube, kSecondVector})
      if (other == own || isShared)
        findRaces(accesses.back().second, buffer, other, races, producers);
  }
  // Each race is taken as mended, latest producer first, since that edge may
  // mend the others too.
  SmallVector<size_t> order = llvm::to_vector(llvm::seq(races.size()));
  llvm::sort(order, [&](size_t a, size_t b) {
    return std::pair(races[a].earlier.time, b) >
           std::pair(races[b].earlier.time, a);
  });
  for (size_t index : order) {
    Witness &race = races[index];
    if (clock.follows(race.earlier))
      continue;
    clock.join(producers[index]);
    if (race.earlier.core == own) {
      explainRace(race);
    } else {
      race.kind = FaultKind::Queue;
      race.queueFault = QueueFault::Race;
    }
    report(std::move(race));
  }

  for (auto &[buffer, access] : accesses) {
    access.clock = clock;
    auto &history =
        cores[own]
            .history[buffer][2 * unsigned(node->pipe) + access.use->isWrite];
    if (history.size() == kMaxHistory)
      history.pop_front();
    history.push_back(std::move(access));
  }
}

/// Remembers the tiles of a tile op, for `tsync` and implicit order.
void Runner::noteTiles(IssueNode *node, const VectorClock &clock) {
  CoreState &core = cores[getCore(node)];
  core.tileOps.join(clock);
  if (!program.hasTileSyncOperands && !program.hasImplicitOrder)
    return;
  for (const MemoryUse &use : node->uses) {
    std::optional<ConcreteFootprint> tile =
        use.wholeTile ? getScalars().locate(*use.wholeTile) : std::nullopt;
    getScalars().isCertain &= tile || !use.wholeTile;
    if (!tile)
      continue;
    auto &tiles = core.tiles[decide(use.buffer)];
    auto *same = llvm::find_if(tiles, [&](const PastAccess &past) {
      return past.use->isWrite == use.isWrite && past.footprint == *tile;
    });
    if (same == tiles.end())
      tiles.push_back({{}, clock, &use, *tile});
    else
      same->clock.join(clock);
  }
}

/// The slot that `pop` gives is not the one that had its name before.
void Runner::forgetSlot(IssueNode *pop) {
  CoreState &core = cores[getCore(pop)];
  unsigned buffer = decide(pop->uses[0].buffer);
  int64_t bits = program.buffers[buffer].slotBits;
  int64_t slot = decide(pop->uses[0].firstBit) / bits;
  auto isInSlot = [&](const PastAccess &past) {
    steps.spend();
    return past.footprint.offset / bits == slot;
  };
  for (std::deque<PastAccess> &accesses : core.history[buffer])
    llvm::erase_if(accesses, isInSlot);
  llvm::erase_if(core.tiles[buffer], isInSlot);
}

void Runner::runOnQueues(IssueNode *node, const VectorClock &clock) {
  std::optional<QueueReplay::Region> region;
  for (const MemoryUse &use : node->uses) {
    uint64_t buffer = decide(use.buffer);
    if (buffer >= program.buffers.size() ||
        program.buffers[buffer].space == AddressSpace::GM)
      continue;
    if (std::optional<ConcreteFootprint> footprint =
            getScalars().locate(use.footprint);
        footprint && getHull(*footprint).lo <= getHull(*footprint).hi)
      queues.touch(now(node), clock,
                   region.emplace(unsigned(buffer), *footprint), steps);
  }
  if (node->queue)
    queues.run(now(node), clock, region);
  reportQueueFaults();
}

void Runner::runIssue(IssueNode *node) {
  CoreId own = getCore(node);
  VectorClock &clock =
      cores[own].pipes[program.inProgramOrder ? 0 : unsigned(node->pipe)];
  clock.times[own][unsigned(node->pipe)] = time;
  if (node->queue) {
    queues.acquire(node, own, clock);
    if (cast<QueueOpInterface>(node->op).yieldsSlot())
      forgetSlot(node);
  }
  for (const EventUse &event : node->waited)
    if (uint64_t channel = decide(event.channel);
        channel < thread->events.size())
      clock.join(thread->events[channel]);
  bool isTileOp = node->opKind == PipeOpKind::Tile;
  if (isTileOp && program.hasImplicitOrder)
    for (const MemoryUse &use : node->uses)
      if (use.wholeTile)
        joinTileOps(cores[own], use, /*onlyWrites=*/!use.isWrite, clock);

  checkAccesses(node, clock);
  if (kernel->hasQueues())
    runOnQueues(node, clock);
  if (program.hasLoads)
    getScalars().write(node);
  if (node->recorded)
    thread->events[*node->recorded] = clock;
  if (isTileOp)
    noteTiles(node, clock);
}

//===----------------------------------------------------------------------===//
// Control flow
//===----------------------------------------------------------------------===//

void Runner::skip(CompoundNode *node, unsigned arm) {
  EdgeMask edges = 0;
  for (Node *inner : node->edges ? node->lists[arm].nodes : ArrayRef<Node *>())
    edges |= inner->edges;
  for (; edges; edges &= edges - 1) {
    unsigned edge = llvm::countr_zero(edges);
    for (CoreId core : {kFirstVector, kCube}) {
      Link &link = cores[thread->core.value_or(core)].links[edge / 8][edge % 8];
      link.skipped = node;
      link.skippedThenArm = arm == 0;
      link.skipTime = time;
    }
  }
}

void Runner::runNode(Node *node) {
  if (auto *issue = dyn_cast<IssueNode>(node)) {
    runIssue(issue);
  } else if (auto *flag = dyn_cast<FlagNode>(node)) {
    runFlag(flag);
  } else if (auto *barrier = dyn_cast<BarrierNode>(node)) {
    if (thread->core || node->core != Core::Both)
      return runBarrier(barrier, cores[getCore(node)]);
    for (CoreId core : {kFirstVector, kCube})
      runBarrier(barrier, cores[core]);
  } else {
    auto *move = cast<MoveEventsNode>(node);
    std::vector<VectorClock> &events = thread->events;
    std::vector<VectorClock> moved;
    for (const auto &[channel, event] : move->moves)
      moved.push_back(
          events[std::min<uint64_t>(decide(event.channel), events.size() - 1)]);
    for (auto [each, clock] : llvm::zip(move->moves, moved))
      events[each.first] = clock;
  }
}

/// Runs until the thread ends or has to wait. Returns whether it did anything.
bool Runner::runThread() {
  auto onSkip = [&](CompoundNode *node, unsigned arm) { skip(node, arm); };
  for (bool hasRun = false;; hasRun = true) {
    Node *node = std::exchange(thread->stop, nullptr);
    if (node)
      ++time;
    else if (node = thread->cursor.advance(onSkip); !node)
      return hasRun;
    if (auto *issue = dyn_cast<IssueNode>(node);
        issue && issue->queue && queues.findAwaited(issue, getCore(node))) {
      thread->stop = node;
      return hasRun;
    }
    runNode(node);
  }
}

Run Runner::run() {
  for (bool hasRun = true; std::exchange(hasRun, false);) {
    for (Thread &each : threads) {
      thread = &each;
      hasRun |= runThread();
    }
  }
  if (!isValid() || steps.isExhausted())
    return {isValid() ? std::move(witnesses) : std::vector<Witness>(),
            steps.isExhausted()};

  Moment stops[kNumCores];
  for (Thread &each : threads) {
    thread = &each;
    if (each.stop)
      stops[*each.core] = now(each.stop);
  }
  queues.finish(stops);
  reportQueueFaults();
  for (auto [core, stop] : llvm::zip(cores, stops))
    for (const auto &[flag, slot] : core.slots)
      if (slot.isSet && !slot.hasFaulted && !stop.node)
        report({FaultKind::Unpaired, slot.last, {}, flag});
  return {std::move(witnesses)};
}

Run runLaunch(AnalyzedProgram &program, KernelNode *kernel,
              const Launch &launch, const BitVector &watched, Budget &steps,
              const PipeChange &change) {
  return Runner(program, kernel, launch, watched, steps, change).run();
}

} // namespace mlir::pto::ordering
