//===- Arithmetic.cpp - pto's functions of elements -----------------------===//

#include "Arithmetic.h"

#include "Dialect/PTOGPU/Analysis/Kernel.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::pto;
using namespace mlir::ptogpu;

Type pto::getCarrierType(Type type) {
  if (type.isIndex() || (isa<FloatType>(type) && !isa<Float8E8M0FNUType>(type)))
    return type;
  return IntegerType::get(type.getContext(), type.isInteger()
                                                 ? type.getIntOrFloatBitWidth()
                                                 : getElementBits(type));
}

Value pto::reinterpret(ImplicitLocOpBuilder &b, Value value, Type type) {
  Type result = withElementType(value.getType(), getCarrierType(type));
  return result == value.getType()
             ? value
             : b.createOrFold<arith::BitcastOp>(result, value);
}

Value pto::repack(ImplicitLocOpBuilder &b, Value tile, Type type) {
  type = getCarrierType(type);
  int64_t from = ptogpu::getElementBits(tile);
  int64_t to = type.getIntOrFloatBitWidth();
  if (from == to)
    return reinterpret(b, tile, type);
  Coord shape = getShape(tile);
  return b.createOrFold<RepackOp>(
      RankedTensorType::get({shape[0], shape[1] * from / to}, type), tile);
}

Value pto::takeColumns(ImplicitLocOpBuilder &b, Value tile, unsigned period,
                       unsigned phase) {
  if (period == 1)
    return tile;
  int64_t bits = ptogpu::getElementBits(tile);
  Type type = getElementTypeOrSelf(tile), integer = b.getIntegerType(bits);
  Int taken;
  if (bits == 64) {
    auto takeHalf = [&](int shift) {
      Int half = (Int(b, tile) >> shift).toI32();
      return Int(b, takeColumns(b, half, period, phase)).cast(integer, false)
             << shift;
    };
    taken = takeHalf(0);
    return taken | takeHalf(32);
  }
  Int pairs(b, repack(b, tile, b.getIntegerType(2 * bits)));
  taken = (pairs >> (phase % 2 * bits)).cast(integer);
  return reinterpret(b, takeColumns(b, taken, period / 2, phase / 2), type);
}

/// The instruction takes subnormals for zero, in and out. So a value from 2 up
/// is scaled by 2^-64 and any other by 2^64, which differ in that exponent bit.
static Value takeReciprocal(ImplicitLocOpBuilder &b, Value x) {
  constexpr int64_t kTopExponentBit = 0x40000000, kTwoTo64 = 0x5F800000;
  Int bits(b, reinterpret(b, x, b.getI32Type()));
  Value scale =
      reinterpret(b, (bits & kTopExponentBit) ^ kTwoTo64, b.getF32Type());
  Value inverse = arith::DivFOp::create(b, createFloat(b, x.getType(), 1),
                                        arith::MulFOp::create(b, x, scale),
                                        arith::FastMathFlags::afn);
  return arith::MulFOp::create(b, inverse, scale);
}

/// C's remainder is exact, but has the dividend's sign.
static Value takeRemainder(ImplicitLocOpBuilder &b, Value x, Value y) {
  Value rest = arith::RemFOp::create(b, x, y);
  Int signs = Int(b, reinterpret(b, x, b.getI32Type())) ^
              reinterpret(b, y, b.getI32Type());
  Int isInexact(b, arith::CmpFOp::create(b, arith::CmpFPredicate::ONE, rest,
                                         createFloat(b, x.getType(), 0)));
  rest = (isInexact & (signs < 0))
             .select(arith::AddFOp::create(b, rest, y).getResult(), rest);
  return math::CopySignOp::create(b, rest, y);
}

