//===- Elements.cpp - Arithmetic on the bits of elements ------------------===//

#include "Elements.h"

#include "llvm/ADT/APSInt.h"

#include <cmath>
#include <mutex>

using namespace mlir;
using namespace mlir::pto;
using namespace mlir::pto::sim;

using llvm::APSInt;

static const float *getValueTable(const llvm::fltSemantics &semantics) {
  struct Table {
    std::once_flag filled;
    std::vector<float> values;
  };
  static std::array<Table, APFloat::S_MaxSemantics + 1> tables;
  Table &table = tables[APFloat::SemanticsToEnum(semantics)];
  std::call_once(table.filled, [&] {
    unsigned width = APFloat::getSizeInBits(semantics);
    for (uint64_t bits = 0; bits < (1u << width); ++bits)
      table.values.push_back(
          float(APFloat(semantics, APInt(width, bits)).convertToDouble()));
  });
  return table.values.data();
}

Format::Format(Type type)
    : width(type.isIndex() ? 64 : getElementBits(type)),
      isSigned(!type.isUnsignedInteger()) {
  if (auto floatType = dyn_cast<FloatType>(type)) {
    semantics = &floatType.getFloatSemantics();
    if (width <= 16)
      values = getValueTable(*semantics);
  }
}

//===----------------------------------------------------------------------===//
// Conversion
//===----------------------------------------------------------------------===//

Bits Format::fromFloat(float value) const {
  if (!values)
    return llvm::bit_cast<uint32_t>(value);
  APFloat narrow(value);
  bool losesInfo;
  narrow.convert(*semantics, APFloat::rmNearestTiesToEven, &losesInfo);
  return narrow.bitcastToAPInt().getZExtValue();
}

/// Rounding to odd starts by rounding toward zero.
static llvm::RoundingMode getRoundingMode(RoundMode mode) {
  switch (mode) {
  case RoundMode::NearestEven:
    return APFloat::rmNearestTiesToEven;
  case RoundMode::NearestAway:
    return APFloat::rmNearestTiesToAway;
  case RoundMode::Floor:
    return APFloat::rmTowardNegative;
  case RoundMode::Ceil:
    return APFloat::rmTowardPositive;
  case RoundMode::Trunc:
  case RoundMode::Odd:
    return APFloat::rmTowardZero;
  }
  llvm_unreachable("unknown rounding mode");
}

/// Holds every value of every element type exactly.
static APFloat makeExact(const llvm::fltSemantics *semantics, APInt bits,
                         bool isSigned) {
  if (!semantics) {
    APFloat value(APFloat::IEEEquad());
    value.convertFromAPInt(bits, isSigned, APFloat::rmNearestTiesToEven);
    return value;
  }
  APFloat value(*semantics, bits);
  bool losesInfo;
  value.convert(APFloat::IEEEdouble(), APFloat::rmNearestTiesToEven,
                &losesInfo);
  return value;
}

Bits Format::roundToFloat(const Format &source, Bits bits,
                          Rounding rounding) const {
  APFloat exact =
      makeExact(source.semantics, APInt(source.width, bits), source.isSigned);
  bool isNegative = exact.isNegative(), losesInfo;
  APFloat value = exact;
  if (source.semantics == semantics &&
      llvm::is_contained({RoundMode::Floor, RoundMode::Ceil, RoundMode::Trunc},
                         rounding.mode))
    value.roundToIntegral(getRoundingMode(rounding.mode));
  value.convert(*semantics, getRoundingMode(rounding.mode), &losesInfo);
  if (rounding.saturation == SaturationMode::On && !value.isFinite() &&
      !exact.isNaN())
    value = APFloat::getLargest(*semantics, isNegative);

  APInt result = value.bitcastToAPInt();
  // A type without -0 loses the sign of zero, which is no rounding.
  if (rounding.mode == RoundMode::Odd && losesInfo && !exact.isZero() &&
      value.isFinite() && !value.isLargest()) {
    result.setBit(0);
    result.setBitVal(width - 1, isNegative);
  }
  return result.getZExtValue();
}

Bits Format::roundToInteger(const Format &source, Bits bits,
                            Rounding rounding) const {
  // Wide enough for every signed and unsigned element.
  constexpr unsigned kWide = 66;
  APInt element(source.width, bits);
  APSInt value(source.isSigned ? element.sext(kWide) : element.zext(kWide),
               /*isUnsigned=*/false);
  if (source.isFloat()) {
    APFloat exact = makeExact(source.semantics, element, true);
    if (exact.isNaN())
      return 0;
    APFloat::opStatus status;
    bool isExact;
    status =
        exact.convertToInteger(value, getRoundingMode(rounding.mode), &isExact);
    if (rounding.mode == RoundMode::Odd && status == APFloat::opInexact &&
        !value[0])
      exact.isNegative() ? --value : ++value;
  } else if (rounding.saturation == SaturationMode::Off) {
    return value.trunc(width).getZExtValue();
  }
  if (isSigned)
    return value.truncSSat(width).getZExtValue();
  return value.isNegative() ? 0 : value.truncUSat(width).getZExtValue();
}

Bits Format::convert(const Format &source, Bits bits, Rounding rounding) const {
  if (!isFloat())
    return roundToInteger(source, bits, rounding);
  if (source.isFloat() && source.width <= 32 && !rounding.saturation &&
      rounding.mode == RoundMode::NearestEven)
    return fromFloat(source.toFloat(bits));
  return roundToFloat(source, bits, rounding);
}

Bits Format::convertScalar(const Format &source, Bits bits) const {
  return isFloat() ? convert(source, bits)
                   : fromInteger(source.toInteger(bits));
}

