//===- SlotPlacement.cpp - One flag for the dependences of a buffer slot --===//

#include "SlotPlacement.h"

#include "../Analysis/Checker.h"
#include "pto/Dialect/PTO/IR/ViewOps.h"
#include "llvm/ADT/ScopeExit.h"

#include <numeric>

namespace mlir::pto::ordering {

/// How many neighbours a first set or a last wait may move past.
static constexpr size_t kMaxSpread = 256;
/// A condition with more facts is not worth reading.
static constexpr size_t kMaxFactsInGuard = 8;

namespace {

/// A set after a producer, or a wait before a consumer.
struct Endpoint {
  Place place;
  Guard guard;

  bool isSet() const { return place.isAfter; }
  Position getPosition() const {
    return isSet() ? place.node->end + 1 : place.node->begin;
  }
  bool operator==(const Endpoint &other) const {
    return place.node == other.place.node && isSet() == other.isSet() &&
           guard == other.guard;
  }
};
using Endpoints = SmallVector<Endpoint>;

/// The ways to place the endpoints, from the most overlap to the least.
enum class Strategy {
  Exact,
  /// A set that would be repeated acts only on the trip that is waited for.
  LastTripOnly,
  SetsOutOfBranches,
  WaitsOutOfBranches,
  AllOutOfBranches,
};

class SlotPlacer {
public:
  SlotPlacer(Editor &editor, HazardFinder &finder,
             ArrayRef<Dependence> dependences, bool spreadOut);

  FailureOr<FlagId> run();

private:
  struct Design {
    bool isPrimed;
    /// For each endpoint, and then for the last wait.
    SmallVector<Guard> guards = {};
    size_t cost = 0;
  };

  Node *lift(Node *node, bool isSet, bool outOfBranches);
  std::optional<Guard> getGuard(const Touch &touch, Place place,
                                Strategy strategy);
  bool reachesConsumer(const Touch &origin, Cube when, Precision precision,
                       bool beforeNextProducer);
  Guard findAwaitedTrips(const Touch &touch);
  std::optional<Endpoints> findEndpoints(Strategy strategy);
  NodeRange findRange(const Endpoints &endpoints);
  Node *spread(Node *node, Pipe pipe, bool forwards);

  std::optional<Guard> generalize(ArrayRef<Cube> guard, ArrayRef<Cube> avoided,
                                  Place place);
  std::optional<Guard> findWhenSet(const FlagState &state, Place place);
  std::optional<Design> design(const Endpoints &endpoints, NodeRange range,
                               bool isPrimed, Precision precision);
  bool apply(const Endpoints &endpoints, NodeRange range, const Design &design);
  bool isProved();
  bool tryEndpoints(const Endpoints &endpoints, Precision precision);

