//===- Insertion.cpp - Adds the synchronization that a module lacks -------===//

#include "Insertion.h"

#include "IdAssignment.h"
#include "Pruner.h"
#include "SlotPlacement.h"
#include "mlir/IR/IRMapping.h"
#include "llvm/ADT/IntEqClasses.h"

namespace mlir::pto::ordering {

/// The most ids that one dependence between trips rotates through.
static constexpr unsigned kMaxRotation = 4;
/// Each round but the first only meets what the one before uncovered.
static constexpr unsigned kMaxRounds = 8;
/// Rewriting asks the analysis about each access several times.
static constexpr uint64_t kWorkFactor = 4;

namespace {

enum class Style {
  /// By buffer slot, with conditions where they gain overlap.
  Precise,
  /// By the shape of the program alone, and with no pruning: a last resort.
  Plain,
};

class Inserter {
public:
  Inserter(AnalyzedProgram &program, Style style, const OpPairs &tolerated)
      : editor(program), program(program), finder(program), style(style) {
    finder.tolerated = tolerated;
    requireHandoffs(program, finder);
  }

  LogicalResult run();

private:
  using Group = SmallVector<Dependence, 2>;

  std::vector<Dependence> findOpen(ArrayRef<const Touch *> origins,
                                   Dependence::Kind kind, Precision precision);
  std::optional<Dependence> recheck(const Dependence &dependence,
                                    Precision precision = Precision::Facts);
  Group recheck(const Group &group);
  void orderAcrossPipes(ArrayRef<const Touch *> origins);
  void orderGroup(const Group &group, bool spreadOut);
  void orderByShape(const Dependence &dependence, bool atConsumer);
  void orderAcrossTrips(const Dependence &dependence, NodeRange ends);
  void orderOnVectorPipe(const Dependence &dependence);
  void addEverywhere(Place place, bool isSet, FlagId flag, Core core);
  FlagId createFlag(const Dependence &dependence);

