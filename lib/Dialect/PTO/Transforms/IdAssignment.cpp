//===- IdAssignment.cpp - Gives flags ids by liveness ---------------------===//

#include "IdAssignment.h"

#include "../Analysis/Checker.h"

namespace mlir::pto::ordering {

using Form = FlagPlan::Form;

/// The trips that a loop is taken to have when costs are compared.
static constexpr double kTripsPerLoop = 8;

namespace {

/// One id between two pipes, and when which flag holds it.
class Slot {
public:
  void occupy(FlagId flag, ArrayRef<Range> live) {
    for (Range range : live)
      holders[range.hi] = {range.lo, flag};
  }
  void release(ArrayRef<Range> live) {
    for (Range range : live)
      holders.erase(range.hi);
  }
  std::optional<FlagId> findConflict(ArrayRef<Range> live) const {
    for (Range range : live)
      if (auto next = holders.lower_bound(range.lo);
          next != holders.end() && next->second.first <= range.hi)
        return next->second.second;
    return std::nullopt;
  }
  /// How near to `position` the slot is in use within `kernel`.
  Position getDistance(Position position, const KernelNode *kernel) const {
    Position distance = Range::kInfinity;
    auto next = holders.lower_bound(position);
    if (next != holders.end() && next->first <= kernel->end)
      distance = next->second.first - position;
    if (next != holders.begin() && std::prev(next)->first >= kernel->begin)
      distance = std::min(distance, position - std::prev(next)->first);
    return distance;
  }

private:
  /// By the end of a range: its start, and its flag.
  std::map<Position, std::pair<Position, FlagId>> holders;
};

/// Assigns the ids of one pair of pipes.
class Assigner {
public:
  Assigner(AnalyzedProgram &program, Renumber scope,
           MutableArrayRef<FlagPlan> plans, ArrayRef<FlagId> flags)
      : program(program), scope(scope), plans(plans), flags(flags) {}

  LogicalResult run(ArrayRef<FlagNode *> unknownIds);

private:
  struct Remedy {
    double cost;
    FlagId flag;
    /// The flag to merge it into; without one, its sets move to its waits.
    std::optional<FlagId> into;

    auto operator<=>(const Remedy &) const = default;
  };

  bool isAdded(FlagId flag) const {
    return program.flagNodes[flag].front()->isAdded;
  }
  bool mayChange(FlagId flag) const {
    return scope == Renumber::AllFlags || isAdded(flag);
  }
  KernelNode *getKernel(FlagId flag) const {
    return program.flagNodes[flag].front()->kernel;
  }
  void findLive(FlagId flag);
  bool place(FlagId flag);
  void unplace(FlagId flag);
  bool placeAll(bool keepSmallIds, bool makeRoom);
  bool makeRoomFor(FlagId flag, SmallVectorImpl<FlagId> &queue);
  double countWork(Pipe pipe, const Node *a, const Node *b);
  std::optional<double> getMergeCost(FlagId a, FlagId b);
  double getMoveCost(FlagId flag);
  bool isHardlyHeld(FlagId flag);
  bool merge(FlagId flag, FlagId into);
  InFlightDiagnostic remark(FlagId flag);