  Editor &editor;
  AnalyzedProgram &program;
  Logic &logic;
  HazardFinder &finder;
  bool spreadOut;
  Pipe src, dst;
  Core core;
  FlagId flag;
  bool isCarried = false;
  /// Indexed by whether they get a set; in program order.
  SmallVector<const Touch *> touches[2];
};

} // namespace

static bool comesBefore(const Touch *a, const Touch *b) {
  return a->id < b->id;
}

SlotPlacer::SlotPlacer(Editor &editor, HazardFinder &finder,
                       ArrayRef<Dependence> dependences, bool spreadOut)
    : editor(editor), program(editor.program), logic(program.logic),
      finder(finder), spreadOut(spreadOut),
      src(dependences[0].earlier->getIssue()->pipe),
      dst(dependences[0].later->getIssue()->pipe),
      core(dependences[0].later->node->core),
      flag(program.addFlag({src, dst})) {
  for (const Dependence &dependence : dependences) {
    touches[true].push_back(dependence.earlier);
    touches[false].push_back(dependence.later);
    isCarried |= dependence.loop != nullptr;
  }
  for (SmallVector<const Touch *> &list : touches) {
    llvm::sort(list, comesBefore);
    list.erase(llvm::unique(list), list.end());
  }
}

//===----------------------------------------------------------------------===//
// Where the sets and waits go
//===----------------------------------------------------------------------===//

/// A flag is set once after a loop of producers, not on each of its trips. The
/// same goes for waits, and neither goes into a function with other callers.
Node *SlotPlacer::lift(Node *node, bool isSet, bool outOfBranches) {
  auto holdsPartner = [&](Node *ancestor) {
    const auto *next =
        llvm::partition_point(touches[!isSet], [&](const Touch *touch) {
          return touch->node->begin < ancestor->begin;
        });
    return next != touches[!isSet].end() && ancestor->contains((*next)->node);
  };
  Node *lifted = node;
  for (Node *parent = node->getParent(); !isa<KernelNode>(parent);
       parent = parent->getParent()) {
    bool isLeft = isa<LoopNode>(parent) ||
                  isa_and_nonnull<VecScopeOp>(parent->op) ||
                  (outOfBranches && parent->core == parent->getParent()->core);
    if (lifted->frame->isShared || !lifted->op ||
        (isLeft && !holdsPartner(parent)))
      lifted = parent;
  }
  return lifted;
}

bool SlotPlacer::reachesConsumer(const Touch &origin, Cube when,
                                 Precision precision, bool beforeNextProducer) {
  auto isConsumer = [&](const Touch &later) {
    return llvm::binary_search(touches[false], &later, comesBefore);
  };
  auto isProducer = [&](const Touch &later) {
    return beforeNextProducer &&
           llvm::binary_search(touches[true], &later, comesBefore);
  };
  return !finder
              .trace(origin,
                     {getMask(dst), when, precision, isConsumer, isProducer})
              .dependences.empty();
}

/// The trips, by residue and by whether they are the last, on which no later
/// producer takes over before a consumer comes.
Guard SlotPlacer::findAwaitedTrips(const Touch &touch) {
  LoopNode *loop = touch.node->getLoop();
  int64_t modulus = 1;
  for (const Fact &fact : loop->predicates)
    if (fact.modulus && fact.form == loop->trip &&
        std::lcm(modulus, fact.modulus) <= Fact::kMaxModulus)
      modulus = std::lcm(modulus, fact.modulus);
  Guard awaited;
  for (int64_t residue = 0; residue < modulus; ++residue) {
    Guard trips =
        logic.meet(Guard{touch.guard},
                   logic.whenResidue(loop->trip, modulus, 1ull << residue));
    auto isAwaited = [&](Cube cube) {
      return reachesConsumer(touch, cube, Precision::Facts,
                             /*beforeNextProducer=*/true);
    };
    if (llvm::any_of(logic.meet(trips, loop->continues.whenTrue), isAwaited))
      logic.addAll(awaited, trips);
    else if (Guard last = logic.meet(trips, loop->continues.whenFalse);
             llvm::any_of(last, isAwaited))
      logic.addAll(awaited, last);
  }
  return awaited;
}

/// When `touch` is in its slot, as far as that is settled at `place`.
std::optional<Guard> SlotPlacer::getGuard(const Touch &touch, Place place,
                                          Strategy strategy) {
  Guard guard = {touch.guard};
  if (strategy == Strategy::LastTripOnly && place.isAfter &&
      touch.node->getLoop() && touch.node->getLoop() == place.node->getLoop())
    guard = findAwaitedTrips(touch);
  // A slot may also be chosen by the branches that the endpoint has left.
  Cube context = logic.getHull(touch.node->reached);
  if (context && place.node != touch.node)
    guard = logic.meet(guard, logic.filter(context, [&](const Fact &fact) {
      const Atom *atom = fact.form.getAtom();
      return (fact.modulus || (atom && !atom->values.empty())) &&
             editor.materializer.canBuild(fact, place);
    }));

  auto *left = dyn_cast<CompoundNode>(place.node);
  bool isBuildable = true;
  Guard result;
  for (Cube cube : guard) {
    logic.add(result, logic.filter(cube, [&](const Fact &fact) {
      bool isSettled =
          llvm::none_of(fact.form.getSymbols(), [&](const Atom *symbol) {
            LoopNode *loop = program.getInfo(symbol).loop;
            return left && loop && left->contains(loop);
          });
      if (!isSettled || llvm::all_of(place.node->reached, [&](Cube known) {
            return logic.proves(known, fact);
          }))
        return false;
      isBuildable &= editor.materializer.canBuild(fact, place);
      return true;
    }));
  }
  return isBuildable ? std::optional(result) : std::nullopt;
}

std::optional<Endpoints> SlotPlacer::findEndpoints(Strategy strategy) {
  std::map<Position, Endpoint> byPosition;
  for (bool isSet : {true, false}) {
    bool outOfBranches = strategy == Strategy::AllOutOfBranches ||
                         strategy == (isSet ? Strategy::SetsOutOfBranches
                                            : Strategy::WaitsOutOfBranches);
    for (const Touch *touch : touches[isSet]) {
      Endpoint endpoint = {{lift(touch->node, isSet, outOfBranches), isSet},
                           {}};
      std::optional<Guard> guard = getGuard(*touch, endpoint.place, strategy);
      // The caller may know the slot where the function does not.
      while (!guard && !isa<KernelNode>(endpoint.place.node->frame)) {
        endpoint.place.node =
            lift(endpoint.place.node->frame, isSet, outOfBranches);
        guard = getGuard(*touch, endpoint.place, strategy);
      }
      if (!guard)
        return std::nullopt;
      logic.addAll(byPosition.try_emplace(endpoint.getPosition(), endpoint)
                       .first->second.guard,
                   *guard);
    }
  }

  // Of two sets with no wait between, the second is enough if it always
  // follows.
  Endpoints endpoints;
  for (const auto &[position, next] : byPosition) {
    auto isSuperseded = [&](const Endpoint &set) {
      return set.isSet() &&
             set.place.node->getLoop() == next.place.node->getLoop() &&
             next.place.node->list->nodes.front()->begin <=
                 set.place.node->begin &&
             llvm::all_of(set.guard, [&](Cube cube) {
               return llvm::any_of(next.guard, [&](Cube other) {
                 return Logic::implies(cube, other);
               });
             });
    };
    while (next.isSet() && !endpoints.empty() && isSuperseded(endpoints.back()))
      endpoints.pop_back();
    if (!next.guard.empty())
      endpoints.push_back(next);
  }
  return endpoints.empty() ? std::nullopt : std::optional(endpoints);
}

/// The farthest neighbour of `node` with work on `pipe`, which would otherwise
/// be ordered for no reason.
Node *SlotPlacer::spread(Node *node, Pipe pipe, bool forwards) {
  ArrayRef<Node *> nodes = node->list->nodes;
  size_t start = node->list->indexOf(node);
  size_t room =
      std::min(kMaxSpread, forwards ? nodes.size() - 1 - start : start);
  for (size_t distance = 1; distance <= room; ++distance) {
    Node *next = nodes[forwards ? start + distance : start - distance];
    if (next->isAdded || !next->op)
      continue;
    if (!spreadOut && isa<CompoundNode>(next))
      break;
    auto *issue = dyn_cast<IssueNode>(next);
    if (issue ? issue->pipe == pipe : isa<CompoundNode>(next))
      node = next;
  }
  return node;
}

/// The flag is clear before this range and after it.
NodeRange SlotPlacer::findRange(const Endpoints &endpoints) {
  Node *first = endpoints.front().place.node,
       *last = endpoints.back().place.node;
  NodeRange range = first->contains(last)   ? NodeRange{first, first}
                    : last->contains(first) ? NodeRange{last, last}
                                            : getCommonRange(first, last);
  if (isCarried)
    range = hoistOutOfLoops(range);
  while (!range.first->op)
    range = {range.first->getParent(), range.first->getParent()};
  if (!isCarried)
    return range;
  return {spread(range.first, src, /*forwards=*/false),
          spread(range.last, dst, /*forwards=*/true)};
}

//===----------------------------------------------------------------------===//
// When they act
//===----------------------------------------------------------------------===//

static size_t countFacts(ArrayRef<Cube> guard) {
  size_t count = 0;
  for (Cube cube : guard)
    count += cube->facts.size();
  return count;
}

/// A short guard that holds wherever `guard` does, and nowhere in `avoided`.
std::optional<Guard> SlotPlacer::generalize(ArrayRef<Cube> guard,
                                            ArrayRef<Cube> avoided,
                                            Place place) {
  Guard result;
  for (Cube original : guard) {
    if (llvm::any_of(result, [&](Cube kept) {
          return llvm::all_of(kept->facts, [&](const Fact &fact) {
            return logic.proves(original, fact);
          });
        }))
      continue;
    Cube cube = logic.filter(original, [&](const Fact &fact) {
      return editor.materializer.canBuild(fact, place);
    });
    if (logic.intersects(cube, avoided))
      return std::nullopt;
    // The most complex facts go first, each a bound at a time.
    SmallVector<Fact> facts(cube->facts);
    SmallVector<size_t> order = llvm::to_vector(llvm::seq(facts.size()));
    llvm::sort(order, [&](size_t a, size_t b) {
      return std::pair(facts[a].form.getSize(), a) >
             std::pair(facts[b].form.getSize(), b);
    });
    for (size_t index : order) {
      Fact fact = facts[index];
      for (Range range : {Range(), Range{fact.range.lo},
                          Range{-Range::kInfinity, fact.range.hi}}) {
        facts[index] = {fact.form, range};
        if (!logic.intersects(logic.getCube(facts), avoided))
          break;
        facts[index] = fact;
      }
    }
    logic.add(result, logic.getCube(facts));
  }
  return result;
}

/// A condition that holds exactly when the flag is set.
std::optional<Guard> SlotPlacer::findWhenSet(const FlagState &state,
                                             Place place) {
  if (state.set.empty())
    return Guard();
  if (state.clear.empty())
    return Guard{logic.getTrue()};
  std::optional<Guard> direct = generalize(state.set, state.clear, place);
  std::optional<Guard> inverse = generalize(state.clear, state.set, place);
  if (inverse)
    inverse = logic.negate(*inverse);
  if (!direct || (inverse && countFacts(*inverse) < countFacts(*direct)))
    direct = inverse;
  return direct && countFacts(*direct) <= kMaxFactsInGuard ? direct
                                                           : std::nullopt;
}

/// Tries the endpoints out, to see in which state each finds the flag.
std::optional<SlotPlacer::Design> SlotPlacer::design(const Endpoints &endpoints,
                                                     NodeRange range,
                                                     bool isPrimed,
                                                     Precision precision) {
  llvm::scope_exit undo([&] { editor.eraseFlag(flag); });
  if (isPrimed)
    editor.addFlagNode({range.first, false}, /*isSet=*/true, flag, core);
  SmallVector<FlagNode *> nodes;
  for (const Endpoint &endpoint : endpoints) {
    nodes.push_back(
        editor.addFlagNode(endpoint.place, endpoint.isSet(), flag, core));
    if (failed(editor.setGuard(nodes.back(), flag, endpoint.guard)))
      return std::nullopt;
  }
  NodeRange traced = range;
  for (FlagNode *node : program.flagNodes[flag]) {
    if (node->list == range.first->list && node->begin < traced.first->begin)
      traced.first = node;
    if (node->list == range.first->list && node->begin > traced.last->begin)
      traced.last = node;
  }
  // Waiting before a second set would hold the consumer's pipe up for the
  // first.
  std::optional<FlagTrace> trace =
      tryFlag(program, flag, core, traced, precision);
  if (!trace)
    return std::nullopt;

  Design design = {isPrimed};
  for (auto [endpoint, node] : llvm::zip(endpoints, nodes)) {
    const FlagState &state = trace->before[node];
    std::optional<Guard> when = endpoint.isSet()
                                    ? Guard{logic.getTrue()}
                                    : findWhenSet(state, endpoint.place);
    if (!when)
      return std::nullopt;
    design.cost += 2 * countFacts(*when);
    design.guards.push_back(logic.meet(endpoint.guard, *when));
  }
  std::optional<Guard> whenLeftSet =
      findWhenSet(trace->atEnd, {range.last, true});
  if (!whenLeftSet)
    return std::nullopt;
  design.cost += countFacts(*whenLeftSet);
  design.guards.push_back(*whenLeftSet);
  return design;
}

bool SlotPlacer::apply(const Endpoints &endpoints, NodeRange range,
                       const Design &design) {
  auto add = [&](Place place, bool isSet, const Guard &guard) {
    return guard.empty() ||
           succeeded(editor.setGuard(
               editor.addFlagNode(place, isSet, flag, core), flag, guard));
  };
  if (design.isPrimed)
    add({range.first, false}, /*isSet=*/true, {logic.getTrue()});
  for (auto [endpoint, guard] : llvm::zip(endpoints, design.guards))
    if (!add(endpoint.place, endpoint.isSet(), guard))
      return false;
  return add({range.last, true}, /*isSet=*/false, design.guards.back());
}

bool SlotPlacer::isProved() {
  return checkFlag(program, flag).faults.empty() &&
         llvm::all_of(touches[true], [&](const Touch *origin) {
           return !reachesConsumer(*origin, nullptr, Precision::FineFacts,
                                   /*beforeNextProducer=*/false);
         });
}

bool SlotPlacer::tryEndpoints(const Endpoints &endpoints, Precision precision) {
  NodeRange range = findRange(endpoints);
  std::optional<Design> best = design(endpoints, range, isCarried, precision);
  if (isCarried && (!best || best->cost > 0))
    if (std::optional<Design> unprimed =
            design(endpoints, range, /*isPrimed=*/false, precision);
        unprimed && (!best || unprimed->cost < best->cost))
      best = unprimed;
  if (best && apply(endpoints, range, *best) && isProved())
    return true;
  editor.eraseFlag(flag);
  return false;
}

FailureOr<FlagId> SlotPlacer::run() {
  SmallVector<Endpoints, 4> tried;
  for (Strategy strategy :
       {Strategy::Exact, Strategy::LastTripOnly, Strategy::SetsOutOfBranches,
        Strategy::WaitsOutOfBranches, Strategy::AllOutOfBranches}) {
    std::optional<Endpoints> endpoints = findEndpoints(strategy);
    if (endpoints && !llvm::is_contained(tried, *endpoints) &&
        tryEndpoints(tried.emplace_back(*endpoints), Precision::Facts))
      return flag;
  }
  // A prefetch may run more trips ahead than coarser facts remember.
  for (const Endpoints &endpoints : ArrayRef<Endpoints>(tried).take_front(2))
    if (tryEndpoints(endpoints, Precision::FineFacts))
      return flag;
  return failure();
}

FailureOr<FlagId> placeSlotFlag(Editor &editor, HazardFinder &finder,
                                ArrayRef<Dependence> dependences,
                                bool spreadOut) {
  return SlotPlacer(editor, finder, dependences, spreadOut).run();
}

} // namespace mlir::pto::ordering
