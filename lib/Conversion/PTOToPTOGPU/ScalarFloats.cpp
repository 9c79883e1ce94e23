//===- ScalarFloats.cpp - Scalar ops on floats that the chips lack --------===//
//
// LLVM rounds some conversions twice, ignores rounding modes, and knows no
// 8-bit floats. Such ops are put in terms of f32 and of `convert`.
//
//===----------------------------------------------------------------------===//

#include "Arithmetic.h"

#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace mlir::pto;
using namespace mlir::ptogpu;

static bool isFloat8(Type type) {
  return isa<FloatType>(type) && isArithmeticType(type) &&
         type.getIntOrFloatBitWidth() == 8;
}

/// The product is exact in f64. Its sum is rounded to odd there, with the error
/// from Knuth's two-sum, so that the last rounding is as good as the only one.
static Value multiplyAndAdd(ImplicitLocOpBuilder &b, math::FmaOp op) {
  Type type = op.getType(), f64 = b.getF64Type(), i64 = b.getI64Type();
  auto widen = [&](Value x) { return convert(b, x, type, f64); };
  auto add = [&](Value x, Value y) { return arith::AddFOp::create(b, x, y); };
  auto sub = [&](Value x, Value y) { return arith::SubFOp::create(b, x, y); };
  Value product = arith::MulFOp::create(b, widen(op.getA()), widen(op.getB()));
  Value addend = widen(op.getC()), sum = add(product, addend);
  Value added = sub(sum, product);
  Value error = add(sub(product, sub(sum, added)), sub(addend, added));

  Int bits(b, reinterpret(b, sum, i64));
  Int isInexact(b, arith::CmpFOp::create(b, arith::CmpFPredicate::ONE, error,
                                         createFloat(b, f64, 0)));
  Int isTooLarge = (bits ^ reinterpret(b, error, i64)) < 0;
  bits = isInexact.select((bits - isTooLarge.cast(i64, false)) | 1, bits);
  return convert(b, reinterpret(b, bits, f64), f64, type);
}

/// For ops that are exact in f32, or whose second rounding does no harm.
static SmallVector<Value> computeInF32(ImplicitLocOpBuilder &b, Operation *op,
                                       Type narrow) {
  Type f32 = b.getF32Type();
  IRMapping mapping;
  for (Value operand : op->getOperands())
    if (operand.getType() == narrow)
      mapping.map(operand, convert(b, operand, narrow, f32));
  SmallVector<Value> results = b.clone(*op, mapping)->getResults();
  for (Value &result : results) {
    if (result.getType() != narrow)
      continue;
    result.setType(f32);
    result = convert(b, result, f32, narrow);
  }
  return results;
}

/// What is to replace the results of `op`, or nothing.
static SmallVector<Value> rewrite(ImplicitLocOpBuilder &b, Operation *op) {
  Value x = op->getOperand(0);
  Type from = x.getType(), to = op->getResult(0).getType();
  auto isKnown = [](Type type) {
    return isArithmeticType(type) || type.isF64();
  };
  if (isa<arith::SIToFPOp, arith::UIToFPOp>(op) && to.isBF16())
    return {convert(b, x,
                    b.getIntegerType(from.getIntOrFloatBitWidth(),
                                     isa<arith::SIToFPOp>(op)),
                    to)};
  // In f32 it would be the exponential of tiles, which gives up some accuracy.
  if (isa<math::ExpOp>(op) && isArithmeticType(from)) {
    Type f64 = b.getF64Type();
    return {convert(b, math::ExpOp::create(b, convert(b, x, from, f64)), f64,
                    from)};
  }
  if (auto truncation = dyn_cast<arith::TruncFOp>(op))
    if (isKnown(from) && isKnown(to))
      return {convert(b, x, from, to,
                      {getRoundMode(truncation.getRoundingmode().value_or(
                          arith::RoundingMode::to_nearest_even))})};
  if (isa<arith::ExtFOp>(op) && isFloat8(from) && to.isF64())
    return {convert(b, x, from, to)};
  if (isa<arith::ExtFOp, arith::TruncFOp, arith::BitcastOp>(op) ||
      !(isFloat8(from) || from.isBF16()))
    return {};

  if (auto fma = dyn_cast<math::FmaOp>(op))
    return {multiplyAndAdd(b, fma)};
  if (isa<math::IsNormalOp>(op) && isFloat8(from)) {
    // Scaled so, the least normal value is that of f32.
    int exponent = APFloat::semanticsMinExponent(APFloat::IEEEsingle()) -
                   APFloat::semanticsMinExponent(
                       cast<FloatType>(from).getFloatSemantics());
    Value wide = convert(b, x, from, b.getF32Type());
    Value factor = createFloat(b, wide.getType(), std::ldexp(1.0, exponent));
    return {
        math::IsNormalOp::create(b, arith::MulFOp::create(b, wide, factor))};
  }
  if (isFloat8(from) || isa<arith::RemFOp>(op))
    return computeInF32(b, op, from);
  return {};
}

void pto::rewriteScalarFloats(Operation *root) {
  root->walk([](Operation *op) {
    if (!isa_and_present<arith::ArithDialect, math::MathDialect>(
            op->getDialect()) ||
        op->getNumOperands() == 0)
      return;
    ImplicitLocOpBuilder b(op->getLoc(), op);
    if (SmallVector<Value> results = rewrite(b, op); !results.empty()) {
      op->replaceAllUsesWith(results);
      op->erase();
    }
  });
}
