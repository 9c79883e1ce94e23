//===- HazardFlow.cpp - Which later accesses may overtake an access -------===//

#include "HazardFlow.h"

#include "llvm/ADT/SetVector.h"

namespace mlir::pto::ordering {

/// Past this many states at one node, they are merged into their weakest.
static constexpr size_t kMaxStates = 32;
/// With more neighbouring extents than this, no region is skipped.
static constexpr size_t kMaxNeighboursToSearch = 64;
/// Without facts an access may seem to slip past every loop of a long program.
static constexpr size_t kMaxCoarseVisits = 256;
/// In a `PipeMask`: all of the other core.
static constexpr PipeMask kOtherCore = 1u << kNumPipes;

namespace {

/// Something that a later op can wait for.
struct Channel {
  enum class Kind {
    Flag,
    Event,
    /// A tile op on the tile of a touch, for `tsync` and implicit order.
    Tile,
    /// The same from an earlier trip, when the tile was elsewhere.
    MovedTile,
  };

  Kind kind;
  unsigned id;

  auto operator<=>(const Channel &) const = default;
};

/// What is known to come after the access.
struct HappensBefore {
  /// The pipes whose next op does. Where the access's own pipe may overlap the
  /// two, it is here only once it has waited too.
  PipeMask pipes = 0;
  /// Some tile op that has been issued.
  bool tileOp = false;
  /// The access was to a queue's slot, whose name now stands for another.
  bool isOutdated = false;
  /// Sorted.
  SmallVector<Channel, 4> channels;
  /// As in `HazardFinder::Age`.
  LoopNode *loop = nullptr;
  unsigned distance = 0;
  int tripsBeforeLast = -1;

  bool operator==(const HappensBefore &) const = default;
  bool has(Channel channel) const {
    return llvm::binary_search(channels, channel);
  }
  void set(Channel channel, bool value) {
    auto *place = llvm::lower_bound(channels, channel);
    if (value && !has(channel))
      channels.insert(place, channel);
    else if (!value && has(channel))
      channels.erase(place);
  }
};

} // namespace

/// The key stands for a `HappensBefore`.
class HazardFlow : public Flow {
public:
  HazardFlow(HazardFinder &finder, const Touch &origin,
             const HazardQuery &query, Precision precision);

  HazardTrace trace();
  bool ranToEnd() const { return !isFinished; }

private:
  using Update = function_ref<void(HappensBefore &)>;

  bool matters(CompoundNode *node, const State &state) override;
  void visit(Node *node, State &state) override;
  void prepare(Node *node, State &state) override;
  unsigned repeatLoop(LoopNode *loop, unsigned key) override;
  unsigned exitLoop(LoopNode *loop, unsigned key) override;

  unsigned getKey(const HappensBefore &order);
  unsigned getUpdatedKey(unsigned key, Update update);
  void update(State &state, Update update);
  template <typename Cases, typename GetGuard, typename Apply>
  void updateByCase(State &state, const Cases &cases, GetGuard getGuard,
                    Apply apply);
  void updateByTile(State &state, ArrayRef<const Touch *> touches,
                    function_ref<void(HappensBefore &, const Touch &)> apply);

  bool passesOn(const HappensBefore &order, Pipe pipe) const {
    return pipe == issue->pipe || (order.pipes & getMask(pipe));
  }
  void learn(HappensBefore &order, PipeMask pipes, Node *cause = nullptr);
  bool followsTileOp(const HappensBefore &order, const Touch &tile,
                     bool onlyWrites);
  std::optional<Dependence::Kind> classify(const Touch &later) const;
  void report(Dependence::Kind kind, const Touch &later,
              const HappensBefore &order, Cube cube);

  void visitFlag(FlagNode *node, State &state);
  void visitBarrier(BarrierNode *node, State &state);
  void visitMove(MoveEventsNode *node, State &state);
  void visitIssue(IssueNode *node, State &state);
  void checkConflicts(ArrayRef<const Touch *> touches, State &state);
  void checkRequired(IssueNode *node, State &state);
  void renewSlot(IssueNode *pop, State &state);
  void publish(IssueNode *node, State &state);

