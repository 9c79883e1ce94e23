//===- Error.h - Errors with formatted messages -----------------*- C++ -*-===//

#ifndef PTO_LIB_SUPPORT_ERROR_H
#define PTO_LIB_SUPPORT_ERROR_H

#include "llvm/Support/Error.h"
#include "llvm/Support/FormatVariadic.h"

namespace mlir::pto {

/// An error whose message is `llvm::formatv(format, values...)`.
template <typename... Values>
llvm::Error makeError(const char *format, Values &&...values) {
  return llvm::createStringError(
      llvm::formatv(format, std::forward<Values>(values)...).str());
}

/// Puts `context` and a colon in front of the message of `error`, if it failed.
inline llvm::Error withContext(const llvm::Twine &context, llvm::Error error) {
  if (!error)
    return error;
  return llvm::createStringError(context + ": " +
                                 llvm::toString(std::move(error)));
}

} // namespace mlir::pto

#endif // PTO_LIB_SUPPORT_ERROR_H
