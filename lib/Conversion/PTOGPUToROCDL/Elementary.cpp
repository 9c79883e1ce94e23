//===- Elementary.cpp - C's math functions, in f64 arithmetic -------------===//
//
// Each reduces its argument to a small range and sums a Taylor series there.
// Only scalars come this way, so plain coefficients are worth a few more terms.
//
//===----------------------------------------------------------------------===//

#include "Elementary.h"

#include <cmath>
#include <numbers>

using namespace mlir;
using namespace mlir::ptogpu;
using namespace std::numbers;

/// What the double nearest to log(2) lacks.
static constexpr double kLn2Rest = 0x1.abc9e3b39803fp-56;

static double getFactorial(int n) {
  return n < 2 ? 1 : n * getFactorial(n - 1);
}

/// The sum of `coefficient(n) * x^n` for `n` below `terms`.
static Real sumSeries(Real x, int terms,
                      function_ref<double(int)> coefficient) {
  Real sum = x.like(coefficient(terms - 1));
  for (int n = terms - 2; n >= 0; --n)
    sum = sum.fma(x, coefficient(n));
  return sum;
}

/// NaN stays.
static Real limit(Real x, double bound) {
  return x.unless(x.abs() > bound, x.like(bound).withSignOf(x));
}

//===----------------------------------------------------------------------===//
// Exponentials
//===----------------------------------------------------------------------===//

/// Beyond this, every exponential is zero or infinite.
static constexpr double kLargestPower = 1100;

/// `exp(r) - 1` for `|r| <= log(2) / 2`.
static Real expm1NearZero(Real r) {
  Real rest = sumSeries(r, 12, [](int n) { return 1 / getFactorial(n + 2); });
  return (r * r).fma(rest, r);
}

namespace {
/// `exp(x) = (1 + fraction) * 2^exponent`.
struct Exponential {
  static Exponential get(Real x) {
    x = limit(x, kLargestPower);
    Real exponent = (x * log2e).round();
    return {expm1NearZero(exponent.fma(-kLn2Rest, exponent.fma(-ln2, x))),
            exponent};
  }

  Real getValue() const { return (fraction + 1).scale(exponent); }
  /// It may be finite where the value is not.
  Real getHalf() const { return (fraction + 1).scale(exponent - 1); }

  Real fraction, exponent;
};
} // namespace

Real elementary::exp(Real x) { return Exponential::get(x).getValue(); }

Real elementary::exp2(Real x) {
  x = limit(x, kLargestPower);
  Real exponent = x.round();
  return Exponential{expm1NearZero((x - exponent) * ln2), exponent}.getValue();
}

Real elementary::expm1(Real x) {
  Exponential parts = Exponential::get(x);
  Real power = x.like(1).scale(parts.exponent);
  return parts.fraction.fma(power, power - 1)
      .unless(x > 40, parts.getValue())
      .unless(x == 0, x);
}

Real elementary::cosh(Real x) {
  Real half = Exponential::get(x.abs()).getHalf();
  return half + x.like(0.25) / half;
}

Real elementary::sinh(Real x) {
  Real t = expm1(x.abs());
  return ((t + t / (t + 1)) * 0.5)
      .unless(x.abs() > 22, Exponential::get(x.abs()).getHalf())
      .withSignOf(x);
}

Real elementary::tanh(Real x) {
  Real t = expm1(limit(x, 22).abs() * 2);
  return (t / (t + 2)).withSignOf(x);
}

//===----------------------------------------------------------------------===//
// Logarithms and powers
//===----------------------------------------------------------------------===//

/// `combine(log(m), e)`, where `x = m * 2^e` and `m` is within a factor of
/// sqrt(2) of 1.
static Real takeLogarithm(Real x, function_ref<Real(Real, Real)> combine) {
  auto [fraction, exponent] = x.split();
  Int isLow = fraction < sqrt2 / 2;
  Real f = fraction.unless(isLow, fraction * 2) - 1;
  // log(1 + f) = 2 atanh(s) = 2s + s * rest, and 2s = f - s * f.
  Real s = f / (f + 2), z = s * s;
  Real rest = z * sumSeries(z, 11, [](int n) { return 2.0 / (2 * n + 3); });
  return combine(s.fma(rest - f, f), exponent.unless(isLow, exponent - 1))
      .unless(x == INFINITY, x)
      .unless(x == 0, -INFINITY)
      .unless(x < 0, NAN);
}

Real elementary::log(Real x) {
  return takeLogarithm(
      x, [](Real log, Real e) { return e.fma(ln2, e.fma(kLn2Rest, log)); });
}

Real elementary::log2(Real x) {
  return takeLogarithm(x, [](Real log, Real e) { return log.fma(log2e, e); });
}

Real elementary::log10(Real x) {
  constexpr double kLog10Of2 = 0x1.34413509f79ffp-2;
  return takeLogarithm(
      x, [](Real log, Real e) { return e.fma(kLog10Of2, log * log10e); });
}

Real elementary::log1p(Real x) {
  Real sum = x + 1;
  // To first order, this makes up for the rounding of the sum.
  Real lost = (x - (sum - 1)) / sum;
  return takeLogarithm(sum,
                       [&](Real log, Real e) {
                         return e.fma(ln2, log + e.fma(kLn2Rest, lost));
                       })
      .unless(x == 0, x);
}

/// From here on, 1 is lost beside a square.
static constexpr double kHuge = 0x1p28;

Real elementary::asinh(Real x) {
  Real a = x.abs(), square = a * a;
  Int isHuge = a > kHuge;
  Real log =
      log1p((a + square / ((square + 1).sqrt() + 1)).unless(isHuge, a - 1));
  return log.unless(isHuge, log + ln2).withSignOf(x);
}

