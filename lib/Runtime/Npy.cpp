//===- Npy.cpp - Reads and writes numpy's .npy format ---------------------===//

#include "pto/Runtime/Array.h"

#include "ElementType.h"
#include "Support/Error.h"
#include "Support/Input.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/EndianStream.h"
#include "llvm/Support/Errno.h"
#include "llvm/Support/FileSystem.h"

#include <cstring>
#include <sys/mman.h>

using namespace llvm;
using namespace mlir::pto;

static constexpr StringLiteral kMagic = "\x93NUMPY";

namespace {
struct Header {
  std::string descr;
  ElementType type = ElementType::U8;
  bool fortranOrder = false;
  SmallVector<int64_t> shape;
  /// The part of the file that holds the elements.
  StringRef data;
};

/// Reads the Python dictionary that describes the array.
class DictionaryParser {
public:
  explicit DictionaryParser(StringRef text) : text(text), rest(text) {}

  Error parse(Header &header) {
    bool hasOrder = false, hasShape = false;
    if (!consume("{"))
      return expected("'{'");
    while (!consume("}")) {
      std::string key;
      if (!parseString(key) || !consume(":"))
        return expected("a key");
      if (key == "descr") {
        if (consume("["))
          return makeError("the array has a structured type; save one field");
        if (!parseString(header.descr))
          return expected("a type");
      } else if (key == "fortran_order") {
        header.fortranOrder = consume("True");
        hasOrder = header.fortranOrder || consume("False");
        if (!hasOrder)
          return expected("True or False");
      } else if (key == "shape") {
        hasShape = parseShape(header.shape);
        if (!hasShape)
          return expected("a tuple of extents");
      } else {
        return expected("'descr', 'fortran_order' or 'shape' before it");
      }
      consume(",");
    }
    if (header.descr.empty() || !hasOrder || !hasShape)
      return makeError("the .npy header lacks one of 'descr', 'fortran_order' "
                       "and 'shape'");
    return Error::success();
  }

private:
  bool consume(StringRef token) {
    rest = rest.ltrim();
    return rest.consume_front(token);
  }

  bool parseString(std::string &result) {
    for (StringRef quote : {"'", "\""}) {
      if (!consume(quote))
        continue;
      result = rest.take_front(rest.find(quote));
      rest = rest.drop_front(result.size());
      return rest.consume_front(quote) && all_of(result, isPrint);
    }
    return false;
  }

  bool parseShape(SmallVectorImpl<int64_t> &shape) {
    shape.clear();
    if (!consume("("))
      return false;
    while (!consume(")")) {
      if (rest.consumeInteger(10, shape.emplace_back()))
        return false;
      // Python 2 marked long integers.
      consume("L");
      if (!consume(",") && !rest.starts_with(")"))
        return false;
    }
    return true;
  }

  Error expected(StringRef what) const {
    return makeError(
        "the .npy header is damaged at character {0}: expected {1}",
        text.size() - rest.size(), what);
  }

  StringRef text, rest;
};
} // namespace

static std::optional<ElementType> parseDescr(StringRef descr) {
  StringRef code = descr.ltrim("<>|=");
  // ml_dtypes saves float8_e5m2 so, and its other types as V1 and V2.
  if (code == "f1")
    return ElementType::F8E5M2;
  for (const ElementInfo &info : getElementInfos())
    if (code == info.npyCode || code == info.numpyName)
      return info.type;
  return std::nullopt;
}

static Expected<Header> parseHeader(StringRef file) {
  if (file.starts_with("PK"))
    return makeError("this is a zip archive, such as numpy.savez and "
                     "torch.save write; save the array with numpy.save");
  if (!file.consume_front(kMagic))
    return makeError("this is not a .npy file");
  if (file.size() < 6)
    return makeError("the file ends within its header");
  unsigned version = uint8_t(file[0]);
  if (version < 1 || version > 3)
    return makeError(".npy version {0} is unknown; 1 to 3 are supported",
                     version);
  size_t length = version == 1 ? support::endian::read16le(file.data() + 2)
                               : support::endian::read32le(file.data() + 2);
  file = file.drop_front(version == 1 ? 4 : 6);
  if (file.size() < length)
    return makeError("the file ends within its header");

  Header header;
  if (Error error = DictionaryParser(file.take_front(length)).parse(header))
    return error;
  std::optional<ElementType> type = parseDescr(header.descr);
  if (!type)
    return makeError("the numpy type '{0}' is not supported; use an integer or "
                     "a real floating-point type of at most 8 bytes",
                     header.descr);
  header.type = *type;
  header.data = file.drop_front(length);

  Expected<uint64_t> size = getArrayBytes(header.type, header.shape);
  if (!size)
    return size.takeError();
  if (header.data.size() != *size)
    return makeError("the header promises {0} bytes of data, but the file "
                     "holds {1}{2}",
                     *size, header.data.size(),
                     header.data.size() < *size ? "; it is truncated" : "");
  return header;
}

static bool isBigEndian(StringRef descr) { return descr.starts_with(">"); }

static void swapBytes(MutableArrayRef<uint8_t> bytes, unsigned elementSize) {
  for (size_t at = 0; at < bytes.size(); at += elementSize)
    std::reverse(bytes.begin() + at, bytes.begin() + at + elementSize);
}

