//===- Replay.cpp - Shows a fault on one concrete launch ------------------===//

#include "Replay.h"

#include <set>

namespace mlir::pto::ordering {

/// The accesses remembered for each buffer, pipe and mode.
static constexpr size_t kMaxHistory = 1024;

namespace {

/// For each pipe, the time of its last op that is known to have completed.
struct VectorClock {
  std::array<uint64_t, kNumPipes> times = {};

  void join(const VectorClock &other) {
    for (auto [mine, theirs] : llvm::zip(times, other.times))
      mine = std::max(mine, theirs);
  }
};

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
  /// By buffer: the accesses, by pipe and mode, and the tiles of tile ops.
  std::map<unsigned, std::array<std::deque<PastAccess>, 2 * kNumPipes>> history;
  std::map<unsigned, SmallVector<PastAccess, 0>> tiles;
};

class Runner {
public:
  Runner(AnalyzedProgram &program, KernelNode *kernel, const Launch &launch,
         const BitVector &watched, Budget &steps, const PipeChange &change)
      : program(program), launch(launch), watched(watched), steps(steps),
        change(change), scalars(program, kernel, launch, steps),
        events(program.channelEnds.size()) {}

  Run run(KernelNode *kernel);

private:
  bool isRunning() const { return scalars.isValid && !steps.isExhausted(); }
  int64_t decide(Expr expr) { return scalars.decide(expr); }

  void runNode(Node *node);
  void runList(const NodeList &list);
  void runLoop(LoopNode *loop);
  void skip(CompoundNode *node, unsigned arm);
  void runFlag(FlagNode *node);
  void runBarrier(BarrierNode *node, CoreState &core);
  void runIssue(IssueNode *node);
  void joinTileOps(CoreState &core, const MemoryUse &use, bool onlyWrites,
                   VectorClock &into);
  void findRaces(IssueNode *node, const MemoryUse &use, unsigned buffer,
                 const ConcreteFootprint &footprint,
                 std::vector<Witness> &races,
                 SmallVectorImpl<VectorClock> &producers);
  void explainRace(Witness &race);
  void report(Witness witness);
  Moment now(Node *node) const { return {node, trips, time}; }

  AnalyzedProgram &program;
  const Launch &launch;
  const BitVector &watched;
  Budget &steps;
  const PipeChange &change;

  Valuation scalars;
  uint64_t time = 0;
  SmallVector<int64_t, 3> trips;
  CoreState cores[2];
  std::map<ConcreteFlag, Slot> slots;
  std::vector<VectorClock> events;
  std::set<std::tuple<Position, FaultKind, Pipe>> reported;
  std::vector<Witness> witnesses;
};

} // namespace

void Runner::report(Witness witness) {
  if (!scalars.isCertain || !scalars.isValid ||
      !reported
           .insert({witness.at.node->begin, witness.kind,
                    std::get<Pipe>(witness.getKey())})
           .second)
    return;
  witness.inputs = scalars.getUsedInputs();
  witness.loads.assign(scalars.getLoads().begin(), scalars.getLoads().end());
  witness.launch = launch;
  witnesses.push_back(std::move(witness));
}

//===----------------------------------------------------------------------===//
// Synchronization
//===----------------------------------------------------------------------===//

