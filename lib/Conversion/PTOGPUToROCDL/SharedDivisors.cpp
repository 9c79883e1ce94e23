//===- SharedDivisors.cpp - Divide many elements by one number ------------===//
//
// A correctly rounded division takes a dozen instructions. With the divisor's
// reciprocal in two parts of f64, it takes four, and needs no special cases. A
// quotient of two f32 is either a tie, which f64 holds exactly, or at least
// 2^-49 of itself away from one. So rounding twice gives the same result.
//
//===----------------------------------------------------------------------===//

#include "Lowering.h"
#include "Real.h"

#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::ptogpu;

static Real widen(ImplicitLocOpBuilder &b, Value value) {
  return {b, arith::ExtFOp::create(b, b.getF64Type(), value)};
}

/// Two parts that add up to the reciprocal, within 2^-80 of it. Both have its
/// sign, and are zero or infinite if it is, so that their products never
/// cancel.
static std::pair<Real, Real> invert(Real divisor) {
  constexpr double kLowShare = 0x1p-30;
  Real inverse = divisor.like(1) / divisor;
  Real high = inverse * (1 - kLowShare);
  Real share = (-divisor).fma(high, 1).apply<arith::MaxNumFOp>(kLowShare / 2);
  return {high, share * inverse};
}

bool ptogpu::lowerSharedDivision(Lowering &l, arith::DivFOp op) {
  // A reciprocal takes about as long as two divisions.
  constexpr size_t kMinSharing = 4;
  APFloat constant(0.0);
  if (!isTile(op) || !getElementTypeOrSelf(op).isF32() ||
      op.getFastmath() != arith::FastMathFlags::none ||
      (matchPattern(op.getRhs(), m_ConstantFloat(&constant)) &&
       constant.getExactInverse(nullptr)))
    return false;
  ImplicitLocOpBuilder &b = l.b;
  SmallVector<Value> divisors = l.get(op.getRhs()).getAll(b);
  llvm::SetVector<Value> distinct(llvm::from_range, divisors);
  if (kMinSharing * distinct.size() > divisors.size())
    return false;
  DenseMap<Value, std::pair<Real, Real>> inverses;
  for (Value divisor : distinct)
    inverses.try_emplace(divisor, invert(widen(b, divisor)));
  SmallVector<Value> quotients = l.get(op.getLhs()).getAll(b);
  for (auto [quotient, divisor] : llvm::zip_equal(quotients, divisors)) {
    auto [high, low] = inverses.at(divisor);
    Real dividend = widen(b, quotient);
    quotient = arith::TruncFOp::create(
        b, b.getF32Type(), dividend.fma(high, dividend * low).get());
  }
  l.set(op, {b.getF32Type(), quotients});
  return true;
}
