//===- LaunchFile.cpp - A launch, described in JSON -----------------------===//

#include "Runtime/LaunchFile.h"

#include "ElementType.h"
#include "Support/Error.h"
#include "Support/Input.h"
#include "Support/Nearest.h"

#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/Path.h"

#include <cstring>

using namespace llvm;
using namespace mlir::pto;

namespace {
/// Reads the keys of one JSON object, and keeps the first fault.
class ObjectReader {
public:
  ObjectReader(const json::Value &value, std::string path, std::string &fault)
      : object(value.getAsObject()), path(std::move(path)), fault(fault) {
    if (!object)
      fail("", "must be an object");
  }

  void fail(StringRef key, const Twine &message) {
    if (!fault.empty())
      return;
    std::string place =
        path + (path.empty() || key.empty() ? "" : ".") + key.str();
    fault = ((place.empty() ? "the file" : "'" + place + "'") + " " + message)
                .str();
  }

  /// The value of `key`, unless it is absent or null.
  const json::Value *find(StringLiteral key) {
    known.push_back(key);
    const json::Value *value = object ? object->get(key) : nullptr;
    return value && value->kind() != json::Value::Null ? value : nullptr;
  }

  void require(StringLiteral key) {
    if (!find(key))
      missing.push_back(key);
  }

  /// Sets `result` from `key` if that is present and `convert` accepts it.
  template <typename T, typename Convert>
  void read(StringLiteral key, T &result, StringRef wanted, Convert convert) {
    const json::Value *value = find(key);
    if (!value)
      return;
    if (auto converted = convert(*value))
      result = *converted;
    else
      fail(key,
           formatv("must be {0}, not {1}", wanted,
                   StringRef(formatv("{0}", *value).str()).take_front(60)));
  }

  void readString(StringLiteral key, std::string &result) {
    read(key, result, "a string", std::mem_fn(&json::Value::getAsString));
  }

  /// Other keys are notes for the reader, but one that resembles ours is a
  /// slip that would silently drop a check.
  void finish() {
    if (!object)
      return;
    SmallVector<StringRef> keys(make_first_range(*object));
    sort(keys);
    for (StringRef key : keys)
      if (std::optional<StringRef> nearest = findNearest(key, known))
        if (*nearest != key && !object->get(*nearest))
          fail(key, "is not a key; did you mean '" + *nearest + "'?");
    if (!missing.empty())
      fail(missing.front(), "is missing");
  }

private:
  const json::Object *object;
  std::string path;
  std::string &fault;
  SmallVector<StringRef> known, missing;
};
} // namespace

static std::optional<uint32_t> toCount(const json::Value &value) {
  std::optional<int64_t> number = value.getAsInteger();
  if (!number || !isUInt<32>(*number))
    return std::nullopt;
  return *number;
}

static std::optional<SmallVector<int64_t>> toShape(const json::Value &value) {
  const json::Array *extents = value.getAsArray();
  if (!extents)
    return std::nullopt;
  SmallVector<int64_t> shape;
  for (const json::Value &extent : *extents)
    if (shape.emplace_back(extent.getAsInteger().value_or(-1)) < 0)
      return std::nullopt;
  return shape;
}

static std::optional<Dim3> toDim3(const json::Value &value) {
  ArrayRef<json::Value> extents(value);
  if (const json::Array *array = value.getAsArray())
    extents = {array->data(), array->size()};
  Dim3 result = {1, 1, 1};
  if (extents.empty() || extents.size() > result.size())
    return std::nullopt;
  for (auto [extent, entry] : zip(extents, result)) {
    entry = toCount(extent).value_or(0);
    if (entry == 0)
      return std::nullopt;
  }
  return result;
}

static std::optional<double> toTolerance(const json::Value &value) {
  std::optional<double> number = value.getAsNumber();
  return number >= 0.0 ? number : std::nullopt;
}

static void readScalar(ObjectReader &reader, LaunchFile::Argument &argument) {
  reader.require("type");
  reader.require("value");
  const json::Value *value = reader.find("value");
  if (!value || !argument.type)
    return;
  // A string can hold what JSON cannot, such as an infinity.
  std::string text = value->getAsString() ? value->getAsString()->str()
                                          : formatv("{0}", *value).str();
  Expected<ScalarBytes> bytes = parseScalar(text, *argument.type);
  if (bytes)
    argument.value = *bytes;
  else
    reader.fail("value", "is wrong: " + toString(bytes.takeError()));
}

static void readBuffer(ObjectReader &reader, LaunchFile::Argument &argument) {
  reader.readString("file", argument.file);
  reader.readString("expected", argument.expected);
  reader.read("shape", argument.shape, "a list of extents", toShape);
  reader.read("output", argument.isOutput, "true or false",
              std::mem_fn(&json::Value::getAsBoolean));
  reader.read("rtol", argument.tolerance.relative, "a number from 0",
              toTolerance);
  reader.read("atol", argument.tolerance.absolute, "a number from 0",
              toTolerance);
  reader.read("same_as", argument.sameAs, "an argument's index", toCount);
  if (argument.sameAs && !argument.file.empty())
    reader.fail("same_as", "cannot be used with 'file'");
  if (!argument.sameAs && argument.file.empty() &&
      (!argument.type || !argument.shape))
    reader.require("file");
}

