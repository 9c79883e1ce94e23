//===- CoreConflicts.cpp - Whether queues order two cores' accesses to GM -===//

#include "CoreConflicts.h"

#include "../Symbolic/CaseSearch.h"
#include "llvm/ADT/SetVector.h"

namespace mlir::pto::ordering {

using Action = QueueAction;
using Place = CutFinder::Place;
using Nodes = ArrayRef<IssueNode *>;

static constexpr size_t kMaxRaces = 16;

namespace {

/// Says that, on one core, each of `earlier` precedes each of `later` that is
/// issued after it.
using Link = std::pair<Nodes, Nodes>;
using LinkTest = function_ref<bool(Link)>;

/// A push is acquired by its pop. A free is acquired by the push that reuses
/// its slot, and so is the pop before it.
struct Handoff {
  Action getAcquire() const {
    return release == Action::Push ? Action::Pop : Action::Push;
  }
  /// At least 0 if `to` has acquired nothing that `from` has yet to release.
  Expr isPending(const Place &from, const Place &to) const {
    return from.count(*queue, release) - to.count(*queue, getAcquire()) +
           (release == Action::Push ? 0 : queue->depth);
  }

  const Queue *queue;
  Action release;
};
using Handoffs = SmallVector<Handoff, 4>;

/// Two accesses that may share bytes. Unless they are the ends of a dependence,
/// the second is on a vector core, and the first on the cube or on the other
/// vector core.
class Conflict {
public:
  Conflict(CutFinder &cuts, const Dependence &dependence)
      : Conflict(cuts, *dependence.earlier, *dependence.later) {
    this->dependence = &dependence;
  }
  Conflict(CutFinder &cuts, const Touch &first, const Touch &second)
      : cuts(cuts), touches{&first, &second},
        nodes{first.getIssue(), second.getIssue()} {}
  Conflict(const Conflict &) = delete;

  bool mayShareBytes();
  /// The ways in which the two may be unordered, given the links that hold.
  SmallVector<Doubt, 0> findRaces(LinkTest holds);

  CutFinder &cuts;
  const Touch *touches[2];

private:
  bool requireOverlap(ArrayRef<Place> places, Constraints &constraints);
  Handoffs getHandoffs(Core from, ArrayRef<Nodes> before, Nodes after,
                       LinkTest holds);
  SmallVector<Doubt, 0> findRelayedRaces(ArrayRef<Handoffs> up, LinkTest holds);

  IssueNode *nodes[2];
  const Dependence *dependence = nullptr;
  /// How they share bytes, once that has been asked.
  Doubt shared;
  /// By the footprints and what was given: the result of `requireOverlap`.
  std::map<std::vector<unsigned>, std::optional<Constraints>> overlaps;
};

/// Asks the hazard flow about links.
class LinkChecker {
public:
  explicit LinkChecker(AnalyzedProgram &program) : program(program) {}

