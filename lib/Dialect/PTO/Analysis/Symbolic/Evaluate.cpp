//===- Evaluate.cpp - The value of an expression --------------------------===//

#include "Expr.h"

#include "llvm/ADT/APInt.h"
#include "llvm/ADT/STLExtras.h"

namespace mlir::pto::ordering {

using Kind = Atom::Kind;
using SymbolValue = function_ref<int64_t(const Atom *)>;
/// Holds the unsigned reading of a 64-bit integer, and differences of those.
using Wide = __int128;

static constexpr Wide kLimit = Wide(1) << 100;

static bool isNarrow(Wide value) { return value == int64_t(value); }
static Wide magnitude(Wide value) { return value < 0 ? -value : value; }

static std::optional<Wide> bounded(Wide value) {
  return magnitude(value) <= kLimit ? std::optional(value) : std::nullopt;
}

static std::optional<Wide> multiply(Wide a, Wide b) {
  if (!(isNarrow(a) && isNarrow(b)) && a &&
      magnitude(b) > kLimit / magnitude(a))
    return std::nullopt;
  return bounded(a * b);
}

/// Rounds down, for a positive divisor.
static Wide divide(Wide a, Wide divisor) {
  if (isNarrow(a) && isNarrow(divisor))
    return llvm::divideFloorSigned(int64_t(a), int64_t(divisor));
  return a / divisor - (a % divisor < 0);
}

static std::optional<Wide> apply(OpaqueFn fn, unsigned bits, Wide left,
                                 Wide right) {
  APInt a(bits, left, true, true), b(bits, right, true, true);
  auto resultIf = [](bool isDefined, const APInt &value) {
    return isDefined ? std::optional<Wide>(value.getSExtValue()) : std::nullopt;
  };
  switch (fn) {
  case OpaqueFn::Constant:
    break;
  case OpaqueFn::Add:
    return bounded(left + right);
  case OpaqueFn::Mul:
    return multiply(left, right);
  case OpaqueFn::And:
    return left & right;
  case OpaqueFn::Or:
    return left | right;
  case OpaqueFn::Xor:
    return left ^ right;
  case OpaqueFn::Shl:
    return resultIf(b.ult(bits), a.shl(b));
  case OpaqueFn::ShrS:
    return resultIf(b.ult(bits), a.ashr(b));
  case OpaqueFn::ShrU:
    return resultIf(b.ult(bits), a.lshr(b));
  case OpaqueFn::DivU:
  case OpaqueFn::RemU:
    if (!b.isZero())
      return (fn == OpaqueFn::DivU ? a.udiv(b) : a.urem(b)).getSExtValue();
  }
  return std::nullopt;
}

Expr opaque(OpaqueFn fn, Expr a, Expr b, unsigned bits) {
  if (fn == OpaqueFn::Add)
    return a + b;
  if (fn == OpaqueFn::Mul)
    return a * b;
  if (a.getConstant() && b.getConstant())
    if (std::optional<Wide> value =
            apply(fn, bits, *a.getConstant(), *b.getConstant()))
      return a.getContext().getConstant(*value);
  return a.getContext().getAtom(Kind::Opaque, {a, b}, bits, fn);
}

static std::optional<Wide> evaluateSum(Expr expr, SymbolValue symbolValue);

static std::optional<Wide> evaluateAtom(const Atom &atom,
                                        SymbolValue symbolValue) {
  if (atom.kind == Kind::Symbol)
    return symbolValue(&atom);
  if (atom.operands.empty())
    return atom.parameter;
  std::optional<Wide> a = evaluateSum(atom.operands[0], symbolValue);
  if (!a)
    return std::nullopt;
  if (atom.kind == Kind::Mod)
    return *a - divide(*a, atom.parameter) * atom.parameter;
  if (atom.kind == Kind::Select)
    return evaluateSum(atom.operands[*a >= 0 ? 1 : 2], symbolValue);
  for (Expr operand : llvm::drop_begin(atom.operands)) {
    std::optional<Wide> b = evaluateSum(operand, symbolValue);
    if (!a || !b || (atom.kind == Kind::Div && *b < 1))
      return std::nullopt;
    if (atom.kind == Kind::Div)
      a = divide(*a, *b);
    else if (atom.kind == Kind::Product)
      a = multiply(*a, *b);
    else
      a = apply(atom.fn, atom.parameter, *a, *b);
  }
  return a;
}

static std::optional<Wide> evaluateSum(Expr expr, SymbolValue symbolValue) {
  Wide sum = expr.getConstantTerm();
  for (Term term : expr.getTerms()) {
    std::optional<Wide> value = evaluateAtom(*term.atom, symbolValue);
    if (value)
      value = multiply(*value, term.weight);
    if (!value)
      return std::nullopt;
    sum += *value;
  }
  return bounded(sum);
}

std::optional<int64_t> Expr::evaluate(SymbolValue symbolValue) const {
  std::optional<Wide> value = evaluateSum(*this, symbolValue);
  return value && isNarrow(*value) ? std::optional<int64_t>(*value)
                                   : std::nullopt;
}

} // namespace mlir::pto::ordering
