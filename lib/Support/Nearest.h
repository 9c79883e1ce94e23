//===- Nearest.h - What a misspelt name was meant to be ---------*- C++ -*-===//

#ifndef PTO_LIB_SUPPORT_NEAREST_H
#define PTO_LIB_SUPPORT_NEAREST_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

#include <optional>

namespace mlir::pto {

/// The candidate that `word` is most likely a misspelling of, or nothing.
std::optional<llvm::StringRef>
findNearest(llvm::StringRef word, llvm::ArrayRef<llvm::StringRef> candidates);

} // namespace mlir::pto

#endif // PTO_LIB_SUPPORT_NEAREST_H
