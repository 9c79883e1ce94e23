//===- LocalSearch.cpp - Guesses a solution of integer inequalities -------===//

#include "LocalSearch.h"

#include "llvm/ADT/STLExtras.h"

#include <random>

namespace mlir::pto::ordering {

static constexpr unsigned kMaxMoves = 48;
static constexpr int64_t kMaxValue = int64_t(1) << 20;

namespace {

class LocalSearch {
public:
  LocalSearch(ArrayRef<Expr> given, Budget &budget);

  bool run();

private:
  /// Negative for a constraint that fails.
  int64_t getSlack(Expr constraint) {
    cost += constraint.getSize();
    return constraint
        .evaluate([&](const Atom *symbol) { return values.lookup(symbol); })
        .value_or(-1);
  }
  void move(const Atom *symbol, Expr failing);

  Budget &budget;
  SmallVector<Expr, 16> constraints;
  llvm::SmallDenseMap<const Atom *, int64_t, 16> values;
  std::minstd_rand random;
  uint64_t cost = 0;
};

} // namespace

LocalSearch::LocalSearch(ArrayRef<Expr> given, Budget &budget)
    : budget(budget), constraints(given) {
  for (size_t i = 0; i < constraints.size(); ++i) {
    for (const Atom *symbol : constraints[i].getSymbols()) {
      int64_t first = std::clamp<int64_t>(!symbol->below, symbol->range.lo,
                                          symbol->range.hi);
      if (values.try_emplace(symbol, first).second && symbol->below)
        constraints.push_back(symbol->below - symbol->self - 1);
    }
  }
}

/// Gives `symbol` the best of a few values, even if that is no gain.
void LocalSearch::move(const Atom *symbol, Expr failing) {
  int64_t &value = values[symbol];
  int64_t old = value, slack = std::max(getSlack(failing), -kMaxValue);
  // Where the constraint would just hold, if it were linear in the symbol.
  ++value;
  int64_t slope = std::clamp(getSlack(failing), -kMaxValue, kMaxValue) - slack;
  int64_t jump = slope > 0   ? (slope - 1 - slack) / slope
                 : slope < 0 ? -((-slope - 1 - slack) / -slope)
                             : old + 1;
  int64_t best = old;
  size_t fewest = SIZE_MAX;
  for (int64_t candidate : {old + jump, old + jump + int64_t(random() % 4),
                            int64_t(random() % 8)}) {
    value = std::clamp(std::clamp(candidate, -kMaxValue, kMaxValue),
                       symbol->range.lo, symbol->range.hi);
    if (value == old)
      continue;
    size_t failures = llvm::count_if(constraints, [&](Expr each) {
      return each.mentions(symbol->self) && getSlack(each) < 0;
    });
    if (failures < fewest)
      std::tie(best, fewest) = std::pair(value, failures);
  }
  value = best;
}

bool LocalSearch::run() {
  for (unsigned moves = 0;
       moves < kMaxMoves && budget.spend(std::exchange(cost, 0) / 16);
       ++moves) {
    std::rotate(constraints.begin(),
                constraints.begin() + random() % constraints.size(),
                constraints.end());
    const Expr *failing = llvm::find_if(
        constraints, [&](Expr each) { return getSlack(each) < 0; });
    if (failing == constraints.end())
      return true;
    ArrayRef<const Atom *> symbols = failing->getSymbols();
    if (symbols.empty())
      return false;
    // Later symbols are the counters and bounds, which are the freest.
    move(
        symbols[std::max(random() % symbols.size(), random() % symbols.size())],
        *failing);
  }
  return false;
}

bool guessSolution(ArrayRef<Expr> constraints, Budget &budget) {
  return constraints.empty() || LocalSearch(constraints, budget).run();
}

} // namespace mlir::pto::ordering