//===----------------------------------------------------------------------===//
// Arithmetic
//===----------------------------------------------------------------------===//

static float maximum(float x, float y) {
  if (std::isnan(x) || std::isnan(y))
    return x + y;
  return x > y || (x == y && !std::signbit(x)) ? x : y;
}

static float flooredRemainder(float x, float y) {
  float rest = std::fmod(x, y);
  if (rest == 0)
    return std::copysign(0.0F, y);
  return (rest < 0) == (y < 0) ? rest : rest + y;
}

static float applyFloat(ElementFn fn, float x, float y) {
  switch (fn) {
  case ElementFn::Abs:
    return std::fabs(x);
  case ElementFn::Neg:
    return -x;
  case ElementFn::Relu:
    return maximum(x, 0);
  case ElementFn::Exp:
    return std::exp(x);
  case ElementFn::Log:
    return std::log(x);
  case ElementFn::Sqrt:
    return std::sqrt(x);
  case ElementFn::Rsqrt:
    return float(1 / std::sqrt(double(x)));
  case ElementFn::Recip:
    return 1 / x;
  case ElementFn::Add:
    return x + y;
  case ElementFn::Sub:
    return x - y;
  case ElementFn::Mul:
    return x * y;
  case ElementFn::Div:
    return x / y;
  case ElementFn::Rem:
    return flooredRemainder(x, y);
  case ElementFn::ExpDif:
    return std::exp(x - y);
  case ElementFn::Max:
    return maximum(x, y);
  case ElementFn::Min:
    return -maximum(-x, -y);
  case ElementFn::PRelu:
    return x > 0 ? x : x * y;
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
  llvm_unreachable("the verifier admits no such function of floats");
}

Bits Format::applyInteger(ElementFn fn, Bits x, Bits y) const {
  bool isNegative = compare(CmpMode::LT, x, 0);
  switch (fn) {
  case ElementFn::Abs:
    return isNegative ? -x : x;
  case ElementFn::Neg:
    return -x;
  case ElementFn::Relu:
    return isNegative ? 0 : x;
  case ElementFn::Not:
    return ~x;
  case ElementFn::Add:
    return x + y;
  case ElementFn::Sub:
    return x - y;
  case ElementFn::Mul:
    return x * y;
  case ElementFn::Div:
    if (y == 0)
      return 0;
    if (!isSigned)
      return x / y;
    // Dividing the least integer by -1 would trap.
    return toInteger(y) == -1 ? -x : toInteger(x) / toInteger(y);
  case ElementFn::Rem: {
    Bits rest = y ? fromInteger(x - applyInteger(ElementFn::Div, x, y) * y) : 0;
    return rest != 0 && isNegative != compare(CmpMode::LT, y, 0) ? rest + y
                                                                 : rest;
  }
  case ElementFn::Max:
    return compare(CmpMode::LT, x, y) ? y : x;
  case ElementFn::Min:
    return compare(CmpMode::LT, x, y) ? x : y;
  case ElementFn::And:
    return x & y;
  case ElementFn::Or:
    return x | y;
  case ElementFn::Xor:
    return x ^ y;
  case ElementFn::Shl:
    return y < width ? x << y : 0;
  case ElementFn::Shr:
    if (isNegative)
      return toInteger(x) >> std::min<Bits>(y, width - 1);
    return y < width ? x >> y : 0;
  case ElementFn::PRelu:
    return isNegative ? x * y : x;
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
  llvm_unreachable("the verifier admits no such function of integers");
}

Bits Format::apply(ElementFn fn, Bits x, Bits y) const {
  if (fn == ElementFn::Copy)
    return x;
  if (isFloat())
    return fromFloat(applyFloat(fn, toFloat(x), toFloat(y)));
  return fromInteger(applyInteger(fn, x, y));
}

template <typename T>
static bool compareValues(CmpMode mode, T x, T y) {
  switch (mode) {
  case CmpMode::EQ:
    return x == y;
  case CmpMode::NE:
    return x != y;
  case CmpMode::LT:
    return x < y;
  case CmpMode::LE:
    return x <= y;
  case CmpMode::GT:
    return x > y;
  case CmpMode::GE:
    return x >= y;
  }
  llvm_unreachable("unknown comparison");
}

bool Format::compare(CmpMode mode, Bits x, Bits y) const {
  if (isFloat())
    return compareValues(mode, toFloat(x), toFloat(y));
  return isSigned ? compareValues(mode, toInteger(x), toInteger(y))
                  : compareValues(mode, x, y);
}

Bits Format::reduce(ElementFn fn, ArrayRef<Bits> elements) const {
  bool isExtreme = fn == ElementFn::Max || fn == ElementFn::Min;
  if (isFloat()) {
    float total = fn == ElementFn::Mul;
    if (isExtreme)
      total = fn == ElementFn::Max ? -INFINITY : INFINITY;
    for (Bits element : elements)
      total = applyFloat(fn, total, toFloat(element));
    return fromFloat(total);
  }
  Bits total = fn == ElementFn::Mul;
  if (isExtreme) {
    Bits least = isSigned ? Bits(1) << (width - 1) : 0;
    total = fn == ElementFn::Max ? least : fromInteger(~least);
  }
  for (Bits element : elements)
    total = apply(fn, total, element);
  return total;
}

Bits Format::findExtreme(ElementFn fn, ArrayRef<Bits> elements) const {
  CmpMode beats = fn == ElementFn::Max ? CmpMode::GT : CmpMode::LT;
  size_t best = 0;
  for (auto [index, element] : llvm::enumerate(elements)) {
    if (compare(CmpMode::NE, element, element))
      return index;
    if (compare(beats, element, elements[best]))
      best = index;
  }
  return best;
}