void Runner::runFlag(FlagNode *node) {
  auto changed = change.pipes.find(node);
  auto [src, dst] = changed == change.pipes.end()
                        ? std::pair(node->src, node->dst)
                        : changed->second;
  ConcreteFlag flag = {node->core, change.keepsPairs ? node->src : src,
                       change.keepsPairs ? node->dst : dst,
                       node->name ? 0 : decide(node->id),
                       node->name ? node->name.getName() : StringRef()};
  bool isHardware = node->kernel->target != TargetArch::CPU;
  if (flag.number < 0 || (isHardware && flag.number >= kNumHardwareIds))
    report({FaultKind::BadId, now(node), {}, flag});

  CoreState &core = cores[unsigned(node->core)];
  Link &link = core.links[unsigned(src)][unsigned(dst)];
  Slot &slot = slots[flag];
  if (slot.isSet == node->isSet && !std::exchange(slot.hasFaulted, true)) {
    Witness fault = {node->isSet ? FaultKind::DoubleSet : FaultKind::Deadlock,
                     now(node), slot.last, flag};
    if (link.skipTime > slot.last.time) {
      fault.skipped = link.skipped;
      fault.skippedThenArm = link.skippedThenArm;
    }
    for (const auto &[other, held] : slots)
      if (!node->isSet && held.isSet && other.core == flag.core &&
          other.number == flag.number && other.name == flag.name &&
          (other.src == src) != (other.dst == dst))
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
  std::optional<ConcreteFootprint> tile = scalars.locate(*use.wholeTile);
  scalars.isCertain &= tile.has_value();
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
  CoreState &core = cores[unsigned(consumer->core)];
  const Link &link = core.links[unsigned(src)][unsigned(dst)];
  const Link &reverse = core.links[unsigned(dst)][unsigned(src)];
  for (const auto &[flag, slot] : slots) {
    if (slot.isSet && slot.last.time > race.earlier.time && flag.src == src &&
        flag.dst == dst && flag.core == consumer->core) {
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

/// Finds the latest unordered conflict on each other pipe.
void Runner::findRaces(IssueNode *node, const MemoryUse &use, unsigned buffer,
                       const ConcreteFootprint &footprint,
                       std::vector<Witness> &races,
                       SmallVectorImpl<VectorClock> &producers) {
  CoreState &core = cores[unsigned(node->core)];
  const VectorClock &clock = core.pipes[unsigned(node->pipe)];
  for (auto [index, accesses] : llvm::enumerate(core.history[buffer])) {
    if (!use.isWrite && index % 2 == 0)
      continue;
    for (const PastAccess &past : llvm::reverse(accesses)) {
      if (past.moment.time <= clock.times[index / 2] || !steps.spend())
        break;
      if (use.isAtomicAdd && past.use->isAtomicAdd)
        continue;
      Overlap overlap = findOverlap(past.footprint, footprint, steps);
      if (overlap.kind != Overlap::Kind::Some ||
          areDistinctElements(*past.use, past.footprint, use, footprint))
        continue;
      races.push_back({FaultKind::Race,
                       now(node),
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

void Runner::runIssue(IssueNode *node) {
  CoreState &core = cores[unsigned(node->core)];
  VectorClock &clock = core.pipes[unsigned(node->pipe)];
  clock.times[unsigned(node->pipe)] = time;
  for (const EventUse &event : node->waited)
    if (uint64_t channel = decide(event.channel); channel < events.size())
      clock.join(events[channel]);
  bool isTileOp = node->opKind == PipeOpKind::Tile;
  if (isTileOp && program.hasImplicitOrder)
    for (const MemoryUse &use : node->uses)
      if (use.wholeTile)
        joinTileOps(core, use, /*onlyWrites=*/!use.isWrite, clock);

  SmallVector<std::pair<unsigned, PastAccess>, 3> accesses;
  std::vector<Witness> races;
  SmallVector<VectorClock, 2> producers;
  for (const MemoryUse &use : node->uses) {
    uint64_t buffer = decide(use.buffer);
    if (buffer >= watched.size() || !watched[buffer] || decide(use.isExact) < 0)
      continue;
    if (std::optional<ConcreteFootprint> footprint =
            scalars.locate(use.footprint)) {
      findRaces(node, use, buffer, *footprint, races, producers);
      accesses.push_back({unsigned(buffer), {now(node), {}, &use, *footprint}});
    }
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
    if (race.earlier.time <=
        clock.times[unsigned(cast<IssueNode>(race.earlier.node)->pipe)])
      continue;
    clock.join(producers[index]);
    explainRace(race);
    report(std::move(race));
  }

  for (auto &[buffer, access] : accesses) {
    access.clock = clock;
    auto &history =
        core.history[buffer][2 * unsigned(node->pipe) + access.use->isWrite];
    if (history.size() == kMaxHistory)
      history.pop_front();
    history.push_back(std::move(access));
  }
  if (program.hasLoads)
    scalars.write(node);
  if (node->recorded)
    events[*node->recorded] = clock;
  if (!isTileOp)
    return;
  core.tileOps.join(clock);
  if (!program.hasTileSyncOperands && !program.hasImplicitOrder)
    return;
  for (const MemoryUse &use : node->uses) {
    std::optional<ConcreteFootprint> tile =
        use.wholeTile ? scalars.locate(*use.wholeTile) : std::nullopt;
    scalars.isCertain &= tile || !use.wholeTile;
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

//===----------------------------------------------------------------------===//
// Control flow
//===----------------------------------------------------------------------===//

void Runner::skip(CompoundNode *node, unsigned arm) {
  EdgeMask edges = 0;
  for (Node *inner : node->edges ? node->lists[arm].nodes : ArrayRef<Node *>())
    edges |= inner->edges;
  for (; edges; edges &= edges - 1) {
    unsigned edge = llvm::countr_zero(edges);
    for (CoreState &core : cores) {
      Link &link = core.links[edge / 8][edge % 8];
      link.skipped = node;
      link.skippedThenArm = arm == 0;
      link.skipTime = time;
    }
  }
}

void Runner::runLoop(LoopNode *loop) {
  if (!decide(loop->enters.value)) {
    skip(loop, 0);
    return scalars.assign(loop->onSkip);
  }
  scalars.isValid &= decide(loop->isWellFormed) >= 0;
  scalars.assign(loop->onEntry);
  int64_t trip = 0;
  for (; isRunning() && steps.spend(); ++trip) {
    scalars.set(loop->trip, trip);
    trips.push_back(trip);
    runList(loop->lists[0]);
    bool continues = isRunning() && decide(loop->continues.value);
    if (continues)
      runList(loop->lists[1]);
    trips.pop_back();
    if (!continues || !isRunning())
      break;
    scalars.assign(loop->onRepeat);
  }
  if (!isRunning())
    return;
  scalars.assign(loop->onExit);
  if (loop->definesLastTrip)
    scalars.set(loop->lastTrip, trip);
}

void Runner::runNode(Node *node) {
  if (auto *issue = dyn_cast<IssueNode>(node)) {
    runIssue(issue);
  } else if (auto *flag = dyn_cast<FlagNode>(node)) {
    runFlag(flag);
  } else if (auto *barrier = dyn_cast<BarrierNode>(node)) {
    for (Core core : {Core::Vector, Core::Cube})
      if (node->core == core || node->core == Core::Both)
        runBarrier(barrier, cores[unsigned(core)]);
  } else if (auto *loop = dyn_cast<LoopNode>(node)) {
    runLoop(loop);
  } else if (auto *branch = dyn_cast<BranchNode>(node)) {
    unsigned arm = !decide(branch->condition.value);
    skip(branch, 1 - arm);
    runList(branch->lists[arm]);
  } else if (auto *scope = dyn_cast<ScopeNode>(node)) {
    runList(scope->lists[0]);
  } else if (auto *assume = dyn_cast<AssumeNode>(node)) {
    scalars.isValid &= decide(assume->condition.value) != 0;
  } else if (auto *move = dyn_cast<MoveEventsNode>(node)) {
    SmallVector<VectorClock> moved;
    for (const auto &[channel, event] : move->moves)
      moved.push_back(
          events[std::min<uint64_t>(decide(event.channel), events.size() - 1)]);
    for (auto [each, clock] : llvm::zip(move->moves, moved))
      events[each.first] = clock;
  } else {
    scalars.define(cast<DefineNode>(node));
  }
}

void Runner::runList(const NodeList &list) {
  ArrayRef<Requirement> pending = list.requirements;
  auto requireUpTo = [&](Position position) {
    while (isRunning() && !pending.empty() && pending[0].position < position)
      scalars.require(pending.consume_front());
  };
  for (Node *node : list.nodes) {
    requireUpTo(node->begin);
    if (!isRunning() || !steps.spend())
      return;
    ++time;
    if (!node->isRemoved)
      runNode(node);
  }
  requireUpTo(INT64_MAX);
}

Run Runner::run(KernelNode *kernel) {
  runList(kernel->lists[0]);

  if (isRunning())
    for (const auto &[flag, slot] : slots)
      if (slot.isSet && !slot.hasFaulted)
        report({FaultKind::Unpaired, slot.last, {}, flag});
  if (!scalars.isValid)
    witnesses.clear();
  return {std::move(witnesses), steps.isExhausted()};
}

Run runLaunch(AnalyzedProgram &program, KernelNode *kernel,
              const Launch &launch, const BitVector &watched, Budget &steps,
              const PipeChange &change) {
  return Runner(program, kernel, launch, watched, steps, change).run(kernel);
}

} // namespace mlir::pto::ordering
