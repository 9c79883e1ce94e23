//===- Arguments.cpp - Kernel arguments from text -------------------------===//

#include "Runtime/Arguments.h"

#include "ElementType.h"
#include "Support/Error.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"

using namespace llvm;
using namespace mlir::pto;

Array *mlir::pto::getArray(const OwnedArgument &argument) {
  const auto *array = std::get_if<std::shared_ptr<Array>>(&argument);
  return array ? array->get() : nullptr;
}

KernelArgument mlir::pto::borrow(const OwnedArgument &argument) {
  if (Array *array = getArray(argument))
    return Buffer{array->getBytes().data(), array->getBytes().size()};
  if (const auto *value = std::get_if<ScalarBytes>(&argument))
    return *value;
  return Buffer{};
}

static StringRef getElementName(const Parameter &parameter) {
  StringRef name = parameter.typeName;
  if (name.consume_front("!pto.ptr<"))
    name = name.take_until([](char c) { return c == ',' || c == '>'; });
  return name;
}

std::optional<ElementType>
mlir::pto::getElementType(const Parameter &parameter) {
  return parseElementType(getElementName(parameter));
}

/// Whether the parameter leaves it to an array how its integers read.
static bool isSignless(const Parameter &parameter) {
  return !getElementType(parameter) ||
         getElementName(parameter).starts_with("i");
}

static ScalarBytes toBytes(const APInt &bits, unsigned size) {
  ScalarBytes bytes;
  for (uint64_t word = bits.getZExtValue(); bytes.size() < size; word >>= 8)
    bytes.push_back(word & 0xFF);
  return bytes;
}

static bool isNumber(StringRef text) {
  double number = 0;
  return to_float(text, number) && !text.empty();
}

static Expected<ScalarBytes> parseFloat(StringRef text,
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

static Expected<ScalarBytes> parseInteger(StringRef text,
                                          const ElementInfo &info) {
  unsigned width = info.type == ElementType::I1 ? 1 : info.bytes * 8;
  if (width == 1 && (text == "true" || text == "false"))
    return ScalarBytes{text == "true"};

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

Expected<ScalarBytes> mlir::pto::parseScalar(StringRef text, ElementType type) {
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

Expected<ScalarBytes> mlir::pto::makeScalar(StringRef text,
                                            const Parameter &parameter) {
  std::optional<ElementType> type = getElementType(parameter);
  auto [prefix, number] = text.split(':');
  if (std::optional<ElementType> stated = parseElementType(prefix)) {
    if (type && type != stated)
      return makeError("the kernel takes {0} here, not {1}", parameter.typeName,
                       prefix);
    return parseScalar(number, *stated);
  }
  if (text.ends_with(".npy") ||
      is_contained({"zeros", "random", "same"}, prefix))
    return makeError("the kernel takes a number here, not an array");
  if (type)
    return parseScalar(text, *type);
  Expected<ElementType> guessed = guessScalarType(text, parameter.size);
  if (!guessed)
    return guessed.takeError();
  return parseScalar(text, *guessed);
}

Error mlir::pto::checkElementType(StringRef typeName,
                                  const Parameter &parameter) {
  std::optional<ElementType> given = parseElementType(typeName);
  if (!given)
    return makeError("the array holds {0}, which no kernel takes", typeName);
  std::optional<ElementType> wanted = getElementType(parameter);
  if (!wanted || canStandFor(*given, *wanted))
    return Error::success();
  const ElementInfo &info = getInfo(*wanted);
  std::string bits;
  if (info.isStoredAsBits())
    bits = formatv(", or its bits as uint{0}", info.bytes * 8);
  return makeError("the array holds {0}, but the kernel takes {1} ({2}{3})",
                   typeName, getElementName(parameter), info.numpyName, bits);
}

static Expected<Array> parseArray(StringRef text, const Parameter &parameter,
                                  uint64_t seed) {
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

Expected<OwnedArgument> mlir::pto::shareArray(ArrayRef<OwnedArgument> earlier,
                                              uint64_t index,
                                              const Parameter &parameter) {
  if (parameter.kind == Parameter::Kind::Value)
    return makeError("the kernel takes a number here, not an array");
  Array *array = index < earlier.size() ? getArray(earlier[index]) : nullptr;
  if (!array)
    return makeError("argument {0} is not an array that comes before this one",
                     index);
  // The array keeps the type of its first argument.
  std::optional<ElementType> type = getElementType(parameter);
  if (type && getByteSize(*type) != getByteSize(array->getType()))
    return makeError("argument {0} holds {1}, whose size is not that of {2}",
                     index, getName(array->getType()), getName(*type));
  return earlier[index];
}

Expected<OwnedArgument>
mlir::pto::makeArgument(StringRef text, const Parameter &parameter,
                        uint64_t seed, ArrayRef<OwnedArgument> earlier) {
  OwnedArgument argument;
  if (parameter.kind == Parameter::Kind::Value) {
    if (Error error = makeScalar(text, parameter).moveInto(argument))
      return error;
  } else if (text.consume_front("same:")) {
    uint64_t index = 0;
    if (text.getAsInteger(10, index))
      return makeError("'{0}' is not an argument's index, as in same:0", text);
    return shareArray(earlier, index, parameter);
  } else if (text != "null") {
    Expected<Array> array = parseArray(text, parameter, seed);
    if (!array)
      return array.takeError();
    argument = std::make_shared<Array>(std::move(*array));
  }
  if (Error error = bindArgument(argument, parameter))
    return error;
  return argument;
}

Error mlir::pto::bindArgument(OwnedArgument &argument,
                              const Parameter &parameter) {
  auto *value = std::get_if<ScalarBytes>(&argument);
  if (parameter.kind == Parameter::Kind::Value) {
    if (!value)
      return makeError("the kernel takes a number here, not an array");
    if (value->size() != parameter.size)
      return makeError("the kernel takes {0} bytes here, not {1}",
                       parameter.size, value->size());
    return Error::success();
  }
  if (value)
    return makeError("the kernel takes an array here, not a number");

  Array *array = getArray(argument);
  std::optional<ElementType> type = getElementType(parameter);
  if (!array || !type)
    return Error::success();
  ElementType given = array->getType();
  if (Error error = array->reinterpretAs(*type))
    return error;
  if (isSignless(parameter) && getInfo(*type).kind == NumberKind::Signed &&
      getInfo(given).kind == NumberKind::Unsigned)
    return array->reinterpretAs(given);
  return Error::success();
}

Expected<Array> mlir::pto::loadExpected(StringRef path, const Array &actual,
                                        const Parameter &parameter) {
  Expected<Array> expected = Array::loadNpy(path);
  if (!expected)
    return expected;
  const ElementInfo &file = getInfo(expected->getType());
  const ElementInfo &result = getInfo(actual.getType());
  bool holdsBits = result.isInteger()
                       ? file.isInteger() && file.bytes == result.bytes &&
                             isSignless(parameter)
                       : file.isInteger() && file.npyCode == result.npyCode;
  // Any other type is compared by value, such as f32 with a bf16 result.
  if (holdsBits || file.kind == NumberKind::Raw)
    if (Error error = expected->reinterpretAs(actual.getType()))
      return withContext(path, std::move(error));
  return expected;
}
