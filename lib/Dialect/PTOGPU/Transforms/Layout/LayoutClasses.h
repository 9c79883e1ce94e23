//===- LayoutClasses.h - Tiles that must share a layout -------------------===//

#ifndef PTO_LIB_DIALECT_PTOGPU_TRANSFORMS_LAYOUT_LAYOUTCLASSES_H
#define PTO_LIB_DIALECT_PTOGPU_TRANSFORMS_LAYOUT_LAYOUTCLASSES_H

#include "Dialect/PTOGPU/Analysis/Kernel.h"

namespace mlir::ptogpu {

/// Tiles that meet in elementwise ops, are passed on by `scf`, or are addend
/// and result of a product.
struct LayoutClass {
  SmallVector<Value> tiles;
  /// The ops that make or use the tiles, other than those that join them.
  llvm::SmallSetVector<Operation *, 4> ops;
  std::optional<Layout> layout;
};

class LayoutClasses {
public:
  /// First gives each use of a constant its own copy, so that it joins nothing.
  explicit LayoutClasses(Kernel &kernel);

  LayoutClass &of(Value tile) { return classes[indices.at(tile)]; }

  /// In program order.
  MutableArrayRef<LayoutClass> getAll() { return classes; }

private:
  std::vector<LayoutClass> classes;
  DenseMap<Value, size_t> indices;
};

} // namespace mlir::ptogpu

#endif // PTO_LIB_DIALECT_PTOGPU_TRANSFORMS_LAYOUT_LAYOUTCLASSES_H
