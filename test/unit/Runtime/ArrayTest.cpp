//===- ArrayTest.cpp - Arrays, .npy files and arguments -------------------===//

#include "Runtime/Arguments.h"
#include "Runtime/LaunchFile.h"
#include "Support/Input.h"

#include <gmock/gmock.h>

#include <cmath>

using namespace llvm;
using namespace mlir::pto;
using testing::ElementsAre;
using testing::HasSubstr;

template <typename T>
static std::string errorOf(Expected<T> result) {
  return toString(result.takeError());
}

static std::string makeNpy(StringRef header, StringRef data) {
  return std::string("\x93NUMPY\1\0", 8) + char(header.size()) + '\0' +
         header.str() + data.str();
}

static std::vector<double> valuesOf(const Array &array) {
  std::vector<double> values(array.getNumValues());
  for (auto [index, value] : enumerate(values))
    value = array.getValue(index);
  return values;
}

static Array floats(ArrayRef<float> values) {
  Array array =
      cantFail(Array::zeros(ElementType::F32, int64_t(values.size())));
  std::memcpy(array.getBytes().data(), values.data(), array.getBytes().size());
  return array;
}

TEST(Npy, ReadsFortranOrderAndBigEndian) {
  Array array = cantFail(Array::parseNpy(
      makeNpy("{'descr': '>i2', 'fortran_order': True, 'shape': (2L, 3L)}",
              StringRef("\0\1\0\4\0\2\0\5\0\3\1\0", 12))));
  EXPECT_THAT(valuesOf(array), ElementsAre(1, 2, 3, 4, 5, 256));

  std::string saved;
  raw_string_ostream stream(saved);
  array.writeNpy(stream);
  EXPECT_THAT(saved, HasSubstr("'>i2'"));
  EXPECT_EQ(valuesOf(cantFail(Array::parseNpy(saved))), valuesOf(array));
}

TEST(Npy, RefusesEveryTruncation) {
  std::string file = makeNpy(
      "{'descr': '|u1', 'fortran_order': False, 'shape': (3,), }", "abc");
  ASSERT_EQ(errorOf(Array::parseNpy(file)), "");
  for (size_t size = 0; size < file.size(); ++size)
    EXPECT_NE(errorOf(Array::parseNpy(file.substr(0, size))), "") << size;
}

TEST(Npy, RefusesShapesThatOverflow) {
  EXPECT_THAT(errorOf(Array::parseNpy(
                  makeNpy("{'descr': '<f4', 'fortran_order': False, "
                          "'shape': (4611686018427387904, 4)}",
                          ""))),
              HasSubstr("larger than the limit"));
}

TEST(Array, DecodesNarrowFloats) {
  Array array = cantFail(Array::zeros(ElementType::U8, {2}));
  array.getBytes()[0] = 0xF1;
  array.getBytes()[1] = 0x72;
  cantFail(array.reinterpretAs(ElementType::F4E2M1x2));
  EXPECT_THAT(valuesOf(array), ElementsAre(0.5, -6, 1, 6));
  EXPECT_THAT(toString(array.reinterpretAs(ElementType::F8E5M2)),
              HasSubstr("holds f4E2M1x2, not f8E5M2"));
}

TEST(Array, RandomValuesAreFiniteAndFollowTheSeed) {
  for (ElementType type : {ElementType::F16, ElementType::BF16,
                           ElementType::F8E4M3FNUZ, ElementType::F8E8M0FNU}) {
    auto draw = [&](uint64_t seed) {
      return valuesOf(cantFail(Array::random(type, {64, 64}, seed)));
    };
    EXPECT_EQ(draw(1), draw(1));
    EXPECT_NE(draw(1), draw(2));
    EXPECT_TRUE(all_of(draw(1), [](double x) { return std::abs(x) <= 4; }));
  }
}

TEST(Compare, AppliesTolerancesToFiniteValuesOnly) {
  auto differences = [](float got, float wanted, Tolerance tolerance) {
    return toString(compare(floats(got), floats(wanted), tolerance));
  };
  EXPECT_EQ(differences(101, 100, {.relative = 0.01}), "");
  EXPECT_THAT(differences(102, 100, {.relative = 0.01, .absolute = 0.5}),
              HasSubstr("at [0]: got 102, expected 100"));
  EXPECT_EQ(differences(NAN, -NAN, {}), "");
  EXPECT_EQ(differences(0.0F, -0.0F, {}), "");
  EXPECT_NE(differences(NAN, 1, {.absolute = 1e30}), "");
  EXPECT_NE(differences(1, INFINITY, {.relative = 1}), "");
}

