//===- Real.h - Floating-point expressions that build ops -----------------===//

#ifndef PTO_LIB_CONVERSION_PTOGPUTOROCDL_REAL_H
#define PTO_LIB_CONVERSION_PTOGPUTOROCDL_REAL_H

#include "Dialect/PTOGPU/Utils/Int.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"

namespace mlir::ptogpu {

/// A scalar float, as `Int` is an integer. Each operator rounds as IEEE 754
/// says, and only `!=` holds of a NaN.
class Real {
public:
  /// A `Real`, or a number, which takes the other operand's type.
  class Operand {
  public:
    Operand(const Real &real) : value(real.value) {}
    Operand(double number) : number(number) {}

  private:
    friend class Real;
    Value value;
    double number = 0;
  };

  Real(ImplicitLocOpBuilder &b, Value value) : b(&b), value(value) {}

  Value get() const { return value; }
  Real like(double number) const {
    return {*b, createFloat(*b, value.getType(), number)};
  }

  template <typename OpT, typename... Others>
  Real apply(Others... others) const {
    return {*b, OpT::create(*b, value, resolve(others)...)};
  }

  Real operator-() const { return apply<arith::NegFOp>(); }
  Real operator+(Operand other) const { return apply<arith::AddFOp>(other); }
  Real operator-(Operand other) const { return apply<arith::SubFOp>(other); }
  Real operator*(Operand other) const { return apply<arith::MulFOp>(other); }
  Real operator/(Operand other) const { return apply<arith::DivFOp>(other); }
  /// `*this * factor + addend`, rounded once.
  Real fma(Operand factor, Operand addend) const {
    return apply<math::FmaOp>(factor, addend);
  }
  Real abs() const { return apply<math::AbsFOp>(); }
  Real sqrt() const { return apply<math::SqrtOp>(); }
  Real round() const { return apply<math::RoundEvenOp>(); }
  Real withSignOf(Real other) const { return apply<math::CopySignOp>(other); }

  Int operator==(Operand other) const { return compare(Predicate::OEQ, other); }
  Int operator!=(Operand other) const { return compare(Predicate::UNE, other); }
  Int operator<(Operand other) const { return compare(Predicate::OLT, other); }
  Int operator>(Operand other) const { return compare(Predicate::OGT, other); }
  Int isNaN() const { return compare(Predicate::UNO, *this); }
  Int isInfinite() const { return abs() == INFINITY; }
  Int hasSignBit() const { return like(1).withSignOf(*this) < 0; }

  /// `condition ? other : *this`.
  Real unless(Int condition, Operand other) const {
    return {*b, condition.select(resolve(other), value)};
  }

  /// `*this * 2^exponent`, for a whole exponent. NaN counts as 0 there.
  Real scale(Real exponent) const {
    Value whole = arith::FPToSIOp::create(
        *b, b->getI32Type(), exponent.unless(exponent.isNaN(), 0).value);
    return {*b, call("llvm.ldexp", value.getType(), {value, whole})};
  }
  /// As C's `frexp`: a fraction in [1/2, 1), and an exponent.
  std::pair<Real, Real> split() const {
    Value exponent = call("llvm.amdgcn.frexp.exp", b->getI32Type(), value);
    return {{*b, call("llvm.amdgcn.frexp.mant", value.getType(), value)},
            {*b, arith::SIToFPOp::create(*b, value.getType(), exponent)}};
  }
  /// The instruction, which takes a subnormal for zero.
  Real approximateRsqrt() const {
    return {*b, call("llvm.amdgcn.rsq", value.getType(), value)};
  }

private:
  using Predicate = arith::CmpFPredicate;

  Value resolve(Operand other) const {
    return other.value ? other.value : like(other.number).value;
  }
  Int compare(Predicate predicate, Operand other) const {
    return {*b, arith::CmpFOp::create(*b, predicate, value, resolve(other))};
  }
  Value call(StringRef intrinsic, Type result, ValueRange operands) const {
    return LLVM::CallIntrinsicOp::create(*b, result,
                                         b->getStringAttr(intrinsic), operands)
        .getResult(0);
  }

  ImplicitLocOpBuilder *b;
  Value value;
};

} // namespace mlir::ptogpu

#endif // PTO_LIB_CONVERSION_PTOGPUTOROCDL_REAL_H
