//===- Array.cpp - Host arrays --------------------------------------------===//

#include "pto/Runtime/Array.h"

#include "ElementType.h"
#include "Support/Error.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Errno.h"

#include <bit>
#include <cmath>
#include <cstring>
#include <random>
#include <sys/mman.h>

using namespace llvm;
using namespace mlir::pto;

static_assert(std::endian::native == std::endian::little,
              "arrays are shared with a little-endian device");

void Array::Unmap::operator()(void *address) const { munmap(address, size); }

Expected<Array> Array::zeros(ElementType type, ArrayRef<int64_t> shape) {
  Expected<uint64_t> size = getArrayBytes(type, shape);
  if (!size)
    return size.takeError();
  // An empty array has an address too, so that it is not a null pointer.
  size_t mapped = std::max<size_t>(*size, 1);
  void *address = mmap(nullptr, mapped, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (address == MAP_FAILED)
    return makeError("cannot allocate {0} bytes: {1}", *size, sys::StrError());
  Array array(type, shape);
  array.mapping = {address, Unmap{mapped}};
  array.bytes = {static_cast<uint8_t *>(address), *size};
  return array;
}

/// Turns `draw`, of 11 random bits, into the bits of an element.
static uint64_t makeRandomElement(const ElementInfo &info, unsigned draw) {
  if (info.type == ElementType::I1)
    return draw % 2;
  if (info.type == ElementType::F8E8M0FNU)
    return 125 + draw % 5;
  if (info.type == ElementType::F4E2M1x2 || info.kind == NumberKind::Raw)
    return draw;
  if (info.kind != NumberKind::Float)
    return int64_t(draw % 16) - (info.kind == NumberKind::Signed ? 8 : 0);
  APFloat value(draw / 1024.0 - 1);
  bool losesInfo = false;
  value.convert(info.getSemantics(), RoundingMode::NearestTiesToEven,
                &losesInfo);
  return value.bitcastToAPInt().getZExtValue();
}

Expected<Array> Array::random(ElementType type, ArrayRef<int64_t> shape,
                              uint64_t seed) {
  constexpr uint64_t kMaxBytes = uint64_t(4) << 30;
  Expected<Array> array = zeros(type, shape);
  if (!array)
    return array;
  if (array->bytes.size() > kMaxBytes)
    return makeError("a random array of {0} is larger than the limit of 4 GiB; "
                     "an array of zeros may be larger",
                     array->describe());

  const ElementInfo &info = getInfo(type);
  std::array<uint64_t, 2048> elements;
  for (auto [draw, element] : enumerate(elements))
    element = makeRandomElement(info, draw);
  std::mt19937_64 generator(seed);
  for (size_t at = 0; at < array->bytes.size(); at += info.bytes)
    std::memcpy(&array->bytes[at], &elements[generator() % elements.size()],
                info.bytes);
  return array;
}

Error Array::reinterpretAs(ElementType newType) {
  const ElementInfo &from = getInfo(type), &to = getInfo(newType);
  auto isInteger = [](const ElementInfo &info) {
    return info.kind == NumberKind::Signed || info.kind == NumberKind::Unsigned;
  };
  bool isStoredAsBits = to.kind == NumberKind::Float && to.npyCode[0] == 'u';
  bool holdsBits = from.kind == NumberKind::Raw ||
                   from.type == ElementType::U8 ||
                   from.type == ElementType::U16;
  if (type == newType || (from.bytes == to.bytes &&
                          ((isInteger(from) && isInteger(to)) ||
                           (holdsBits && (isStoredAsBits || isInteger(to)))))) {
    type = newType;
    return Error::success();
  }
  std::string wanted =
      isStoredAsBits ? formatv("uint{0} or V{1}", to.bytes * 8, to.bytes).str()
                     : to.numpyName.str();
  return makeError("the array holds {0}, not {1} (in a .npy file, {2})",
                   from.name, to.name, wanted);
}

uint64_t Array::getNumValues() const {
  return type == ElementType::F4E2M1x2 ? bytes.size() * 2
                                       : bytes.size() / getByteSize(type);
}

double Array::getValue(uint64_t index) const {
  const ElementInfo &info = getInfo(type);
  uint64_t bits = 0;
  unsigned width = info.bytes * 8;
  if (type == ElementType::F4E2M1x2) {
    bits = (bytes[index / 2] >> (index % 2 * 4)) & 15;
    width = 4;
  } else {
    std::memcpy(&bits, &bytes[index * info.bytes], info.bytes);
  }

  if (info.kind == NumberKind::Signed)
    return double(SignExtend64(bits, width));
  if (info.kind != NumberKind::Float)
    return double(bits);
  if (type == ElementType::F32)
    return std::bit_cast<float>(uint32_t(bits));
  if (type == ElementType::BF16)
    return std::bit_cast<float>(uint32_t(bits << 16));
  return APFloat(info.getSemantics(), APInt(width, bits)).convertToDouble();
}

std::string Array::describe() const {
  std::string text;
  for (int64_t extent : shape)
    text += itostr(extent) + "x";
  return text + getName(type).str();
}

/// Whether the shapes agree. A flat array agrees with any of its size.
static bool haveSameShape(const Array &a, const Array &b) {
  if (a.getNumValues() != b.getNumValues())
    return false;
  // With equal counts the last extent follows, however 4-bit values are packed.
  auto getRows = [](const Array &array) {
    auto extents = filter_to_vector(array.getShape(),
                                    [](int64_t extent) { return extent != 1; });
    if (!extents.empty())
      extents.pop_back();
    return extents;
  };
  auto rowsOfA = getRows(a), rowsOfB = getRows(b);
  return rowsOfA.empty() || rowsOfB.empty() || rowsOfA == rowsOfB;
}

static std::string describeIndex(const Array &array, uint64_t index) {
  SmallVector<int64_t> coordinates(array.getShape());
  if (array.getType() == ElementType::F4E2M1x2 && !coordinates.empty())
    coordinates.back() *= 2;
  for (int64_t &coordinate : reverse(coordinates)) {
    uint64_t extent = coordinate;
    coordinate = int64_t(index % extent);
    index /= extent;
  }
  return formatv("[{0}]", make_range(coordinates.begin(), coordinates.end()));
}

static bool isClose(double actual, double expected, Tolerance tolerance) {
  if (!std::isfinite(actual) || !std::isfinite(expected))
    return actual == expected || (std::isnan(actual) && std::isnan(expected));
  return std::abs(actual - expected) <=
         tolerance.absolute + tolerance.relative * std::abs(expected);
}

Error mlir::pto::compare(const Array &actual, const Array &expected,
                         Tolerance tolerance) {
  if (!haveSameShape(actual, expected))
    return makeError("the result is {0}, but the expected array is {1}",
                     actual.describe(), expected.describe());
  bool sameType = actual.getType() == expected.getType();
  if (sameType && actual.getBytes() == expected.getBytes())
    return Error::success();

  // A double cannot tell all 64-bit integers apart.
  bool compareBits = sameType && getByteSize(actual.getType()) == 8 &&
                     actual.getType() != ElementType::F64 &&
                     tolerance.absolute == 0 && tolerance.relative == 0;
  constexpr uint64_t kShown = 5;
  uint64_t differing = 0;
  double largest = 0;
  std::string examples;
  for (uint64_t i = 0, count = actual.getNumValues(); i < count; ++i) {
    double got = actual.getValue(i), wanted = expected.getValue(i);
    if (compareBits ? actual.getBytes().slice(i * 8, 8) ==
                          expected.getBytes().slice(i * 8, 8)
                    : isClose(got, wanted, tolerance))
      continue;
    if (double difference = std::abs(got - wanted); !(difference <= largest))
      largest = std::isnan(largest) ? largest : difference;
    if (++differing <= kShown)
      raw_string_ostream(examples)
          << "\n  at " << describeIndex(actual, i)
          << format(": got %.9g, expected %.9g", got, wanted);
  }
  if (differing == 0)
    return Error::success();
  return makeError("{0} of {1} values differ, by up to {2} (rtol {3}, atol "
                   "{4}){5}",
                   differing, actual.getNumValues(), format("%g", largest),
                   format("%g", tolerance.relative),
                   format("%g", tolerance.absolute), examples);
}
