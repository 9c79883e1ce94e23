//===- Conflicts.cpp - Whether two accesses can touch the same bytes ------===//

#include "HazardFlow.h"

namespace mlir::pto::ordering {

HazardFinder::HazardFinder(AnalyzedProgram &program)
    : program(program), extentsOfBuffer(program.buffers.size()) {
  std::map<std::tuple<unsigned, int64_t, int64_t>, Extent *> extentsByHull;
  std::map<std::tuple<unsigned, unsigned, bool>, SmallVector<const Touch *>>
      tiles;
  for (const Touch &touch : program.touches) {
    Extent *&extent =
        extentsByHull[{touch.buffer, touch.hull.lo, touch.hull.hi}];
    if (!extent) {
      extent = &extents.emplace_back(Extent{touch.buffer, touch.hull});
      extentsOfBuffer[touch.buffer].push_back(extent);
    }
    extentOf.push_back(extent);
    tileOf.push_back(touch.id);
    if (touch.wholeTile) {
      auto &similar = tiles[{touch.buffer, touch.wholeTile->offset.getId(),
                             touch.isWrite()}];
      const auto *same = llvm::find_if(similar, [&](const Touch *other) {
        return other->wholeTile == touch.wholeTile;
      });
      if (same == similar.end())
        similar.push_back(&touch);
      else
        tileOf.back() = (*same)->id;
    }

    auto *node = dyn_cast<IssueNode>(touch.node);
    if (!node || node->kernel->obstacle)
      continue;
    extent->positions[touch.isWrite()].push_back(node->begin);
    extent->horizons[touch.isWrite()][unsigned(node->core)]
                    [unsigned(node->pipe)] =
        hoistOutOfLoops({node, node}).last->end;
    // An op's read is ordered along with its write of the same bytes.
    auto subsumes = [&](const Touch *other) {
      return other->isWrite() > touch.isWrite() ||
             (other->isWrite() == touch.isWrite() && other->id < touch.id);
    };
    if (llvm::none_of(node->touches, [&](const Touch *other) {
          return subsumes(other) && other->buffer == touch.buffer &&
                 other->guard == touch.guard &&
                 other->footprint == touch.footprint;
        }))
      origins.push_back(&touch);
  }
}

ArrayRef<const HazardFinder::Extent *>
HazardFinder::getNeighbours(const Touch &touch) {
  Extent &extent = *extentOf[touch.id];
  if (!extent.neighbours) {
    extent.neighbours.emplace();
    program.logic.budget.spend(extentsOfBuffer[touch.buffer].size() / 16);
    for (const Extent *other : extentsOfBuffer[touch.buffer])
      if (other->hull.lo <= extent.hull.hi && extent.hull.lo <= other->hull.hi)
        extent.neighbours->push_back(other);
  }
  return *extent.neighbours;
}

/// `expr` as it was `age` ago.
Expr HazardFinder::getPast(Expr expr, Age age) {
  if (!age.loop || !program.variesIn(expr, age.loop))
    return expr;
  return expr.replace([&](const Atom *atom) -> Expr {
    if (atom->kind != Atom::Kind::Symbol ||
        !program.variesIn(atom->self, age.loop))
      return {};
    if (atom->self == age.loop->trip && !age.isLowerBound)
      return atom->self - age.distance;
    Expr &past = program.getInfo(atom).past;
    if (!past)
      past = program.createSymbol({SymbolInfo::Kind::Past}, atom->range).self;
    return past;
  });
}

/// Null if the paths contradict each other outright.
std::optional<HazardFinder::OverlapQuery>
HazardFinder::getQuery(const Touch &earlier, const Touch &later, Age age,
                       Cube cube) {
  Logic &logic = program.logic;
  Cube then =
      logic.conjoin(logic.getHull(earlier.node->reached), earlier.guard);
  Cube now = logic.conjoin(
      logic.conjoin(logic.getHull(later.node->reached), later.guard), cube);
  if (!then || !now)
    return std::nullopt;
  Constraints constraints;
  Logic::appendConstraints(then, constraints);
  for (Expr &constraint : constraints)
    constraint = getPast(constraint, age);
  Logic::appendConstraints(now, constraints);
  size_t numOfPaths = constraints.size();
  if (age.loop) {
    Expr pastTrip = getPast(age.loop->trip, age);
    constraints.append({pastTrip, age.loop->trip - pastTrip - age.distance});
  }
  if (age.tripsBeforeLast >= 0) {
    LoopNode *loop = earlier.node->getLoop();
    Expr gap = getPast(loop->lastTrip - loop->trip, age) - age.tripsBeforeLast;
    constraints.append({gap, -gap});
  }
  bool inOneView =
      later.use->isView() &&
      llvm::equal(earlier.use->viewShape, later.use->viewShape,
                  [&](Expr a, Expr b) { return getPast(a, age) == b; });
  return OverlapQuery{transform(earlier.footprint,
                                [&](Expr expr) { return getPast(expr, age); }),
                      later.footprint, inOneView, std::move(constraints),
                      numOfPaths};
}

/// Drops the constraints that share no symbol with the footprints, not even
/// through others. The flow has seen to it that those can hold.
static void keepRelevant(const Footprint &a, const Footprint &b,
                         Constraints &constraints) {
  SmallPtrSet<const Atom *, 16> relevant;
  auto connect = [&](Expr expr) {
    for (const Atom *symbol : expr.getSymbols())
      if (relevant.insert(symbol).second && symbol->below)
        relevant.insert_range(symbol->below.getSymbols());
    return false;
  };
  auto isRelevant = [&](Expr constraint) {
    return constraint.getSymbols().empty() ||
           llvm::any_of(constraint.getSymbols(), [&](const Atom *symbol) {
             return relevant.contains(symbol);
           });
  };
  anyExpr(a, connect);
  anyExpr(b, connect);
  for (size_t before = 0; before != relevant.size();) {
    before = relevant.size();
    for (Expr constraint : llvm::make_filter_range(constraints, isRelevant))
      connect(constraint);
  }
  llvm::erase_if(constraints, std::not_fn(isRelevant));
}

/// Unrolled code asks the same of many pairs of ops.
bool HazardFinder::solve(const OverlapQuery &query, ArrayRef<Expr> given) {
  Constraints constraints(given);
  keepRelevant(query.earlier, query.later, constraints);
  std::vector<int64_t> key = {query.inOneView};
  auto append = [&](Expr expr) {
    key.push_back(expr.getId());
    return false;
  };
  for (const Footprint *footprint : {&query.earlier, &query.later}) {
    key.push_back(footprint->elementBits);
    key.push_back(footprint->spans.size());
    anyExpr(*footprint, append);
  }
  for (Expr constraint : constraints)
    append(constraint);
  program.logic.budget.spend(key.size());
  auto [entry, isNew] = answers.try_emplace(std::move(key));
  if (isNew)
    entry->second =
        ordering::mayOverlap(query.earlier, query.later, query.inOneView,
                             constraints, program.logic.budget);
  return entry->second;
}

bool HazardFinder::mayOverlap(const Touch &earlier, const Touch &later, Age age,
                              Cube cube) {
  auto isSymbolic = [](Expr expr) { return !expr.getConstant(); };
  if (!anyExpr(earlier.footprint, isSymbolic) &&
      !anyExpr(later.footprint, isSymbolic)) {
    if (earlier.footprint == later.footprint)
      return earlier.hull.lo <= earlier.hull.hi;
    age = {};
    cube = program.logic.getTrue();
  }
  auto mayOverlapUnder = [&](Cube known) {
    auto [entry, isNew] = overlaps.try_emplace(
        {earlier.id, later.id, age.loop, age.distance * 2 + age.isLowerBound,
         age.tripsBeforeLast, known});
    if (!isNew)
      return entry->second;
    // The distance between the trips is often enough, and is the smaller
    // system.
    std::optional<OverlapQuery> query = getQuery(earlier, later, age, known);
    return entry->second = query &&
                           solve(*query, ArrayRef(query->constraints)
                                             .drop_front(query->numOfPaths)) &&
                           solve(*query, query->constraints);
  };
  return mayOverlapUnder(program.logic.getTrue()) && mayOverlapUnder(cube);
}

Constraints HazardFinder::getConstraints(const Dependence &dependence,
                                         Cube cube) {
  std::optional<OverlapQuery> query = getQuery(
      *dependence.earlier, *dependence.later,
      {dependence.loop, dependence.distance, /*isLowerBound=*/true}, cube);
  if (!query)
    return {};
  ordering::mayOverlap(query->earlier, query->later, query->inOneView,
                       query->constraints, program.logic.budget);
  return query->constraints;
}

/// Whether `later` touches every byte of `earlier`, even trips of `loop` later.
bool HazardFinder::covers(const Touch &later, const Touch &earlier,
                          LoopNode *loop) {
  auto [entry, isNew] = coverings.try_emplace({later.id, earlier.id, loop});
  if (!isNew)
    return entry->second;
  auto varies = [&](Expr expr) { return loop && program.variesIn(expr, loop); };
  return entry->second = later.use->isExact.getRange().lo >= 0 &&
                         !(anyExpr(later.footprint, varies) &&
                           anyExpr(earlier.footprint, varies)) &&
                         contains(later.footprint, earlier.footprint);
}

} // namespace mlir::pto::ordering
