//===- CaseSearch.cpp - Solves systems that hold many choices -------------===//

#include "CaseSearch.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVectorExtras.h"

namespace mlir::pto::ordering {

static constexpr unsigned kMaxCases = 2048;
static constexpr int64_t kMaxDivisor = 8;
static constexpr size_t kMaxRemainders = 4;

static Expr findAnyTest(Expr expr) {
  return findTest(expr, [](Expr) { return true; });
}

static bool isLinear(Expr expr) {
  return llvm::all_of(expr.getTerms(), [](Term term) {
    const Atom *atom = term.atom;
    return atom->kind != Atom::Kind::Product &&
           (atom->kind != Atom::Kind::Div || atom->operands[1].getConstant()) &&
           llvm::all_of(atom->operands, isLinear);
  });
}

namespace {

class CaseSearch {
public:
  explicit CaseSearch(Budget &budget) : budget(budget) {}

  std::optional<Constraints> decideChoices(const Constraints &constraints);

private:
  std::optional<Constraints> decideRemainders(const Constraints &constraints);
  Expr findRemainder(Expr expr) const;
  bool mayHold(const Constraints &constraints, bool isLeaf);
  bool mayGoOn() { return ++numCases < kMaxCases && budget.spend(); }

  Budget &budget;
  unsigned numCases = 0;
  SmallVector<Expr> decided;
};

} // namespace

/// Products are costly, so they are left out between the root and the leaves.
bool CaseSearch::mayHold(const Constraints &constraints, bool isLeaf) {
  Constraints linear = llvm::filter_to_vector<8>(constraints, isLinear);
  return maySatisfy(linear, budget) &&
         (linear.size() == constraints.size() || (numCases && !isLeaf) ||
          maySatisfy(constraints, budget));
}

/// An open remainder that settles a small division in `expr`.
Expr CaseSearch::findRemainder(Expr expr) const {
  for (auto [atom, weight] : expr.getTerms()) {
    for (Expr operand : atom->operands)
      if (Expr inner = findRemainder(operand))
        return inner;
    int64_t divisor = atom->kind == Atom::Kind::Mod ? atom->parameter
                      : atom->kind == Atom::Kind::Div
                          ? atom->operands[1].getConstant().value_or(0)
                          : 0;
    if (divisor < 2 || divisor > kMaxDivisor)
      continue;
    Expr dividend = atom->operands[0];
    Expr remainder = floorMod(dividend - dividend.getConstantTerm(), divisor);
    if (!llvm::is_contained(decided, remainder))
      return remainder;
  }
  return {};
}

/// Elimination loses what it knows of divisibility, unless that is an equality.
std::optional<Constraints>
CaseSearch::decideRemainders(const Constraints &constraints) {
  Expr remainder;
  for (Expr constraint : llvm::reverse(constraints))
    remainder = remainder ? remainder : findRemainder(constraint);
  if (!remainder || decided.size() == kMaxRemainders || !mayGoOn()) {
    if (decided.empty() || maySatisfy(constraints, budget))
      return constraints;
    return std::nullopt;
  }
  decided.push_back(remainder);
  std::optional<Constraints> found;
  Range range = remainder.getRange();
  for (int64_t value = range.lo; value <= range.hi && !found; ++value) {
    Constraints narrower = {remainder - value, -remainder + value};
    narrower.append(constraints);
    if (mayHold(narrower, /*isLeaf=*/false))
      found = decideRemainders(narrower);
  }
  decided.pop_back();
  return found;
}

std::optional<Constraints>
CaseSearch::decideChoices(const Constraints &constraints) {
  Constraints plain;
  Expr test;
  for (Expr constraint : constraints) {
    budget.spend(constraint.getSize());
    if (constraint.getRange().hi < 0)
      return std::nullopt;
    if (Expr own = findAnyTest(constraint))
      test = own;
    else
      plain.push_back(constraint);
  }
  if (!mayHold(plain, /*isLeaf=*/!test))
    return std::nullopt;
  if (!test)
    return decideRemainders(constraints);
  if (!mayGoOn())
    return constraints;
  for (bool holds : {true, false}) {
    Constraints narrower = {holds ? test : -test - 1};
    for (Expr constraint : constraints)
      if (Expr rest = decideTest(constraint, test, holds);
          !(rest.getConstant() >= 0))
        narrower.push_back(rest);
    if (std::optional<Constraints> found = decideChoices(narrower))
      return found;
  }
  return std::nullopt;
}

std::optional<Constraints> findCase(ArrayRef<Expr> constraints,
                                    Budget &budget) {
  return CaseSearch(budget).decideChoices(Constraints(constraints));
}

Expr simplify(Expr expr, ArrayRef<Expr> constraints, Budget &budget) {
  auto mayHold = [&](Expr extra) {
    Constraints extended(constraints);
    extended.push_back(extra);
    return maySatisfy(extended, budget);
  };
  DenseSet<unsigned> tried;
  while (budget.spend(expr.getSize())) {
    Expr test = findTest(expr, [&](Expr candidate) {
      return !tried.contains(candidate.getId());
    });
    if (!test)
      break;
    if (!mayHold(test))
      expr = decideTest(expr, test, false);
    else if (!mayHold(-test - 1))
      expr = decideTest(expr, test, true);
    else
      tried.insert(test.getId());
  }
  return expr;
}

} // namespace mlir::pto::ordering