Real elementary::acosh(Real x) {
  Real t = x - 1;
  Int isHuge = x > kHuge;
  Real log = log1p((t + t.fma(t, t * 2).sqrt()).unless(isHuge, t));
  return log.unless(isHuge, log + ln2).unless(x < 1, NAN);
}

Real elementary::atanh(Real x) {
  Real a = x.abs();
  return (log1p(a * 2 / (-a + 1)) * 0.5).withSignOf(x);
}

Real elementary::cbrt(Real x) {
  Real a = x.abs(), root = exp2(log2(a) * (1.0 / 3));
  // One step of Newton's method.
  root = (a / (root * root) - root).fma(1.0 / 3, root);
  return root.withSignOf(x).unless((x == 0) | x.isInfinite(), x);
}

Real elementary::pow(Real x, Real y) {
  Int isWhole = y.round() == y;
  Int isOdd = isWhole & ((y * 0.5).round() != y * 0.5);
  Real power = exp2(y * log2(x.abs()));
  power = power.unless((x.abs() == 1) & y.isInfinite(), 1);
  return power.unless(isOdd, power.withSignOf(x))
      .unless((x < 0) & ~x.isInfinite() & ~isWhole, NAN)
      .unless((x == 1) | (y == 0), 1);
}

//===----------------------------------------------------------------------===//
// Angles
//===----------------------------------------------------------------------===//

Real elementary::atan2(Real y, Real x) {
  Int isSteep = y.abs() > x.abs();
  Real low = y.abs().unless(isSteep, x.abs());
  Real high = x.abs().unless(isSteep, y.abs());
  Real slope = (low / high).unless(low == high, 1).unless(high == 0, low);
  // atan(q) = pi / 4 + atan((q - 1) / (q + 1)).
  Int isTurned = slope > 0.5;
  Real t = slope.unless(isTurned, (slope - 1) / (slope + 1)), z = t * t;
  Real rest = sumSeries(
      z, 26, [](int n) { return (n % 2 ? 1.0 : -1.0) / (2 * n + 3); });
  Real angle = (t * z).fma(rest, t);
  angle = angle.unless(isTurned, angle + pi / 4);
  angle = angle.unless(isSteep, -angle + pi / 2);
  return angle.unless(x.hasSignBit(), -angle + pi).withSignOf(y);
}

Real elementary::atan(Real x) { return atan2(x, x.like(1)); }

static Real getOtherLeg(Real x) { return (-x).fma(x, 1).sqrt(); }

Real elementary::asin(Real x) { return atan2(x, getOtherLeg(x)); }

Real elementary::acos(Real x) { return atan2(getOtherLeg(x), x); }

/// `x` less the nearest multiple of 4, which is exact.
static Real dropTurns(Real x) { return (x * 0.25).round().fma(-4, x); }

/// The sine of `x` plus some quarter turns, by Payne and Hanek's reduction.
static Real getSine(Real x, int quarterTurns) {
  // The bits of 2 / pi, 28 at a time, so that products with an f32 are exact.
  constexpr uint32_t kDigits[] = {0xA2F9836, 0xE4E4415, 0x29FC275, 0x7D1F534,
                                  0xDDC0DB6, 0x295993C, 0x439041F};
  Real quadrant = x.like(quarterTurns), fraction = x.like(0);
  for (auto [index, digit] : llvm::enumerate(kDigits)) {
    Real part = dropTurns(x * std::ldexp(digit, -28 * int(index + 1)));
    Real whole = (fraction + part).round();
    fraction = fraction + (part - whole);
    quadrant = quadrant + whole;
  }
  quadrant = dropTurns(quadrant);

  Real angle = fraction * (pi / 2), z = -(angle * angle);
  Real sine = angle * sumSeries(z, 7, [](int n) {
                return 1 / getFactorial(2 * n + 1);
              });
  Real cosine = sumSeries(z, 7, [](int n) { return 1 / getFactorial(2 * n); });
  return sine.unless(quadrant.abs() == 2, -sine)
      .unless(quadrant.abs() == 1, cosine * quadrant);
}

Real elementary::sin(Real x) { return getSine(x, 0).unless(x == 0, x); }

Real elementary::cos(Real x) { return getSine(x, 1); }

Real elementary::tan(Real x) { return sin(x) / cos(x); }

//===----------------------------------------------------------------------===//
// The error function
//===----------------------------------------------------------------------===//

/// Where the series hands over to the continued fraction.
static constexpr double kErfBorder = 2;

static Real erfNearZero(Real x) {
  return x * sumSeries(-(x * x), 26, [](int n) {
           return 2 * inv_sqrtpi / (getFactorial(n) * (2 * n + 1));
         });
}

/// `erfc(|x|)`, by Laplace's continued fraction, summed from its tail as one
/// numerator over one denominator.
static Real erfcFarOut(Real x) {
  x = limit(x, 30).abs();
  Real numerator = x, denominator = x.like(1);
  for (int n = 24; n > 0; --n)
    denominator =
        std::exchange(numerator, numerator.fma(x, denominator * (n / 2.0)));
  return elementary::exp(-(x * x)) * inv_sqrtpi * denominator / numerator;
}

Real elementary::erf(Real x) {
  return (-erfcFarOut(x) + 1)
      .withSignOf(x)
      .unless(x.abs() < kErfBorder, erfNearZero(x));
}

Real elementary::erfc(Real x) {
  Real tail = erfcFarOut(x);
  return tail.unless(x < 0, -tail + 2)
      .unless(x.abs() < kErfBorder, -erfNearZero(x) + 1);
}