TEST(Compare, TellsLargeIntegersAndTransposedShapesApart) {
  Array a = cantFail(Array::zeros(ElementType::I64, {2, 3}));
  Array b = cantFail(Array::zeros(ElementType::I64, {2, 3}));
  a.getBytes()[7] = b.getBytes()[7] = 0x40;
  a.getBytes()[0] = 1;
  EXPECT_THAT(toString(compare(a, b)), HasSubstr("1 of 6 values differ"));
  EXPECT_THAT(
      toString(compare(a, cantFail(Array::zeros(ElementType::I64, {3, 2})))),
      HasSubstr("the result is 2x3xi64"));
}

TEST(Scalar, ReadsWhatFits) {
  using enum ElementType;
  EXPECT_THAT(cantFail(parseScalar("010", I16)), ElementsAre(10, 0));
  EXPECT_THAT(cantFail(parseScalar("-128", I8)), ElementsAre(0x80));
  EXPECT_THAT(cantFail(parseScalar("0xff", I8)), ElementsAre(0xFF));
  EXPECT_THAT(cantFail(parseScalar("255", U8)), ElementsAre(0xFF));
  EXPECT_THAT(cantFail(parseScalar("2", BF16)), ElementsAre(0, 0x40));
  EXPECT_THAT(cantFail(parseScalar("-inf", F16)), ElementsAre(0, 0xFC));
}

TEST(Scalar, RefusesWhatDoesNot) {
  using enum ElementType;
  EXPECT_THAT(errorOf(parseScalar("128", I8)), HasSubstr("-128 to 127"));
  EXPECT_THAT(errorOf(parseScalar("-1", U32)), HasSubstr("does not fit"));
  EXPECT_THAT(errorOf(parseScalar("1e6", F16)), HasSubstr("too large"));
  for (StringRef text : {"1.5", "", "-", "1,000", "12abc"})
    EXPECT_THAT(errorOf(parseScalar(text, I32)), HasSubstr("not an integer"));
  for (StringRef text : {"", ".", "e", "1,5", "1.5f", "1e", "1e+"})
    EXPECT_THAT(errorOf(parseScalar(text, F32)), HasSubstr("not a number"))
        << text.str();
}

TEST(LaunchFile, NamesTheKeyAtFault) {
  auto faultOf = [](const std::string &argument) {
    return errorOf(parseLaunchFile(
        R"({"grid": [2], "args": [{"kind": "null"}, )" + argument + "]}", "f"));
  };
  EXPECT_EQ(faultOf(R"({"kind": "buffer", "file": "a", "note": 1})"), "");
  EXPECT_THAT(
      faultOf(R"({"kind": "buffer", "file": "a", "expectd": "b"})"),
      HasSubstr("'args[1].expectd' is not a key; did you mean 'expected'"));
  EXPECT_THAT(faultOf(R"({"kind": "buffer", "file": "a", "rtol": -1})"),
              HasSubstr("'args[1].rtol' must be a number from 0, not -1"));
  EXPECT_THAT(faultOf(R"({"kind": "scalar", "type": "i8", "value": 300})"),
              HasSubstr("300 does not fit in i8"));
  EXPECT_THAT(faultOf(R"({"kind": "scalar", "value": 3})"),
              HasSubstr("'args[1].type' is missing"));
  EXPECT_THAT(faultOf(std::string(100000, '[')), HasSubstr("nested more than"));
}

TEST(Text, CountsOnlyRealBrackets) {
  std::string text;
  for (int i = 0; i < 1000; ++i)
    text += "\"{\\\"(\" (a) -> b<c> affine_set<(d) : (d <= 0, d >= 0)> // [\n";
  EXPECT_FALSE(checkText(text));
  std::optional<TextFault> fault = checkText(text + std::string(300, '<'));
  ASSERT_TRUE(fault);
  EXPECT_EQ(fault->line, 1001U);
  EXPECT_EQ(fault->column, kMaxNesting + 1);
}

TEST(Text, ExpandsAliases) {
  auto chain = [](int length, int uses) {
    std::string text = "!t0 = i32\n";
    for (int i = 1; i <= length; ++i) {
      text += "!t" + std::to_string(i) + " = tuple<i1";
      for (int use = 0; use < uses; ++use)
        text += ", !t" + std::to_string(i - 1);
      text += ">\n";
    }
    return checkText(text).value_or(TextFault{}).message;
  };
  EXPECT_EQ(chain(100, 1), "");
  EXPECT_THAT(chain(300, 1), HasSubstr("nested more than"));
  EXPECT_THAT(chain(40, 2), HasSubstr("expands to more than"));
}
