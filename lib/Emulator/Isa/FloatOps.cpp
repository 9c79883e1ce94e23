//===- FloatOps.cpp - Vector floating-point arithmetic --------------------===//

#include "Isa/VectorAlu.h"

#include <cmath>
#include <numbers>

using namespace llvm;
using namespace mlir::pto::emu;

static constexpr VectorTraits kKeepsOtherHalf = {.keepsOtherHalf = true};
static constexpr VectorTraits kTranscendental = {Unit::Transcendental};

/// The host type that arithmetic on `T` is done in.
template <typename T>
using Host = std::conditional_t<std::is_same_v<T, float>, float, double>;

template <typename T>
using BitsOf = std::conditional_t<sizeof(T) == 2, u16,
                                  std::conditional_t<sizeof(T) == 4, u32, u64>>;

template <typename T>
static constexpr int kMantissaBits = sizeof(T) == 2   ? 10
                                     : sizeof(T) == 4 ? 23
                                                      : 52;

template <typename T>
static int getBiasedExponent(T x) {
  return BitsOf<T>(std::bit_cast<BitsOf<T>>(x) << 1) >> (kMantissaBits<T> + 1);
}

template <typename T>
static bool isSignaling(T x) {
  return x != x && !(std::bit_cast<BitsOf<T>>(x) >> (kMantissaBits<T> - 1) & 1);
}

/// The bit of `v_cmp_class`'s mask that `x` belongs to.
template <typename T>
static unsigned getClass(T x) {
  Host<T> value = x;
  if (std::isnan(value))
    return !isSignaling(x);
  unsigned size = value == 0                  ? 0
                  : getBiasedExponent(x) == 0 ? 1
                  : std::isinf(value)         ? 3
                                              : 2;
  return std::signbit(value) ? 5 - size : 6 + size;
}

//===----------------------------------------------------------------------===//
// Minimum and maximum
//===----------------------------------------------------------------------===//

/// IEEE 754 `minimum` or `maximum`: NaN wins, and -0 is less than +0.
template <bool IsMax, typename T>
static T extreme(T x, T y) {
  if (x != x || y != y)
    return T(x + y);
  bool xIsLess = x < y || (x == y && std::signbit(Host<T>(x)));
  return xIsLess != IsMax ? x : y;
}

/// The same, but a number wins over a quiet NaN.
template <bool IsMax, typename T>
static T extremeNumber(T x, T y) {
  if (x != x && !isSignaling(x) && !isSignaling(y))
    return y;
  if (y != y && !isSignaling(y) && !isSignaling(x))
    return x;
  return extreme<IsMax>(x, y);
}

template <typename T, bool IsMax>
static void addExtremes(VectorOps &ops, StringRef type) {
  StringRef name = IsMax ? "max" : "min";
  LaneFunction number = [](T x, T y) { return extremeNumber<IsMax>(x, y); };
  ops.add("v_" + name + "_" + type, number);
  if constexpr (sizeof(T) < 8) {
    ops.add(
        "v_" + name + "3_" + type,
        [](T x, T y, T z) {
          return extremeNumber<IsMax>(extremeNumber<IsMax>(x, y), z);
        },
        kKeepsOtherHalf);
    LaneFunction ieee = [](T x, T y, T z) {
      return extreme<IsMax>(extreme<IsMax>(x, y), z);
    };
    if (sizeof(T) == 2) {
      ops.addPacked("v_pk_" + name + "_" + type, number);
      ops.addPacked("v_pk_" + name + "imum3_" + type, ieee);
    } else {
      ops.add("v_" + name + "imum3_" + type, ieee);
    }
  }
}

template <typename T>
static T median(T x, T y, T z) {
  T low = extremeNumber<false>(x, y);
  if (x != x || y != y || z != z)
    return extremeNumber<false>(low, z);
  return extreme<true>(low, extreme<false>(extreme<true>(x, y), z));
}

//===----------------------------------------------------------------------===//
// Division
//===----------------------------------------------------------------------===//
//
// A quotient comes from `v_rcp` and Newton-Raphson steps. `v_div_scale` scales
// their operands away from overflow and underflow, `v_div_fmas` does the last
// step and undoes the scaling, and `v_div_fixup` handles the special values.

template <typename T>
static constexpr int kDivisionScale = sizeof(T) == 4 ? 64 : 128;

