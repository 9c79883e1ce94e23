//===- Cuts.cpp - Where the cores of a block can stand at one time --------===//

#include "Cuts.h"

#include "../Symbolic/CaseSearch.h"

namespace mlir::pto::ordering {

CutFinder::CutFinder(AnalyzedProgram &program, KernelNode *kernel)
    : program(program), kernel(kernel), renamer(program, kernel),
      nodes(kernel->pairing.getQueues().size() * kNumActions) {
  walk(kernel, [&](Node *node) {
    if (auto *issue = dyn_cast<IssueNode>(node); issue && issue->queue)
      nodes[getCounter(*issue->queue, issue->action)].push_back(issue);
  });
  // Products are harder on the solver than loops that align.
  for (bool allowsProducts : {false, true}) {
    for (Core core : {Core::Vector, Core::Cube})
      counts[core == Core::Cube].emplace(program, kernel, core, renamer,
                                         allowsProducts);
    ArrayRef<const OpenLoop *> cube = getCounts(Core::Cube).getOpenLoops();
    ArrayRef<const OpenLoop *> vector = getCounts(Core::Vector).getOpenLoops();
    totals.clear();
    alignments = alignAll(cube, vector, totals);
    if (isComplete(alignments, cube, vector))
      break;
  }
}

SmallVector<const Point *> CutFinder::getStops(Core core) {
  SmallVector<const Point *> stops;
  for (ArrayRef<IssueNode *> alike : nodes)
    for (IssueNode *node : alike)
      if (node->core == core && node->action != QueueAction::Free)
        stops.push_back(&getPoint(node));
  stops.push_back(&getEnd(core));
  return stops;
}

//===----------------------------------------------------------------------===//
// Aligning loops
//===----------------------------------------------------------------------===//

static bool shareQueue(const OpenLoop::Sum &a, const OpenLoop::Sum &b) {
  return llvm::any_of(a.counters, [&](unsigned mine) {
    return llvm::any_of(b.counters, [&](unsigned theirs) {
      return mine / kNumActions == theirs / kNumActions;
    });
  });
}

std::optional<CutFinder::Alignment>
CutFinder::align(const OpenLoop *cube, const OpenLoop *vector,
                 const Equalities &outside) {
  Budget &budget = program.logic.budget;
  Alignment alignment = {cube, vector, {}, outside};
  auto onCube = [&](Expr expr) { return renamer.rename(expr, {Side::Cube}); };
  auto onVector = [&](Expr expr) {
    return renamer.rename(expr, {Side::AnyVector, alignment.inStep});
  };
  Constraints context = llvm::map_to_vector<8>(cube->context, onCube);
  llvm::append_range(context, llvm::map_range(vector->context, onVector));
  auto areEqual = [&](Expr onLeft, Expr onRight) {
    Expr gap = onCube(onLeft) - onVector(onRight);
    return llvm::none_of(std::array{gap, -gap}, [&](Expr excess) {
      Constraints constraints = context;
      constraints.push_back(excess - 1);
      return findCase(constraints, budget).has_value();
    });
  };
  if (!maySatisfy(context, budget) ||
      !areEqual(cube->numTrips, vector->numTrips))
    return std::nullopt;

  alignment.inStep[vector->node->trip.getAtom()] = cube->node->trip;
  context.push_back(onCube(cube->numTrips) - cube->node->trip - 1);
  alignment.children =
      alignAll(cube->children, vector->children, alignment.inStep);
  for (const OpenLoop::Sum &theirs : vector->sums) {
    const auto *mine = llvm::find_if(cube->sums, [&](const OpenLoop::Sum &sum) {
      return !llvm::is_contained(llvm::make_first_range(alignment.sums),
                                 &sum) &&
             shareQueue(sum, theirs) && areEqual(sum.current, theirs.current);
    });
    if (mine == cube->sums.end())
      continue;
    alignment.sums.push_back({mine, &theirs});
    alignment.inStep[theirs.earlier.getAtom()] = mine->earlier;
  }
  return alignment.sums.empty() ? std::nullopt : std::optional(alignment);
}

/// Adds to `equal` that aligned loops have the same totals. A total matters
/// only where its loop is reached, so that is sound as long as it has just one
/// partner.
std::vector<CutFinder::Alignment>
CutFinder::alignAll(ArrayRef<const OpenLoop *> cube,
                    ArrayRef<const OpenLoop *> vector, Equalities &equal) {
  std::vector<Alignment> found;
  SmallVector<const OpenLoop *> unaligned(cube);
  for (const OpenLoop *loop : vector) {
    for (const OpenLoop *&candidate : unaligned) {
      std::optional<Alignment> alignment =
          candidate && program.logic.budget.spend()
              ? align(candidate, loop, equal)
              : std::nullopt;
      if (!alignment)
        continue;
      for (auto [mine, theirs] : alignment->sums)
        equal[theirs->total.getAtom()] = mine->total;
      found.push_back(std::move(*alignment));
      candidate = nullptr;
      break;
    }
  }
  return found;
}

bool CutFinder::isComplete(ArrayRef<Alignment> alignments,
                           ArrayRef<const OpenLoop *> cube,
                           ArrayRef<const OpenLoop *> vector) {
  return alignments.size() == std::max(cube.size(), vector.size()) &&
         llvm::all_of(alignments, [](const Alignment &each) {
           return each.sums.size() ==
                  std::max(each.cube->sums.size(), each.vector->sums.size());
         });
}

//===----------------------------------------------------------------------===//
// Finding cuts
//===----------------------------------------------------------------------===//

/// Goes through the places in turn, and through the cases of each.
struct CutFinder::Search {
  SmallVector<Doubt, 0> run(const Constraints &constraints);
  void addPlace(size_t index, const Constraints &constraints);
  void compareTrips(size_t index, ArrayRef<Alignment> candidates,
                    const Constraints &constraints);
  void addPaths(size_t index, const Constraints &constraints);

