//===- Arguments.cpp - Kernel arguments from text -------------------------===//

#include "Runtime/Arguments.h"

#include "ElementType.h"
#include "Support/Error.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"

using namespace llvm;
using namespace mlir::pto;

emu::Argument mlir::pto::borrow(OwnedArgument &argument) {
  if (auto *array = std::get_if<Array>(&argument))
    return emu::Buffer{array->getBytes().data(), array->getBytes().size()};
  if (auto *value = std::get_if<emu::Value>(&argument))
    return *value;
  return emu::Buffer{};
}

std::optional<ElementType>
mlir::pto::getElementType(const emu::Parameter &parameter) {
  StringRef name = parameter.typeName;
  if (name.consume_front("!pto.ptr<"))
    name = name.take_until([](char c) { return c == ',' || c == '>'; });
  return parseElementType(name);
}

static emu::Value toBytes(const APInt &bits, unsigned size) {
  emu::Value bytes;
  for (uint64_t word = bits.getZExtValue(); bytes.size() < size; word >>= 8)
    bytes.push_back(word & 0xFF);
  return bytes;
}

static bool isNumber(StringRef text) {
  double number = 0;
  return to_float(text, number) && !text.empty();
}

static Expected<emu::Value> parseFloat(StringRef text,
                                       const ElementInfo &info) {
  APFloat value(APFloat::IEEEdouble());
  Expected<APFloat::opStatus> parsed =
      value.convertFromString(text, RoundingMode::NearestTiesToEven);
  if (errorToBool(parsed.takeError()) || !isNumber(text))
    return makeError("'{0}' is not a number", text);
  if (APFloat::semanticsSizeInBits(info.getSemantics()) < 16)
    return makeError("a scalar of {0} cannot be given; pass an f32", info.name);
  bool losesInfo = false;
  APFloat::opStatus converted = value.convert(
      info.getSemantics(), RoundingMode::NearestTiesToEven, &losesInfo);
  if ((*parsed | converted) & APFloat::opOverflow)
    return makeError("{0} is too large for {1}", text, info.name);
  return toBytes(value.bitcastToAPInt(), info.bytes);
}

static Expected<emu::Value> parseInteger(StringRef text,
                                         const ElementInfo &info) {
  unsigned width = info.type == ElementType::I1 ? 1 : info.bytes * 8;
  if (width == 1 && (text == "true" || text == "false"))
    return emu::Value{text == "true"};

  StringRef digits = text;
  bool negative = digits.consume_front("-");
  if (!negative)
    digits.consume_front("+");
  // Hexadecimal gives the bits, whatever the sign. A leading 0 is not octal.
  bool givesBits = digits.consume_front_insensitive("0x");
  APInt value;
  if (digits.getAsInteger(givesBits ? 16 : 10, value))
    return makeError("'{0}' is not an integer, which {1} needs", text,
                     info.name);
  value = value.zext(std::max(value.getBitWidth(), width) + 1);
  if (negative)
    value.negate();

  bool isSigned = info.kind == NumberKind::Signed && (negative || !givesBits);
  if (isSigned ? !value.isSignedIntN(width)
               : value.isNegative() || !value.isIntN(width))
    return makeError("{0} does not fit in {1}, which holds {2} to {3}", text,
                     info.name, isSigned ? minIntN(width) : 0,
                     isSigned ? uint64_t(maxIntN(width)) : maxUIntN(width));
  return toBytes(value.trunc(width), info.bytes);
}

Expected<emu::Value> mlir::pto::parseScalar(StringRef text, ElementType type) {
  const ElementInfo &info = getInfo(type);
  return info.kind == NumberKind::Float ? parseFloat(text.trim(), info)
                                        : parseInteger(text.trim(), info);
}

/// Makes an array from a description such as `64x64xbf16`.
static Expected<Array> makeArray(StringRef text, std::optional<uint64_t> seed) {
  SmallVector<int64_t> shape;
  StringRef rest = text;
  while (!rest.empty() && (isDigit(rest.front()) || rest.front() == '-')) {
    if (rest.consumeInteger(10, shape.emplace_back()))
      return makeError("an extent of '{0}' is not a 64-bit integer", text);
    if (shape.back() <= 0)
      return makeError("the extent {0} is not positive", shape.back());
    if (!rest.consume_front("x"))
      break;
  }
  std::optional<ElementType> type = parseElementType(rest);
  if (!type || shape.empty())
    return makeError("'{0}' is not a shape and an element type, as in "
                     "64x64xbf16",
                     text);
  if (rest.equals_insensitive("f4E2M1FN")) {
    if (shape.back() % 2 != 0)
      return makeError("4-bit floats come in pairs, so the last extent must be "
                       "even, not {0}",
                       shape.back());
    shape.back() /= 2;
  }
  return seed ? Array::random(*type, shape, *seed) : Array::zeros(*type, shape);
}

