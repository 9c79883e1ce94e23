//===- ConversionOps.cpp - Vector conversions -----------------------------===//

#include "Isa/VectorAlu.h"

#include "llvm/Support/MathExtras.h"

#include <cmath>

using namespace llvm;
using namespace mlir::pto::emu;

/// Truncates and saturates; NaN becomes zero.
template <typename T>
static T toInteger(double x) {
  return x != x ? 0
                : T(std::clamp<double>(x, std::numeric_limits<T>::min(),
                                       std::numeric_limits<T>::max()));
}

template <typename To, typename From>
static LaneFunction makeConversion() {
  return [](From x) {
    if constexpr (std::is_integral_v<To>)
      return toInteger<To>(x);
    else
      return To(x);
  };
}

template <typename A, typename B>
static void addBothWays(VectorOps &ops, StringRef a, StringRef b) {
  ops.add("v_cvt_" + a + "_" + b, makeConversion<A, B>());
  ops.add("v_cvt_" + b + "_" + a, makeConversion<B, A>());
}

/// `old` with its `index`th field of `width` bits replaced.
static u32 insertField(u32 old, u32 value, unsigned index, unsigned width) {
  u32 mask = maskTrailingOnes<u32>(width) << index * width;
  return (old & ~mask) | (value << index * width & mask);
}

static u64 packFloats(float low, float high) {
  return Make_64(std::bit_cast<u32>(high), std::bit_cast<u32>(low));
}

template <const FloatFormat &Format>
static u32 encodePair(double low, double high) {
  return encodeFloat(Format, low) | encodeFloat(Format, high) << Format.width();
}

template <const FloatFormat &Format>
static void addFp8Conversions(VectorOps &ops, StringRef type) {
  ops.add("v_cvt_f32_" + type, [](u32 x) { return decodeFloat(Format, x); });
  ops.add("v_cvt_pk_f32_" + type, [](u32 x) {
    return packFloats(decodeFloat(Format, x), decodeFloat(Format, x >> 8));
  });
  ops.add("v_cvt_pk_" + type + "_f32", [](float x, float y, OpSel sel,
                                          u32 old) {
    return insertField(old, encodePair<Format>(x, y), sel.bits >> 2 & 1, 16);
  });
}

//===----------------------------------------------------------------------===//
// v_cvt_scalef32
//===----------------------------------------------------------------------===//
//
// Widening multiplies by the scale and narrowing divides by it. `op_sel` picks
// the element or pair of the narrow side.

/// Only the exponent of a scale counts, as an E8M0 number.
static double getScale(u32 scale) {
  int exponent = scale >> 23 & 0xFF;
  return exponent == 0xFF ? std::numeric_limits<double>::quiet_NaN()
                          : std::ldexp(1.0, exponent - 127);
}

template <const FloatFormat &Format>
static double widen(u32 elements, unsigned index, u32 scale) {
  return decodeFloat(Format, elements >> index * Format.width()) *
         getScale(scale);
}

template <const FloatFormat &Format>
static std::array<double, 2> widenPair(u32 elements, OpSel sel, u32 scale) {
  unsigned pair = sel.bits % (16 / Format.width());
  return {widen<Format>(elements, 2 * pair, scale),
          widen<Format>(elements, 2 * pair + 1, scale)};
}

template <const FloatFormat &Format>
static u32 narrowPair(double x, double y, u32 scale, unsigned pair, u32 old) {
  return insertField(
      old, encodePair<Format>(x / getScale(scale), y / getScale(scale)),
      pair % (16 / Format.width()), 2 * Format.width());
}

template <const FloatFormat &Narrow, const FloatFormat &Wide>
static void addScaled16BitConversions(VectorOps &ops, StringRef narrow,
                                      StringRef wide) {
  ops.add("v_cvt_scalef32_pk_" + wide + "_" + narrow,
          [](u32 x, u32 scale, OpSel sel) {
            auto [low, high] = widenPair<Narrow>(x, sel, scale);
            return encodePair<Wide>(low, high);
          });
  ops.add("v_cvt_scalef32_pk_" + narrow + "_" + wide, [](u32 x, u32 scale,
                                                         OpSel sel, u32 old) {
    return narrowPair<Narrow>(decodeFloat(Wide, x), decodeFloat(Wide, x >> 16),
                              scale, sel.bits >> 2, old);
  });
}

