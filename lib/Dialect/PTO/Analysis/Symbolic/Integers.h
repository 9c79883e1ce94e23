//===- Integers.h - Integers of a fixed width -----------------------------===//
//
// Two's complement arithmetic on expressions. An integer is held by its signed
// value, except that one of a single bit is 0 or 1. Each result is exact: where
// it has no linear form, it is an uninterpreted function of the operands.
//
//===----------------------------------------------------------------------===//

#ifndef PTO_LIB_DIALECT_PTO_ANALYSIS_SYMBOLIC_INTEGERS_H
#define PTO_LIB_DIALECT_PTO_ANALYSIS_SYMBOLIC_INTEGERS_H

#include "Expr.h"

namespace mlir::pto::ordering {

/// Whether the functions below take integers of this width.
constexpr bool isModelledWidth(unsigned bits) {
  return (bits >= 1 && bits <= 56) || bits == 64;
}

/// Unbounded from 57 bits up.
Range getIntegerRange(unsigned bits);
int64_t wrap(int64_t value, unsigned bits);
/// The integer of `bits` bits, at most 56, that has the low bits of `a`.
Expr wrap(Expr a, unsigned bits);

/// The unsigned reading of an integer, and back.
Expr toUnsigned(Expr a, unsigned bits);
Expr fromUnsigned(Expr a, unsigned bits);

/// `a - b`, which recognizes `x - (x / k) * k`.
Expr subtract(Expr a, Expr b);

enum class Rounding { TowardZero, Down, Up };

/// These do not wrap. Any divisor but zero will do.
Expr divideSigned(Expr a, Expr b, Rounding rounding);
Expr remainderSigned(Expr a, Expr b);

// The rest take integers of two bits or more, unless they say otherwise.

Expr divideUnsigned(Expr a, Expr b, Rounding rounding, unsigned bits);
Expr remainderUnsigned(Expr a, Expr b, unsigned bits);
/// 0 or 1, for any width.
Expr isUnsignedAtLeast(Expr a, Expr b);
Expr absolute(Expr a, unsigned bits);
/// `Shl`, `ShrS` or `ShrU`. A shift by the width or more is uninterpreted.
Expr shift(OpaqueFn fn, Expr a, Expr b, unsigned bits);
/// `And`, `Or` or `Xor`, for any width.
Expr bitwise(OpaqueFn fn, Expr a, Expr b, unsigned bits);

} // namespace mlir::pto::ordering

#endif // PTO_LIB_DIALECT_PTO_ANALYSIS_SYMBOLIC_INTEGERS_H
