//===- LoopAbstraction.cpp - Carries facts into, round and out of a loop --===//

#include "LoopAbstraction.h"

#include "llvm/ADT/MapVector.h"

#include <numeric>

namespace mlir::pto::ordering {

static constexpr int64_t kNarrowWindow = 1;
static constexpr int64_t kWideWindow = 8;
static constexpr size_t kMaxCells = 64;

/// A fact about a quotient also says that its divisor is positive, which may
/// hold only on the paths that divide.
static bool isAlwaysDefined(Expr expr) {
  return llvm::all_of(expr.getTerms(), [](Term term) {
    const Atom *atom = term.atom;
    return (atom->kind != Atom::Kind::Div ||
            atom->operands[1].getRange().lo > 0) &&
           llvm::all_of(atom->operands, isAlwaysDefined);
  });
}

LoopAbstraction::LoopAbstraction(Program &program, LoopNode *loop, bool isFine)
    : program(program), logic(program.logic), loop(loop),
      numPredicates(loop->predicates.size()) {
  int64_t window = isFine ? kWideWindow : kNarrowWindow;
  auto isAboutBound = [&](const Fact &fact) {
    return llvm::any_of(
        llvm::concat<const Cube>(loop->inBounds, loop->continues.whenTrue,
                                 loop->continues.whenFalse),
        [&](Cube cube) { return llvm::is_contained(cube->facts, fact); });
  };
  tellsTripsApart = isFine || loop->hasState || loop->definesLastTrip ||
                    !llvm::all_of(loop->predicates, isAboutBound);

  Expr trip = loop->trip;
  auto allow = [&](const Fact &fact, int64_t trips) {
    for (Cube cube :
         logic.whenHoldsOf(fact, fact.form.replace(trip, trip + trips))) {
      for (const Fact &shifted : cube->facts) {
        if (shifted.modulus)
          residueForms.insert(shifted.form.getId());
        if (shifted.range.hasLo())
          cuts[shifted.form.getId()].insert(shifted.range.lo);
        if (shifted.range.hasHi())
          cuts[shifted.form.getId()].insert(shifted.range.hi + 1);
      }
    }
  };
  for (int64_t first = 1; first <= window; ++first)
    cuts[trip.getId()].insert(first);

  llvm::MapVector<unsigned, Fact> residues;
  for (const Fact &fact : loop->predicates) {
    if (program.variesIn(fact.form.replace(trip, logic.exprs.getConstant(0)),
                         loop))
      continue;
    for (int64_t trips = -window; trips <= window; ++trips)
      allow(fact, trips);
    if (!fact.modulus || !isAlwaysDefined(fact.form))
      continue;
    Fact &finest = residues.try_emplace(fact.form.getId(), fact).first->second;
    if (int64_t common = std::lcm(finest.modulus, fact.modulus);
        common <= Fact::kMaxModulus)
      finest.modulus = common;
  }

  for (auto [id, fact] : residues) {
    Transfer::Partition &partition = firstResidues.emplace_back();
    Expr first = fact.form.replace(trip, logic.exprs.getConstant(0));
    for (int64_t residue = 0; residue < fact.modulus; ++residue) {
      fact.residues = uint64_t(1) << residue;
      for (Cube before : logic.whenHoldsOf(fact, first))
        partition.push_back(
            {before, logic.getHull(logic.whenHoldsOf(fact, fact.form))});
    }
  }
}

const Guard &LoopAbstraction::follow(Step step, Cube cube) {
  auto [entry, isNew] = cache.try_emplace({step, cube->id});
  if (isNew)
    entry->second = compute(step, cube);
  return entry->second;
}

/// A partition that would make too many cells is left out.
SmallVector<Transfer::Cell>
LoopAbstraction::apply(ArrayRef<Transfer::Partition> partitions,
                       SmallVector<Transfer::Cell> cells) {
  for (const Transfer::Partition &partition : partitions) {
    SmallVector<Transfer::Cell> finer;
    for (Transfer::Cell cell : cells)
      for (Transfer::Cell part : partition)
        if (Cube before = logic.meet(cell.before, part.before))
          if (Cube after = logic.meet(cell.after, part.after))
            finer.push_back({before, after});
    if (finer.size() <= std::max(kMaxCells, cells.size()))
      cells = std::move(finer);
  }
  return cells;
}

/// Keeps the facts that hold no symbol of the loop but its trip.
Cube LoopAbstraction::forgetBody(Cube cube) {
  return logic.filter(cube, [&](const Fact &fact) {
    return llvm::none_of(fact.form.getSymbols(), [&](const Atom *symbol) {
      return symbol->self != loop->trip && program.variesIn(symbol->self, loop);
    });
  });
}

Cube LoopAbstraction::shift(Cube cube) {
  Expr trip = loop->trip;
  auto isAboutTrip = [&](const Fact &fact) { return fact.form.mentions(trip); };
  Cube result = logic.filter(cube, std::not_fn(isAboutTrip));
  for (const Fact &old : llvm::make_filter_range(cube->facts, isAboutTrip)) {
    Cube shifted =
        logic.getHull(logic.whenHoldsOf(old, old.form.replace(trip, trip - 1)));
    if (!shifted)
      return nullptr;
    for (Fact fact : shifted->facts) {
      if (fact.modulus && !residueForms.contains(fact.form.getId()))
        continue;
      if (!fact.modulus) {
        const std::set<int64_t> &allowed = cuts[fact.form.getId()];
        auto aboveLo = allowed.upper_bound(fact.range.lo);
        auto aboveHi = allowed.upper_bound(fact.range.hi);
        fact.range = {
            aboveLo == allowed.begin() ? -Range::kInfinity : *--aboveLo,
            aboveHi == allowed.end() ? Range::kInfinity : *aboveHi - 1};
      }
      result = logic.conjoin(result, logic.getCube(fact));
    }
  }
  return tellsTripsApart
             ? logic.meet(result,
                          logic.getHull(logic.whenNonNegative(trip - 1)))
             : result;
}

/// Restates facts about the trip as facts about the loop's bounds.
Guard LoopAbstraction::leave(Cube cube) {
  auto isAboutTrip = [&](const Fact &fact) {
    return fact.form.mentions(loop->trip);
  };
  Cube outside = logic.filter(cube, std::not_fn(isAboutTrip));
  Cube entered = logic.getHull(loop->enters.whenTrue);
  Guard guard = {outside};
  for (const Fact &old : llvm::make_filter_range(cube->facts, isAboutTrip)) {
    Guard restated;
    for (Cube each :
         logic.meet(Guard{outside},
                    logic.whenHoldsOf(
                        old, old.form.replace(loop->trip, loop->lastTrip)))) {
      // What holds of every last trip would only keep cubes from merging.
      logic.add(restated, logic.filter(each, [&](const Fact &fact) {
        return llvm::is_contained(outside->facts, fact) || !entered ||
               !logic.proves(entered, fact);
      }));
    }
    guard = logic.meet(guard, restated);
  }
  return guard;
}

Guard LoopAbstraction::compute(Step step, Cube cube) {
  auto start = [&](ArrayRef<Cube> condition, const Transfer &transfer) {
    SmallVector<Transfer::Cell> cells;
    for (Cube each : logic.meet(Guard{cube}, condition))
      cells.push_back({each, logic.getTrue()});
    return apply(transfer.partitions, cells);
  };
  Guard result;
  switch (step) {
  case Step::Skip:
    for (auto [before, after] : start(loop->enters.whenFalse, loop->onSkip))
      logic.add(result, logic.meet(before, after));
    break;
  case Step::Enter: {
    Guard firstTrip =
        tellsTripsApart
            ? logic.meet(logic.whenNonNegative(-loop->trip), loop->inBounds)
            : loop->inBounds;
    for (auto [before, after] :
         apply(firstResidues, start(loop->enters.whenTrue, loop->onEntry)))
      for (Cube each : firstTrip)
        logic.add(result, logic.meet(logic.conjoin(before, after), each));
    break;
  }
  case Step::Repeat:
    for (auto [before, after] : start(logic.getTrue(), loop->onRepeat))
      logic.add(result, logic.meet(shift(forgetBody(before)), after));
    break;
  case Step::Exit:
    for (auto [before, after] : start(loop->continues.whenFalse, loop->onExit))
      for (Cube each : leave(forgetBody(before)))
        logic.add(result, logic.meet(each, after));
    break;
  }
  return result;
}

} // namespace mlir::pto::ordering
