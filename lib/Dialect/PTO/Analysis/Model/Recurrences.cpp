//===- Recurrences.cpp - Closed forms of values that go round a loop ------===//

#include "Recurrences.h"

#include "../Symbolic/Integers.h"
#include "llvm/ADT/SetVector.h"

namespace mlir::pto::ordering {

static constexpr int64_t kMaxRotation = 16;
static constexpr unsigned kMaxSize = 128;

namespace {

class RecurrenceSolver {
public:
  RecurrenceSolver(Program &program, LoopNode *loop,
                   ArrayRef<CarriedValue> carried)
      : program(program), loop(loop), open(carried) {}

  void run();

private:
  /// What each symbol is on some trip.
  using State = DenseMap<const Atom *, Expr>;

  Expr constant(int64_t value) {
    return program.logic.exprs.getConstant(value);
  }
  static Expr substitute(Expr expr, const State &state) {
    return expr.replace([&](const Atom *atom) { return state.lookup(atom); });
  }
  bool variesOnlyBy(Expr expr, function_ref<bool(const Atom *)> isAllowed);
  bool defineEach(function_ref<Expr(const CarriedValue &)> solve);

  State findInvariants();
  Expr solveLinear(const CarriedValue &value);
  Expr solveCyclicCounter(const CarriedValue &value);
  SmallVector<State> unroll();
  Expr solveRotation(const CarriedValue &value, ArrayRef<State> trips);
  Expr solveWrappingCounter(const CarriedValue &value);
  Expr solveWrapAround(const CarriedValue &value);

