//===- Rewrite.h - Put wide stores in the place of narrow ones --*- C++ -*-===//

#ifndef PTO_LIB_DIALECT_PTOGPU_TRANSFORMS_UPSTREAM_REWRITE_H
#define PTO_LIB_DIALECT_PTOGPU_TRANSFORMS_UPSTREAM_REWRITE_H

#include "Exchange.h"

#include "Dialect/PTOGPU/Analysis/StorePlan.h"

namespace mlir::ptogpu::upstream {

/// The wide stores for the elements of an arrangement.
struct WideStores {
  static WideStores plan(const Arrangement &arrangement, int64_t elementBits,
                         unsigned swappable);

  StoreWidth width;
  /// The elements in the order of the plan's words, and how many make one.
  SmallVector<size_t> order;
  int64_t perWord;
  StorePlan steps;
};

struct Widening {
  StoreGroup group;
  std::optional<Exchange> exchange;
  WideStores wide;
};

/// Carries out widenings of one block, in the order of their first stores. If
/// they have a guard, returns the block where the old stores run when it fails.
Block *rewrite(ArrayRef<Widening> widenings, const LaneAnalysis &lanes);

/// Erases what the rewrites left unused, and moves what only a slow path needs
/// into it.
void tidyUp(Operation *kernel, const DenseSet<Block *> &slowPaths);

} // namespace mlir::ptogpu::upstream

#endif // PTO_LIB_DIALECT_PTOGPU_TRANSFORMS_UPSTREAM_REWRITE_H
