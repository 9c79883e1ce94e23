//===- Solver.cpp - Refutes systems of integer inequalities ---------------===//

#include "Solver.h"

#include "LocalSearch.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Support/MathExtras.h"

#include <numeric>

namespace mlir::pto::ordering {

using Kind = Atom::Kind;

static constexpr size_t kMaxRows = 256;
static constexpr size_t kMaxLemmas = 96;
static constexpr unsigned kMaxCaseSplits = 48;
/// A bound past this comes from a type, and seldom decides anything.
static constexpr int64_t kFar = int64_t(1) << 24;
/// Searches for bounds and models stay below this magnitude.
static constexpr int64_t kSearchLimit = int64_t(1) << 32;

namespace {

/// Inequalities over the atoms as independent integer unknowns. Dropping a row
/// is always sound, and is what happens on overflow and past `kMaxRows`.
class LinearSystem {
public:
  LinearSystem(ArrayRef<Expr> constraints, Budget &budget);

  bool maySatisfy();

private:
  /// `weights . unknowns + constant >= 0`, or `== 0`.
  struct Row {
    SmallVector<int64_t, 12> weights;
    int64_t constant;
    bool isEquality = false;
    /// Of the weights. It is linear, so opposite rows have opposite hashes.
    uint64_t hash = 0;
  };

  void add(Row row);
  void addCombination(const Row &a, int64_t aTimes, const Row &b,
                      int64_t bTimes);
  bool substituteEquality();
  void eliminateColumn();

  Budget &budget;
  size_t numColumns = 0;
  std::vector<Row> rows;
  bool refuted = false;
};

/// The constraints, and what is known of the atoms in them.
class Theory {
public:
  Theory(ArrayRef<Expr> constraints, Budget &budget) : budget(budget) {
    for (Expr constraint : constraints)
      if (std::abs(constraint.getConstantTerm()) > kFar)
        reach = Range::kInfinity;
    for (Expr constraint : constraints)
      add(constraint);
  }

  /// With each product as an unknown of its own, and then with what is known of
  /// products.
  bool maySatisfyLinearly() { return LinearSystem(rows, budget).maySatisfy(); }
  bool maySatisfyWithLemmas();
  const Atom *findAtom(Kind kind) const;

private:
  void add(Expr constraint);
  void addAxioms(const Atom *atom);
  bool allows(Expr constraint);
  SmallVector<Expr, 2> getBoundsOf(Expr factor);
  void addProductLemmas();