  AnalyzedProgram &program;
  Renumber scope;
  MutableArrayRef<FlagPlan> plans;
  ArrayRef<FlagId> flags;
  DenseMap<FlagId, FlagTrace> traces;
  DenseMap<FlagId, unsigned> slotOf;
  SmallVector<Slot, 0> slots;
  /// Large ids that stay as they are.
  DenseSet<int64_t> reserved;
  /// Where a run-time id may name any slot.
  SmallVector<Range> blocked;
  std::map<Pipe, SmallVector<Position, 0>> work;
  /// The flag that last found no slot.
  FlagId stuck = 0;
};

} // namespace

void Assigner::findLive(FlagId flag) {
  FlagTrace &trace = traces[flag] = checkFlag(program, flag);
  if (trace.faults.empty())
    return;
  // Nothing is known of a flag that may be misused.
  for (FlagNode *node : program.flagNodes[flag])
    trace.live.push_back({node->kernel->begin, node->kernel->end});
  normalize(trace.live);
}

/// Takes the free slot that is used farthest away. Two flags that share an id
/// can still hold each other up, when one's set outruns the other's wait.
bool Assigner::place(FlagId flag) {
  ArrayRef<Range> live = traces[flag].live;
  if (rangesOverlap(live, blocked))
    return false;
  bool isLimited = llvm::any_of(program.flagNodes[flag], [](FlagNode *node) {
    return node->kernel->target != TargetArch::CPU;
  });
  std::optional<unsigned> best;
  Position bestDistance = -Range::kInfinity;
  for (unsigned id = 0; id < kNumHardwareIds || (!best && !isLimited); ++id) {
    slots.resize(std::max<size_t>(slots.size(), id + 1));
    Position distance = slots[id].getDistance(
        program.flagNodes[flag].front()->begin, getKernel(flag));
    if (distance > bestDistance && !slots[id].findConflict(live) &&
        !reserved.contains(id))
      std::tie(best, bestDistance) = std::pair(id, distance);
  }
  if (!best)
    return false;
  slots[*best].occupy(flag, live);
  slotOf[flag] = *best;
  return true;
}

void Assigner::unplace(FlagId flag) {
  if (auto placed = slotOf.find(flag); placed != slotOf.end()) {
    slots[placed->second].release(traces[flag].live);
    slotOf.erase(placed);
  }
}

//===----------------------------------------------------------------------===//
// Making room
//===----------------------------------------------------------------------===//

static double getFrequency(const Node *node) {
  LoopNode *loop = node->getLoop();
  return loop ? kTripsPerLoop * getFrequency(loop) : 1;
}

/// The ops of `pipe` between two nodes.
double Assigner::countWork(Pipe pipe, const Node *a, const Node *b) {
  if (work.empty())
    for (KernelNode *kernel : program.kernels)
      walk(kernel, [&](Node *node) {
        if (auto *issue = dyn_cast<IssueNode>(node))
          work[issue->pipe].push_back(node->begin);
      });
  return std::abs(llvm::lower_bound(work[pipe], a->begin) -
                  llvm::lower_bound(work[pipe], b->begin));
}

static bool isStatic(const FlagNode *node) {
  return node->isAdded || !cast<FlagOpInterface>(node->op).getDynamicId();
}

/// Flags can merge if their nodes pair up. The later of two sets and the
/// earlier of two waits are kept, so the work between them loses its overlap.
std::optional<double> Assigner::getMergeCost(FlagId a, FlagId b) {
  if (program.flagNodes[a].size() != program.flagNodes[b].size() ||
      plans[a].form != Form::AsPlaced || plans[b].form != Form::AsPlaced)
    return std::nullopt;
  double cost = 0;
  for (auto [x, y] : llvm::zip(program.flagNodes[a], program.flagNodes[b])) {
    if (x->list != y->list || x->isSet != y->isSet || x->core != y->core ||
        !isStatic(x) || !isStatic(y) || getActingGuard(x) != getActingGuard(y))
      return std::nullopt;
    cost += getFrequency(x) * countWork(x->isSet ? x->src : x->dst, x, y);
  }
  return cost;
}

/// Whether each set already comes right before its wait.
bool Assigner::isHardlyHeld(FlagId flag) {
  return llvm::all_of(traces[flag].pairs, [](auto pair) {
    const NodeList *list = pair.first->list;
    return list == pair.second->list &&
           list->indexOf(pair.first) + 1 == list->indexOf(pair.second);
  });
}

/// It also takes an id at each wait, so it ranks behind an equal merge.
double Assigner::getMoveCost(FlagId flag) {
  double cost = 0.5;
  for (auto [set, wait] : traces[flag].pairs) {
    bool goesRound = wait->begin < set->begin;
    cost += getFrequency(wait) *
            (countWork(set->src, set, wait) + (goesRound ? kTripsPerLoop : 0));
  }
  return cost;
}

bool Assigner::merge(FlagId flag, FlagId into) {
  SmallVector<std::pair<FlagNode *, FlagNode *>> keptAndDropped;
  for (auto [x, y] :
       llvm::zip(program.flagNodes[flag], program.flagNodes[into]))
    keptAndDropped.push_back(
        (x->begin > y->begin) == x->isSet ? std::pair(x, y) : std::pair(y, x));
  for (auto [kept, dropped] : keptAndDropped)
    dropped->isRemoved = true;
  if (!checkFlag(program, {flag, into}).faults.empty()) {
    for (auto [kept, dropped] : keptAndDropped)
      dropped->isRemoved = false;
    return false;
  }

  (remark(flag) << "this flag is merged with another, which costs some overlap")
          .attachNote(program.flagNodes[into].front()->op->getLoc())
      << "the other flag";
  for (auto [kept, dropped] : keptAndDropped) {
    SmallVector<FlagCase> cases(kept->cases.begin(), kept->cases.end());
    for (FlagCase &each : cases)
      each.flag = each.flag ? std::optional(into) : std::nullopt;
    program.setCases(dropped, {});
    program.setCases(kept, cases);
  }
  return true;
}

InFlightDiagnostic Assigner::remark(FlagId flag) {
  return emitRemark(program.flagNodes[flag].front()->op->getLoc())
         << "more than " << kNumHardwareIds << " flags from "
         << stringifyPipe(program.flags[flag].src) << " to "
         << stringifyPipe(program.flags[flag].dst) << " would be set at once; ";
}

/// Shortens or removes a flag that is in the way, and queues what is unplaced.
bool Assigner::makeRoomFor(FlagId flag, SmallVectorImpl<FlagId> &queue) {
  SmallVector<FlagId> rivals = {flag};
  for (const Slot &slot : slots)
    if (std::optional<FlagId> holder = slot.findConflict(traces[flag].live))
      rivals.push_back(*holder);
  llvm::erase_if(rivals, [&](FlagId rival) {
    return !mayChange(rival) || !traces[rival].faults.empty();
  });

  SmallVector<Remedy> remedies;
  for (auto [index, rival] : llvm::enumerate(rivals)) {
    if (plans[rival].form == Form::AsPlaced && !isHardlyHeld(rival))
      remedies.push_back({getMoveCost(rival), rival, std::nullopt});
    for (FlagId other : llvm::drop_begin(rivals, index + 1))
      if (std::optional<double> cost = getMergeCost(rival, other))
        remedies.push_back({*cost, rival, other});
  }
  llvm::sort(remedies);
  for (auto [cost, rival, into] : remedies) {
    if (into && !merge(rival, *into))
      continue;
    unplace(rival);
    if (into) {
      unplace(*into);
      findLive(*into);
    } else {
      remark(rival) << "this flag is now set right before its wait, which "
                       "costs some overlap";
      plans[rival].form = Form::SetAtWait;
      traces[rival].live.clear();
      for (FlagNode *node : program.flagNodes[rival])
        if (!node->isSet)
          traces[rival].live.push_back({node->begin, node->end});
    }
    queue.push_back(into.value_or(rival));
    if (rival != flag)
      queue.push_back(flag);
    return true;
  }

  if (!llvm::is_contained(rivals, flag))
    return false;
  remark(flag) << "this flag is replaced by a full barrier";
  plans[flag].form = Form::Barrier;
  return true;
}

//===----------------------------------------------------------------------===//
// Driver
//===----------------------------------------------------------------------===//

bool Assigner::placeAll(bool keepSmallIds, bool makeRoom) {
  slots.assign(kNumHardwareIds, {});
  slotOf.clear();
  reserved.clear();
  SmallVector<FlagId> queue;
  for (FlagId flag : flags) {
    std::optional<int64_t> number = program.flags[flag].number;
    bool isSmall = number >= 0 && number < kNumHardwareIds;
    if (program.flags[flag].runTimeId)
      continue;
    if (isSmall && keepSmallIds)
      slots[slotOf[flag] = *number].occupy(flag, traces[flag].live);
    else if (number && (!mayChange(flag) || !blocked.empty()))
      reserved.insert(*number);
    else
      queue.push_back(flag);
  }
  // The queue is a stack: flags that cannot give way come first, then the rest
  // in the order in which they are set.
  auto getRank = [&](FlagId flag) {
    return std::tuple(mayChange(flag), program.flagNodes[flag].front()->begin,
                      flag);
  };
  llvm::sort(queue,
             [&](FlagId a, FlagId b) { return getRank(a) > getRank(b); });
  while (!queue.empty()) {
    FlagId flag = queue.pop_back_val();
    if (slotOf.contains(flag) || program.flagNodes[flag].empty() ||
        plans[flag].form == Form::Barrier || place(flag) || !mayChange(flag))
      continue;
    stuck = flag;
    if (!makeRoom || !makeRoomFor(flag, queue))
      return false;
  }
  return true;
}

LogicalResult Assigner::run(ArrayRef<FlagNode *> unknownIds) {
  for (FlagId flag : flags) {
    findLive(flag);
    if (program.flags[flag].runTimeId)
      llvm::append_range(blocked, traces[flag].live);
  }
  for (FlagNode *node : unknownIds)
    blocked.push_back({node->kernel->begin, node->kernel->end});
  normalize(blocked);

  // Run-time ids may count on the constant ones to stay as they are.
  bool mayRenumberAll = scope == Renumber::AllFlags && blocked.empty();
  if (!placeAll(/*keepSmallIds=*/true, /*makeRoom=*/!mayRenumberAll) &&
      !(mayRenumberAll &&
        placeAll(/*keepSmallIds=*/false, /*makeRoom=*/true))) {
    const Flag &flag = program.flags[stuck];
    return emitError(program.flagNodes[stuck].front()->op->getLoc())
           << "cannot fit the flags from " << stringifyPipe(flag.src) << " to "
           << stringifyPipe(flag.dst) << " into " << kNumHardwareIds
           << " ids, since it is not known when they are set [sync-profile]";
  }
  for (auto [flag, id] : slotOf)
    if (mayChange(flag))
      plans[flag].id = id;
  return success();
}

FailureOr<SmallVector<FlagPlan>> assignIds(AnalyzedProgram &program,
                                           Renumber scope) {
  struct Pair {
    SmallVector<FlagId> flags;
    SmallVector<FlagNode *> unknownIds;
  };
  std::map<std::pair<Pipe, Pipe>, Pair> pairs;
  for (auto [id, flag] : llvm::enumerate(program.flags))
    if (llvm::any_of(program.flagNodes[id],
                     [](FlagNode *node) { return !node->isRemoved; }))
      pairs[{flag.src, flag.dst}].flags.push_back(id);
  for (KernelNode *kernel : program.kernels)
    walk(kernel, [&](Node *node) {
      if (auto *flag = dyn_cast<FlagNode>(node); flag && flag->hasUnknownId)
        pairs[{flag->src, flag->dst}].unknownIds.push_back(flag);
    });

  SmallVector<FlagPlan> plans(program.flags.size());
  for (auto &[pipes, pair] : pairs)
    if (failed(
            Assigner(program, scope, plans, pair.flags).run(pair.unknownIds)))
      return failure();
  return plans;
}

} // namespace mlir::pto::ordering