/// Copies column-major `source` to row-major `target`.
static void copyTransposed(StringRef source, MutableArrayRef<uint8_t> target,
                           ArrayRef<int64_t> shape, size_t elementSize) {
  if (target.empty())
    return;
  SmallVector<size_t> strides, index(shape.size());
  for (size_t stride = elementSize; int64_t extent : shape)
    strides.push_back(std::exchange(stride, stride * extent));

  size_t from = 0;
  for (size_t to = 0; to < target.size(); to += elementSize) {
    std::memcpy(&target[to], source.data() + from, elementSize);
    for (size_t axis = shape.size(); axis-- > 0;) {
      from += strides[axis];
      if (++index[axis] < size_t(shape[axis]))
        break;
      from -= strides[axis] * std::exchange(index[axis], 0);
    }
  }
}

Expected<Array> Array::parseNpy(StringRef bytes) {
  Expected<Header> header = parseHeader(bytes);
  if (!header)
    return header.takeError();
  Expected<Array> array = zeros(header->type, header->shape);
  if (!array)
    return array;
  unsigned elementSize = getByteSize(header->type);
  if (header->fortranOrder)
    copyTransposed(header->data, array->bytes, header->shape, elementSize);
  else
    std::memcpy(array->bytes.data(), header->data.data(), header->data.size());
  if (isBigEndian(header->descr))
    swapBytes(array->bytes, elementSize);
  array->fileType = header->descr;
  return array;
}

Expected<Array> Array::loadNpy(StringRef path) {
  auto named = [&](Expected<Array> array) -> Expected<Array> {
    if (!array)
      return withContext(path, array.takeError());
    return array;
  };

  // Small files are copied, so that they may change while a kernel runs.
  constexpr uint64_t kMappedFrom = 1 << 20, kMaxPipedBytes = 1 << 29;
  sys::fs::file_status status;
  if (sys::fs::status(path, status) || !sys::fs::is_regular_file(status) ||
      status.getSize() < kMappedFrom) {
    auto file = readInput(path, kMaxPipedBytes);
    if (!file)
      return file.takeError();
    return named(parseNpy((*file)->getBuffer()));
  }

  Expected<sys::fs::file_t> file = sys::fs::openNativeFileForRead(path);
  if (!file)
    return withContext("cannot read '" + path + "'", file.takeError());
  scope_exit close([&] { (void)sys::fs::closeFile(*file); });
  size_t size = status.getSize();
  void *address = mmap(nullptr, size, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_NORESERVE, *file, 0);
  if (address == MAP_FAILED)
    return makeError("cannot map '{0}': {1}", path, sys::StrError());
  std::unique_ptr<void, Unmap> mapping(address, Unmap{size});

  StringRef bytes(static_cast<char *>(address), size);
  Expected<Header> header = parseHeader(bytes);
  if (!header)
    return named(header.takeError());
  size_t offset = size - header->data.size();
  if (header->fortranOrder || isBigEndian(header->descr) || offset % 16 != 0)
    return named(parseNpy(bytes));

  Array array(header->type, header->shape);
  array.mapping = std::move(mapping);
  array.bytes = {static_cast<uint8_t *>(address) + offset, header->data.size()};
  array.fileType = header->descr;
  return array;
}

void Array::writeNpy(raw_ostream &stream) const {
  const ElementInfo &info = getInfo(type);
  std::string descr =
      !fileType.empty() ? fileType
                        : ((info.bytes == 1 ? "|" : "<") + info.npyCode).str();
  // numpy cannot load what ml_dtypes writes for float8_e5m2.
  if (StringRef(descr).ends_with("f1"))
    descr = "|V1";
  std::string header = "{'descr': '" + descr + "', 'fortran_order': False, ";
  header +=
      formatv("'shape': ({0}{1}), ", make_range(shape.begin(), shape.end()),
              shape.size() == 1 ? "," : "");
  header += "}";
  constexpr size_t kPrefixSize = 10, kAlignment = 64;
  header.resize(alignTo(kPrefixSize + header.size() + 1, kAlignment) -
                    kPrefixSize - 1,
                ' ');
  header += '\n';
  stream << kMagic << '\1' << '\0';
  support::endian::write<uint16_t>(stream, header.size(), endianness::little);
  stream << header;

  auto *file = dyn_cast<raw_fd_stream>(&stream);
  constexpr size_t kChunk = 1 << 16;
  static const std::array<uint8_t, kChunk> kZeros = {};
  SmallVector<uint8_t, 0> swapped;
  for (size_t at = 0; at < bytes.size(); at += kChunk) {
    ArrayRef<uint8_t> chunk = getBytes().drop_front(at).take_front(kChunk);
    // The last chunk is always written, since it sets the file's size.
    if (file && at + kChunk < bytes.size() && chunk == ArrayRef(kZeros)) {
      file->seek(file->tell() + kChunk);
      continue;
    }
    if (isBigEndian(descr)) {
      swapped.assign(chunk);
      swapBytes(swapped, info.bytes);
      chunk = swapped;
    }
    stream << toStringRef(chunk);
  }
}