  Budget &budget;
  /// The bounds of atoms count up to here.
  int64_t reach = kFar;
  SmallVector<Expr, 16> rows;
  llvm::SmallDenseSet<unsigned, 32> rowIds;
  llvm::SmallSetVector<const Atom *, 16> atoms;
  llvm::SmallDenseMap<unsigned, SmallVector<Expr, 2>> factorBounds;
};

} // namespace

//===----------------------------------------------------------------------===//
// LinearSystem
//===----------------------------------------------------------------------===//

LinearSystem::LinearSystem(ArrayRef<Expr> constraints, Budget &budget)
    : budget(budget) {
  llvm::SmallDenseMap<const Atom *, unsigned, 16> columns;
  for (Expr constraint : constraints)
    for (Term term : constraint.getTerms())
      columns.try_emplace(term.atom, columns.size());
  numColumns = columns.size();
  for (Expr constraint : constraints) {
    Row row{SmallVector<int64_t, 12>(numColumns), constraint.getConstantTerm()};
    for (Term term : constraint.getTerms())
      row.weights[columns[term.atom]] = term.weight;
    add(std::move(row));
  }
}

/// An equality is stored as its two inequalities, both marked.
void LinearSystem::add(Row row) {
  int64_t divisor = 0;
  for (int64_t weight : row.weights)
    if (weight && divisor != 1)
      divisor = std::gcd(divisor, weight);
  if (divisor == 0) {
    refuted |= row.constant < 0;
    return;
  }
  if (divisor > 1) {
    for (int64_t &weight : row.weights)
      weight /= divisor;
    row.constant = llvm::divideFloorSigned(row.constant, divisor);
  }

  for (int64_t weight : row.weights)
    row.hash = row.hash * 0x9E3779B97F4A7C15 + weight;

  budget.spend(1 + rows.size() / 16 + numColumns / 32);
  Row *same = nullptr, *opposite = nullptr;
  for (Row &other : rows) {
    if (other.hash == row.hash && other.weights == row.weights)
      same = &other;
    else if (other.hash == -row.hash &&
             llvm::equal(other.weights, row.weights,
                         [](int64_t a, int64_t b) { return a == -b; }))
      opposite = &other;
  }
  if (same && same->constant <= row.constant)
    return;
  if (opposite) {
    int64_t slack = opposite->constant + row.constant;
    refuted |= slack < 0;
    row.isEquality = opposite->isEquality = slack == 0;
  }
  if (same)
    *same = std::move(row);
  else if (rows.size() < kMaxRows)
    rows.push_back(std::move(row));
}

void LinearSystem::addCombination(const Row &a, int64_t aTimes, const Row &b,
                                  int64_t bTimes) {
  bool overflow = false;
  auto combine = [&](int64_t x, int64_t y) {
    __int128 sum = __int128(x) * aTimes + __int128(y) * bTimes;
    overflow |= sum > Range::kInfinity || sum < -Range::kInfinity;
    return int64_t(sum);
  };
  Row row{a.weights, combine(a.constant, b.constant)};
  for (size_t i = 0; i < numColumns; ++i)
    row.weights[i] = combine(a.weights[i], b.weights[i]);
  if (!overflow)
    add(std::move(row));
}

/// Solving for an unknown of weight one loses nothing, not even divisibility.
bool LinearSystem::substituteEquality() {
  for (const Row &candidate : rows) {
    const int64_t *unit = llvm::find(candidate.weights, 1);
    if (!candidate.isEquality || unit == candidate.weights.end())
      continue;
    size_t column = unit - candidate.weights.begin();
    Row equality = candidate;
    for (const Row &row : std::exchange(rows, {}))
      addCombination(row, 1, equality, -row.weights[column]);
    return true;
  }
  return false;
}

void LinearSystem::eliminateColumn() {
  // Elimination is exact over the integers if one side has only unit weights.
  size_t best = 0;
  std::pair<bool, int64_t> bestCost = {true, INT64_MAX};
  for (size_t column = 0; column < numColumns; ++column) {
    int64_t count[2] = {0, 0};
    bool scaled[2] = {false, false};
    for (const Row &row : rows) {
      if (int64_t weight = row.weights[column]) {
        ++count[weight > 0];
        scaled[weight > 0] |= std::abs(weight) > 1;
      }
    }
    std::pair cost(scaled[0] && scaled[1],
                   count[0] * count[1] - count[0] - count[1]);
    if (count[0] + count[1] > 0 && cost < bestCost)
      std::tie(best, bestCost) = std::pair(column, cost);
  }

  auto unaffected =
      std::partition(rows.begin(), rows.end(),
                     [&](const Row &row) { return !row.weights[best]; });
  std::vector<Row> affected(std::make_move_iterator(unaffected),
                            std::make_move_iterator(rows.end()));
  rows.erase(unaffected, rows.end());
  for (const Row &lower : affected)
    for (const Row &upper : affected)
      if (lower.weights[best] > 0 && upper.weights[best] < 0 && !refuted)
        addCombination(lower, -upper.weights[best], upper, lower.weights[best]);
}

bool LinearSystem::maySatisfy() {
  while (!refuted && !rows.empty() && budget.spend())
    if (!substituteEquality())
      eliminateColumn();
  return !refuted;
}

//===----------------------------------------------------------------------===//
// Theory
//===----------------------------------------------------------------------===//

void Theory::add(Expr constraint) {
  for (Term term : constraint.getTerms()) {
    if (term.atom->kind != Kind::Mod)
      continue;
    Expr dividend = term.atom->operands[0];
    int64_t divisor = term.atom->parameter;
    Expr spelledOut = dividend - floorDiv(dividend, divisor) * divisor;
    return add(replaceTerm(constraint, term, spelledOut));
  }
  constraint = tighten(constraint);
  if (!rowIds.insert(constraint.getId()).second)
    return;
  rows.push_back(constraint);
  for (Term term : constraint.getTerms())
    if (atoms.insert(term.atom))
      addAxioms(term.atom);
}

void Theory::addAxioms(const Atom *atom) {
  Expr self = atom->self;
  Range range = self.getRange();
  if (range.lo > -reach)
    add(self - range.lo);
  if (range.hi < reach)
    add(-self + range.hi);
  if (atom->below)
    add(atom->below - self - 1);
  if (atom->kind == Kind::Div) {
    Expr rest = atom->operands[0] - self * atom->operands[1];
    add(rest);
    add(atom->operands[1] - rest - 1);
  }
  if (atom->kind == Kind::Product)
    for (Expr factor : atom->operands)
      if (factor.getAtom()->kind != Kind::Mod && atoms.insert(factor.getAtom()))
        addAxioms(factor.getAtom());
}

bool Theory::allows(Expr constraint) {
  SmallVector<Expr, 16> extended = rows;
  extended.push_back(constraint);
  return LinearSystem(extended, budget).maySatisfy();
}

/// Non-negative expressions of the form `factor - lo` and `hi - factor`.
SmallVector<Expr, 2> Theory::getBoundsOf(Expr factor) {
  auto [entry, isNew] = factorBounds.try_emplace(factor.getId());
  if (!isNew)
    return entry->second;
  Range range = factor.getRange();
  for (Expr row : rows) {
    if (std::optional<int64_t> shift = (row - factor).getConstant())
      range.lo = std::max(range.lo, -*shift);
    else if (std::optional<int64_t> shift = (row + factor).getConstant())
      range.hi = std::min(range.hi, *shift);
  }
  if (range.lo < 1 && !allows(-factor))
    range.lo = 1;
  else if (range.lo < 0 && !allows(-factor - 1))
    range.lo = 0;
  if (range.lo == 0 && range.hi > 0 && !allows(factor - 1))
    range.hi = 0;
  if (range.lo > -kFar)
    entry->second.push_back(factor - range.lo);
  if (range.hi < kFar)
    entry->second.push_back(-factor + range.hi);
  return entry->second;
}

/// For each product `x * y`, multiplies the rows about `x` by the bounds of
/// `y`. So `i > j` and `n > 0` give `i * n - j * n >= n`.
void Theory::addProductLemmas() {
  size_t numGiven = rows.size();
  for (size_t i = 0; i < atoms.size(); ++i) {
    const Atom *product = atoms[i];
    if (product->kind != Kind::Product)
      continue;
    auto isFamiliar = [&](Term term) {
      return term.atom->kind != Kind::Product || atoms.contains(term.atom) ||
             term.atom->operands.size() < product->operands.size();
    };
    for (Expr x : product->operands) {
      for (Expr bound : getBoundsOf(divideTerms(product->self, x).first)) {
        for (size_t row = 0; row < numGiven; ++row) {
          if (rows.size() > numGiven + kMaxLemmas || !budget.spend())
            return;
          if (llvm::none_of(rows[row].getTerms(),
                            [&](Term term) { return term.atom->self == x; }))
            continue;
          Expr lemma = rows[row] * bound;
          if (llvm::all_of(lemma.getTerms(), isFamiliar))
            add(lemma);
        }
      }
    }
  }
}

bool Theory::maySatisfyWithLemmas() {
  size_t numGiven = rows.size();
  addProductLemmas();
  return rows.size() == numGiven || maySatisfyLinearly();
}

const Atom *Theory::findAtom(Kind kind) const {
  const auto *found = llvm::find_if(
      atoms, [&](const Atom *atom) { return atom->kind == kind; });
  return found == atoms.end() ? nullptr : *found;
}

//===----------------------------------------------------------------------===//
// Queries
//===----------------------------------------------------------------------===//

static bool maySatisfyCases(ArrayRef<Expr> constraints, unsigned &splitsLeft,
                            Budget &budget) {
  Theory theory(constraints, budget);
  if (!theory.maySatisfyLinearly())
    return false;
  if (theory.findAtom(Kind::Product) && guessSolution(constraints, budget))
    return true;
  if (!theory.maySatisfyWithLemmas())
    return false;
  const Atom *choice = theory.findAtom(Kind::Select);
  if (!choice || splitsLeft == 0 || budget.isExhausted())
    return true;
  --splitsLeft;
  Expr test = choice->operands[0];
  for (unsigned arm : {1, 2}) {
    Constraints decided = {arm == 1 ? test : -test - 1};
    for (Expr constraint : constraints) {
      budget.spend(constraint.getSize());
      decided.push_back(
          constraint.replace(choice->self, choice->operands[arm]));
    }
    if (maySatisfyCases(decided, splitsLeft, budget))
      return true;
  }
  return false;
}

/// Whether the choice takes the arm that makes `weight` times it the least.
static bool isLeastOfArms(const Atom *choice, int64_t weight) {
  Expr gain =
      (choice->operands[2] - choice->operands[1]) * (weight > 0 ? 1 : -1);
  return choice->operands[0] == tighten(gain) ||
         choice->operands[0] == tighten(gain - 1);
}

/// `min(a, b) >= x` is two inequalities, which need no case split.
static void addUnfolded(Expr constraint, Constraints &constraints) {
  for (auto [atom, weight] : constraint.getTerms()) {
    if (atom->kind != Kind::Select || constraints.size() > kMaxRows / 4 ||
        !isLeastOfArms(atom, weight))
      continue;
    for (Expr arm : llvm::drop_begin(atom->operands))
      addUnfolded(replaceTerm(constraint, {atom, weight}, arm), constraints);
    return;
  }
  constraints.push_back(constraint);
}

static bool solve(ArrayRef<Expr> constraints, Budget &budget) {
  Constraints open;
  for (Expr constraint : constraints) {
    Range range = constraint.getRange();
    if (range.hi < 0)
      return false;
    if (range.lo < 0)
      addUnfolded(constraint, open);
  }
  unsigned splitsLeft = kMaxCaseSplits;
  return open.empty() || !budget.spend(8) ||
         maySatisfyCases(open, splitsLeft, budget);
}

static thread_local SolverInterceptor *interceptor = nullptr;

SolverInterceptor::SolverInterceptor() { interceptor = this; }
SolverInterceptor::~SolverInterceptor() { interceptor = nullptr; }

bool maySatisfy(ArrayRef<Expr> constraints, Budget &budget) {
  auto ours = [&] { return solve(constraints, budget); };
  return interceptor ? interceptor->intercept(constraints, ours) : ours();
}

static bool maySatisfyWith(ArrayRef<Expr> constraints, Expr extra,
                           Budget &budget) {
  Constraints extended(constraints);
  extended.push_back(extra);
  return maySatisfy(extended, budget);
}

/// The least value up to `kSearchLimit` for which the monotone `holds` is true.
static std::optional<int64_t> findLeast(function_ref<bool(int64_t)> holds) {
  if (holds(0))
    return 0;
  if (!holds(kSearchLimit))
    return std::nullopt;
  int64_t fails = 0, passes = 1;
  for (; passes < kSearchLimit && !holds(passes); passes *= 2)
    fails = passes;
  while (passes - fails > 1) {
    int64_t middle = fails + (passes - fails) / 2;
    (holds(middle) ? passes : fails) = middle;
  }
  return passes;
}

std::optional<int64_t> findUpperBound(ArrayRef<Expr> constraints, Expr expr,
                                      Budget &budget) {
  auto mayReach = [&](int64_t value) {
    return maySatisfyWith(constraints, expr - value, budget);
  };
  if (mayReach(0))
    return findLeast([&](int64_t bound) { return !mayReach(bound + 1); });
  std::optional<int64_t> depth =
      findLeast([&](int64_t value) { return mayReach(-value); });
  return depth ? -*depth : -kSearchLimit;
}

static bool extendModel(ArrayRef<Expr> constraints, Model &model,
                        unsigned &triesLeft, Budget &budget) {
  // Symbols defined last are loop counters, which the arguments then follow.
  const Atom *symbol = nullptr;
  for (Expr constraint : constraints)
    for (const Atom *candidate : constraint.getSymbols())
      if (!symbol || candidate->id > symbol->id)
        symbol = candidate;
  if (!symbol)
    return llvm::all_of(constraints, [](Expr constraint) {
      return constraint.evaluate(nullptr) >= 0;
    });

  for (int64_t sign : {1, -1}) {
    Expr magnitude = symbol->self * sign;
    Constraints bounded(constraints);
    bounded.push_back(magnitude);
    std::optional<int64_t> least = findLeast([&](int64_t value) {
      return maySatisfyWith(bounded, -magnitude + value, budget);
    });
    for (int64_t i = 0; least && i < 4; ++i) {
      if (triesLeft == 0 || budget.isExhausted())
        return false;
      --triesLeft;
      int64_t value = (*least + i) * sign;
      if (value < symbol->range.lo || value > symbol->range.hi)
        continue;
      Constraints fixed;
      for (Expr constraint : constraints)
        fixed.push_back(constraint.replace(
            symbol->self, constraint.getContext().getConstant(value)));
      if (symbol->below)
        fixed.push_back(symbol->below - value - 1);
      if (maySatisfy(fixed, budget) &&
          extendModel(fixed, model, triesLeft, budget)) {
        model[symbol->parameter] = value;
        return true;
      }
    }
  }
  return false;
}

std::optional<Model> findModel(ArrayRef<Expr> constraints, Budget &budget) {
  // Ties a symbol to its bound before either is given a value.
  Constraints tied(constraints);
  for (Expr constraint : constraints)
    for (const Atom *symbol : constraint.getSymbols())
      if (symbol->below)
        tied.push_back(symbol->below - symbol->self - 1);
  Model model;
  unsigned triesLeft = 64 + 2 * constraints.size();
  if (!extendModel(tied, model, triesLeft, budget))
    return std::nullopt;
  return model;
}

} // namespace mlir::pto::ordering