template <const FloatFormat &Format>
static void addScaledConversions(VectorOps &ops, StringRef type) {
  addScaled16BitConversions<Format, kF16>(ops, type, "f16");
  addScaled16BitConversions<Format, kBF16>(ops, type, "bf16");
  ops.add("v_cvt_scalef32_pk_f32_" + type, [](u32 x, u32 scale, OpSel sel) {
    auto [low, high] = widenPair<Format>(x, sel, scale);
    return packFloats(float(low), float(high));
  });
  ops.add("v_cvt_scalef32_pk_" + type + "_f32",
          [](float x, float y, u32 scale, OpSel sel, u32 old) {
            unsigned pair = sel.bits >> (Format.width() == 8 ? 3 : 2);
            return narrowPair<Format>(x, y, scale, pair, old);
          });
  if constexpr (Format.width() == 8) {
    ops.add("v_cvt_scalef32_f32_" + type, [](u32 x, u32 scale, OpSel sel) {
      return float(widen<Format>(x, sel.bits % 4, scale));
    });
    ops.add("v_cvt_scalef32_f16_" + type,
            [](u32 x, u32 scale, OpSel sel, u32 old) {
              Half value = widen<Format>(x, sel.bits % 4, scale);
              return insertField(old, value.bits, sel.bits >> 2 & 1, 16);
            });
  }
}

void mlir::pto::emu::addConversionOps(OpcodeTable &table) {
  VectorOps ops(table);
  addBothWays<Half, i16>(ops, "f16", "i16");
  addBothWays<Half, u16>(ops, "f16", "u16");
  addBothWays<float, Half>(ops, "f32", "f16");
  addBothWays<float, i32>(ops, "f32", "i32");
  addBothWays<float, u32>(ops, "f32", "u32");
  addBothWays<double, float>(ops, "f64", "f32");
  addBothWays<double, i32>(ops, "f64", "i32");
  addBothWays<double, u32>(ops, "f64", "u32");
  ops.add("v_cvt_flr_i32_f32",
          [](float x) { return toInteger<i32>(std::floor(x)); });
  ops.add("v_cvt_rpi_i32_f32",
          [](float x) { return toInteger<i32>(std::floor(x + 0.5f)); });

  LaneFunction fromByte = [](u32 x, Variant byte) {
    return float(uint8_t(x >> 8 * byte.bits));
  };
  for (u32 byte = 0; byte < 4; ++byte)
    ops.add("v_cvt_f32_ubyte" + Twine(byte), fromByte, {.variant = byte});

  ops.add("v_pack_b32_f16",
          [](Half x, Half y) { return pack(x.bits, y.bits); });
  ops.add("v_cvt_pkrtz_f16_f32", [](float x, float y) {
    return pack(encodeFloat(kF16, x, Rounding::TowardZero),
                encodeFloat(kF16, y, Rounding::TowardZero));
  });
  ops.add("v_cvt_pk_f16_f32",
          [](float x, float y) { return encodePair<kF16>(x, y); });
  ops.add("v_cvt_pk_bf16_f32",
          [](float x, float y) { return encodePair<kBF16>(x, y); });
  ops.add("v_cvt_f32_bf16", [](u16 x) { return decodeFloat(kBF16, x); });

  if (!ops.isCdna4()) {
    addFp8Conversions<kE4M3Fnuz>(ops, "fp8");
    addFp8Conversions<kE5M2Fnuz>(ops, "bf8");
    return;
  }
  addFp8Conversions<kE4M3>(ops, "fp8");
  addFp8Conversions<kE5M2>(ops, "bf8");
  addScaledConversions<kE4M3>(ops, "fp8");
  addScaledConversions<kE5M2>(ops, "bf8");
  addScaledConversions<kE2M1>(ops, "fp4");
}
