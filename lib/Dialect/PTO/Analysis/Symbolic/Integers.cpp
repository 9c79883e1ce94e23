//===- Integers.cpp - Integers of a fixed width ---------------------------===//

#include "Integers.h"

#include "llvm/ADT/APInt.h"
#include "llvm/Support/MathExtras.h"

namespace mlir::pto::ordering {

/// The largest power of two that is a plain constant of any expression here.
static constexpr int64_t kMaxExponent = 56;

static Expr getPowerOfTwo(ExprContext &context, unsigned exponent) {
  unsigned first = std::min(exponent, 62u);
  return context.getConstant(int64_t(1) << first) * (1 << (exponent - first));
}

//===----------------------------------------------------------------------===//
// Widths
//===----------------------------------------------------------------------===//

Range getIntegerRange(unsigned bits) {
  if (bits <= 1)
    return {0, bits};
  return bits > kMaxExponent ? Range()
                             : Range{llvm::minIntN(bits), llvm::maxIntN(bits)};
}

int64_t wrap(int64_t value, unsigned bits) {
  return bits <= 1 ? value & bits
                   : llvm::SignExtend64(value, std::min(bits, 64u));
}

Expr wrap(Expr a, unsigned bits) {
  Range range = a.getRange(), type = getIntegerRange(bits);
  if (range.lo >= type.lo && range.hi <= type.hi)
    return a;
  int64_t period = int64_t(1) << bits;
  // Choices keep the usual case, in which nothing wraps, linear.
  if (bits > 1 && range.lo >= type.lo - period && range.hi <= type.hi + period)
    return select(a - type.lo, select(-a + type.hi, a, a - period), a + period);
  Expr wrapped = floorMod(a - type.lo, period) + type.lo;
  if (bits < 32)
    return wrapped;
  return select(a - type.lo, select(-a + type.hi, a, wrapped), wrapped);
}

Expr toUnsigned(Expr a, unsigned bits) {
  return select(a, a, a + getPowerOfTwo(a.getContext(), bits));
}

Expr fromUnsigned(Expr a, unsigned bits) {
  if (bits == 1)
    return a;
  ExprContext &context = a.getContext();
  return select(a - getPowerOfTwo(context, bits - 1),
                a - getPowerOfTwo(context, bits), a);
}

//===----------------------------------------------------------------------===//
// Signed arithmetic
//===----------------------------------------------------------------------===//

Expr subtract(Expr a, Expr b) {
  Expr difference = a - b;
  for (auto [atom, weight] : difference.getTerms()) {
    if (atom->kind != Atom::Kind::Div || !(atom->operands[1].getConstant() > 0))
      continue;
    int64_t divisor = *atom->operands[1].getConstant();
    Expr dividend = atom->operands[0];
    Expr rest =
        difference - (atom->self * divisor - dividend) * (weight / divisor);
    if (weight % divisor == 0 && rest.getConstant())
      return rest - floorMod(dividend, divisor) * (weight / divisor);
  }
  return difference;
}

Expr divideSigned(Expr a, Expr b, Rounding rounding) {
  if (auto [quotient, rest] = divideTerms(a, b); rest.is(0))
    return quotient;
  auto byPositive = [&](Expr x, Expr divisor) {
    if (rounding == Rounding::Up)
      return floorDiv(x + divisor - 1, divisor);
    Expr down = floorDiv(x, divisor);
    if (rounding == Rounding::Down || x.getRange().lo >= 0)
      return down;
    return select(x, down, -floorDiv(-x, divisor));
  };
  Expr positive = byPositive(a, b);
  return b.getRange().lo >= 0 ? positive
                              : select(b, positive, byPositive(-a, -b));
}

Expr remainderSigned(Expr a, Expr b) {
  if (b.getConstant() > 0) {
    Expr rest = floorMod(a, b);
    return a.getRange().lo >= 0 ? rest : select(a, rest, -floorMod(-a, b));
  }
  return a - divideSigned(a, b, Rounding::TowardZero) * b;
}

Expr absolute(Expr a, unsigned bits) {
  // The least integer is its own negation.
  Expr aboveLeast = a + getPowerOfTwo(a.getContext(), bits - 1) - 1;
  return select(a, a, select(aboveLeast, -a, a));
}

//===----------------------------------------------------------------------===//
// Unsigned arithmetic
//===----------------------------------------------------------------------===//

Expr isUnsignedAtLeast(Expr a, Expr b) {
  Expr sameSign = isAtLeast(a, b);
  ExprContext &context = a.getContext();
  Expr positive = select(b, sameSign, context.getConstant(0));
  return select(a, positive, select(b, context.getConstant(1), sameSign));
}

Expr divideUnsigned(Expr a, Expr b, Rounding rounding, unsigned bits) {
  Expr one = a.getContext().getConstant(1), zero = one - 1;
  Expr extra = rounding == Rounding::Up ? b - 1 : zero;
  Expr natural = floorDiv(a + extra, b);
  if (a.getRange().lo >= 0 && b.getRange().lo >= 0)
    return natural;
  if (b.is(1))
    return a;
  if (bits <= kMaxExponent && b.getConstant() > 0)
    return fromUnsigned(
        select(a, natural, floorDiv(a + extra + (int64_t(1) << bits), b)),
        bits);
  Expr quotient = opaque(OpaqueFn::DivU, a, b, bits);
  if (rounding == Rounding::Up)
    quotient = choose(isEqual(remainderUnsigned(a, b, bits), zero), quotient,
                      quotient + 1);
  // The quotient of the greatest integer by two rounds up to the least.
  if (rounding == Rounding::Up &&
      (bits == 2 || (b.getRange().lo <= 2 && b.getRange().hi >= 2)))
    quotient = fromUnsigned(quotient, bits);
  return select(a, select(b, natural, quotient), quotient);
}

Expr remainderUnsigned(Expr a, Expr b, unsigned bits) {
  if (b.getConstant() > 0) {
    int64_t turn = APInt::getOneBitSet(65, bits).urem(*b.getConstant());
    return select(a, floorMod(a, b), floorMod(a + turn, b));
  }
  Expr rest = opaque(OpaqueFn::RemU, a, b, bits);
  return select(a, select(b, floorMod(a, b), rest), rest);
}

//===----------------------------------------------------------------------===//
// Bits
//===----------------------------------------------------------------------===//

Expr shift(OpaqueFn fn, Expr a, Expr b, unsigned bits) {
  int64_t count = b.getConstant().value_or(-1);
  if (count == 0)
    return a;
  if (count < 0 || count >= bits || count > kMaxExponent || a.getConstant())
    return opaque(fn, a, b, bits);
  int64_t factor = int64_t(1) << count;
  if (fn == OpaqueFn::ShrS)
    return floorDiv(a, factor);
  if (fn == OpaqueFn::ShrU)
    return divideUnsigned(a, a.getContext().getConstant(factor), Rounding::Down,
                          bits);
  if (bits <= kMaxExponent)
    return wrap(a * factor, bits);
  int64_t safe = int64_t(1) << (kMaxExponent - count);
  Expr large = opaque(fn, a, b, bits);
  return select(a + safe, select(-a + safe, a * factor, large), large);
}

/// The bits of `a` under `mask`, if those are a few runs. Otherwise null.
static Expr extractBits(Expr a, Expr mask) {
  constexpr unsigned kMaxRuns = 2;
  std::optional<int64_t> constant = mask.getConstant();
  if (!constant)
    return {};
  Expr sum = a.getContext().getConstant(0);
  uint64_t rest = *constant < 0 ? ~*constant : *constant;
  for (unsigned runs = 0; rest; ++runs) {
    if (runs == kMaxRuns)
      return {};
    unsigned first = llvm::countr_zero(rest),
             count = llvm::countr_one(rest >> first);
    sum =
        sum + floorMod(floorDiv(a, int64_t(1) << first), int64_t(1) << count) *
                  (int64_t(1) << first);
    rest &= ~llvm::maskTrailingOnes<uint64_t>(first + count);
  }
  return *constant < 0 ? a - sum : sum;
}

static Expr bitwiseAnd(Expr a, Expr b) {
  auto isBit = [](Expr x) {
    return x.getRange().lo >= 0 && x.getRange().hi <= 1;
  };
  if (a.is(0) || b.is(0))
    return a * b;
  if (isBit(a) && isBit(b))
    return choose(a, b, a.getContext().getConstant(0));
  Expr bits = extractBits(a, b);
  return bits ? bits : extractBits(b, a);
}

Expr bitwise(OpaqueFn fn, Expr a, Expr b, unsigned bits) {
  ExprContext &context = a.getContext();
  if (bits == 1 && fn == OpaqueFn::Or)
    return choose(a, context.getConstant(1), b);
  if (bits == 1 && fn == OpaqueFn::Xor)
    return choose(b, -a + 1, a);
  Expr both = bitwiseAnd(a, b);
  if (!both)
    return opaque(fn, a, b, bits);
  if (fn == OpaqueFn::And)
    return both;
  return a + b - both * (fn == OpaqueFn::Or ? 1 : 2);
}

} // namespace mlir::pto::ordering