template <typename T>
static Flagged<T> scaleForDivision(T x, T denominator, T numerator) {
  constexpr int kScale = kDivisionScale<T>;
  constexpr int kLargeGap = sizeof(T) == 4 ? 96 : 768;
  constexpr T kSmallestNormal = std::numeric_limits<T>::min();
  auto scaleIf = [&](bool condition, int exponent) {
    return condition ? std::ldexp(x, exponent) : x;
  };
  if (numerator == 0 || denominator == 0)
    return {std::numeric_limits<T>::quiet_NaN(), false};
  if (getBiasedExponent(numerator) - getBiasedExponent(denominator) >=
      kLargeGap)
    return {scaleIf(x == denominator, kScale), true};
  if (getBiasedExponent(denominator) == 0)
    return {scaleIf(true, kScale), false};

  bool reciprocalIsTiny = std::abs(1 / denominator) < kSmallestNormal;
  bool quotientIsTiny = std::abs(numerator / denominator) < kSmallestNormal;
  if (reciprocalIsTiny)
    return {scaleIf(!quotientIsTiny || x == denominator, -kScale),
            quotientIsTiny};
  if (quotientIsTiny)
    return {scaleIf(x == numerator, kScale), true};
  return {scaleIf(getBiasedExponent(numerator) <= kMantissaBits<T> + 1, kScale),
          false};
}

template <typename T>
static T finishDivision(T x, T y, T quotient, bool wasScaled) {
  if (!wasScaled)
    return std::fma(x, y, quotient);
  // The wider type keeps a denormal result from being rounded twice.
  using Wider = std::conditional_t<sizeof(T) == 4, double, long double>;
  int scale = std::abs(quotient) >= 2 ? kDivisionScale<T> : -kDivisionScale<T>;
  return T(std::ldexp(std::fma(Wider(x), Wider(y), Wider(quotient)), scale));
}

template <typename T>
static T fixDivision(T quotient, T denominator, T numerator) {
  Host<T> exact = Host<T>(numerator) / Host<T>(denominator);
  if (!std::isfinite(exact) || exact == 0 || !std::isfinite(Host<T>(quotient)))
    return exact;
  return std::copysign(Host<T>(quotient), exact);
}

//===----------------------------------------------------------------------===//
// Opcodes
//===----------------------------------------------------------------------===//

/// The f32 approximations treat denormals as zero, whatever the mode.
template <typename T>
static T flushApproximation(T x) {
  if constexpr (std::is_same_v<T, float>)
    return getBiasedExponent(x) ? x : std::copysign(0.0f, x);
  return x;
}

/// Hardware is within one unit in the last place of these results.
template <typename T, typename Function>
static LaneFunction approximate(Function) {
  return [](T x) {
    return flushApproximation(T(Function()(Host<T>(flushApproximation(x)))));
  };
}

static double getAngle(double turns) {
  return 2 * std::numbers::pi * std::remainder(turns, 1.0);
}

template <typename T>
static void addApproximations(VectorOps &ops, StringRef type) {
  auto add = [&](StringRef name, auto function) {
    ops.add("v_" + name + "_" + type, approximate<T>(function),
            kTranscendental);
  };
  auto reciprocal = [](Host<T> x) { return 1 / x; };
  add("rcp", reciprocal);
  add("sqrt", [](Host<T> x) { return std::sqrt(x); });
  add("rsq", [](double x) { return 1 / std::sqrt(x); });
  if constexpr (sizeof(T) == 4)
    add("rcp_iflag", reciprocal);
  if constexpr (sizeof(T) < 8) {
    add("exp", [](Host<T> x) { return std::exp2(x); });
    add("log", [](Host<T> x) { return std::log2(x); });
    add("sin", [](double x) { return std::sin(getAngle(x)); });
    add("cos", [](double x) { return std::cos(getAngle(x)); });
  }
}

template <typename T>
static void addRoundings(VectorOps &ops, StringRef type) {
  using H = Host<T>;
  using Exponent = std::conditional_t<sizeof(T) == 2, i16, i32>;
  ops.add("v_floor_" + type, [](T x) -> T { return std::floor(H(x)); });
  ops.add("v_ceil_" + type, [](T x) -> T { return std::ceil(H(x)); });
  ops.add("v_trunc_" + type, [](T x) -> T { return std::trunc(H(x)); });
  ops.add("v_rndne_" + type, [](T x) -> T { return std::nearbyint(H(x)); });
  ops.add("v_fract_" + type, [](T x) {
    T fraction = H(x) - std::floor(H(x));
    auto belowOne = BitsOf<T>(std::bit_cast<BitsOf<T>>(T(1)) - 1);
    return fraction >= 1 ? std::bit_cast<T>(belowOne) : fraction;
  });
  ops.add("v_ldexp_" + type,
          [](T x, Exponent n) -> T { return std::ldexp(H(x), n); });
  ops.add("v_frexp_mant_" + type, [](T x) -> T {
    int exponent;
    return std::frexp(H(x), &exponent);
  });
  ops.add(Twine("v_frexp_exp_") + (sizeof(T) == 2 ? "i16_" : "i32_") + type,
          [](T x) {
            int exponent = 0;
            if (std::isfinite(H(x)))
              std::frexp(H(x), &exponent);
            return Exponent(exponent);
          });
}