/// The type of a number for a parameter of which only the size is known.
static Expected<ElementType> guessScalarType(StringRef text, unsigned size) {
  StringRef digits = text.ltrim("+-");
  bool isInteger =
      digits.starts_with_insensitive("0x") || all_of(digits, isDigit);
  NumberKind kind = !isInteger              ? NumberKind::Float
                    : text.starts_with("-") ? NumberKind::Signed
                                            : NumberKind::Unsigned;
  for (const ElementInfo &info : getElementInfos())
    if (info.kind == kind && info.bytes == size && info.type != ElementType::I1)
      return info.type;
  return makeError("a number cannot fill a parameter of {0} bytes", size);
}

static Expected<emu::Value> makeScalar(StringRef text,
                                       const emu::Parameter &parameter) {
  std::optional<ElementType> type = getElementType(parameter);
  auto [prefix, number] = text.split(':');
  if (std::optional<ElementType> stated = parseElementType(prefix)) {
    if (type && type != stated)
      return makeError("the kernel takes {0} here, not {1}", parameter.typeName,
                       prefix);
    return parseScalar(number, *stated);
  }
  if (text.ends_with(".npy") || prefix == "zeros" || prefix == "random")
    return makeError("the kernel takes a number here, not an array");
  if (type)
    return parseScalar(text, *type);
  Expected<ElementType> guessed = guessScalarType(text, parameter.size);
  if (!guessed)
    return guessed.takeError();
  return parseScalar(text, *guessed);
}

static Expected<OwnedArgument>
parseArgument(StringRef text, const emu::Parameter &parameter, uint64_t seed) {
  if (parameter.kind == emu::Parameter::Kind::Value)
    return makeScalar(text, parameter);
  if (text == "null")
    return OwnedArgument();
  if (text.consume_front("zeros:"))
    return makeArray(text, std::nullopt);
  if (text.consume_front("random:"))
    return makeArray(text, seed);
  if (!text.ends_with(".npy") && !sys::fs::exists(text)) {
    std::optional<ElementType> type = getElementType(parameter);
    return makeError("the kernel takes an array here, but '{0}' is {1}; give a "
                     ".npy file, zeros:64x64x{2} or random:64x64x{2}",
                     text, isNumber(text) ? "a number" : "not a file",
                     getName(type.value_or(ElementType::F32)));
  }
  return Array::loadNpy(text);
}

Expected<OwnedArgument> mlir::pto::makeArgument(StringRef text,
                                                const emu::Parameter &parameter,
                                                uint64_t seed) {
  Expected<OwnedArgument> argument = parseArgument(text, parameter, seed);
  if (!argument)
    return argument;
  if (Error error = bindArgument(*argument, parameter))
    return error;
  return argument;
}

/// Whether `array` is how ml_dtypes saves 4-bit floats: one in each byte.
/// Packed data of some length is all but certain to use a high half as well.
static bool holdsUnpackedFloat4(const Array &array) {
  ArrayRef<uint8_t> bytes = array.getBytes().take_front(1 << 20);
  return array.getType() == ElementType::Raw8 && bytes.size() >= 32 &&
         all_of(bytes, [](uint8_t byte) { return byte < 16; }) &&
         any_of(bytes, [](uint8_t byte) { return byte != 0; });
}

Error mlir::pto::bindArgument(OwnedArgument &argument,
                              const emu::Parameter &parameter) {
  auto *value = std::get_if<emu::Value>(&argument);
  if (parameter.kind == emu::Parameter::Kind::Value) {
    if (!value)
      return makeError("the kernel takes a number here, not an array");
    if (value->size() != parameter.size)
      return makeError("the kernel takes {0} bytes here, not {1}",
                       parameter.size, value->size());
    return Error::success();
  }
  if (value)
    return makeError("the kernel takes an array here, not a number");

  auto *array = std::get_if<Array>(&argument);
  std::optional<ElementType> type = getElementType(parameter);
  if (!array || !type)
    return Error::success();
  if (type == ElementType::F4E2M1x2 && holdsUnpackedFloat4(*array))
    return makeError("the array has one 4-bit float in each byte, but the "
                     "kernel takes pairs; with x = a.view(numpy.uint8), save "
                     "x[..., 0::2] | x[..., 1::2] << 4");
  // A signless pointer leaves it to the array how its integers read.
  ElementType given = array->getType();
  if (Error error = array->reinterpretAs(*type))
    return error;
  if (getInfo(*type).kind == NumberKind::Signed &&
      getInfo(given).kind == NumberKind::Unsigned)
    return array->reinterpretAs(given);
  return Error::success();
}

Expected<Array> mlir::pto::loadExpected(StringRef path, const Array &actual) {
  Expected<Array> expected = Array::loadNpy(path);
  if (!expected)
    return expected;
  // Any other type is compared by value, such as f32 with a bf16 result.
  bool needsType = getInfo(expected->getType()).kind == NumberKind::Raw;
  if (Error error = expected->reinterpretAs(actual.getType())) {
    if (needsType)
      return withContext(path, std::move(error));
    consumeError(std::move(error));
  }
  return expected;
}