  CutFinder &finder;
  Goal goal;
  size_t limit;
  SmallVector<Place, 3> places = {};
  /// The first place on the cube, which the vector cores are compared with.
  const Place *cube = nullptr;
  SmallVector<Doubt, 0> doubts = {};
};

void CutFinder::Search::addPaths(size_t index, const Constraints &constraints) {
  for (const Constraints &path : places[index].point->paths) {
    Constraints extended = constraints;
    for (Expr constraint : path)
      extended.push_back(places[index](constraint));
    addPlace(index + 1, extended);
  }
}

void CutFinder::Search::compareTrips(size_t index,
                                     ArrayRef<Alignment> candidates,
                                     const Constraints &constraints) {
  Place &vector = places[index];
  const Alignment *around = llvm::find_if(candidates, [&](const Alignment &a) {
    return cube && vector.point->core == Core::Vector && cube->point->node &&
           vector.point->node && a.cube->node->contains(cube->point->node) &&
           a.vector->node->contains(vector.point->node);
  });
  if (around == candidates.end())
    return addPaths(index, constraints);

  for (bool cubeLeads : {true, false}) {
    Constraints apart = constraints;
    Expr lead =
        (*cube)(around->cube->node->trip) - vector(around->vector->node->trip);
    apart.push_back((cubeLeads ? lead : -lead) - 1);
    for (auto [mine, theirs] : around->sums) {
      lead = (*cube)(mine->earlier) - vector(theirs->earlier);
      apart.push_back(cubeLeads ? lead - vector(theirs->current)
                                : -lead - (*cube)(mine->current));
    }
    addPaths(index, apart);
  }
  Constraints together = constraints;
  Expr lead =
      (*cube)(around->cube->node->trip) - vector(around->vector->node->trip);
  together.append({lead, -lead});
  Equalities outside = vector.viewpoint.equal;
  vector.viewpoint.equal.insert_range(around->inStep);
  compareTrips(index, around->children, together);
  vector.viewpoint.equal = outside;
}

void CutFinder::Search::addPlace(size_t index, const Constraints &constraints) {
  Budget &budget = finder.program.logic.budget;
  if (!budget.spend() || doubts.size() == limit)
    return;
  Constraints all = constraints;
  if (index >= std::min<size_t>(places.size(), 2) &&
      !goal(ArrayRef(places).take_front(index), all))
    return;
  if (index < places.size())
    return compareTrips(index, finder.alignments, all);
  if (std::optional<Constraints> example = findCase(all, budget))
    doubts.push_back({std::move(all), std::move(*example)});
}

SmallVector<Doubt, 0> CutFinder::Search::run(const Constraints &constraints) {
  for (const Place &place : llvm::reverse(places))
    if (place.point->core == Core::Cube)
      cube = &place;
  addPlace(0, constraints);
  return std::move(doubts);
}

CutFinder::Place CutFinder::getPlace(const Point *point, Side side,
                                     const LoopNode *ahead) {
  return {&renamer,
          point,
          {side, side == Side::Cube ? Equalities() : totals, ahead}};
}

SmallVector<Doubt, 0> CutFinder::findFirst(const Dependence &dependence,
                                           const Point *peer, Goal goal) {
  Core core = dependence.later->node->core;
  LoopNode *loop = dependence.loop;
  Place earlier =
      getPlace(&getPoint(dependence.earlier->getIssue()), getSide(core));
  Place later =
      getPlace(&getPoint(dependence.later->getIssue()), getSide(core), loop);
  Constraints constraints;
  if (loop)
    constraints.push_back(later(loop->trip) - earlier(loop->trip) -
                          dependence.distance);
  if (const OpenLoop *open = getCounts(core).getOpenLoop(loop))
    for (const OpenLoop::Sum &sum : open->sums)
      constraints.push_back(later(sum.earlier) -
                            earlier(sum.earlier + sum.current));
  return Search{*this,
                goal,
                /*limit=*/1,
                {earlier, later, getPlace(peer, getSide(peer->core))}}
      .run(constraints);
}

SmallVector<Doubt, 0> CutFinder::find(ArrayRef<const Point *> points, Goal goal,
                                      size_t limit) {
  Search search = {*this, goal, limit};
  Side next = llvm::count_if(points,
                             [](const Point *point) {
                               return point->core == Core::Vector;
                             }) > 1
                  ? Side::FirstVector
                  : Side::AnyVector;
  for (const Point *point : points)
    search.places.push_back(
        getPlace(point, point->core == Core::Cube
                            ? Side::Cube
                            : std::exchange(next, Side::SecondVector)));
  return search.run({});
}

} // namespace mlir::pto::ordering
