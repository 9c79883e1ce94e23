//===- Input.cpp - Reads what users bring, within limits ------------------===//

#include "Support/Input.h"

#include "Support/Error.h"

#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/FileSystem.h"

#include <cstdio>

using namespace llvm;
using namespace mlir::pto;

/// A pipe or a device may never end, and `MemoryBuffer` would read on.
static ErrorOr<std::unique_ptr<MemoryBuffer>>
readAtMost(StringRef path, StringRef name, size_t size) {
  std::unique_ptr<FILE, int (*)(FILE *)> file(
      path == "-" ? nullptr : fopen(path.str().c_str(), "rb"), fclose);
  FILE *stream = path == "-" ? stdin : file.get();
  auto room = std::make_unique_for_overwrite<char[]>(size);
  size = stream ? fread(room.get(), 1, size, stream) : 0;
  if (!stream || ferror(stream))
    return errnoAsErrorCode();
  return MemoryBuffer::getMemBufferCopy({room.get(), size}, name);
}

Expected<std::unique_ptr<MemoryBuffer>> mlir::pto::readInput(StringRef path,
                                                             uint64_t limit) {
  StringRef name = path == "-" ? "<stdin>" : path;
  auto file = path != "-" && sys::fs::is_regular_file(path)
                  ? MemoryBuffer::getFile(path, /*IsText=*/false,
                                          /*RequiresNullTerminator=*/false)
                  : readAtMost(path, name, limit + 1);
  if (!file)
    return makeError("cannot read '{0}': {1}", name, file.getError().message());
  if ((*file)->getBufferSize() > limit)
    return makeError("'{0}' is larger than the limit of {1} MiB", name,
                     limit >> 20);
  return std::move(*file);
}

std::string mlir::pto::decodeText(StringRef bytes) {
  std::string text;
  if (ArrayRef raw(bytes.data(), bytes.size());
      hasUTF16ByteOrderMark(raw) && convertUTF16ToUTF8String(raw, text))
    bytes = text;
  while (bytes.consume_front("\xEF\xBB\xBF"))
    ;
  text = bytes.str();
  for (size_t at = text.find('\r'); at != std::string::npos;
       at = text.find('\r', at + 1))
    if (text[at + 1] != '\n')
      text[at] = '\n';
  return text;
}
