//===- Conversions.cpp - Between element types, in every rounding mode ----===//
//
// The hardware rounds to nearest even. Other modes first find the neighbour
// toward zero, and then decide whether to take the next one.
//
//===----------------------------------------------------------------------===//

#include "Arithmetic.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::pto;
using namespace mlir::ptogpu;
using arith::CmpFPredicate;

static constexpr int64_t kF32Precision = 24;

static Int compareFloats(ImplicitLocOpBuilder &b, CmpFPredicate predicate,
                         Value lhs, Value rhs) {
  return {b, arith::CmpFOp::create(b, predicate, lhs, rhs)};
}

/// Rounds to nearest even, if it rounds.
static Value castFloat(ImplicitLocOpBuilder &b, Value value, Type to) {
  Type type = withElementType(value.getType(), to);
  if (type == value.getType())
    return value;
  if (to.getIntOrFloatBitWidth() >
      getElementTypeOrSelf(value).getIntOrFloatBitWidth())
    return b.createOrFold<arith::ExtFOp>(type, value);
  return b.createOrFold<arith::TruncFOp>(type, value);
}

static Value clampFloat(ImplicitLocOpBuilder &b, Value x, double low,
                        double high) {
  x = arith::MaximumFOp::create(b, x, createFloat(b, x.getType(), low));
  return arith::MinimumFOp::create(b, x, createFloat(b, x.getType(), high));
}

/// Whether an inexact magnitude rounds up in one of the directed modes.
static Int roundsUp(RoundMode mode, Int isNegative, Int isEven) {
  if (mode == RoundMode::Odd)
    return isEven;
  if (mode == RoundMode::Trunc)
    return isNegative.like(0);
  return mode == RoundMode::Floor ? isNegative : ~isNegative;
}

/// From f32 to anything, or from f64 to f32.
static Value narrowFloat(ImplicitLocOpBuilder &b, Value x, FloatType to,
                         ConversionMode mode) {
  Type from = getElementTypeOrSelf(x);
  double largest =
      APFloat::getLargest(to.getFloatSemantics()).convertToDouble();
  if (mode.saturation == SaturationMode::On)
    x = clampFloat(b, x, -largest, largest);
  Value nearest = castFloat(b, x, to);
  if (to == from || mode.rounding == RoundMode::NearestEven)
    return nearest;

  Int bits(b,
           reinterpret(b, x, b.getIntegerType(from.getIntOrFloatBitWidth())));
  Value magnitude = math::AbsFOp::create(b, x);
  Int isFinite = compareFloats(b, CmpFPredicate::OLT, magnitude,
                               createFloat(b, x.getType(), INFINITY));
  // A tie has a zero last bit, and setting it crosses no other boundary.
  if (mode.rounding == RoundMode::NearestAway)
    return castFloat(b, reinterpret(b, isFinite.select(bits | 1, bits), from),
                     to);

  Type integer = b.getIntegerType(to.getWidth());
  Value near = castFloat(b, clampFloat(b, magnitude, 0, largest), to);
  Value back = castFloat(b, near, from);
  Int code(b, reinterpret(b, near, integer));
  code = code - compareFloats(b, CmpFPredicate::OGT, back, magnitude)
                    .cast(integer, false);
  Int isNegative = bits < 0;
  Int up = compareFloats(b, CmpFPredicate::ONE, back, magnitude);
  up = up & roundsUp(mode.rounding, isNegative, (code & 1).eq(0));
  if (mode.rounding == RoundMode::Odd)
    up = up & compareFloats(b, CmpFPredicate::OLT, magnitude,
                            createFloat(b, x.getType(), largest));
  code = code + up.cast(integer, false);
  // Without a negative zero, that pattern is the type's NaN.
  if (!APFloat::getZero(to.getFloatSemantics(), /*Negative=*/true).isNegative())
    isNegative = isNegative & code.ne(0);
  code = isNegative.select(code | llvm::minIntN(to.getWidth()), code);
  return reinterpret(b, isFinite.select(code, reinterpret(b, nearest, integer)),
                     to);
}

/// Rounding to odd starts by rounding down.
static Value roundToWhole(ImplicitLocOpBuilder &b, Value x, RoundMode mode) {
  if (mode == RoundMode::NearestEven)
    return math::RoundEvenOp::create(b, x);
  if (mode == RoundMode::NearestAway) {
    // With just under a half, only a tie or more reaches the next number.
    Value half = createFloat(b, x.getType(), std::nextafter(0.5F, 0.0F));
    half = math::CopySignOp::create(b, half, x);
    return math::TruncOp::create(b, arith::AddFOp::create(b, x, half));
  }
  if (mode == RoundMode::Ceil)
    return math::CeilOp::create(b, x);
  if (mode == RoundMode::Trunc)
    return math::TruncOp::create(b, x);
  return math::FloorOp::create(b, x);
}

static Value floatToInteger(ImplicitLocOpBuilder &b, Value x, IntegerType to,
                            RoundMode mode) {
  bool isSigned = !to.isUnsigned();
  int width = static_cast<int>(to.getWidth());
  double limit = std::ldexp(1.0, width - isSigned);
  auto constant = [&](double n) { return createFloat(b, x.getType(), n); };
  x = compareFloats(b, CmpFPredicate::ORD, x, x).select(x, constant(0));
  x = arith::MaxNumFOp::create(b, x, constant(isSigned ? -limit : 0));
  // The largest of a wider type is no f32, and is put in afterwards.
  bool isNarrow = width <= kF32Precision;
  Int isHigh = compareFloats(b, CmpFPredicate::OGE, x, constant(limit));
  if (isNarrow)
    x = arith::MinNumFOp::create(b, x, constant(limit - 1));

  Value whole = mode == RoundMode::Trunc ? x : roundToWhole(b, x, mode);
  Type wide =
      withElementType(x.getType(), b.getIntegerType(std::max(width, 32)));
  Int result(b, isSigned ? arith::FPToSIOp::create(b, wide, whole).getResult()
                         : arith::FPToUIOp::create(b, wide, whole).getResult());
  if (mode == RoundMode::Odd)
    result = result | compareFloats(b, CmpFPredicate::ONE, whole, x)
                          .cast(getElementTypeOrSelf(wide), false);
  result = result.cast(getCarrierType(to));
  return isNarrow ? result
                  : isHigh.select(isSigned ? llvm::maxIntN(width) : -1, result);
}

