//===- SmallFloat.h - Floating-point formats below 32 bits ------*- C++ -*-===//
//
// APFloat knows these formats but is far too slow for an inner loop. A unit
// test holds this file to its results.
//
//===----------------------------------------------------------------------===//

#ifndef PTO_LIB_EMULATOR_ISA_SMALLFLOAT_H
#define PTO_LIB_EMULATOR_ISA_SMALLFLOAT_H

#include "llvm/Support/Compiler.h"

#include <algorithm>
#include <bit>
#include <cstdint>

namespace mlir::pto::emu {

struct FloatFormat {
  enum Specials {
    Finite,
    Ieee,
    /// No infinity; the largest magnitude is NaN.
    NanAtTop,
    /// No infinity; the code of negative zero is NaN.
    NanAtNegativeZero,
  };

  unsigned exponentBits, mantissaBits;
  int bias;
  Specials specials;

  constexpr unsigned width() const { return 1 + exponentBits + mantissaBits; }
  constexpr uint32_t signBit() const { return 1u << (width() - 1); }
  constexpr uint32_t largestFinite() const {
    if (specials == Ieee)
      return signBit() - (1u << mantissaBits) - 1;
    return signBit() - (specials == NanAtTop ? 2 : 1);
  }
};

inline constexpr FloatFormat kF16 = {5, 10, 15, FloatFormat::Ieee};
inline constexpr FloatFormat kBF16 = {8, 7, 127, FloatFormat::Ieee};
inline constexpr FloatFormat kE4M3 = {4, 3, 7, FloatFormat::NanAtTop};
inline constexpr FloatFormat kE5M2 = {5, 2, 15, FloatFormat::Ieee};
inline constexpr FloatFormat kE4M3Fnuz = {4, 3, 8,
                                          FloatFormat::NanAtNegativeZero};
inline constexpr FloatFormat kE5M2Fnuz = {5, 2, 16,
                                          FloatFormat::NanAtNegativeZero};
inline constexpr FloatFormat kE2M3 = {2, 3, 1, FloatFormat::Finite};
inline constexpr FloatFormat kE3M2 = {3, 2, 3, FloatFormat::Finite};
inline constexpr FloatFormat kE2M1 = {2, 1, 1, FloatFormat::Finite};

/// The value of the low bits of `code`. Loops over this function vectorize.
LLVM_ATTRIBUTE_ALWAYS_INLINE float decodeFloat(FloatFormat format,
                                               uint32_t code) {
  if (format.exponentBits == 8)
    return std::bit_cast<float>(code << (32 - format.width()));

  uint32_t magnitude = code & (format.signBit() - 1);
  uint32_t sign = (code & format.signBit()) << (32 - format.width());
  uint32_t aligned = magnitude << (23 - format.mantissaBits);
  float smallest =
      std::bit_cast<float>((128 - format.bias - format.mantissaBits) << 23);
  uint32_t subnormal =
      std::bit_cast<uint32_t>(float(int32_t(magnitude)) * smallest);
  uint32_t bits = magnitude >> format.mantissaBits
                      ? aligned + ((127 - format.bias) << 23)
                      : subnormal;
  if (magnitude > format.largestFinite())
    bits = aligned | 0x7F800000;
  if (format.specials == FloatFormat::NanAtNegativeZero && sign && !magnitude)
    bits = 0x7FC00000;
  return std::bit_cast<float>(bits | sign);
}

enum class Rounding { NearestEven, TowardZero };

/// Rounds `value` to `format`. Overflow gives infinity, or else NaN, or else
/// the largest value, whichever the format has.
inline uint32_t encodeFloat(FloatFormat format, double value,
                            Rounding rounding = Rounding::NearestEven) {
  constexpr uint64_t kImplicitBit = uint64_t(1) << 52;
  uint64_t bits = std::bit_cast<uint64_t>(value);
  uint32_t sign = bits >> 63 ? format.signBit() : 0;
  int exponent = int(bits >> 52 & 0x7FF) - 1023;
  uint64_t fraction = bits & (kImplicitBit - 1);

  int kept = std::max(exponent, 1 - format.bias);
  int shift = std::min(52 - int(format.mantissaBits) + kept - exponent, 63);
  uint64_t significand = fraction | kImplicitBit;
  if (rounding == Rounding::NearestEven)
    significand +=
        (uint64_t(1) << (shift - 1)) - 1 + (significand >> shift & 1);
  uint32_t magnitude = ((kept + format.bias - 1) << format.mantissaBits) +
                       uint32_t(significand >> shift);

  if (magnitude <= format.largestFinite()) {
    bool hasNegativeZero = format.specials != FloatFormat::NanAtNegativeZero;
    return magnitude || hasNegativeZero ? magnitude | sign : 0;
  }
  bool isFinite = exponent != 1024;
  if (format.specials == FloatFormat::Finite ||
      (isFinite && rounding == Rounding::TowardZero))
    return sign | format.largestFinite();
  if (format.specials == FloatFormat::NanAtNegativeZero)
    return format.signBit();
  uint32_t beyond = sign | (format.largestFinite() + 1);
  if (format.specials == FloatFormat::Ieee && !isFinite && fraction)
    beyond |= (fraction | kImplicitBit >> 1) >> (52 - format.mantissaBits);
  return beyond;
}

/// An f16. Arithmetic happens in double, which rounds once on the way back.
struct Half {
  Half() = default;
  Half(double value) : bits(encodeFloat(kF16, value)) {}
  operator double() const { return decodeFloat(kF16, bits); }

  uint16_t bits;
};

} // namespace mlir::pto::emu

#endif // PTO_LIB_EMULATOR_ISA_SMALLFLOAT_H
