//===- SmallFloatTest.cpp - The fast conversions against APFloat ----------===//

#include "Emulator/Isa/SmallFloat.h"

#include "llvm/ADT/APFloat.h"

#include <cmath>
#include <gtest/gtest.h>

using namespace mlir::pto::emu;
using llvm::APFloat;

namespace {
using Format = std::pair<FloatFormat, APFloat::Semantics>;

class SmallFloatTest : public testing::TestWithParam<Format> {
protected:
  APFloat fromCode(uint32_t code) const {
    return {semantics, llvm::APInt(format.width(), code)};
  }
  void expectEncoding(double value, Rounding rounding = Rounding::NearestEven) {
    APFloat expected(value);
    bool losesInfo;
    expected.convert(semantics,
                     rounding == Rounding::TowardZero
                         ? APFloat::rmTowardZero
                         : APFloat::rmNearestTiesToEven,
                     &losesInfo);
    APFloat actual = fromCode(encodeFloat(format, value, rounding));
    ASSERT_TRUE(expected.isNaN() ? actual.isNaN()
                                 : actual.bitwiseIsEqual(expected))
        << value;
  }

  FloatFormat format = GetParam().first;
  const llvm::fltSemantics &semantics =
      APFloat::EnumToSemantics(GetParam().second);
};
} // namespace

TEST_P(SmallFloatTest, DecodesEveryCode) {
  for (uint32_t code = 0; code < 2 * format.signBit(); ++code) {
    APFloat actual(decodeFloat(format, code));
    APFloat expected(fromCode(code).convertToFloat());
    ASSERT_TRUE(expected.isNaN() ? actual.isNaN()
                                 : actual.bitwiseIsEqual(expected))
        << code;
  }
}

TEST_P(SmallFloatTest, RoundsAtAndAroundEveryTie) {
  for (uint32_t code = 1; code <= format.largestFinite(); ++code) {
    double high = decodeFloat(format, code);
    double half = (high - decodeFloat(format, code - 1)) / 2;
    for (double tie : {high, high - half, high + half}) {
      for (double value :
           {std::nextafter(tie, 0), tie, std::nextafter(tie, INFINITY)}) {
        expectEncoding(value);
        expectEncoding(-value);
        expectEncoding(value, Rounding::TowardZero);
      }
    }
  }
}

TEST_P(SmallFloatTest, EncodesExtremes) {
  for (double value : {0.0, -0.0, 5e-324, -1e-300, 1e300, -1e300})
    expectEncoding(value);
  if (format.specials != FloatFormat::Finite)
    for (double value : {INFINITY, -INFINITY, NAN})
      expectEncoding(value);
}

INSTANTIATE_TEST_SUITE_P(
    AllFormats, SmallFloatTest,
    testing::Values(Format{kF16, APFloat::S_IEEEhalf},
                    Format{kBF16, APFloat::S_BFloat},
                    Format{kE4M3, APFloat::S_Float8E4M3FN},
                    Format{kE5M2, APFloat::S_Float8E5M2},
                    Format{kE4M3Fnuz, APFloat::S_Float8E4M3FNUZ},
                    Format{kE5M2Fnuz, APFloat::S_Float8E5M2FNUZ},
                    Format{kE2M3, APFloat::S_Float6E2M3FN},
                    Format{kE3M2, APFloat::S_Float6E3M2FN},
                    Format{kE2M1, APFloat::S_Float4E2M1FN}),
    [](const auto &info) { return std::to_string(info.index); });
