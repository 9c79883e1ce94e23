//===- Expr.cpp - Symbolic integers ---------------------------------------===//

#include "Expr.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

#include <numeric>

namespace mlir::pto::ordering {

using Kind = Atom::Kind;
using Wide = __int128;

/// Larger numbers become opaque, which keeps arithmetic on bounds safe.
static constexpr int64_t kMaxMagnitude = Range::kInfinity / 4;
static constexpr size_t kMaxProductTerms = 64;
static constexpr size_t kMaxFactors = 5;
static constexpr unsigned kMaxCopiedSize = 12;
static constexpr int64_t kMaxPlainModulus = 64;

static bool fits(Wide value) {
  return value >= -kMaxMagnitude && value <= kMaxMagnitude;
}

static bool precedes(const Atom *a, const Atom *b) { return a->id < b->id; }

//===----------------------------------------------------------------------===//
// Interning
//===----------------------------------------------------------------------===//

Atom &ExprContext::createAtom(Kind kind) {
  Atom &atom = atoms.emplace_back();
  atom.kind = kind;
  atom.id = atoms.size() - 1;
  return atom;
}

Atom &ExprContext::createSymbol(Range range) {
  Atom &atom = createAtom(Kind::Symbol);
  atom.parameter = symbols.size();
  atom.range = range;
  atom.self = getSum(Term{&atom, 1}, 0);
  symbols.push_back(&atom);
  return atom;
}

Expr ExprContext::getConstant(int64_t value) {
  return fits(value) ? getSum({}, value) : getAtom(Kind::Opaque, {}, value);
}

Expr ExprContext::getSum(ArrayRef<Term> terms, int64_t constant) {
  SmallVector<int64_t, 16> key = {constant};
  for (Term term : terms)
    key.append({term.atom->id, term.weight});
  if (Expr known = sums.lookup(key))
    return known;

  uint64_t size = 1;
  SmallVector<const Atom *> leaves;
  for (Term term : terms) {
    ++size;
    if (term.atom->kind == Kind::Symbol)
      leaves.push_back(term.atom);
    for (Expr operand : term.atom->operands) {
      size += operand.getSize();
      llvm::append_range(leaves, operand.getSymbols());
    }
  }
  llvm::sort(leaves, precedes);
  leaves.erase(llvm::unique(leaves), leaves.end());
  Expr sum = new (allocator) Expr::Storage{
      this,     sums.size(),           unsigned(std::min<uint64_t>(size, ~0u)),
      constant, terms.copy(allocator), ArrayRef(leaves).copy(allocator)};
  sums[Key(key).copy(allocator)] = sum;
  return sum;
}

Expr ExprContext::getAtom(Kind kind, ArrayRef<Expr> operands, int64_t parameter,
                          OpaqueFn fn) {
  SmallVector<int64_t, 8> key = {int64_t(kind), int64_t(fn), parameter};
  for (Expr operand : operands)
    key.push_back(operand.getId());
  if (const Atom *known = compoundAtoms.lookup(key))
    return known->self;
  Atom &atom = createAtom(kind);
  atom.operands.assign(operands);
  atom.parameter = parameter;
  atom.fn = fn;
  atom.self = getSum(Term{&atom, 1}, 0);
  compoundAtoms[Key(key).copy(allocator)] = &atom;
  return atom.self;
}

const Atom *Expr::getAtom() const {
  if (getConstantTerm() || getTerms().size() != 1 || getTerms()[0].weight != 1)
    return nullptr;
  return getTerms()[0].atom;
}

bool Expr::mentions(Expr symbol) const {
  return llvm::is_contained(getSymbols(), symbol.getAtom());
}

//===----------------------------------------------------------------------===//
// Ranges
//===----------------------------------------------------------------------===//

static Range saturate(Wide lo, Wide hi) {
  return {lo < -kMaxMagnitude ? -Range::kInfinity
                              : int64_t(std::min<Wide>(lo, kMaxMagnitude)),
          hi > kMaxMagnitude ? Range::kInfinity
                             : int64_t(std::max<Wide>(hi, -kMaxMagnitude))};
}

static Range multiply(Range a, Range b) {
  auto [lo, hi] = std::minmax({Wide(a.lo) * b.lo, Wide(a.lo) * b.hi,
                               Wide(a.hi) * b.lo, Wide(a.hi) * b.hi});
  return saturate(lo, hi);
}

/// The range of `arm`, given that `test >= 0`.
static Range getRangeWhen(Expr test, Expr arm) {
  Range range = arm.getRange();
  if (test.getTerms().size() > 4 || arm.getConstant())
    return range;
  // These cover min and max, whose test is the difference of the arms.
  if (Expr rest = arm - test; rest.getSize() < arm.getSize())
    range.lo = std::max(range.lo, rest.getRange().lo);
  if (Expr rest = arm + test; rest.getSize() < arm.getSize())
    range.hi = std::min(range.hi, rest.getRange().hi);
  return range;
}

static Range getOpaqueRange(const Atom &atom) {
  if (atom.fn == OpaqueFn::Constant)
    return saturate(atom.parameter, atom.parameter);
  if (atom.fn == OpaqueFn::Add || atom.fn == OpaqueFn::Mul)
    return {};
  Wide half = Wide(1) << (atom.parameter - 1);
  Range range = saturate(-half, half - 1);
  Range a = atom.operands[0].getRange(), b = atom.operands[1].getRange();
  auto limitTo = [&](int64_t hi) { range = {0, std::min(range.hi, hi)}; };
  if (a.lo >= 0 && atom.fn == OpaqueFn::And)
    limitTo(a.hi);
  if (b.lo >= 0 && (atom.fn == OpaqueFn::And || atom.fn == OpaqueFn::RemU))
    limitTo(b.hi);
  if ((b.lo > 1 && atom.fn == OpaqueFn::DivU) ||
      (b.lo > 0 && b.hi < atom.parameter && atom.fn == OpaqueFn::ShrU))
    limitTo(range.hi);
  if (a.lo >= 0 && b.lo >= 0 &&
      (atom.fn == OpaqueFn::Or || atom.fn == OpaqueFn::Xor))
    limitTo(saturate(0, Wide(a.hi) + b.hi).hi);
  return range;
}

static Range getAtomRange(const Atom &atom) {
  switch (atom.kind) {
  case Kind::Symbol:
    return atom.range;
  case Kind::Product: {
    Range range = {1, 1};
    for (Expr factor : atom.operands)
      range = multiply(range, factor.getRange());
    return range;
  }
  case Kind::Div: {
    Range range = atom.operands[0].getRange();
    std::optional<int64_t> divisor = atom.operands[1].getConstant();
    if (!divisor || *divisor < 1)
      return {std::min<int64_t>(range.lo, 0), std::max<int64_t>(range.hi, 0)};
    if (range.hasLo())
      range.lo = llvm::divideFloorSigned(range.lo, *divisor);
    if (range.hasHi())
      range.hi = llvm::divideFloorSigned(range.hi, *divisor);
    return range;
  }
  case Kind::Mod:
    return {0, atom.parameter - 1};
  case Kind::Select: {
    Range a = getRangeWhen(atom.operands[0], atom.operands[1]);
    Range b = getRangeWhen(-atom.operands[0] - 1, atom.operands[2]);
    return {std::min(a.lo, b.lo), std::max(a.hi, b.hi)};
  }
  case Kind::Opaque:
    return getOpaqueRange(atom);
  }
  llvm_unreachable("unknown kind of atom");
}

Range Expr::getRange() const {
  Range sum = {getConstantTerm(), getConstantTerm()};
  for (Term term : getTerms()) {
    Range part = multiply(getAtomRange(*term.atom), {term.weight, term.weight});
    sum = saturate(
        sum.hasLo() && part.hasLo() ? sum.lo + part.lo : -Range::kInfinity,
        sum.hasHi() && part.hasHi() ? sum.hi + part.hi : Range::kInfinity);
    if (!sum.hasLo() && !sum.hasHi())
      break;
  }
  return sum;
}

//===----------------------------------------------------------------------===//
// Sums and products
//===----------------------------------------------------------------------===//

Expr operator+(Expr a, Expr b) {
  if (b.is(0))
    return a;
  if (a.is(0))
    return b;
  int64_t constant = a.getConstantTerm() + b.getConstantTerm();
  bool overflow = !fits(constant);
  SmallVector<Term, 8> terms;
  ArrayRef<Term> left = a.getTerms(), right = b.getTerms();
  while (!left.empty() || !right.empty()) {
    if (left.empty() ||
        (!right.empty() && precedes(right[0].atom, left[0].atom)))
      std::swap(left, right);
    Term term = left.consume_front();
    if (!right.empty() && right[0].atom == term.atom)
      term.weight += right.consume_front().weight;
    overflow |= !fits(term.weight);
    if (term.weight)
      terms.push_back(term);
  }
  if (overflow)
    return a.getContext().getAtom(Kind::Opaque, {a, b}, 64, OpaqueFn::Add);
  return a.getContext().getSum(terms, constant);
}

Expr operator+(Expr a, int64_t b) {
  if (b == 0)
    return a;
  if (Wide sum = Wide(a.getConstantTerm()) + b; fits(sum))
    return a.getContext().getSum(a.getTerms(), sum);
  return a + a.getContext().getConstant(b);
}

Expr operator*(Expr a, int64_t b) {
  ExprContext &context = a.getContext();
  if (b == 1)
    return a;
  if (b == 0)
    return context.getConstant(0);
  bool overflow = !fits(Wide(a.getConstantTerm()) * b) ||
                  llvm::any_of(a.getTerms(), [&](Term term) {
                    return !fits(Wide(term.weight) * b);
                  });
  if (overflow)
    return context.getAtom(Kind::Opaque, {a, context.getConstant(b)}, 64,
                           OpaqueFn::Mul);
  SmallVector<Term, 8> terms(a.getTerms());
  for (Term &term : terms)
    term.weight *= b;
  return context.getSum(terms, a.getConstantTerm() * b);
}

Expr replaceTerm(Expr sum, Term term, Expr value) {
  // The term goes first, so that it goes even if the rest is too large to add.
  SmallVector<Term, 8> others;
  llvm::copy_if(sum.getTerms(), std::back_inserter(others),
                [&](Term other) { return other.atom != term.atom; });
  return sum.getContext().getSum(others, sum.getConstantTerm()) +
         value * term.weight;
}

static SmallVector<Expr, 4> getFactors(const Atom *atom) {
  if (atom->kind == Kind::Product)
    return llvm::to_vector<4>(atom->operands);
  return {atom->self};
}

static Expr getProduct(ExprContext &context, SmallVectorImpl<Expr> &factors) {
  if (factors.size() <= 1)
    return factors.empty() ? context.getConstant(1) : factors[0];
  llvm::sort(factors, [](Expr a, Expr b) { return a.getId() < b.getId(); });
  return context.getAtom(Kind::Product, factors);
}

Expr operator*(Expr a, Expr b) {
  if (std::optional<int64_t> constant = b.getConstant())
    return a * *constant;
  if (std::optional<int64_t> constant = a.getConstant())
    return b * *constant;
  ExprContext &context = a.getContext();
  auto giveUp = [&] {
    return context.getAtom(Kind::Opaque, {a, b}, 64, OpaqueFn::Mul);
  };
  if (a.getTerms().size() * b.getTerms().size() > kMaxProductTerms)
    return giveUp();
  Expr product = b * a.getConstantTerm();
  for (Term left : a.getTerms()) {
    Expr row = left.atom->self * b.getConstantTerm();
    for (Term right : b.getTerms()) {
      SmallVector<Expr, 4> factors = getFactors(left.atom);
      llvm::append_range(factors, getFactors(right.atom));
      if (factors.size() > kMaxFactors)
        return giveUp();
      row = row + getProduct(context, factors) * right.weight;
    }
    product = product + row * left.weight;
  }
  return product;
}

int64_t getWeightGcd(Expr a) {
  int64_t divisor = 0;
  for (Term term : a.getTerms())
    divisor = std::gcd(divisor, term.weight);
  return divisor;
}

/// `floor(a / divisor)`, where the divisor divides every weight.
static Expr divideWeights(Expr a, int64_t divisor) {
  SmallVector<Term, 8> terms(a.getTerms());
  for (Term &term : terms)
    term.weight /= divisor;
  return a.getContext().getSum(
      terms, llvm::divideFloorSigned(a.getConstantTerm(), divisor));
}

Expr tighten(Expr a) {
  int64_t divisor = getWeightGcd(a);
  return divisor > 1 ? divideWeights(a, divisor) : a;
}

//===----------------------------------------------------------------------===//
// Division
//===----------------------------------------------------------------------===//

/// `term / divisor`, or null if that leaves a remainder.
static Expr divideTerm(Term term, Term divisor) {
  if (term.weight % divisor.weight)
    return {};
  SmallVector<Expr, 4> factors = getFactors(term.atom);
  for (Expr factor : getFactors(divisor.atom)) {
    auto *match = llvm::find(factors, factor);
    if (match == factors.end())
      return {};
    factors.erase(match);
  }
  return getProduct(term.atom->self.getContext(), factors) *
         (term.weight / divisor.weight);
}

std::pair<Expr, Expr> divideTerms(Expr a, Expr divisor) {
  Expr quotient = a.getContext().getConstant(0);
  if (std::optional<int64_t> constant = divisor.getConstant()) {
    if (*constant == 0)
      return {quotient, a};
    quotient =
        quotient + llvm::divideFloorSigned(a.getConstantTerm(), *constant);
    for (Term term : a.getTerms())
      if (term.weight % *constant == 0)
        quotient = quotient + term.atom->self * (term.weight / *constant);
    return {quotient, a - quotient * divisor};
  }
  for (Term term : a.getTerms())
    if (Expr part = divideTerm(term, divisor.getTerms().back()))
      quotient = quotient + part;
  Expr rest = a - quotient * divisor;
  // A divisor with several terms may have matched by chance.
  if (rest.getTerms().size() >= a.getTerms().size())
    return {a.getContext().getConstant(0), a};
  return {quotient, rest};
}

Expr floorDiv(Expr a, int64_t divisor) {
  return floorDiv(a, a.getContext().getConstant(divisor));
}

Expr floorDiv(Expr a, Expr divisor) {
  ExprContext &context = a.getContext();
  std::optional<int64_t> constant = divisor.getConstant();
  if (constant && *constant < 1)
    return context.getAtom(Kind::Div, {a, divisor});
  auto [quotient, rest] = divideTerms(a, divisor);
  const Atom *atom = rest.getAtom();
  Range range = rest.getRange();
  if (range.lo >= 0 &&
      (range.hi < std::max<int64_t>(divisor.getRange().lo, 1) ||
       (atom && atom->below == divisor)))
    return quotient;
  if (!constant)
    return quotient + context.getAtom(Kind::Div, {rest, divisor});
  if (int64_t common = std::gcd(getWeightGcd(rest), *constant); common > 1)
    return quotient + floorDiv(divideWeights(rest, common), *constant / common);
  if (atom && atom->kind == Kind::Div && atom->operands[1].getRange().lo > 0)
    return quotient + floorDiv(atom->operands[0], atom->operands[1] * divisor);
  return quotient + context.getAtom(Kind::Div, {rest, divisor});
}

/// Something simpler with the same remainder, or null. This sees through the
/// wrapping of an integer of fixed width.
static Expr findCongruent(const Atom &atom, int64_t divisor) {
  if (divisor == 1)
    return {};
  if (atom.kind == Kind::Mod && atom.parameter % divisor == 0)
    return atom.operands[0];
  if (atom.kind == Kind::Opaque && atom.fn == OpaqueFn::Constant)
    return atom.self.getContext().getConstant(
        llvm::mod(atom.parameter, divisor));
  if (atom.kind == Kind::Select &&
      floorMod(atom.operands[1] - atom.operands[2], divisor).is(0))
    return atom.operands[1];
  return {};
}

Expr floorMod(Expr a, int64_t divisor) {
  ExprContext &context = a.getContext();
  if (!fits(divisor))
    return floorMod(a, context.getConstant(divisor));
  Expr reduced = context.getConstant(llvm::mod(a.getConstantTerm(), divisor));
  for (auto [atom, weight] : a.getTerms()) {
    if (Expr simpler =
            findCongruent(*atom, divisor / std::gcd(weight, divisor)))
      if (Expr sum = replaceTerm(a, {atom, weight}, simpler);
          sum.getSize() < a.getSize())
        return floorMod(sum, divisor);
    // Small weights are kinder to the solver than positive ones.
    int64_t rest = llvm::mod(weight, divisor);
    reduced =
        reduced + atom->self * (divisor > kMaxPlainModulus && 2 * rest > divisor
                                    ? rest - divisor
                                    : rest);
  }
  if (Range range = reduced.getRange(); range.lo >= 0 && range.hi < divisor)
    return reduced;
  if (int64_t common = std::gcd(getWeightGcd(reduced), divisor); common > 1)
    return floorMod(divideWeights(reduced, common), divisor / common) * common +
           reduced.getConstantTerm() % common;
  return context.getAtom(Kind::Mod, reduced, divisor);
}

Expr floorMod(Expr a, Expr divisor) {
  if (divisor.getConstant() > 0)
    return floorMod(a, *divisor.getConstant());
  return a - floorDiv(a, divisor) * divisor;
}

//===----------------------------------------------------------------------===//
// Choices
//===----------------------------------------------------------------------===//

Expr select(Expr test, Expr a, Expr b) {
  if (a == b)
    return a;
  Range range = test.getRange();
  if (range.lo >= 0)
    return a;
  if (range.hi < 0)
    return b;
  test = tighten(test);
  if (test.getTerms()[0].weight < 0)
    return select(-test - 1, b, a);

  // A test of a choice between constants is that choice's test. This copies
  // the arms, so it is done for small ones only.
  Term first = test.getTerms()[0];
  if (test.getTerms().size() == 1 && first.atom->kind == Kind::Select &&
      a.getSize() + b.getSize() <= kMaxCopiedSize) {
    ArrayRef<Expr> inner = first.atom->operands;
    if (inner[1].getConstant() || inner[2].getConstant()) {
      int64_t shift = test.getConstantTerm();
      return select(inner[0], select(inner[1] + shift, a, b),
                    select(inner[2] + shift, a, b));
    }
  }
  return test.getContext().getAtom(Kind::Select, {test, a, b});
}

Expr choose(Expr condition, Expr a, Expr b) {
  return select(condition - 1, a, b);
}

Expr isAtLeast(Expr a, Expr b) {
  ExprContext &context = a.getContext();
  return select(a - b, context.getConstant(1), context.getConstant(0));
}

Expr isEqual(Expr a, Expr b) {
  return select(a - b, isAtLeast(b, a), a.getContext().getConstant(0));
}

// At equality either arm will do, so both strict and weak bounds decide.
Expr min(Expr a, Expr b) {
  return (a - b).getRange().hi <= 0 ? a : select(a - b, b, a);
}

Expr max(Expr a, Expr b) {
  return (a - b).getRange().hi <= 0 ? b : select(a - b, a, b);
}

Expr clamp(Expr a, int64_t lo, int64_t hi) {
  ExprContext &context = a.getContext();
  return min(max(a, context.getConstant(lo)), context.getConstant(hi));
}

//===----------------------------------------------------------------------===//
// Substitution
//===----------------------------------------------------------------------===//

static Expr rebuildAtom(const Atom &atom,
                        function_ref<Expr(const Atom *)> replacement) {
  if (Expr replaced = replacement(&atom))
    return replaced;
  if (atom.operands.empty())
    return atom.self;
  Expr first = atom.operands[0].replace(replacement);
  auto operand = [&](unsigned i) {
    return atom.operands[i].replace(replacement);
  };
  switch (atom.kind) {
  case Kind::Product:
    for (unsigned i = 1; i < atom.operands.size(); ++i)
      first = first * operand(i);
    return first;
  case Kind::Div:
    return floorDiv(first, operand(1));
  case Kind::Mod:
    return floorMod(first, atom.parameter);
  case Kind::Select: {
    if (std::optional<int64_t> test = first.getConstant())
      return operand(*test >= 0 ? 1 : 2);
    Expr whenTrue = operand(1);
    return select(first, whenTrue, operand(2));
  }
  default:
    return opaque(atom.fn, first, operand(1), atom.parameter);
  }
}

Expr Expr::replace(function_ref<Expr(const Atom *)> replacement) const {
  SmallVector<Term, 8> kept;
  Expr changed;
  for (Term term : getTerms()) {
    Expr rebuilt = rebuildAtom(*term.atom, replacement);
    if (rebuilt == term.atom->self)
      kept.push_back(term);
    else
      changed =
          changed ? changed + rebuilt * term.weight : rebuilt * term.weight;
  }
  return changed ? getContext().getSum(kept, getConstantTerm()) + changed
                 : *this;
}

Expr Expr::replace(Expr atom, Expr replacement) const {
  if (atom.getAtom()->kind == Kind::Symbol && !mentions(atom))
    return *this;
  return replace([&](const Atom *candidate) {
    return candidate->self == atom ? replacement : Expr();
  });
}

static bool holdsChoice(Expr expr) {
  return llvm::any_of(expr.getTerms(), [](Term term) {
    return term.atom->kind == Kind::Select ||
           llvm::any_of(term.atom->operands, holdsChoice);
  });
}

Expr findTest(Expr expr, function_ref<bool(Expr)> accept) {
  for (auto [atom, weight] : expr.getTerms()) {
    if (atom->kind == Kind::Select && !holdsChoice(atom->operands[0]) &&
        accept(atom->operands[0]))
      return atom->operands[0];
    for (Expr operand : atom->operands)
      if (Expr test = findTest(operand, accept))
        return test;
  }
  return {};
}

Expr decideTest(Expr expr, Expr test, bool holds) {
  return expr.replace([&](const Atom *atom) {
    if (atom->kind == Kind::Select && atom->operands[0] == test)
      return decideTest(atom->operands[holds ? 1 : 2], test, holds);
    return Expr();
  });
}

} // namespace mlir::pto::ordering