  Editor editor;
  AnalyzedProgram &program;
  HazardFinder finder;
  Style style;
  /// What has been added, in the units in which it could be taken out again.
  SmallVector<SmallVector<FlagId, 1>> flagUnits;
  SmallVector<FlagId> slotFlags;
  SmallVector<SmallVector<Node *, 1>> barrierUnits;
};

} // namespace

static Pipe getSrc(const Dependence &dependence) {
  return dependence.earlier->getIssue()->pipe;
}
static Pipe getDst(const Dependence &dependence) {
  return dependence.later->getIssue()->pipe;
}

std::vector<Dependence> Inserter::findOpen(ArrayRef<const Touch *> origins,
                                           Dependence::Kind kind,
                                           Precision precision) {
  std::vector<Dependence> open;
  for (const Touch *origin : origins) {
    PipeMask own = getMask(origin->getIssue()->pipe);
    llvm::append_range(
        open,
        finder
            .trace(*origin,
                   {kind == Dependence::Kind::SamePipe ? own : kAllPipes & ~own,
                    nullptr, precision})
            .dependences);
  }
  llvm::sort(open, [](const Dependence &a, const Dependence &b) {
    return getRank(a) < getRank(b);
  });
  return open;
}

static std::optional<Dependence> findAgain(const Dependence &dependence,
                                           const HazardTrace &trace) {
  for (const Dependence &open : trace.dependences)
    if (open.later == dependence.later && open.loop == dependence.loop)
      return open;
  return std::nullopt;
}

/// The dependence as it is now, unless what has been added since orders it.
std::optional<Dependence> Inserter::recheck(const Dependence &dependence,
                                            Precision precision) {
  return findAgain(dependence, finder.trace(*dependence.earlier,
                                            {getMask(getDst(dependence)),
                                             nullptr, precision}));
}

Inserter::Group Inserter::recheck(const Group &group) {
  DenseMap<const Touch *, HazardTrace> traces;
  Group open;
  for (const Dependence &dependence : group) {
    auto [entry, isNew] = traces.try_emplace(dependence.earlier);
    if (isNew)
      entry->second =
          finder.trace(*dependence.earlier, {getMask(getDst(dependence)),
                                             nullptr, Precision::Facts});
    if (std::optional<Dependence> current =
            findAgain(dependence, entry->second))
      open.push_back(*current);
  }
  return open;
}

//===----------------------------------------------------------------------===//
// Placement by shape
//===----------------------------------------------------------------------===//

FlagId Inserter::createFlag(const Dependence &dependence) {
  return flagUnits.back().emplace_back(
      program.addFlag({getSrc(dependence), getDst(dependence)}));
}

/// Another call of the function may run on another core.
static Core getCoreAt(const Node *instance, Core core) {
  return instance->getParent()->core == Core::Both
             ? core
             : instance->getParent()->core;
}

void Inserter::addEverywhere(Place place, bool isSet, FlagId flag, Core core) {
  for (Node *instance : editor.getInstances(place.node))
    editor.addFlagNode({instance, place.isAfter}, isSet, flag,
                       getCoreAt(instance, core));
}

/// Each trip waits for the set of the trip that lies the distance back, so the
/// ids rotate with the trip. `ends` are children of the loop.
void Inserter::orderAcrossTrips(const Dependence &dependence, NodeRange ends) {
  Core core = dependence.later->node->core;
  Place set = {ends.first, true};
  Place wait = {ends.last->begin < ends.first->begin ? ends.last : ends.first,
                false};
  unsigned rotation = dependence.distance;
  if (rotation > 1 && style == Style::Precise)
    rotation = std::min(
        recheck(dependence, Precision::FineFacts).value_or(dependence).distance,
        kMaxRotation);
  if (style == Style::Plain ||
      !editor.materializer.canBuild(dependence.loop->trip, wait))
    rotation = 1;
  for (unsigned residue = 0; residue < rotation; ++residue) {
    FlagId flag = createFlag(dependence);
    addEverywhere({dependence.loop, false}, /*isSet=*/true, flag, core);
    for (Place place : {wait, set}) {
      for (Node *instance : editor.getInstances(place.node)) {
        FlagNode *node =
            editor.addFlagNode({instance, place.isAfter}, place.isAfter, flag,
                               getCoreAt(instance, core));
        // One residue always has a complement.
        (void)editor.setGuard(
            node, flag,
            program.logic.whenResidue(instance->getLoop()->trip, rotation,
                                      1ull << residue));
      }
    }
    addEverywhere({dependence.loop, true}, /*isSet=*/false, flag, core);
  }
}

static Node *getChildHolding(const Node *ancestor, Node *node) {
  while (node->getParent() != ancestor)
    node = node->getParent();
  return node;
}

/// Puts the set and the wait where each runs exactly as often as the other.
void Inserter::orderByShape(const Dependence &dependence, bool atConsumer) {
  Node *producer = dependence.earlier->node, *consumer = dependence.later->node;
  flagUnits.emplace_back();
  Place set = {consumer, false}, wait = set;
  if (dependence.loop && !atConsumer) {
    NodeRange ends = {getChildHolding(dependence.loop, producer),
                      getChildHolding(dependence.loop, consumer)};
    if (ends.first->list == ends.last->list && dependence.loop->op &&
        ends.first->op && ends.last->op)
      return orderAcrossTrips(dependence, ends);
  } else if (!atConsumer && producer->begin < consumer->begin) {
    if (NodeRange ends = getCommonRange(producer, consumer);
        ends.first != ends.last)
      std::tie(set, wait) =
          std::pair(Place{ends.first, true}, Place{ends.last, false});
  }
  FlagId flag = createFlag(dependence);
  addEverywhere(set, /*isSet=*/true, flag, consumer->core);
  addEverywhere(wait, /*isSet=*/false, flag, consumer->core);
}

void Inserter::orderOnVectorPipe(const Dependence &dependence) {
  Node *before = dependence.later->node;
  for (LoopNode *loop = before->getLoop();
       loop && !loop->contains(dependence.earlier->node);
       loop = loop->getLoop())
    before = loop->op ? loop : before;
  barrierUnits.emplace_back();
  for (Node *instance : editor.getInstances(before))
    barrierUnits.back().push_back(
        editor.addVectorBarrier(instance, needsOnlyMemBar(dependence)));
}

//===----------------------------------------------------------------------===//
// Placement by slot
//===----------------------------------------------------------------------===//

/// Whether the dependence lies within one call of a function that has others.
static bool isInSharedFunction(const Dependence &dependence) {
  if (dependence.loop)
    return dependence.loop->frame->isShared;
  return getCommonRange(dependence.earlier->node, dependence.later->node)
      .first->frame->isShared;
}

/// Joins the dependences between one pair of pipes that share an access.
static std::vector<SmallVector<Dependence, 2>>
groupBySlot(ArrayRef<Dependence> dependences) {
  llvm::IntEqClasses classes(dependences.size());
  std::map<std::tuple<unsigned, bool, Pipe>, unsigned> firstWith;
  for (auto [index, dependence] : llvm::enumerate(dependences)) {
    if (isInSharedFunction(dependence))
      continue;
    for (auto end :
         {std::tuple(dependence.earlier->id, true, getDst(dependence)),
          std::tuple(dependence.later->id, false, getSrc(dependence))})
      classes.join(index, firstWith.try_emplace(end, index).first->second);
  }
  classes.compress();
  std::vector<SmallVector<Dependence, 2>> groups(classes.getNumClasses());
  for (auto [index, dependence] : llvm::enumerate(dependences))
    groups[classes[index]].push_back(dependence);
  return groups;
}

static bool isCarried(ArrayRef<Dependence> group) {
  return llvm::any_of(
      group, [](const Dependence &dependence) { return dependence.loop; });
}

void Inserter::orderGroup(const Group &group, bool spreadOut) {
  Group open = recheck(group);
  if (open.empty())
    return;
  if (style == Style::Precise && !isInSharedFunction(open.front())) {
    if (FailureOr<FlagId> flag = placeSlotFlag(editor, finder, open, spreadOut);
        succeeded(flag))
      return slotFlags.push_back(*flag);

    // One awkward access need not spoil it for the loops that it is not in.
    llvm::MapVector<Node *, Group> byNest;
    for (const Dependence &dependence : open) {
      Node *nest = hoistOutOfLoops({dependence.later->node, nullptr}).first;
      byNest[nest->contains(dependence.earlier->node) ? nest : nullptr]
          .push_back(dependence);
    }
    if (byNest.size() > 1) {
      for (const auto &[nest, part] : byNest)
        for (const Group &smaller : groupBySlot(part))
          orderGroup(smaller, spreadOut);
      return;
    }
  }
  for (const Dependence &dependence : open)
    if (std::optional<Dependence> current = recheck(dependence))
      orderByShape(*current, /*atConsumer=*/false);
}

/// Dependences within a trip go first, since they often imply the others.
void Inserter::orderAcrossPipes(ArrayRef<const Touch *> origins) {
  std::vector<Group> groups = groupBySlot(
      findOpen(origins, Dependence::Kind::CrossPipe, Precision::Facts));
  std::map<std::tuple<Position, Pipe, Pipe>, int64_t> numCarried;
  auto getCount = [&](const Group &group) -> int64_t & {
    return numCarried[{group[0].later->node->kernel->begin, getSrc(group[0]),
                       getDst(group[0])}];
  };
  for (const Group &group : groups)
    getCount(group) += isCarried(group);
  for (bool carried : {false, true})
    for (const Group &group : groups)
      if (isCarried(group) == carried && !program.logic.budget.isExhausted())
        orderGroup(group, /*spreadOut=*/getCount(group) < kNumHardwareIds);
}

LogicalResult Inserter::run() {
  // Edges on the chip already order most accesses to GM.
  ArrayRef<const Touch *> origins = finder.getOrigins();
  for (bool inGM : {false, true})
    orderAcrossPipes(llvm::filter_to_vector(origins, [&](const Touch *touch) {
      return (program.buffers[touch->buffer].space == AddressSpace::GM) == inGM;
    }));
  for (Dependence::Kind kind :
       {Dependence::Kind::CrossPipe, Dependence::Kind::SamePipe}) {
    // A needless barrier is cheap to find again, and is pruned below.
    Precision precision =
        kind == Dependence::Kind::SamePipe || style == Style::Plain
            ? Precision::Facts
            : Precision::FineFacts;
    for (unsigned round = 0; round < kMaxRounds; ++round) {
      std::vector<Dependence> open = findOpen(origins, kind, precision);
      if (open.empty())
        break;
      for (const Dependence &dependence : open) {
        if (!recheck(dependence, precision))
          continue;
        if (kind == Dependence::Kind::SamePipe)
          orderOnVectorPipe(dependence);
        else
          orderByShape(dependence, /*atConsumer=*/round > 0);
      }
    }
  }

  // Flags placed by shape order the most, so they get the first chance to go.
  for (FlagId flag : slotFlags)
    flagUnits.push_back({flag});
  if (style == Style::Precise &&
      (!flagUnits.empty() || !barrierUnits.empty())) {
    Pruner pruner(program, finder);
    for (ArrayRef<Node *> nodes : barrierUnits)
      pruner.tryRemove(nodes);
    for (ArrayRef<FlagId> flags : flagUnits) {
      SmallVector<Node *> nodes;
      for (FlagId flag : flags)
        llvm::append_range(nodes, program.flagNodes[flag]);
      pruner.tryRemove(nodes);
    }
  }
  FailureOr<SmallVector<FlagPlan>> plans =
      assignIds(program, Renumber::AddedFlags);
  if (failed(plans) || program.logic.budget.isExhausted())
    return failure();
  editor.commit(*plans);
  return success();
}

//===----------------------------------------------------------------------===//
// Entry points
//===----------------------------------------------------------------------===//

static std::unique_ptr<AnalyzedProgram> build(Operation *root,
                                              OrderingOptions options) {
  options.workLimit = llvm::SaturatingMultiply(options.workLimit, kWorkFactor);
  std::string error;
  std::unique_ptr<AnalyzedProgram> program =
      AnalyzedProgram::build(root, options, error);
  if (!program)
    emitError(root->getLoc(), error);
  return program;
}

std::unique_ptr<AnalyzedProgram>
buildForRewriting(Operation *root, const OrderingOptions &options,
                  const Checks &checks, Verdict *verdict) {
  if (failed(rejectParseOnlyOps(root)))
    return nullptr;
  std::unique_ptr<AnalyzedProgram> program = build(root, options);
  if (!program)
    return nullptr;
  // A caller that asks for the verdict leaves an unproven module alone.
  for (KernelNode *kernel : program->kernels) {
    if (kernel->queueError) {
      (void)kernel->queueError->report();
      return nullptr;
    }
    if (kernel->obstacle && !verdict) {
      reportUnchecked(kernel->obstacle->op->getLoc(), kernel->obstacle->reason);
      return nullptr;
    }
  }
  Verdict found = checkProgram(*program, checks);
  if (verdict)
    *verdict = found;
  return found == Verdict::Faulty ? nullptr : std::move(program);
}

/// Checks the written IR afresh, as the verifier will.
static bool isOrdered(Operation *root, const OrderingOptions &options,
                      const OpPairs &tolerated, size_t numFlagAlarms) {
  std::unique_ptr<AnalyzedProgram> program = build(root, options);
  HazardFinder finder(*program);
  finder.tolerated = tolerated;
  std::vector<Dependence> open = findDependences(finder);
  if (llvm::any_of(open,
                   [](const Dependence &dependence) {
                     return dependence.kind != Dependence::Kind::CrossCore;
                   }) ||
      findFlagAlarms(*program, /*ids=*/false).size() > numFlagAlarms ||
      program->logic.budget.isExhausted())
    return false;
  DenseSet<Operation *> reported;
  for (const Dependence &dependence : open)
    if (reported.insert(dependence.later->node->op).second)
      warnUnordered(*program, dependence);
  warnOfCoreRaces(*program);
  return true;
}

LogicalResult insertSync(Operation *root, const OrderingOptions &options,
                         const OpPairs &tolerated) {
  std::unique_ptr<AnalyzedProgram> program =
      buildForRewriting(root, options, {.races = false, .ids = false});
  if (!program)
    return failure();
  size_t numFlagAlarms = findFlagAlarms(*program, /*ids=*/false).size();

  IRMapping mapping;
  OwningOpRef<Operation *> original = root->clone(mapping);
  OpPairs toleratedInOriginal;
  for (auto [earlier, later] : tolerated)
    toleratedInOriginal.insert(
        {mapping.lookup(earlier), mapping.lookup(later)});
  if (succeeded(Inserter(*program, Style::Precise, tolerated).run()) &&
      isOrdered(root, options, tolerated, numFlagAlarms))
    return success();

  for (auto [region, copy] :
       llvm::zip_equal(root->getRegions(), original->getRegions()))
    region.takeBody(copy);
  program = build(root, options);
  if (succeeded(Inserter(*program, Style::Plain, toleratedInOriginal).run()) &&
      isOrdered(root, options, toleratedInOriginal, numFlagAlarms))
    return success();
  reportUnchecked(root->getLoc(),
                  "no placement of flags was proved within the work limit; the "
                  "option work-limit raises it");
  return failure();
}

} // namespace mlir::pto::ordering