template <typename T>
static void addArithmetic(VectorOps &ops, StringRef type) {
  using H = Host<T>;
  LaneFunction add = [](T x, T y) -> T { return H(x) + H(y); };
  LaneFunction multiply = [](T x, T y) -> T { return H(x) * H(y); };
  LaneFunction fma = [](T x, T y, T z) -> T {
    return std::fma(H(x), H(y), H(z));
  };
  LaneFunction fix = [](T q, T d, T n) { return fixDivision(q, d, n); };
  ops.add("v_add_" + type, add);
  ops.add("v_mul_" + type, multiply);
  ops.add("v_fma_" + type, fma, kKeepsOtherHalf);
  ops.add("v_div_fixup_" + type, fix, kKeepsOtherHalf);

  if constexpr (sizeof(T) < 8) {
    ops.add("v_sub_" + type, [](T x, T y) -> T { return H(x) - H(y); });
    ops.add("v_subrev_" + type, [](T x, T y) -> T { return H(y) - H(x); });
    ops.add(
        "v_med3_" + type, [](T x, T y, T z) { return median(x, y, z); },
        kKeepsOtherHalf);
    ops.addPacked("v_pk_add_" + type, add);
    ops.addPacked("v_pk_mul_" + type, multiply);
    ops.addPacked("v_pk_fma_" + type, fma);
  }
  if constexpr (sizeof(T) > 2) {
    ops.add("v_fmac_" + type, fma);
    ops.add("v_div_scale_" + type,
            [](T x, T d, T n) { return scaleForDivision(x, d, n); });
    ops.add("v_div_fmas_" + type, [](T x, T y, T q, bool wasScaled) {
      return finishDivision(x, y, q, wasScaled);
    });
  }
  if constexpr (sizeof(T) == 4) {
    ops.add("v_fmaak_f32", fma);
    ops.add("v_fmamk_f32", fma);
    ops.addMixed("v_fma_mix_f32", fma, {});
    ops.addMixed("v_fma_mixlo_f16", fma, {0, 16});
    ops.addMixed("v_fma_mixhi_f16", fma, {16, 16});
    ops.add("v_mul_legacy_f32",
            [](T x, T y) { return x == 0 || y == 0 ? 0 : x * y; });
  }
  if constexpr (sizeof(T) == 2) {
    ops.add("v_fma_legacy_f16", fma);
    ops.add("v_div_fixup_legacy_f16", fix);
    LaneFunction mad = [](T x, T y, T z) -> T { return T(x * y) + z; };
    for (StringRef name : {"mad", "mac", "madak", "madmk"})
      ops.add("v_" + name + "_f16", mad, kKeepsOtherHalf);
    ops.add("v_mad_legacy_f16", mad);
  }
}

template <typename T>
static void addOpsOfType(VectorOps &ops, StringRef type) {
  addArithmetic<T>(ops, type);
  addExtremes<T, false>(ops, type);
  addExtremes<T, true>(ops, type);
  addRoundings<T>(ops, type);
  addApproximations<T>(ops, type);
  addComparisons<T>(ops, type,
                    {"f", "lt", "eq", "le", "gt", "lg", "ge", "o", "u", "nge",
                     "nlg", "ngt", "nle", "neq", "nlt", "tru"});
  LaneFunction isInClass = [](T x, u32 mask) -> bool {
    return mask >> getClass(x) & 1;
  };
  ops.add("v_cmp_class_" + type, isInClass);
  ops.add("v_cmpx_class_" + type, isInClass, {.writesExec = true});
}

template <const FloatFormat &Format>
static void addDot(VectorOps &ops, StringRef type) {
  LaneFunction dot = [](FloatPair<Format> x, FloatPair<Format> y, float z) {
    return float(double(x.low()) * y.low() + double(x.high()) * y.high() + z);
  };
  ops.add("v_dot2_f32_" + type, dot);
  ops.add("v_dot2c_f32_" + type, dot);
}

void mlir::pto::emu::addFloatOps(OpcodeTable &table) {
  VectorOps ops(table);
  addOpsOfType<Half>(ops, "f16");
  addOpsOfType<float>(ops, "f32");
  addOpsOfType<double>(ops, "f64");
  addDot<kF16>(ops, "f16");
  addDot<kBF16>(ops, "bf16");
}
