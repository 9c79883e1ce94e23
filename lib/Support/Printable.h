//===- Printable.h - Makes a user's text safe to print ----------*- C++ -*-===//

#ifndef PTO_LIB_SUPPORT_PRINTABLE_H
#define PTO_LIB_SUPPORT_PRINTABLE_H

#include "llvm/Support/JSON.h"

namespace mlir::pto {

/// `text` as one line of valid UTF-8, with '?' for each control character.
inline std::string makePrintable(llvm::StringRef text) {
  std::string result =
      llvm::json::isUTF8(text) ? text.str() : llvm::json::fixUTF8(text);
  for (char &c : result)
    if (uint8_t(c) < ' ' || c == '\x7F')
      c = '?';
  return result;
}

} // namespace mlir::pto

#endif // PTO_LIB_SUPPORT_PRINTABLE_H