  HazardFinder &finder;
  const Touch &origin;
  const HazardQuery &query;
  IssueNode *issue;
  ArrayRef<const HazardFinder::Extent *> neighbours;
  ArrayRef<const IssueNode *> required;
  /// For each pipe and for the other core, how far conflicts may lie ahead.
  std::array<Position, kNumPipes + 1> horizons = {};
  unsigned maxDistance;
  size_t numVisited = 0;
  std::deque<HappensBefore> keys;
  SmallVector<Dependence, 0> dependences;
  llvm::SmallSetVector<Node *, 4> reliedOn;
};

/// Whether the target's vector pipe can overlap `earlier` with anything.
static bool mayOverlapOnItsPipe(const Touch &earlier) {
  const IssueNode *node = earlier.getIssue();
  if (node->pipe != Pipe::V || node->kernel->target == TargetArch::CPU)
    return false;
  return node->kernel->target == TargetArch::A2A3 ||
         (node->opKind == PipeOpKind::Vector && earlier.isWrite());
}

HazardFlow::HazardFlow(HazardFinder &finder, const Touch &origin,
                       const HazardQuery &query, Precision precision)
    : Flow(finder.program, precision), finder(finder), origin(origin),
      query(query), issue(origin.getIssue()),
      neighbours(finder.getNeighbours(origin)),
      maxDistance(precision == Precision::Structure ? 1
                  : precision == Precision::Facts   ? 2
                                                    : 9) {
  for (const HazardFinder::Extent *extent : neighbours)
    for (unsigned writes = !origin.isWrite(); writes < 2; ++writes)
      for (unsigned core : {0, 1})
        for (unsigned pipe = 0; pipe < kNumPipes; ++pipe) {
          Position &horizon =
              horizons[Core(core) == issue->core ? pipe : kNumPipes];
          horizon = std::max(horizon, extent->horizons[writes][core][pipe]);
        }
  logic.budget.spend(neighbours.size());
  if (auto found = finder.required.find(issue); found != finder.required.end())
    required = found->second;
  for (const IssueNode *node : required) {
    Position &horizon = horizons[unsigned(node->pipe)];
    horizon = std::max(horizon, node->end);
    for (LoopNode *loop = node->getLoop(); loop; loop = loop->getLoop())
      horizon = std::max(horizon, loop->end);
  }
  // Cores that have queues are compared by those, in CoreConflicts.cpp.
  PipeMask pipes = query.pipes & (issue->kernel->hasQueues() ? kAllPipes : ~0u);
  if (!mayOverlapOnItsPipe(origin))
    pipes &= ~getMask(issue->pipe);
  for (auto [pipe, horizon] : llvm::enumerate(horizons))
    if (!(pipes >> pipe & 1))
      horizon = 0;
}

//===----------------------------------------------------------------------===//
// States
//===----------------------------------------------------------------------===//

unsigned HazardFlow::getKey(const HappensBefore &order) {
  logic.budget.spend(keys.size() / 8);
  auto found = std::find(keys.rbegin(), keys.rend(), order);
  if (found != keys.rend())
    return keys.rend() - found - 1;
  keys.push_back(order);
  return keys.size() - 1;
}

unsigned HazardFlow::getUpdatedKey(unsigned key, Update update) {
  HappensBefore order = keys[key];
  update(order);
  return order == keys[key] ? key : getKey(order);
}

void HazardFlow::update(State &state, Update update) {
  for (const Entry &entry : std::exchange(state, {}))
    add(state, getUpdatedKey(entry.key, update), entry.guard);
}

/// Splits a state by the cases only if they treat it differently.
template <typename Cases, typename GetGuard, typename Apply>
void HazardFlow::updateByCase(State &state, const Cases &cases,
                              GetGuard getGuard, Apply apply) {
  for (const Entry &entry : std::exchange(state, {})) {
    SmallVector<unsigned, 4> results;
    for (const auto &each : cases)
      results.push_back(getUpdatedKey(
          entry.key, [&](HappensBefore &order) { apply(order, each); }));
    if (llvm::all_equal(results)) {
      add(state, results.empty() ? entry.key : results[0], entry.guard);
      continue;
    }
    for (auto [each, key] : llvm::zip(cases, results))
      add(state, key, restrict(entry.guard, getGuard(each)));
  }
}

/// The leading touches, which are the cases of one use.
static ArrayRef<const Touch *> takeUse(ArrayRef<const Touch *> &touches) {
  ArrayRef<const Touch *> cases = touches.take_while(
      [&](const Touch *touch) { return touch->use == touches[0]->use; });
  touches = touches.drop_front(cases.size());
  return cases;
}

void HazardFlow::updateByTile(
    State &state, ArrayRef<const Touch *> touches,
    function_ref<void(HappensBefore &, const Touch &)> apply) {
  while (!touches.empty())
    if (ArrayRef<const Touch *> cases = takeUse(touches); cases[0]->wholeTile)
      updateByCase(
          state, cases, [](const Touch *touch) { return touch->guard; },
          [&](HappensBefore &order, const Touch *touch) {
            apply(order, *touch);
          });
}

void HazardFlow::learn(HappensBefore &order, PipeMask pipes, Node *cause) {
  if (!(pipes & ~order.pipes))
    return;
  order.pipes |= pipes;
  llvm::erase_if(order.channels, [&](Channel channel) {
    return channel.kind == Channel::Kind::Flag &&
           (getMask(program.flags[channel.id].dst) & pipes);
  });
  if (cause)
    reliedOn.insert(cause);
}

void HazardFlow::prepare(Node *node, State &state) {
  if (precision == Precision::Structure && ++numVisited > kMaxCoarseVisits)
    isFinished = true;
  PipeMask wanted = 0;
  for (auto [pipe, horizon] : llvm::enumerate(horizons))
    wanted |= PipeMask(horizon >= node->begin) << pipe;
  size_t before = state.size();
  llvm::erase_if(state, [&](const Entry &entry) {
    return !(wanted & ~keys[entry.key].pipes);
  });
  numDropped += before != state.size();

  auto hasExpired = [&](Channel channel) {
    return channel.kind == Channel::Kind::Event &&
           program.channelEnds[channel.id] < node->begin;
  };
  if (llvm::any_of(state, [&](const Entry &entry) {
        return llvm::any_of(keys[entry.key].channels, hasExpired);
      }))
    update(state, [&](HappensBefore &order) {
      llvm::erase_if(order.channels, hasExpired);
    });

  if (state.size() <= kMaxStates)
    return;
  HappensBefore weakest = keys[state[0].key];
  for (const Entry &entry : state) {
    weakest.pipes &= keys[entry.key].pipes;
    weakest.tileOp &= keys[entry.key].tileOp;
    weakest.isOutdated &= keys[entry.key].isOutdated;
    for (Channel channel : keys[entry.key].channels)
      weakest.set(channel, true);
  }
  // A flag is no news to a state whose destination pipe has waited already.
  llvm::erase_if(weakest.channels, [&](Channel channel) {
    PipeMask destination = channel.kind == Channel::Kind::Flag
                               ? getMask(program.flags[channel.id].dst)
                               : 0;
    return llvm::any_of(state, [&](const Entry &entry) {
      return !keys[entry.key].has(channel) &&
             !(keys[entry.key].pipes & destination);
    });
  });
  update(state, [&](HappensBefore &order) {
    weakest.loop = order.loop;
    weakest.distance = order.distance;
    weakest.tripsBeforeLast = order.tripsBeforeLast;
    order = weakest;
  });
}

unsigned HazardFlow::repeatLoop(LoopNode *loop, unsigned key) {
  return getUpdatedKey(key, [&](HappensBefore &order) {
    if (loop == order.loop) {
      order.distance = std::min(order.distance + 1, maxDistance);
    } else if (!order.loop && loop->contains(issue)) {
      order.loop = loop;
      order.distance = 1;
    }
    for (Channel channel : llvm::to_vector(order.channels)) {
      if (channel.kind != Channel::Kind::Tile ||
          !program.variesIn(program.touches[channel.id].wholeTile->offset,
                            loop))
        continue;
      order.set(channel, false);
      order.set({Channel::Kind::MovedTile, channel.id}, true);
    }
  });
}

unsigned HazardFlow::exitLoop(LoopNode *loop, unsigned key) {
  return getUpdatedKey(key, [&](HappensBefore &order) {
    // This ties what a pipeline has in flight to the code that drains it.
    if (precision == Precision::FineFacts && loop == issue->getLoop() &&
        (!order.loop || order.loop == loop) && order.distance < maxDistance &&
        anyExpr(
            origin.footprint,
            [&](Expr expr) { return expr.mentions(loop->trip); }))
      order.tripsBeforeLast = order.distance;
    if (order.loop == loop) {
      order.loop = nullptr;
      order.distance = 0;
    }
  });
}

bool HazardFlow::matters(CompoundNode *node, const State &state) {
  // The edges in a loop that may be empty seldom prove anything.
  auto *loop = dyn_cast<LoopNode>(node);
  auto maySkip = [&](Cube cube) {
    return logic.intersects(cube, loop->enters.whenFalse);
  };
  for (const Entry &entry : state) {
    PipeMask known = keys[entry.key].pipes;
    if ((node->edges & getEdges(known | getMask(issue->pipe), ~known)) &&
        (!loop || precision == Precision::FineFacts ||
         !llvm::all_of(entry.guard, maySkip)))
      return true;
  }
  if (node->movesEvents || neighbours.size() > kMaxNeighboursToSearch ||
      llvm::any_of(required,
                   [&](const Node *other) { return node->contains(other); }))
    return true;
  return llvm::any_of(neighbours, [&](const HazardFinder::Extent *extent) {
    return llvm::any_of(extent->positions, [&](ArrayRef<Position> positions) {
      const Position *next = llvm::lower_bound(positions, node->begin);
      return next != positions.end() && *next <= node->end;
    });
  });
}

//===----------------------------------------------------------------------===//
// Edges
//===----------------------------------------------------------------------===//

void HazardFlow::visitFlag(FlagNode *node, State &state) {
  if (llvm::none_of(state, [&](const Entry &entry) {
        const HappensBefore &order = keys[entry.key];
        return passesOn(order, node->src) &&
               !(order.pipes & getMask(node->dst));
      }))
    return;
  updateByCase(
      state, node->cases, [](const FlagCase &each) { return each.guard; },
      [&](HappensBefore &order, const FlagCase &each) {
        if (!each.flag || (order.pipes & getMask(node->dst)))
          return;
        Channel channel = {Channel::Kind::Flag, *each.flag};
        if (node->isSet)
          order.set(channel, passesOn(order, node->src));
        else if (order.has(channel))
          learn(order, getMask(node->dst), node);
      });
}

/// Whether the tiles are certain to share a byte.
static bool shareBytes(const Touch &earlier, bool hasMoved, const Touch &later,
                       Budget &budget) {
  if (earlier.buffer != later.buffer)
    return false;
  const Footprint &a = *earlier.wholeTile, &b = *later.wholeTile;
  auto getConstant = [](Expr expr) { return expr.getConstant(); };
  std::optional<ConcreteFootprint> x = evaluate(a, getConstant),
                                   y = evaluate(b, getConstant);
  if (x && y)
    return findOverlap(*x, *y, budget).kind == Overlap::Kind::Some;
  auto holdsAllocationOf = [](const Footprint &whole, const MemoryUse &part) {
    ExprContext &context = whole.offset.getContext();
    Span bits = {context.getConstant(0), part.lastBit - part.firstBit + 1,
                 context.getConstant(1)};
    return contains(whole, {part.firstBit, {bits}, 1});
  };
  return (!hasMoved && a.offset == b.offset) ||
         holdsAllocationOf(a, *later.use) || holdsAllocationOf(b, *earlier.use);
}

/// Whether a tile op that comes after the access has touched `tile`.
bool HazardFlow::followsTileOp(const HappensBefore &order, const Touch &tile,
                               bool onlyWrites) {
  return llvm::any_of(order.channels, [&](Channel channel) {
    if (channel.kind < Channel::Kind::Tile)
      return false;
    const Touch &touched = program.touches[channel.id];
    return (touched.isWrite() || !onlyWrites) &&
           shareBytes(touched, channel.kind == Channel::Kind::MovedTile, tile,
                      logic.budget);
  });
}

void HazardFlow::visitBarrier(BarrierNode *node, State &state) {
  if (!node->touches.empty())
    return updateByTile(state, node->touches,
                        [&](HappensBefore &order, const Touch &tile) {
                          if (followsTileOp(order, tile, /*onlyWrites=*/false))
                            learn(order, kAllPipes, node);
                        });
  update(state, [&](HappensBefore &order) {
    bool drains = node->pipe == Pipe::ALL || node->pipe == issue->pipe;
    if (node->effect == BarrierNode::Effect::TileOps)
      drains = order.tileOp;
    else if (node->effect == BarrierNode::Effect::VectorMemory)
      drains &= issue->opKind == PipeOpKind::Vector &&
                (node->memBarKind == MemBarKind::All ||
                 node->memBarKind == MemBarKind::StoreLoad);
    if (drains)
      learn(order, getMask(node->pipe), node);
  });
}

/// The moves happen at once, so each first goes to a spare channel.
void HazardFlow::visitMove(MoveEventsNode *node, State &state) {
  auto getSpare = [&](unsigned channel) {
    return Channel{Channel::Kind::Event,
                   unsigned(program.channelEnds.size()) + channel};
  };
  for (const auto &move : node->moves)
    updateByCase(
        state, move.second.cases, [](auto each) { return each.first; },
        [&](HappensBefore &order, auto each) {
          order.set(getSpare(move.first),
                    order.has({Channel::Kind::Event, each.second}));
        });
  update(state, [&](HappensBefore &order) {
    for (const auto &[channel, event] : node->moves) {
      order.set({Channel::Kind::Event, channel}, order.has(getSpare(channel)));
      order.set(getSpare(channel), false);
    }
  });
}

void HazardFlow::publish(IssueNode *node, State &state) {
  bool isTileOp = node->opKind == PipeOpKind::Tile;
  if (node->recorded || (isTileOp && program.hasTileSync))
    update(state, [&](HappensBefore &order) {
      bool follows = passesOn(order, node->pipe);
      order.tileOp |= follows && isTileOp && program.hasTileSync;
      if (node->recorded)
        order.set({Channel::Kind::Event, *node->recorded}, follows);
    });
  if (isTileOp && (program.hasTileSyncOperands || program.hasImplicitOrder))
    updateByTile(
        state, node->touches, [&](HappensBefore &order, const Touch &tile) {
          if (passesOn(order, node->pipe))
            order.set({Channel::Kind::Tile, finder.tileOf[tile.id]}, true);
        });
}

//===----------------------------------------------------------------------===//
// Conflicts
//===----------------------------------------------------------------------===//

/// What it would be if `later` touched the same bytes with no edge between.
std::optional<Dependence::Kind> HazardFlow::classify(const Touch &later) const {
  const IssueNode *node = later.getIssue();
  if ((!origin.isWrite() && !later.isWrite()) ||
      (origin.use->isAtomicAdd && later.use->isAtomicAdd))
    return std::nullopt;
  if (node->core != issue->core)
    return Dependence::Kind::CrossCore;
  if (node->pipe != issue->pipe)
    return Dependence::Kind::CrossPipe;
  if (!mayOverlapOnItsPipe(origin))
    return std::nullopt;
  // Between vector ops, only a load can overtake a store.
  if (issue->opKind == PipeOpKind::Vector && node->opKind == PipeOpKind::Vector)
    return later.isWrite() ? std::nullopt
                           : std::optional(Dependence::Kind::SamePipe);
  if (issue->kernel->target == TargetArch::A2A3)
    return Dependence::Kind::SamePipe;
  return std::nullopt;
}

void HazardFlow::report(Dependence::Kind kind, const Touch &later,
                        const HappensBefore &order, Cube cube) {
  if (query.findsOnly && !query.findsOnly(later))
    return;
  // A coarse trace only has to tell that a finer one is needed.
  isFinished = query.findsOnly || precision != query.precision ||
               dependences.size() >= query.limit;
  auto *known = llvm::find_if(dependences, [&](const Dependence &dependence) {
    return dependence.later == &later && dependence.loop == order.loop;
  });
  if (known == dependences.end())
    known = &dependences.emplace_back(
        Dependence{kind, &origin, &later, order.loop, order.distance, {}});
  known->distance = std::min(known->distance, order.distance);
  logic.add(known->guard, cube);
}

/// `touches` are the cases of one use.
void HazardFlow::checkConflicts(ArrayRef<const Touch *> touches, State &state) {
  auto isNear = [&](const Touch *later) {
    return later->buffer == origin.buffer && later->hull.lo <= origin.hull.hi &&
           origin.hull.lo <= later->hull.hi;
  };
  IssueNode *node = touches[0]->getIssue();
  if (llvm::none_of(touches, isNear) ||
      finder.tolerated.contains({issue->op, node->op}))
    return;
  std::optional<Dependence::Kind> kind = classify(*touches[0]);
  PipeMask pipe =
      kind == Dependence::Kind::CrossCore ? kOtherCore : getMask(node->pipe);
  if (!horizons[llvm::countr_zero(pipe)])
    kind.reset();
  bool isImplied =
      program.hasImplicitOrder && kind == Dependence::Kind::CrossPipe &&
      issue->opKind == PipeOpKind::Tile && node->opKind == PipeOpKind::Tile &&
      origin.wholeTile && touches[0]->wholeTile;
  // Whatever conflicts with the access also conflicts with one that covers it
  // and is no weaker, so it is enough to follow that one from here on.
  const MemoryUse &use = *touches[0]->use;
  bool isAlike = use.isWrite == origin.isWrite() &&
                 use.isAtomicAdd == origin.use->isAtomicAdd;
  bool mayTakeOver =
      (required.empty() || node == issue) &&
      ((use.isWrite && !use.isAtomicAdd) ||
       (isAlike && node->pipe == issue->pipe && node->core == issue->core));
  if (!kind && !mayTakeOver)
    return;

  for (const Entry &entry : std::exchange(state, {})) {
    const HappensBefore &order = keys[entry.key];
    if (order.isOutdated) {
      add(state, entry.key, entry.guard);
      continue;
    }
    HazardFinder::Age age = {order.loop, order.distance,
                             order.distance == maxDistance,
                             order.tripsBeforeLast};
    unsigned orderedKey = getUpdatedKey(
        entry.key, [&](HappensBefore &updated) { learn(updated, pipe); });
    State outcome;
    bool changed = false;
    for (const Touch *later : touches) {
      bool takesOver = isNear(later) && mayTakeOver &&
                       finder.covers(*later, origin, order.loop);
      for (Cube cube : restrict(entry.guard, later->guard)) {
        bool conflicts = isNear(later) && kind && orderedKey != entry.key &&
                         finder.mayOverlap(origin, *later, age, cube);
        if (conflicts && !isImplied)
          report(*kind, *later, order, cube);
        if (!takesOver)
          add(outcome, conflicts ? orderedKey : entry.key, cube);
        numDropped += takesOver;
        changed |= conflicts || takesOver;
      }
    }
    for (const Entry &each : changed ? outcome : State{entry})
      add(state, each.key, each.guard);
  }
}

void HazardFlow::checkRequired(IssueNode *node, State &state) {
  if (node->pipe == issue->pipe || !horizons[unsigned(node->pipe)] ||
      !llvm::is_contained(required, node))
    return;
  ArrayRef<const Touch *> touches = node->touches;
  for (const Touch *later : takeUse(touches))
    for (const Entry &entry : state)
      if (!passesOn(keys[entry.key], node->pipe))
        for (Cube cube : restrict(entry.guard, later->guard))
          report(Dependence::Kind::CrossPipe, *later, keys[entry.key], cube);
  update(state,
         [&](HappensBefore &order) { learn(order, getMask(node->pipe)); });
}

/// The tile that `pop` gives shares no bytes with those that it gave before.
void HazardFlow::renewSlot(IssueNode *pop, State &state) {
  const Buffer &buffer = program.buffers[origin.buffer];
  bool isOutdated = buffer.pop == pop && buffer.reach == Buffer::Reach::Trip;
  if (isOutdated && required.empty()) {
    ++numDropped;
    return state.clear();
  }
  update(state, [&](HappensBefore &order) {
    order.isOutdated |= isOutdated;
    llvm::erase_if(order.channels, [&](Channel channel) {
      return channel.kind >= Channel::Kind::Tile &&
             program.buffers[program.touches[channel.id].buffer].pop == pop;
    });
  });
}

void HazardFlow::visitIssue(IssueNode *node, State &state) {
  bool sameCore = node->core == issue->core;
  if (!sameCore && node->kernel->hasQueues())
    return;
  bool givesSlot = node->queue && cast<QueueOpInterface>(node->op).yieldsSlot();
  if (givesSlot)
    renewSlot(node, state);
  for (const EventUse &event :
       sameCore ? ArrayRef(node->waited) : ArrayRef<EventUse>())
    updateByCase(
        state, event.cases, [](auto each) { return each.first; },
        [&](HappensBefore &order, auto each) {
          if (order.has({Channel::Kind::Event, each.second}))
            learn(order, getMask(node->pipe));
        });
  if (sameCore && program.hasImplicitOrder && node->opKind == PipeOpKind::Tile)
    updateByTile(
        state, node->touches, [&](HappensBefore &order, const Touch &tile) {
          if (followsTileOp(order, tile, /*onlyWrites=*/!tile.isWrite()))
            learn(order, getMask(node->pipe));
        });
  for (ArrayRef<const Touch *> touches = node->touches;
       !touches.empty() && !givesSlot;)
    checkConflicts(takeUse(touches), state);
  checkRequired(node, state);
  for (const Touch *touch : node->touches) {
    if (!query.stopsAt || !query.stopsAt(*touch))
      continue;
    if (std::optional<Guard> elsewhere = logic.negate(touch->guard)) {
      state = restrict(state, *elsewhere);
      ++numDropped;
    }
  }
  if (sameCore)
    publish(node, state);
}

void HazardFlow::visit(Node *node, State &state) {
  if (auto *issued = dyn_cast<IssueNode>(node))
    return visitIssue(issued, state);
  if (auto *move = dyn_cast<MoveEventsNode>(node))
    return visitMove(move, state);
  if (node->core != issue->core && node->core != Core::Both)
    return;
  if (auto *flag = dyn_cast<FlagNode>(node))
    visitFlag(flag, state);
  else if (auto *barrier = dyn_cast<BarrierNode>(node))
    visitBarrier(barrier, state);
}

HazardTrace HazardFlow::trace() {
  State state;
  HappensBefore atFirst;
  if (!horizons[unsigned(issue->pipe)])
    atFirst.pipes = getMask(issue->pipe);
  add(state, getKey(atFirst),
      restrict(restrict(issue->reached, origin.guard),
               query.when ? query.when : logic.getTrue()));
  publish(issue, state);
  runAfter(issue, std::move(state));
  return {std::move(dependences),
          SmallVector<Node *, 0>(reliedOn.getArrayRef())};
}

HazardTrace HazardFinder::trace(const Touch &origin, const HazardQuery &query) {
  HazardTrace trace;
  for (Precision precision :
       {Precision::Structure, Precision::Facts, Precision::FineFacts}) {
    HazardFlow flow(*this, origin, query, precision);
    trace = flow.trace();
    if ((flow.ranToEnd() && trace.dependences.empty()) ||
        precision == query.precision)
      break;
  }
  return trace;
}

} // namespace mlir::pto::ordering