  bool holds(Link link);

private:
  AnalyzedProgram &program;
  std::optional<HazardFinder> finder;
  /// The first of the later nodes stands for them all, unless it is alone.
  DenseMap<std::tuple<const Node *, const Node *, size_t>, bool> known;
};

} // namespace

bool LinkChecker::holds(Link link) {
  Nodes later = link.second;
  if (program.inProgramOrder || later.empty())
    return true;
  if (!finder)
    finder.emplace(program);
  auto isLater = [&](const Touch &touch) {
    return llvm::is_contained(later, touch.node);
  };
  return llvm::all_of(link.first, [&](const IssueNode *node) {
    auto [entry, isNew] =
        known.try_emplace({node, later[0], later.size()}, true);
    if (!isNew || node->pipe == later[0]->pipe)
      return entry->second;
    finder->required = {{node, {later.begin(), later.end()}}};
    return entry->second = llvm::all_of(node->touches, [&](const Touch *touch) {
             return touch->use != node->touches[0]->use ||
                    finder->trace(*touch, {.findsOnly = isLater})
                        .dependences.empty();
           });
  });
}

//===----------------------------------------------------------------------===//
// One conflict
//===----------------------------------------------------------------------===//

bool Conflict::requireOverlap(ArrayRef<Place> places,
                              Constraints &constraints) {
  for (auto [touch, place] : llvm::zip(touches, places)) {
    Constraints own;
    Logic::appendConstraints(touch->guard, own);
    llvm::append_range(constraints, llvm::map_range(own, place));
  }
  bool inOneView =
      touches[0]->use->isView() &&
      llvm::equal(touches[0]->use->viewShape, touches[1]->use->viewShape,
                  [&](Expr a, Expr b) { return places[0](a) == places[1](b); });
  Footprint a = transform(touches[0]->footprint, places[0]);
  Footprint b = transform(touches[1]->footprint, places[1]);
  std::vector<unsigned> key;
  auto addToKey = [&](Expr expr) {
    key.push_back(expr.getId());
    return false;
  };
  anyExpr(a, addToKey);
  anyExpr(b, addToKey);
  for (Expr constraint : constraints)
    addToKey(constraint);
  auto [entry, isNew] = overlaps.try_emplace(std::move(key));
  std::optional<Constraints> &known = entry->second;
  if (!isNew) {
    constraints = known.value_or(constraints);
    return known.has_value();
  }

  Budget &budget = cuts.program.logic.budget;
  if (inOneView)
    requireSameSlab(a, b,
                    llvm::map_to_vector(touches[0]->use->viewShape, places[0]),
                    constraints, budget);
  if (mayOverlap(a, b, inOneView, constraints, budget) &&
      findCase(constraints, budget))
    known = constraints;
  return known.has_value();
}

bool Conflict::mayShareBytes() {
  SmallVector<Doubt, 0> doubts =
      cuts.findFirst({&cuts.getPoint(nodes[0]), &cuts.getPoint(nodes[1])},
                     [&](ArrayRef<Place> places, Constraints &constraints) {
                       return requireOverlap(places, constraints);
                     });
  if (!doubts.empty())
    shared = doubts[0];
  return !doubts.empty();
}

/// The handoffs whose releases follow all of `before`, and whose acquires
/// precede `after`.
Handoffs Conflict::getHandoffs(Core from, ArrayRef<Nodes> before, Nodes after,
                               LinkTest holds) {
  Handoffs handoffs;
  for (Action release : {Action::Free, Action::Pop, Action::Push}) {
    for (const Queue &queue : cuts.kernel->pairing.getQueues()) {
      Handoff handoff = {&queue, release};
      if (getCore(queue, release) == from &&
          llvm::all_of(before,
                       [&](Nodes earlier) {
                         return holds({earlier, cuts.getNodes(queue, release)});
                       }) &&
          (after.empty() ||
           holds({cuts.getNodes(queue, handoff.getAcquire()), after})))
        handoffs.push_back(handoff);
    }
  }
  return handoffs;
}

/// Accesses on one kind of core may be ordered through the other kind, the
/// relay. If they are not, then where the relay is first about to acquire
/// either, it has yet to release all that the other has not acquired.
SmallVector<Doubt, 0> Conflict::findRelayedRaces(ArrayRef<Handoffs> up,
                                                 LinkTest holds) {
  Core relay = nodes[0]->core == Core::Cube ? Core::Vector : Core::Cube;
  SmallVector<Nodes> acquires;
  for (Handoff handoff : llvm::concat<const Handoff>(up[0], up[1]))
    acquires.push_back(cuts.getNodes(*handoff.queue, handoff.getAcquire()));
  Handoffs down[2];
  for (unsigned index : {0, 1})
    if (!up[1 - index].empty())
      down[index] = getHandoffs(relay, acquires, nodes[index], holds);
  if (down[0].empty() && down[1].empty())
    return {shared};
  auto isUnordered = [&](ArrayRef<Place> places, Constraints &constraints) {
    if (places.size() == 2)
      return requireOverlap(places, constraints);
    for (unsigned index : {0, 1}) {
      for (Handoff handoff : up[index])
        constraints.push_back(handoff.isPending(places[index], places[2]));
      for (Handoff handoff : down[index])
        constraints.push_back(handoff.isPending(places[2], places[index]));
    }
    return true;
  };
  for (const Point *stop : cuts.getStops(relay)) {
    if (stop->node && llvm::none_of(acquires, [&](Nodes each) {
          return llvm::is_contained(each, stop->node);
        }))
      continue;
    SmallVector<Doubt, 0> doubts =
        dependence ? cuts.findFirst(*dependence, stop, isUnordered)
                   : cuts.findFirst({&cuts.getPoint(nodes[0]),
                                     &cuts.getPoint(nodes[1]), stop},
                                    isUnordered);
    if (!doubts.empty())
      return doubts;
  }
  return {};
}

SmallVector<Doubt, 0> Conflict::findRaces(LinkTest holds) {
  if (nodes[0]->core != nodes[1]->core) {
    Handoffs down = getHandoffs(Core::Cube, Nodes(nodes[0]), nodes[1], holds);
    Handoffs up = getHandoffs(Core::Vector, Nodes(nodes[1]), nodes[0], holds);
    return cuts.findFirst(
        {&cuts.getPoint(nodes[0]), &cuts.getPoint(nodes[1])},
        [&](ArrayRef<Place> places, Constraints &constraints) {
          if (!requireOverlap(places, constraints))
            return false;
          for (Handoff handoff : down)
            constraints.push_back(handoff.isPending(places[0], places[1]));
          for (Handoff handoff : up)
            constraints.push_back(handoff.isPending(places[1], places[0]));
          return true;
        });
  }

  Handoffs up[2];
  for (unsigned index : llvm::seq(dependence ? 1 : 2))
    up[index] = getHandoffs(nodes[0]->core, Nodes(nodes[index]), {}, holds);
  SmallVector<Doubt, 0> doubts = findRelayedRaces(up, holds);
  // Each way up rules out the ways down that it is not linked to.
  for (const Queue &queue : cuts.kernel->pairing.getQueues()) {
    if (doubts.empty() || cuts.program.inProgramOrder)
      break;
    auto isOwn = [&](Handoff handoff) { return handoff.queue == &queue; };
    Handoffs own[] = {llvm::filter_to_vector<4>(up[0], isOwn),
                      llvm::filter_to_vector<4>(up[1], isOwn)};
    if (findRelayedRaces(own, holds).empty())
      doubts.clear();
  }
  return doubts;
}

//===----------------------------------------------------------------------===//
// All conflicts
//===----------------------------------------------------------------------===//

/// Stops once `visit` returns false.
static void forEachConflict(CutFinder &cuts,
                            function_ref<bool(Conflict &)> visit) {
  AnalyzedProgram &program = cuts.program;
  std::map<unsigned, SmallVector<const Touch *>> byBuffer;
  for (const Touch &touch : program.touches)
    if (touch.node->kernel == cuts.kernel && isa<IssueNode>(touch.node) &&
        program.buffers[touch.buffer].space == AddressSpace::GM)
      byBuffer[touch.buffer].push_back(&touch);
  bool hasTwoVectors = cuts.kernel->pairing.getNumVectorCores() > 1;
  for (const auto &[buffer, touches] : byBuffer) {
    for (const Touch *a : touches) {
      for (const Touch *b : touches) {
        if (!program.logic.budget.spend())
          return;
        if (b->node->core != Core::Vector ||
            (a->node->core == Core::Vector && !hasTwoVectors) ||
            (!a->isWrite() && !b->isWrite()) ||
            (a->use->isAtomicAdd && b->use->isAtomicAdd) ||
            a->hull.hi < b->hull.lo || b->hull.hi < a->hull.lo)
          continue;
        Conflict conflict(cuts, *a, *b);
        if (conflict.mayShareBytes() && !visit(conflict))
          return;
      }
    }
  }
}

void findCoreRaces(CutFinder &cuts, SmallVectorImpl<Alarm> &alarms) {
  LinkChecker links(cuts.program);
  size_t numRaces = 0;
  forEachConflict(cuts, [&](Conflict &conflict) {
    SmallVector<Doubt, 0> doubts =
        conflict.findRaces([&](Link link) { return links.holds(link); });
    if (doubts.empty())
      return true;
    alarms.push_back({.kind = FaultKind::Queue,
                      .node = conflict.touches[1]->node,
                      .queueFault = QueueFault::Race,
                      .doubts = std::move(doubts),
                      .other = conflict.touches[0]});
    return ++numRaces < kMaxRaces;
  });
}

void dropRoundTrips(CutFinder &cuts, std::vector<Dependence> &dependences) {
  LinkChecker links(cuts.program);
  size_t numKept = 0;
  llvm::erase_if(dependences, [&](const Dependence &dependence) {
    if (dependence.later->node->kernel != cuts.kernel ||
        dependence.kind != Dependence::Kind::CrossPipe || numKept > kMaxRaces)
      return false;
    bool isOrdered =
        Conflict(cuts, dependence)
            .findRaces([&](Link link) { return links.holds(link); })
            .empty();
    numKept += !isOrdered;
    return isOrdered;
  });
}

static bool isRequired(const HazardFinder &finder, Link link) {
  return llvm::all_of(link.first, [&](const IssueNode *node) {
    auto known = finder.required.find(node);
    return llvm::all_of(link.second, [&](const IssueNode *target) {
      return target->pipe == node->pipe ||
             (known != finder.required.end() &&
              llvm::is_contained(known->second, target));
    });
  });
}

/// Links that order `conflict`, or none if even program order does not. While
/// the budget is above `reserve`, those that it can do without are left out.
static llvm::SetVector<Link>
chooseLinks(Conflict &conflict, LinkChecker &checker, uint64_t reserve) {
  llvm::SetVector<Link> links;
  auto suffice = [&](LinkTest allows) {
    links.clear();
    return conflict
        .findRaces([&](Link link) {
          bool isAllowed = allows(link);
          if (isAllowed)
            links.insert(link);
          return isAllowed;
        })
        .empty();
  };
  auto holds = [&](Link link) { return checker.holds(link); };
  if (!suffice(holds) && !suffice([](Link) { return true; }))
    return {};

  SmallVector<Link> candidates;
  // Those that would take a flag get the first chance to go.
  for (bool isThere : {false, true})
    llvm::copy_if(links, std::back_inserter(candidates), [&](Link link) {
      return holds(link) == isThere && !link.first.empty() &&
             !link.second.empty() &&
             link.first[0]->pipe != link.second[0]->pipe;
    });
  for (Link candidate : candidates) {
    if (conflict.cuts.program.logic.budget.getLeft() > reserve &&
        conflict
            .findRaces([&](Link link) {
              return link != candidate && links.contains(link);
            })
            .empty())
      links.remove(candidate);
  }
  return links;
}

void requireHandoffs(CutFinder &cuts, HazardFinder &finder) {
  LinkChecker checker(cuts.program);
  uint64_t reserve = cuts.program.logic.budget.getLeft() / 32 * 31;
  forEachConflict(cuts, [&](Conflict &conflict) {
    if (conflict.findRaces([&](Link link) { return isRequired(finder, link); })
            .empty())
      return true;
    for (auto [earlier, later] : chooseLinks(conflict, checker, reserve))
      for (IssueNode *node : earlier)
        for (IssueNode *target : later)
          if (!isRequired(finder, {Nodes(node), Nodes(target)}))
            finder.required[node].push_back(target);
    return true;
  });
}

} // namespace mlir::pto::ordering