static Value applyToFloats(ImplicitLocOpBuilder &b, ElementFn fn, Value x,
                           Value y) {
  auto constant = [&](double n) { return createFloat(b, x.getType(), n); };
  switch (fn) {
  case ElementFn::Abs:
    return math::AbsFOp::create(b, x);
  case ElementFn::Neg:
    return arith::NegFOp::create(b, x);
  case ElementFn::Relu:
    return arith::MaximumFOp::create(b, x, constant(0));
  case ElementFn::Exp:
    return math::ExpOp::create(b, x);
  case ElementFn::Log:
    return math::LogOp::create(b, x);
  case ElementFn::Sqrt:
    return math::SqrtOp::create(b, x);
  case ElementFn::Rsqrt:
    return math::RsqrtOp::create(b, x);
  case ElementFn::Recip:
    return takeReciprocal(b, x);
  case ElementFn::Add:
    return arith::AddFOp::create(b, x, y);
  case ElementFn::Sub:
    return arith::SubFOp::create(b, x, y);
  case ElementFn::Mul:
    return arith::MulFOp::create(b, x, y);
  case ElementFn::Div:
    return arith::DivFOp::create(b, x, y);
  case ElementFn::Rem:
    return takeRemainder(b, x, y);
  case ElementFn::ExpDif:
    return math::ExpOp::create(b, arith::SubFOp::create(b, x, y));
  case ElementFn::Max:
    return arith::MaximumFOp::create(b, x, y);
  case ElementFn::Min:
    return arith::MinimumFOp::create(b, x, y);
  case ElementFn::PRelu: {
    Value isPositive =
        arith::CmpFOp::create(b, arith::CmpFPredicate::OGT, x, constant(0));
    return arith::SelectOp::create(b, isPositive, x,
                                   arith::MulFOp::create(b, x, y));
  }
  case ElementFn::Copy:
    return x;
  case ElementFn::Not:
  case ElementFn::And:
  case ElementFn::Or:
  case ElementFn::Xor:
  case ElementFn::Shl:
  case ElementFn::Shr:
    break;
  }
  llvm_unreachable("the verifier allows this function on integers only");
}

/// Division by zero gives zero, and the least integer by -1 wraps around.
static Int divide(Int x, Int y, bool isSigned) {
  Int isZero = y.eq(0);
  if (!isSigned)
    return isZero.select(0, x / isZero.select(1, y));
  Int negates = y.eq(-1);
  Int quotient = x.apply<arith::DivSIOp>((isZero | negates).select(1, y));
  return isZero.select(0, negates.select(x.like(0) - x, quotient));
}

/// With the divisor's sign, and zero for a divisor of zero.
static Int takeRemainder(Int x, Int y, bool isSigned) {
  if (!isSigned)
    return x % y.apply<arith::MaxUIOp>(1);
  Int rest = x.apply<arith::RemSIOp>((y + 1).isBelow(2).select(1, y));
  Int isInexact = rest.ne(0);
  return (isInexact & ((rest ^ y) < 0)).select(rest + y, rest);
}

static Int applyToIntegers(ElementFn fn, Int x, Int y, Type type) {
  bool isSigned = !type.isUnsignedInteger();
  int64_t bits = type.getIntOrFloatBitWidth();
  switch (fn) {
  case ElementFn::Abs:
    return isSigned ? x.max(x.like(0) - x) : x;
  case ElementFn::Neg:
    return x.like(0) - x;
  case ElementFn::Relu:
    return isSigned ? x.max(0) : x;
  case ElementFn::Not:
    return ~x;
  case ElementFn::Add:
    return x + y;
  case ElementFn::Sub:
    return x - y;
  case ElementFn::Mul:
    return x * y;
  case ElementFn::Div:
    return divide(x, y, isSigned);
  case ElementFn::Rem:
    return takeRemainder(x, y, isSigned);
  case ElementFn::Max:
    return isSigned ? x.max(y) : x.apply<arith::MaxUIOp>(y);
  case ElementFn::Min:
    return isSigned ? x.min(y) : x.apply<arith::MinUIOp>(y);
  case ElementFn::And:
    return x & y;
  case ElementFn::Or:
    return x | y;
  case ElementFn::Xor:
    return x ^ y;
  case ElementFn::Shl:
    return y.isBelow(bits).select(x << y, 0);
  case ElementFn::Shr:
    return isSigned ? x.apply<arith::ShRSIOp>(y.apply<arith::MinUIOp>(bits - 1))
                    : y.isBelow(bits).select(x >> y, 0);
  case ElementFn::PRelu:
    return isSigned ? (x > 0).select(x, x * y) : x;
  case ElementFn::Copy:
    return x;
  case ElementFn::Exp:
  case ElementFn::Log:
  case ElementFn::Sqrt:
  case ElementFn::Rsqrt:
  case ElementFn::Recip:
  case ElementFn::ExpDif:
    break;
  }
  llvm_unreachable("the verifier allows this function on floats only");
}

