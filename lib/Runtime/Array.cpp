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

/// ml_dtypes saves values of 4 bits one in each byte, as `<V1`. That becomes
/// `|V1` once numpy has loaded and saved them, and then only the unused high
/// halves tell.
static Error checkPacked(ArrayRef<uint8_t> bytes, StringRef fileType,
                         const ElementInfo &wanted) {
  bool isFromMlDtypes = fileType == "<V1";
  bytes = bytes.take_front(1 << 20);
  bool isZero = all_of(bytes, [](uint8_t byte) { return byte == 0; });
  if (any_of(bytes, [](uint8_t byte) { return byte >= 16; }) ||
      (wanted.isInteger() ? isZero || !isFromMlDtypes
                          : isZero && !isFromMlDtypes))
    return Error::success();
  if (wanted.isInteger())
    return makeError("the array has one 4-bit value in each byte, which is not "
                     "{0}; save a.astype(numpy.{1})",
                     wanted.name, wanted.numpyName);
  return makeError("the array has one 4-bit float in each byte, but the kernel "
                   "takes pairs; with x = a.view(numpy.uint8), save "
                   "x[..., 0::2] | x[..., 1::2] << 4, or x if it is packed");
}

Error Array::reinterpretAs(ElementType newType) {
  const ElementInfo &from = getInfo(type), &to = getInfo(newType);
  if (from.kind == NumberKind::Raw && from.bytes == 1 &&
      (newType == ElementType::F4E2M1x2 || to.isInteger()))
    if (Error error = checkPacked(bytes, fileType, to))
      return error;
  if (from.kind == NumberKind::Raw && fileType == "<V1" &&
      newType == ElementType::F8E5M2)
    return makeError("the array holds a type of ml_dtypes other than "
                     "float8_e5m2, which would be saved as '<f1'");
  if (canStandFor(type, newType)) {
    type = newType;
    return Error::success();
  }
  std::string wanted =
      to.isStoredAsBits()
          ? formatv("uint{0} or V{1}", to.bytes * 8, to.bytes).str()
          : to.numpyName.str();
  return makeError("the array holds {0}, not {1} (in a .npy file, {2})",
                   from.name, to.name, wanted);
}

uint64_t Array::getNumValues() const {
  return type == ElementType::F4E2M1x2 ? bytes.size() * 2
                                       : bytes.size() / getByteSize(type);
}

static_assert(std::numeric_limits<long double>::digits >= 64,
              "comparisons need every 64-bit integer to be exact");

static long double getExactValue(const Array &array, uint64_t index) {
  ElementType type = array.getType();
  ArrayRef<uint8_t> bytes = array.getBytes();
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
    return SignExtend64(bits, width);
  if (info.kind != NumberKind::Float)
    return bits;
  if (type == ElementType::F32)
    return std::bit_cast<float>(uint32_t(bits));
  if (type == ElementType::BF16)
    return std::bit_cast<float>(uint32_t(bits << 16));
  // Widened, a NaN without a mantissa would become an infinity.
  APFloat value(info.getSemantics(), APInt(width, bits));
  return value.isNaN() ? NAN : value.convertToDouble();
}

double Array::getValue(uint64_t index) const {
  return double(getExactValue(*this, index));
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

static bool isClose(long double actual, long double expected,
                    Tolerance tolerance) {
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

  // Enough to tell any two values of the result's type apart.
  const ElementInfo &info = getInfo(actual.getType());
  int digits = info.isInteger() ? 20 : info.bytes == 8 ? 17 : 9;
  constexpr uint64_t kShown = 5;
  uint64_t differing = 0;
  long double largest = 0;
  std::string examples;
  for (uint64_t i = 0, count = actual.getNumValues(); i < count; ++i) {
    long double got = getExactValue(actual, i),
                wanted = getExactValue(expected, i);
    if (isClose(got, wanted, tolerance))
      continue;
    if (long double difference = std::abs(got - wanted);
        !(difference <= largest))
      largest = std::isnan(largest) ? largest : difference;
    if (++differing <= kShown)
      raw_string_ostream(examples)
          << "\n  at " << describeIndex(actual, i)
          << format(": got %.*Lg, expected %.*Lg", digits, got, digits, wanted);
  }
  if (differing == 0)
    return Error::success();
  return makeError("{0} of {1} values differ, by up to {2} (rtol {3}, atol "
                   "{4}){5}",
                   differing, actual.getNumValues(), format("%Lg", largest),
                   format("%g", tolerance.relative),
                   format("%g", tolerance.absolute), examples);
}