static Value integerToF32(ImplicitLocOpBuilder &b, Int x, IntegerType from,
                          RoundMode mode) {
  Type f32 = withElementType(x.getType(), b.getF32Type());
  auto fromUnsigned = [&](Int n) {
    return b.createOrFold<arith::UIToFPOp>(f32, n);
  };
  if (mode == RoundMode::NearestEven || from.getWidth() <= kF32Precision)
    return from.isUnsigned() ? fromUnsigned(x)
                             : b.createOrFold<arith::SIToFPOp>(f32, x);

  Int isNegative = from.isUnsigned() ? x.ne(x) : x < 0;
  Int magnitude = isNegative.select(x.like(0) - x, x);
  Int zeros(b, math::CountLeadingZerosOp::create(b, magnitude));
  Int step =
      x.like(1) << (x.like(from.getWidth() - kF32Precision) - zeros).max(0);
  Int rest = magnitude & (step - 1);
  Int up = rest.ne(0);
  up = up & (mode == RoundMode::NearestAway
                 ? rest + rest >= step
                 : roundsUp(mode, isNegative, (magnitude & step).eq(0)));
  Value down = fromUnsigned(magnitude - rest);
  Value result =
      arith::AddFOp::create(b, down, fromUnsigned(up.select(step, 0)));
  return isNegative.select(arith::NegFOp::create(b, result).getResult(),
                           result);
}

/// An f32 that rounds to the narrower `to` as `x` does, in any mode.
static Value integerToNarrow(ImplicitLocOpBuilder &b, Int x, IntegerType from,
                             FloatType to) {
  // What f32 would round is then too large anyway.
  if (APFloat::semanticsMaxExponent(to.getFloatSemantics()) < kF32Precision)
    return integerToF32(b, x, from, RoundMode::NearestEven);
  // Rounding to odd first keeps a second rounding from going wrong.
  if (from.getWidth() != 32)
    return integerToF32(b, x, from, RoundMode::Odd);
  // Of a large number, the last byte only says whether it is exact.
  constexpr int64_t kExact = 1 << kF32Precision;
  Int isExact =
      from.isUnsigned() ? x.isBelow(kExact) : (x + kExact).isBelow(2 * kExact);
  return integerToF32(b, isExact.select(x, (x | ((x & 255) + 255)) & -256),
                      from, RoundMode::NearestEven);
}

static Value convertInteger(Int x, IntegerType from, IntegerType to,
                            bool saturates) {
  unsigned fromBits = from.getWidth() - !from.isUnsigned();
  unsigned toBits = to.getWidth() - !to.isUnsigned();
  if (saturates && !from.isUnsigned() && (to.isUnsigned() || toBits < fromBits))
    x = x.max(to.isUnsigned() ? 0 : llvm::minIntN(to.getWidth()));
  if (saturates && toBits < fromBits)
    x = from.isUnsigned() ? x.apply<arith::MinUIOp>(llvm::maxUIntN(toBits))
                          : x.min(llvm::maxUIntN(toBits));
  return x.cast(getCarrierType(to), !from.isUnsigned());
}

Value pto::convert(ImplicitLocOpBuilder &b, Value value, Type from, Type to,
                   ConversionMode mode) {
  if (from == to && isa<FloatType>(from) &&
      llvm::is_contained({RoundMode::Floor, RoundMode::Ceil, RoundMode::Trunc},
                         mode.rounding))
    return narrowFloat(
        b, roundToWhole(b, castFloat(b, value, b.getF32Type()), mode.rounding),
        cast<FloatType>(to), {.saturation = mode.saturation});
  if (from == to && mode.saturation != SaturationMode::On)
    return value;
  auto fromInteger = dyn_cast<IntegerType>(from);
  auto toInteger = dyn_cast<IntegerType>(to);
  if (fromInteger && toInteger)
    return convertInteger(Int(b, value), fromInteger, toInteger,
                          mode.saturation != SaturationMode::Off);
  // Rounding to odd first keeps a second rounding from going wrong.
  RoundMode first = to.isF32() ? mode.rounding : RoundMode::Odd;
  if (fromInteger && to.getIntOrFloatBitWidth() < 32)
    value = integerToNarrow(b, Int(b, value), fromInteger, cast<FloatType>(to));
  else if (fromInteger)
    value = integerToF32(b, Int(b, value), fromInteger, first);
  else if (from.isF64())
    value = narrowFloat(b, value, b.getF32Type(), {first});
  else
    value = castFloat(b, value, b.getF32Type());
  if (to.isF64())
    return castFloat(b, value, to);
  return toInteger ? floatToInteger(b, value, toInteger, mode.rounding)
                   : narrowFloat(b, value, cast<FloatType>(to), mode);
}

Value pto::convertScalar(ImplicitLocOpBuilder &b, Value scalar, Type type) {
  if (scalar.getType().isIntOrIndex() && type.isInteger())
    return Int(b, scalar).cast(getCarrierType(type));
  if (scalar.getType().isIndex())
    scalar = Int(b, scalar).cast(b.getI64Type());
  return convert(b, scalar, scalar.getType(), type);
}
