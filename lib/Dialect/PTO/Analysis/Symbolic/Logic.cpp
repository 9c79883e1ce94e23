//===- Logic.cpp - Conditions under which a path is taken -----------------===//

#include "Logic.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/SmallPtrSet.h"
#include "llvm/Support/MathExtras.h"

#include <numeric>

namespace mlir::pto::ordering {

using Kind = Atom::Kind;

static constexpr size_t kMaxCubes = 48;
static constexpr size_t kMaxCasesInCondition = 256;

//===----------------------------------------------------------------------===//
// Facts
//===----------------------------------------------------------------------===//

static uint64_t allResidues(int64_t modulus) {
  return llvm::maskTrailingOnes<uint64_t>(modulus);
}

static bool hasResidue(uint64_t residues, int64_t modulus, int64_t value) {
  return residues >> llvm::mod(value, modulus) & 1;
}

static uint64_t collectResidues(int64_t modulus,
                                function_ref<bool(int64_t)> contains) {
  uint64_t residues = 0;
  for (int64_t residue = 0; residue < modulus; ++residue)
    residues |= uint64_t(contains(residue)) << residue;
  return residues;
}

/// The residues of `fact` modulo a multiple of its modulus.
static uint64_t widenResidues(const Fact &fact, int64_t modulus) {
  uint64_t residues = 0;
  for (int64_t shift = 0; shift < modulus; shift += fact.modulus)
    residues |= fact.residues << shift;
  return residues;
}

/// The fact with the least modulus that says the same.
static Fact getResidueFact(Expr form, int64_t modulus, uint64_t residues) {
  for (int64_t period = 1;; ++period) {
    Fact fact = {form, {}, period, residues & allResidues(period)};
    if (modulus % period == 0 && widenResidues(fact, modulus) == residues)
      return fact;
  }
}

static bool isTrivial(const Fact &fact) {
  return fact.modulus ? fact.residues == allResidues(fact.modulus)
                      : fact.range == Range();
}

/// A cube has at most one fact in each slot, and is sorted by slot.
static uint64_t getSlot(const Fact &fact) {
  return uint64_t(fact.form.getId()) * 2 + (fact.modulus != 0);
}

bool Fact::implies(const Fact &other) const {
  if (!modulus)
    return range.lo >= other.range.lo && range.hi <= other.range.hi;
  int64_t common = std::lcm(modulus, other.modulus);
  return common <= kMaxModulus &&
         !(widenResidues(*this, common) & ~widenResidues(other, common));
}

SmallVector<Fact, 2> Fact::negate() const {
  if (modulus)
    return {{form, {}, modulus, ~residues & allResidues(modulus)}};
  SmallVector<Fact, 2> facts;
  if (range.hasLo())
    facts.push_back({form, {-Range::kInfinity, range.lo - 1}});
  if (range.hasHi())
    facts.push_back({form, {range.hi + 1, Range::kInfinity}});
  return facts;
}

/// The strongest fact that both imply. Clears `exact` if it allows more.
static Fact unite(const Fact &a, const Fact &b, bool &exact) {
  if (!a.modulus) {
    exact &= a.range.lo <= b.range.hi + 1 && b.range.lo <= a.range.hi + 1;
    return {
        a.form,
        {std::min(a.range.lo, b.range.lo), std::max(a.range.hi, b.range.hi)}};
  }
  int64_t common = std::lcm(a.modulus, b.modulus);
  if (common > Fact::kMaxModulus) {
    exact = false;
    return {a.form, {}, 1, 1};
  }
  return getResidueFact(a.form, common,
                        widenResidues(a, common) | widenResidues(b, common));
}

/// Calls `visit` for each slot that either cube uses, until it returns false.
template <typename Visit>
static bool forEachSlot(Cube a, Cube b, Visit visit) {
  const Fact *left = a->facts.begin(), *right = b->facts.begin();
  while (left != a->facts.end() || right != b->facts.end()) {
    uint64_t leftSlot = left == a->facts.end() ? ~0ull : getSlot(*left);
    uint64_t rightSlot = right == b->facts.end() ? ~0ull : getSlot(*right);
    const Fact *x = leftSlot <= rightSlot ? left++ : nullptr;
    const Fact *y = rightSlot <= leftSlot ? right++ : nullptr;
    if (!visit(x, y))
      return false;
  }
  return true;
}

void Logic::appendConstraints(Cube cube, Constraints &constraints) {
  for (const Fact &fact : cube->facts) {
    if (fact.range.hasLo())
      constraints.push_back(fact.form - fact.range.lo);
    if (fact.range.hasHi())
      constraints.push_back(-fact.form + fact.range.hi);
    // One inequality for each run of residues that is ruled out.
    for (int64_t first = 0; first < fact.modulus; ++first) {
      if (!hasResidue(fact.residues, fact.modulus, first))
        continue;
      int64_t gap = 0;
      while (!hasResidue(fact.residues, fact.modulus, first - gap - 1))
        ++gap;
      if (gap)
        constraints.push_back(-floorMod(fact.form - first, fact.modulus) +
                              (fact.modulus - 1 - gap));
    }
  }
}

//===----------------------------------------------------------------------===//
// Cubes
//===----------------------------------------------------------------------===//

Logic::Logic() { trueCube = getCube({}); }

Cube Logic::getCube(ArrayRef<Fact> facts) {
  SmallVector<Fact, 8> kept;
  SmallVector<int64_t, 32> key = {0};
  for (const Fact &fact : facts) {
    if (isTrivial(fact))
      continue;
    kept.push_back(fact);
    key.append({int64_t(getSlot(fact)),
                fact.modulus ? fact.modulus : fact.range.lo,
                fact.modulus ? int64_t(fact.residues) : fact.range.hi});
  }
  if (Cube known = cubes.lookup(key))
    return known;
  // In proportion to the memory, so that the work limit bounds that too.
  budget.spend(16 + 16 * kept.size());
  Cube cube = new (allocator)
      CubeStorage{cubes.size(), ArrayRef(kept).copy(allocator), std::nullopt};
  cubes[ArrayRef(key).copy(allocator)] = cube;
  return cube;
}

Cube Logic::filter(Cube cube, function_ref<bool(const Fact &)> keep) {
  SmallVector<Fact, 8> facts;
  llvm::copy_if(cube->facts, std::back_inserter(facts), keep);
  return facts.size() == cube->facts.size() ? cube : getCube(facts);
}

Cube Logic::conjoin(Cube a, Cube b) {
  if (!a || !b)
    return nullptr;
  SmallVector<Fact, 8> facts;
  bool consistent = forEachSlot(a, b, [&](const Fact *x, const Fact *y) {
    Fact &fact = facts.emplace_back(x ? *x : *y);
    if (!x || !y)
      return true;
    if (!x->modulus) {
      fact.range = {std::max(x->range.lo, y->range.lo),
                    std::min(x->range.hi, y->range.hi)};
      return fact.range.lo <= fact.range.hi;
    }
    int64_t common = std::lcm(x->modulus, y->modulus);
    if (common <= Fact::kMaxModulus)
      fact =
          getResidueFact(x->form, common,
                         widenResidues(*x, common) & widenResidues(*y, common));
    return fact.residues != 0;
  });
  return consistent ? getCube(facts) : nullptr;
}

/// Facts that share no symbol are solved, and cached, apart.
bool Logic::isFeasible(Cube cube) {
  if (cube->feasible)
    return *cube->feasible;
  if (cube->facts.empty())
    return true;
  SmallPtrSet<const Atom *, 8> connected;
  auto connect = [&](const Fact &fact) {
    for (const Atom *symbol : fact.form.getSymbols()) {
      connected.insert(symbol);
      if (symbol->below)
        connected.insert_range(symbol->below.getSymbols());
    }
  };
  auto isConnected = [&](const Fact &fact) {
    return &fact == cube->facts.begin() ||
           llvm::any_of(fact.form.getSymbols(), [&](const Atom *symbol) {
             return connected.contains(symbol) ||
                    (symbol->below &&
                     connected.contains(symbol->below.getAtom()));
           });
  };
  for (size_t before = ~size_t(0); before != connected.size();) {
    before = connected.size();
    for (const Fact &fact : cube->facts)
      if (isConnected(fact))
        connect(fact);
  }

  if (Cube part = filter(cube, isConnected); part != cube) {
    cube->feasible =
        isFeasible(part) && isFeasible(filter(cube, [&](const Fact &fact) {
          return !isConnected(fact);
        }));
  } else {
    Constraints constraints;
    appendConstraints(cube, constraints);
    cube->feasible = maySatisfy(constraints, budget);
  }
  return *cube->feasible;
}

Cube Logic::meet(Cube a, Cube b) {
  if (!a || !b)
    return nullptr;
  if (a == b || b == trueCube)
    return a;
  if (a == trueCube)
    return b;
  budget.spend();
  if (auto known = meets.find({a, b}); known != meets.end())
    return known->second;
  Cube both = conjoin(a, b);
  if (both && !isFeasible(both))
    both = nullptr;
  return meets[{a, b}] = both;
}

bool Logic::implies(Cube a, Cube b) {
  return a == b || (a->facts.size() >= b->facts.size() &&
                    forEachSlot(a, b, [](const Fact *x, const Fact *y) {
                      return !y || (x && x->implies(*y));
                    }));
}

bool Logic::proves(Cube cube, const Fact &fact) {
  return llvm::none_of(fact.negate(), [&](const Fact &opposite) {
    Cube both = meet(cube, getCube(opposite));
    return both && isFeasible(both);
  });
}

Cube Logic::getHull(ArrayRef<Cube> cubes) {
  if (cubes.empty())
    return nullptr;
  Cube hull = cubes[0];
  for (Cube cube : cubes.drop_front()) {
    SmallVector<Fact, 8> facts;
    forEachSlot(hull, cube, [&](const Fact *x, const Fact *y) {
      bool exact = true;
      if (x && y)
        facts.push_back(unite(*x, *y, exact));
      return true;
    });
    hull = getCube(facts);
  }
  return hull;
}

/// The union, if the cubes differ in one fact that leaves no gap.
Cube Logic::mergeExactly(Cube a, Cube b) {
  if (a->facts.size() != b->facts.size())
    return nullptr;
  std::optional<size_t> differing;
  for (size_t i = 0; i < a->facts.size(); ++i) {
    if (a->facts[i] == b->facts[i])
      continue;
    if (differing || getSlot(a->facts[i]) != getSlot(b->facts[i]))
      return nullptr;
    differing = i;
  }
  bool exact = true;
  Fact united = unite(a->facts[*differing], b->facts[*differing], exact);
  if (!exact)
    return nullptr;
  // A range that the symbols' own ranges imply says nothing.
  if (!united.modulus &&
      Fact{united.form, united.form.getRange()}.implies(united))
    united.range = {};
  SmallVector<Fact, 8> facts(a->facts);
  facts[*differing] = united;
  return getCube(facts);
}

//===----------------------------------------------------------------------===//
// Guards
//===----------------------------------------------------------------------===//

static size_t countDifferences(Cube a, Cube b) {
  size_t count = 0;
  forEachSlot(a, b, [&](const Fact *x, const Fact *y) {
    // Residues tell slots apart, so they are the last to be given up.
    if (!x || !y || *x != *y)
      count += (x ? x : y)->modulus ? 4 : 1;
    return true;
  });
  return count;
}

Cube Logic::add(Guard &guard, Cube cube) {
  budget.spend(guard.size() / 2);
  if (!cube ||
      llvm::any_of(guard, [&](Cube old) { return implies(cube, old); }))
    return nullptr;
  if (guard.size() >= kMaxCubes) {
    Cube closest = *llvm::min_element(guard, [&](Cube a, Cube b) {
      return countDifferences(a, cube) < countDifferences(b, cube);
    });
    cube = getHull({closest, cube});
  }
  Cube grown = cube;
  for (Cube merged = cube; merged;) {
    grown = std::exchange(merged, nullptr);
    llvm::erase_if(guard, [&](Cube old) { return implies(old, grown); });
    for (Cube old : guard)
      if ((merged = mergeExactly(old, grown)))
        break;
  }
  guard.push_back(grown);
  return cube;
}

void Logic::addAll(Guard &guard, ArrayRef<Cube> cubes) {
  if (guard.empty())
    return guard.assign(cubes);
  for (Cube cube : cubes)
    add(guard, cube);
}

Guard Logic::meet(ArrayRef<Cube> a, ArrayRef<Cube> b) {
  if (b.size() == 1 && b[0] == trueCube)
    return Guard(a);
  Guard both;
  for (Cube x : a)
    for (Cube y : b)
      add(both, meet(x, y));
  return both;
}

bool Logic::intersects(ArrayRef<Cube> a, ArrayRef<Cube> b) {
  return llvm::any_of(a, [&](Cube x) {
    return llvm::any_of(b, [&](Cube y) { return meet(x, y); });
  });
}

std::optional<Guard> Logic::negate(ArrayRef<Cube> guard) {
  Guard result = {trueCube};
  for (Cube cube : guard) {
    Guard outside;
    for (const Fact &fact : cube->facts)
      for (const Fact &opposite : fact.negate())
        outside.push_back(getCube(opposite));
    if (result.size() * outside.size() >= kMaxCubes)
      return std::nullopt;
    result = meet(result, outside);
  }
  return result;
}

//===----------------------------------------------------------------------===//
// From expressions to facts
//===----------------------------------------------------------------------===//

/// The one quotient among the terms, if it has weight 1 or -1.
static std::optional<Term> findLoneQuotient(Expr expr) {
  std::optional<Term> found;
  for (Term term : expr.getTerms()) {
    if (term.atom->kind != Kind::Div)
      continue;
    if (found || std::abs(term.weight) != 1)
      return std::nullopt;
    found = term;
  }
  return found;
}

Cube Logic::getRangeCube(Expr expr) {
  Range range = expr.getRange();
  if (range.hi < 0 || range.lo >= 0)
    return range.hi < 0 ? nullptr : trueCube;
  expr = tighten(expr);

  // `i < n / 4` becomes `4 * i + 4 <= n`, to meet other spellings of it.
  if (std::optional<Term> quotient = findLoneQuotient(expr)) {
    Expr dividend = quotient->atom->operands[0];
    Expr divisor = quotient->atom->operands[1];
    Expr rest = expr - quotient->atom->self * quotient->weight;
    if (divisor.getRange().lo > 0 &&
        llvm::none_of(divisor.getTerms(),
                      [](Term term) { return term.atom->kind == Kind::Div; }))
      return getRangeCube(quotient->weight > 0
                              ? dividend + rest * divisor
                              : (rest + 1) * divisor - dividend - 1);
  }

  int64_t constant = expr.getConstantTerm();
  Expr form = expr - constant;
  if (form.getTerms()[0].weight > 0)
    return getCube(Fact{form, {-constant, Range::kInfinity}});
  return getCube(Fact{-form, {-Range::kInfinity, constant}});
}

Cube Logic::getResidueCube(Expr expr, int64_t modulus, uint64_t residues) {
  // `(i / 4) % 2` is decided by `i % 8`, which can be followed from one value
  // of `i` to the next. A quotient that stays as it is needs no such detour.
  std::optional<Term> quotient = findLoneQuotient(expr);
  if (quotient && quotient->weight == 1 &&
      llvm::any_of(quotient->atom->self.getSymbols(),
                   [](const Atom *symbol) { return symbol->isStepped; })) {
    int64_t divisor = quotient->atom->operands[1].getConstant().value_or(0);
    if (divisor > 0 && divisor <= Fact::kMaxModulus / modulus)
      return getResidueCube(
          quotient->atom->operands[0] + (expr - quotient->atom->self) * divisor,
          modulus * divisor, collectResidues(modulus * divisor, [&](int64_t r) {
            return hasResidue(residues, modulus, r / divisor);
          }));
  }

  int64_t constant = expr.getConstantTerm();
  int64_t scale = std::gcd(getWeightGcd(expr), modulus);
  int64_t period = modulus / scale;
  Expr form = exprs.getConstant(0);
  for (Term term : expr.getTerms())
    form = form + term.atom->self * llvm::mod(term.weight / scale, period);
  uint64_t allowed = collectResidues(period, [&](int64_t residue) {
    return hasResidue(residues, modulus, residue * scale + constant);
  });
  return allowed ? getCube(getResidueFact(form, period, allowed)) : nullptr;
}

/// An atom to split on whose own test or operand needs no splitting.
static const Atom *findSplittable(Expr expr, Logic::SymbolFilter onSymbol) {
  for (Term term : expr.getTerms()) {
    const Atom *atom = term.atom;
    bool isChoice = atom->kind == Kind::Select;
    for (Expr operand : ArrayRef(atom->operands).take_front(isChoice ? 1 : ~0u))
      if (const Atom *inner = findSplittable(operand, onSymbol))
        return inner;
    if (isChoice ||
        (atom->kind == Kind::Symbol && onSymbol && onSymbol(atom)) ||
        (atom->kind == Kind::Mod && atom->parameter <= Fact::kMaxModulus))
      return atom;
  }
  return nullptr;
}

bool Logic::splitInto(const Case &current, size_t limit, SymbolFilter onSymbol,
                      SmallVectorImpl<Case> &cases) {
  const Atom *atom = nullptr;
  for (Expr value : current.values)
    if (!atom && budget.spend(value.getSize()))
      atom = findSplittable(value, onSymbol);
  if (!atom) {
    cases.push_back(current);
    return cases.size() <= limit;
  }

  auto follow = [&](Cube when, function_ref<Expr(Expr)> decide) {
    Case next = {meet(current.guard, when), {}};
    if (!next.guard)
      return true;
    for (Expr value : current.values)
      next.values.push_back(decide(value));
    return splitInto(next, limit, onSymbol, cases);
  };
  auto followValue = [&](Cube when, int64_t value) {
    return follow(when, [&](Expr expr) {
      return expr.replace(atom->self, exprs.getConstant(value));
    });
  };
  if (atom->kind == Kind::Select) {
    Expr test = atom->operands[0];
    return follow(getRangeCube(test),
                  [&](Expr expr) { return decideTest(expr, test, true); }) &&
           follow(getRangeCube(-test - 1),
                  [&](Expr expr) { return decideTest(expr, test, false); });
  }
  if (atom->kind == Kind::Symbol)
    return llvm::all_of(
        atom->values.empty() ? llvm::to_vector<0>(llvm::seq_inclusive(
                                   atom->range.lo, atom->range.hi))
                             : atom->values,
        [&](int64_t value) {
          return followValue(meet(getRangeCube(atom->self - value),
                                  getRangeCube(-atom->self + value)),
                             value);
        });
  return llvm::all_of(llvm::seq(atom->parameter), [&](int64_t residue) {
    return followValue(
        getResidueCube(atom->operands[0], atom->parameter, 1ull << residue),
        residue);
  });
}

std::optional<SmallVector<Case>>
Logic::split(ArrayRef<Expr> exprs, size_t limit, SymbolFilter onSymbol) {
  SmallVector<Case> cases;
  if (!splitInto({trueCube, SmallVector<Expr, 2>(exprs)}, limit, onSymbol,
                 cases))
    return std::nullopt;
  return cases;
}

Guard Logic::collect(Expr expr, function_ref<Cube(Expr)> getCubeOf) {
  Guard guard;
  for (const Case &each : split(expr, kMaxCasesInCondition)
                              .value_or(SmallVector<Case>{{trueCube, {expr}}}))
    add(guard, meet(each.guard, getCubeOf(each.values[0])));
  return guard;
}

Guard Logic::whenNonNegative(Expr expr) {
  if (auto known = nonNegativeGuards.find(expr.getId());
      known != nonNegativeGuards.end())
    return known->second;
  Guard guard = collect(expr, [&](Expr value) { return getRangeCube(value); });
  return nonNegativeGuards[expr.getId()] = guard;
}

Guard Logic::whenInRange(Expr expr, Range range) {
  Guard guard = {trueCube};
  if (range.hasLo())
    guard = whenNonNegative(expr - range.lo);
  if (range.hasHi())
    guard = meet(guard, whenNonNegative(-expr + range.hi));
  return guard;
}

Guard Logic::whenResidue(Expr expr, int64_t modulus, uint64_t residues) {
  return collect(expr, [&](Expr value) {
    return getResidueCube(value, modulus, residues);
  });
}

Guard Logic::whenHoldsOf(const Fact &fact, Expr form) {
  return fact.modulus ? whenResidue(form, fact.modulus, fact.residues)
                      : whenInRange(form, fact.range);
}

} // namespace mlir::pto::ordering