Value pto::apply(ImplicitLocOpBuilder &b, ElementFn fn,
                 ArrayRef<Value> arguments, Type type) {
  if (fn == ElementFn::Copy)
    return arguments.front();
  if (type.isInteger())
    return applyToIntegers(fn, Int(b, arguments.front()),
                           Int(b, arguments.back()), type);
  Type f32 = b.getF32Type();
  Value x = convert(b, arguments.front(), type, f32);
  Value y = convert(b, arguments.back(), type, f32);
  return convert(b, applyToFloats(b, fn, x, y), f32, type);
}

Value pto::compare(ImplicitLocOpBuilder &b, CmpMode mode, Value lhs, Value rhs,
                   Type type) {
  using F = arith::CmpFPredicate;
  using I = arith::CmpIPredicate;
  // In the order of `CmpMode`.
  constexpr F kFloat[] = {F::OEQ, F::UNE, F::OLT, F::OLE, F::OGT, F::OGE};
  constexpr I kSigned[] = {I::eq, I::ne, I::slt, I::sle, I::sgt, I::sge};
  constexpr I kUnsigned[] = {I::eq, I::ne, I::ult, I::ule, I::ugt, I::uge};
  auto index = static_cast<size_t>(mode);
  if (type.isInteger())
    return Int(b, lhs).compare(
        (type.isUnsignedInteger() ? kUnsigned : kSigned)[index], rhs);
  lhs = convert(b, lhs, type, b.getF32Type());
  rhs = convert(b, rhs, type, b.getF32Type());
  return arith::CmpFOp::create(b, kFloat[index], lhs, rhs);
}

static arith::AtomicRMWKind getReductionKind(ElementFn fn, Type type) {
  using Kind = arith::AtomicRMWKind;
  auto choose = [&](Kind forFloats, Kind forSigned, Kind forUnsigned) {
    if (!type.isInteger())
      return forFloats;
    return type.isUnsignedInteger() ? forUnsigned : forSigned;
  };
  switch (fn) {
  case ElementFn::Add:
    return choose(Kind::addf, Kind::addi, Kind::addi);
  case ElementFn::Mul:
    return choose(Kind::mulf, Kind::muli, Kind::muli);
  case ElementFn::Max:
    return choose(Kind::maximumf, Kind::maxs, Kind::maxu);
  case ElementFn::Min:
    return choose(Kind::minimumf, Kind::mins, Kind::minu);
  default:
    return Kind::ori;
  }
}

Value pto::reduce(ImplicitLocOpBuilder &b, ElementFn fn, Value tile, Type type,
                  unsigned dim, Value count, Value mask) {
  Type wide = b.getF32Type();
  if (type.isInteger())
    wide = IntegerType::get(b.getContext(),
                            std::max(type.getIntOrFloatBitWidth(), 32U),
                            cast<IntegerType>(type).getSignedness());
  arith::AtomicRMWKind kind = getReductionKind(fn, type);
  Type carrier = getCarrierType(wide);
  tile = convert(b, tile, type, wide);
  if (mask) {
    TypedAttr identity =
        arith::getIdentityValueAttr(kind, carrier, b, b.getLoc());
    tile =
        Int(b, mask).select(tile, createConstant(b, tile.getType(), identity));
  }
  Coord shape = getShape(tile);
  shape[dim] = 1;
  Value total = ReduceOp::create(b, RankedTensorType::get(shape, carrier), kind,
                                 tile, dim, count);
  // Sums wrap around; the identity of a maximum or minimum must not.
  bool isExtreme = fn == ElementFn::Max || fn == ElementFn::Min;
  return convert(b, total, wide, type,
                 {.saturation = isExtreme && type.isInteger()
                                    ? SaturationMode::On
                                    : SaturationMode::Off});
}
