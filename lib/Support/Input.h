//===- Input.h - Reads what users bring, within limits ----------*- C++ -*-===//

#ifndef PTO_LIB_SUPPORT_INPUT_H
#define PTO_LIB_SUPPORT_INPUT_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/MemoryBuffer.h"

#include <optional>

namespace mlir::pto {

/// The most bytes in a kernel file, a code object or a launch file.
constexpr uint64_t kMaxInputBytes = uint64_t(64) << 20;

/// How deep brackets and regions may nest. Parsers and walks recurse, and this
/// keeps them within a thread's stack.
constexpr unsigned kMaxNesting = 256;

/// Reads the file at `path`, or standard input for `-`, and refuses more than
/// `limit` bytes.
llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>>
readInput(llvm::StringRef path, uint64_t limit = kMaxInputBytes);

/// Returns `bytes` as UTF-8 with no byte-order mark, converting UTF-16 and line
/// ends that are a lone carriage return.
std::string decodeText(llvm::StringRef bytes);

struct TextFault {
  /// Both count from 1.
  unsigned line, column;
  std::string message;
};

/// Checks that MLIR or JSON `text` is safe to give to a recursive parser: it is
/// not binary, and stays within the limits once its aliases are expanded.
std::optional<TextFault> checkText(llvm::StringRef text);

} // namespace mlir::pto

#endif // PTO_LIB_SUPPORT_INPUT_H
