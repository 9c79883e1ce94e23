//===- NarrowFloats.cpp - Convert between f32 and narrower floats ---------===//

#include "Lowering.h"

using namespace mlir;
using namespace mlir::ptogpu;

namespace {
/// The encoding of an 8-bit or 4-bit float.
struct Format {
  static std::optional<Format> get(FloatType type, const Chip &chip) {
    bool isOcp = isa<Float8E4M3FNType, Float8E5M2Type, Float4E2M1FNType>(type);
    if (!isOcp && !isa<Float8E4M3FNUZType, Float8E5M2FNUZType>(type))
      return std::nullopt;
    const llvm::fltSemantics &semantics = type.getFloatSemantics();
    auto encode = [](const APFloat &value) {
      return static_cast<int64_t>(value.bitcastToAPInt().getZExtValue());
    };
    return Format{static_cast<int>(type.getWidth()),
                  static_cast<int>(type.getFPMantissaWidth()) - 1,
                  1 - APFloat::semanticsMinExponent(semantics),
                  encode(APFloat::getLargest(semantics)),
                  isa<Float8E5M2Type>(type),
                  isOcp,
                  isOcp == chip.hasOcpFp8 && type.getWidth() == 8};
  }

  int64_t getSignBit() const { return int64_t{1} << (width - 1); }
  /// Infinity or NaN. With 4 bits there is neither, and values saturate.
  int64_t getOverflow() const { return width == 4 ? largest : largest + 1; }

  int width, mantissaBits, bias;
  int64_t largest;
  /// Infinity, or else NaN, is the code after the largest.
  bool hasInfinity;
  /// Without it, the code of -0 is the only NaN.
  bool hasNegativeZero;
  bool isNative;
};
} // namespace

static constexpr int kF32Mantissa = 23, kF32Bias = 127;
static constexpr int64_t kF32Infinity = 0x7F800000;

static Int encode(Lowering &l, Value x, const Format &format) {
  ImplicitLocOpBuilder &b = l.b;
  int dropped = kF32Mantissa - format.mantissaBits;
  Int bits(b, bitcast(b, x, b.getI32Type())), magnitude = bits & INT32_MAX;
  Int isOdd = magnitude >> dropped & 1;
  Int normal = ((magnitude + ((1 << (dropped - 1)) - 1) + isOdd) >> dropped) -
               ((kF32Bias - format.bias) << format.mantissaBits);
  // Adding a number whose last bit is the least subnormal rounds to those.
  Int magic = l.i32((kF32Bias + 1 - format.bias + dropped) << kF32Mantissa);
  Value sum = arith::AddFOp::create(b, bitcast(b, magnitude, b.getF32Type()),
                                    bitcast(b, magic, b.getF32Type()));
  Int subnormal = Int(b, bitcast(b, sum, b.getI32Type())) - magic;
  Int code = (magnitude < (kF32Bias + 1 - format.bias) << kF32Mantissa)
                 .select(subnormal, normal.min(format.getOverflow()));
  if (format.hasInfinity)
    code = (magnitude > kF32Infinity).select(0x7F, code);
  Int withSign = code | (bits >> (32 - format.width) & format.getSignBit());
  if (!format.hasNegativeZero)
    withSign = code.eq(0).select(0, withSign);
  return withSign.cast(b.getIntegerType(format.width));
}

static Value decode(Lowering &l, Value byte, const Format &format) {
  ImplicitLocOpBuilder &b = l.b;
  Type f32 = b.getF32Type();
  Int code = Int(b, byte).cast(b.getI32Type(), false);
  Int magnitude = code & (format.getSignBit() - 1);
  Int shifted = magnitude << (kF32Mantissa - format.mantissaBits);
  Value scaled = arith::MulFOp::create(
      b, bitcast(b, shifted, f32),
      createFloat(b, f32, std::ldexp(1.0, kF32Bias - format.bias)));
  Int bits(b, bitcast(b, scaled, b.getI32Type()));
  Int isSpecial =
      format.hasNegativeZero ? magnitude > format.largest : code.eq(0x80);
  Int special = format.hasInfinity ? shifted | kF32Infinity : l.i32(INT32_MAX);
  bits = isSpecial.select(special, bits);
  return bitcast(b, bits | (code & format.getSignBit()) << (32 - format.width),
                 f32);
}

static Registers truncateFloats(Lowering &l, const Registers &source,
                                FloatType to) {
  ImplicitLocOpBuilder &b = l.b;
  SmallVector<Value> pieces;
  if (to.getWidth() >= 16) {
    bool isPaired = source.size() % 2 == 0;
    auto widen = [&](Type type) {
      return isPaired ? VectorType::get(2, type) : type;
    };
    for (Value run : source.getRuns(b, 1 + isPaired, widen(b.getF32Type())))
      pieces.push_back(arith::TruncFOp::create(b, widen(to), run));
    return {to, pieces};
  }

  std::optional<Format> format = Format::get(to, l.kernel.chip);
  if (!format)
    return {};
  SmallVector<Value> values = source.getAll(b);
  if (!format->isNative || values.size() % 4 != 0) {
    for (Value value : values)
      pieces.push_back(encode(l, value, *format));
    return {to, pieces};
  }
  for (size_t i = 0; i < values.size(); i += 2) {
    bool isHigh = i % 4 != 0;
    Value word = isHigh ? pieces.pop_back_val() : l.i32(0).get();
    if (format->mantissaBits == 3)
      word = ROCDL::CvtPkFp8F32Op::create(b, word.getType(), values[i],
                                          values[i + 1], word, isHigh);
    else
      word = ROCDL::CvtPkBf8F32Op::create(b, word.getType(), values[i],
                                          values[i + 1], word, isHigh);
    pieces.push_back(word);
  }
  return {to, pieces};
}

static Registers extendFloats(Lowering &l, const Registers &source,
                              FloatType from) {
  ImplicitLocOpBuilder &b = l.b;
  SmallVector<Value> pieces;
  if (from.getWidth() >= 16) {
    for (Value value : source.getAll(b))
      pieces.push_back(arith::ExtFOp::create(b, b.getF32Type(), value));
    return {b.getF32Type(), pieces};
  }

  std::optional<Format> format = Format::get(from, l.kernel.chip);
  if (!format)
    return {};
  if (!format->isNative || source.size() % 4 != 0) {
    for (Value byte : source.getAll(b))
      pieces.push_back(decode(l, byte, *format));
    return {b.getF32Type(), pieces};
  }
  Type pair = VectorType::get(2, b.getF32Type());
  for (Value word : source.getRuns(b, 4, b.getI32Type())) {
    for (bool isHigh : {false, true}) {
      if (format->mantissaBits == 3)
        pieces.push_back(ROCDL::CvtPkF32Fp8Op::create(b, pair, word, isHigh));
      else
        pieces.push_back(ROCDL::CvtPkF32Bf8Op::create(b, pair, word, isHigh));
    }
  }
  return {b.getF32Type(), pieces};
}

Registers ptogpu::convertFloats(Lowering &l, const Registers &source,
                                FloatType from, FloatType to) {
  Registers wide = from.isF32() ? source : extendFloats(l, source, from);
  if (to.isF32() || !wide.getElementType())
    return wide;
  return truncateFloats(l, wide, to);
}