static LaunchFile::Argument readArgument(ObjectReader reader) {
  using Kind = LaunchFile::Argument::Kind;
  LaunchFile::Argument argument;
  reader.require("kind");
  reader.read("kind", argument.kind, "\"buffer\", \"scalar\" or \"null\"",
              [](const json::Value &value) {
                return StringSwitch<std::optional<Kind>>(
                           value.getAsString().value_or(""))
                    .Case("buffer", Kind::Buffer)
                    .Case("scalar", Kind::Scalar)
                    .Case("null", Kind::Null)
                    .Default(std::nullopt);
              });
  reader.readString("name", argument.name);
  reader.read("type", argument.type, "an element type such as \"f32\"",
              [](const json::Value &value) {
                return parseElementType(value.getAsString().value_or(""));
              });
  reader.read("offset", argument.offset, "a number of bytes", toCount);
  reader.read("size", argument.size, "a number of bytes", toCount);
  if (argument.kind == Kind::Scalar)
    readScalar(reader, argument);
  if (argument.kind == Kind::Buffer)
    readBuffer(reader, argument);
  reader.finish();
  return argument;
}

static void readChecks(ObjectReader &reader, std::vector<Check> &checks) {
  const json::Value *value = reader.find("no_check");
  if (!value)
    return;
  if (!value->getAsArray())
    return reader.fail("no_check", "must be a list");
  for (const json::Value &name : *value->getAsArray())
    if (Error error = parseCheck(name.getAsString().value_or(""))
                          .moveInto(checks.emplace_back()))
      reader.fail("no_check", "is wrong: " + toString(std::move(error)));
}

Expected<LaunchFile> mlir::pto::parseLaunchFile(StringRef bytes,
                                                StringRef name) {
  std::string text = decodeText(bytes);
  if (std::optional<TextFault> fault = checkText(text))
    return makeError("{0}:{1}:{2}: {3}", name, fault->line, fault->column,
                     fault->message);
  Expected<json::Value> root = json::parse(text);
  if (!root)
    return withContext(name + ": invalid JSON", root.takeError());

  LaunchFile launch;
  std::string fault;
  ObjectReader reader(*root, "", fault);
  reader.readString("code_object", launch.codeObject);
  reader.readString("kernel", launch.kernel);
  reader.readString("target", launch.target);
  StringRef extents = "one to three positive extents";
  reader.require("grid");
  reader.read("grid", launch.grid, extents, toDim3);
  reader.read("workgroup", launch.workgroup, extents, toDim3);
  reader.read("dynamic_lds_bytes", launch.dynamicLdsBytes, "a number of bytes",
              toCount);
  readChecks(reader, launch.disabledChecks);
  reader.require("args");
  if (const json::Value *arguments = reader.find("args")) {
    if (!arguments->getAsArray())
      reader.fail("args", "must be a list");
    else
      for (auto [index, argument] : enumerate(*arguments->getAsArray()))
        launch.arguments.push_back(readArgument(
            ObjectReader(argument, formatv("args[{0}]", index), fault)));
  }
  reader.finish();
  if (!fault.empty())
    return makeError("{0}: {1}", name, fault);
  return launch;
}

std::string mlir::pto::resolvePath(StringRef folder, StringRef path) {
  SmallString<128> result(sys::path::is_absolute(path) ? "" : folder);
  sys::path::append(result, path);
  return std::string(result);
}

static Expected<Array> makeBuffer(const LaunchFile::Argument &argument,
                                  StringRef folder) {
  if (argument.file.empty()) {
    Expected<Array> array = Array::zeros(*argument.type, *argument.shape);
    if (array && argument.isOutput)
      std::memset(array->getBytes().data(), 0xFF, array->getBytes().size());
    return array;
  }
  std::string path = resolvePath(folder, argument.file);
  Expected<Array> array = Array::loadNpy(path);
  if (!array)
    return array;
  if (argument.type)
    if (Error error = array->reinterpretAs(*argument.type))
      return withContext(path, std::move(error));
  if (argument.shape && array->getShape() != ArrayRef(*argument.shape))
    return makeError(
        "{0} holds {1}, but 'shape' is [{2}]", path, array->describe(),
        make_range(argument.shape->begin(), argument.shape->end()));
  return array;
}

Expected<OwnedArgument>
mlir::pto::makeArgument(const LaunchFile::Argument &argument,
                        const Parameter &parameter, StringRef folder,
                        ArrayRef<OwnedArgument> earlier) {
  if (argument.offset.value_or(parameter.offset) != parameter.offset ||
      argument.size.value_or(parameter.size) != parameter.size)
    return makeError("'offset' and 'size' disagree with the code object, which "
                     "has {0} and {1}",
                     parameter.offset, parameter.size);

  if (argument.sameAs)
    return shareArray(earlier, *argument.sameAs, parameter);

  OwnedArgument result;
  if (argument.kind == LaunchFile::Argument::Kind::Buffer) {
    Expected<Array> array = makeBuffer(argument, folder);
    if (!array)
      return array.takeError();
    result = std::make_shared<Array>(std::move(*array));
  } else if (argument.kind == LaunchFile::Argument::Kind::Scalar) {
    std::optional<ElementType> wanted = getElementType(parameter);
    if (wanted && wanted != argument.type &&
        (getInfo(*wanted).kind == NumberKind::Float ||
         getInfo(*argument.type).kind == NumberKind::Float))
      return makeError("the kernel takes {0} here, not {1}", parameter.typeName,
                       getName(*argument.type));
    result = argument.value;
  }
  if (Error error = bindArgument(result, parameter))
    return error;
  return result;
}