  Program &program;
  LoopNode *loop;
  /// Those with no definition yet.
  SmallVector<CarriedValue> open;
};

} // namespace

bool RecurrenceSolver::variesOnlyBy(
    Expr expr, function_ref<bool(const Atom *)> isAllowed) {
  return llvm::all_of(expr.getSymbols(), [&](const Atom *symbol) {
    return isAllowed(symbol) || !program.variesIn(symbol->self, loop);
  });
}

/// Returns whether `solve` found a definition.
bool RecurrenceSolver::defineEach(
    function_ref<Expr(const CarriedValue &)> solve) {
  size_t before = open.size();
  llvm::erase_if(open, [&](const CarriedValue &value) {
    Expr definition = solve(value);
    program.getInfo(value.symbol.getAtom()).definition = definition;
    return bool(definition);
  });
  if (open.size() == before)
    return false;
  for (CarriedValue &value : open)
    value.next = program.resolve(value.next);
  return true;
}

/// The values that never change, even if they trade places with equal ones.
RecurrenceSolver::State RecurrenceSolver::findInvariants() {
  State unchanged;
  for (const CarriedValue &value : open)
    unchanged[value.symbol.getAtom()] = value.initial;
  for (size_t before = 0; before != unchanged.size();) {
    before = unchanged.size();
    for (const CarriedValue &value : open)
      if (substitute(value.next, unchanged) != value.initial)
        unchanged.erase(value.symbol.getAtom());
  }
  return unchanged;
}

Expr RecurrenceSolver::solveLinear(const CarriedValue &value) {
  Expr stride = value.next - value.symbol;
  if (program.variesIn(stride, loop))
    return {};
  if (value.argument.getType().isIntOrIndex())
    loop->inductions.push_back({value.argument, value.initial, stride});
  return value.initial + stride * loop->trip;
}

/// A counter modulo some period, however its step is spelt.
Expr RecurrenceSolver::solveCyclicCounter(const CarriedValue &value) {
  Range first = value.initial.getRange();
  if (first.lo < 0 || first.hi >= Fact::kMaxModulus ||
      value.next.getSize() > kMaxSize ||
      value.next.getSymbols() != value.symbol.getSymbols())
    return {};
  SmallVector<int64_t> successors;
  for (int64_t last = 0; last < Fact::kMaxModulus; ++last) {
    std::optional<int64_t> next =
        value.next.evaluate([&](const Atom *) { return last; });
    if (!next || last > value.symbol.getRange().hi)
      return {};
    successors.push_back(*next);
    int64_t period = last + 1, step = successors[0];
    if (last >= first.hi && llvm::all_of(llvm::seq(period), [&](int64_t x) {
          return step >= 0 && step < period &&
                 successors[x] == (x + step) % period;
        }))
      return floorMod(value.initial + loop->trip * step, period);
  }
  return {};
}

/// The first trips of the values that depend on each other alone.
SmallVector<RecurrenceSolver::State> RecurrenceSolver::unroll() {
  SmallVector<State> trips(1);
  for (const CarriedValue &value : open)
    trips[0][value.symbol.getAtom()] = value.initial;
  while (int64_t(trips.size()) <= kMaxRotation && !trips.back().empty()) {
    State next;
    auto isKnown = [&](const Atom *symbol) {
      return trips.back().contains(symbol);
    };
    for (const CarriedValue &value : open)
      if (value.next.getSize() <= kMaxSize && variesOnlyBy(value.next, isKnown))
        if (Expr then = substitute(value.next, trips.back());
            then.getSize() <= kMaxSize)
          next[value.symbol.getAtom()] = then;
    trips.push_back(std::move(next));
  }
  return trips;
}

/// A value repeats once it, and all that it depends on, are back at the start.
Expr RecurrenceSolver::solveRotation(const CarriedValue &value,
                                     ArrayRef<State> trips) {
  llvm::SmallSetVector<const Atom *, 4> group;
  group.insert(value.symbol.getAtom());
  for (size_t i = 0; i < group.size(); ++i)
    for (const CarriedValue &other : open)
      if (other.symbol == group[i]->self)
        for (const Atom *symbol : other.next.getSymbols())
          if (program.variesIn(symbol->self, loop))
            group.insert(symbol);

  Expr table = value.initial;
  for (int64_t period = 1; period < int64_t(trips.size()); ++period) {
    if (!llvm::all_of(group, [&](const Atom *symbol) {
          return trips[period].contains(symbol);
        }))
      return {};
    if (!llvm::all_of(group, [&](const Atom *symbol) {
          return trips[period].at(symbol) == trips[0].at(symbol);
        }))
      continue;
    for (int64_t trip = 1; trip < period; ++trip)
      table = select(floorMod(loop->trip, period) - trip,
                     trips[trip].at(group[0]), table);
    return table;
  }
  return {};
}

/// A linear counter of a narrow type.
Expr RecurrenceSolver::solveWrappingCounter(const CarriedValue &value) {
  auto type = dyn_cast<IntegerType>(value.argument.getType());
  if (!type || type.getWidth() < 1 || type.getWidth() >= 32)
    return {};
  unsigned bits = type.getWidth();
  std::optional<int64_t> stride =
      floorMod(value.next - value.symbol, int64_t(1) << bits).getConstant();
  return stride ? wrap(value.initial + loop->trip * wrap(*stride, bits), bits)
                : Expr();
}

/// A value that is a function of the trip before.
Expr RecurrenceSolver::solveWrapAround(const CarriedValue &value) {
  if (value.next.getSize() > kMaxSize ||
      !variesOnlyBy(value.next, [&](const Atom *symbol) {
        return symbol->self == loop->trip;
      }))
    return {};
  Expr later = value.next.replace(loop->trip, loop->trip - 1);
  if (later.replace(loop->trip, constant(0)) == value.initial)
    return later;
  return select(loop->trip - 1, later, value.initial);
}

void RecurrenceSolver::run() {
  for (CarriedValue &value : open) {
    value.initial = program.resolve(value.initial);
    value.next = program.resolve(value.next);
  }
  State invariants = findInvariants();
  defineEach([&](const CarriedValue &value) {
    return invariants.lookup(value.symbol.getAtom());
  });
  auto solvePeriodic = [&] {
    SmallVector<State> trips = unroll();
    State found;
    for (const CarriedValue &value : open) {
      Expr counter = solveCyclicCounter(value);
      found[value.symbol.getAtom()] =
          counter ? counter : solveRotation(value, trips);
    }
    return defineEach([&](const CarriedValue &value) {
      return found.lookup(value.symbol.getAtom());
    });
  };
  auto solveBy = [&](auto method) {
    return defineEach(
        [&](const CarriedValue &value) { return (this->*method)(value); });
  };
  while (!open.empty() &&
         (solveBy(&RecurrenceSolver::solveLinear) || solvePeriodic() ||
          solveBy(&RecurrenceSolver::solveWrappingCounter) ||
          solveBy(&RecurrenceSolver::solveWrapAround))) {
  }
}

void solveRecurrences(Program &program, LoopNode *loop,
                      ArrayRef<CarriedValue> carried) {
  RecurrenceSolver(program, loop, carried).run();
}

} // namespace mlir::pto::ordering
