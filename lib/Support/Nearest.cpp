//===- Nearest.cpp - What a misspelt name was meant to be -----------------===//

#include "Support/Nearest.h"

using namespace llvm;

std::optional<StringRef>
mlir::pto::findNearest(StringRef word, ArrayRef<StringRef> candidates) {
  std::optional<StringRef> nearest;
  unsigned limit = std::clamp<size_t>(word.size() / 3, 1, 3) + 1;
  for (StringRef candidate : candidates) {
    unsigned distance = word.edit_distance_insensitive(
        candidate, /*AllowReplacements=*/true, limit);
    if (distance < limit) {
      limit = distance;
      nearest = candidate;
    }
    if (limit == 0)
      break;
  }
  return nearest;
}
