//===- Kernel.h - Queries on a function of ptogpu ops ---------------------===//

#ifndef PTO_LIB_DIALECT_PTOGPU_UTILS_KERNEL_H
#define PTO_LIB_DIALECT_PTOGPU_UTILS_KERNEL_H

#include "pto/Dialect/PTOGPU/IR/PTOGPU.h"
#include "pto/Target/AMDGPU/Chip.h"

#include "mlir/IR/IRMapping.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

namespace mlir::ptogpu {

using pto::amdgpu::Chip;

/// A function with ptogpu ops, and the hardware that it runs on.
struct Kernel {
  Block &getBody() { return function.getFunctionBody().front(); }

  /// Ops of one type, in program order.
  template <typename OpT>
  SmallVector<OpT> collect() {
    SmallVector<OpT> ops;
    function->walk<WalkOrder::PreOrder>([&](OpT op) { ops.push_back(op); });
    return ops;
  }

  FunctionOpInterface function;
  const Chip &chip;
  int64_t waves;
};

/// What a pass needs of a kernel.
enum class Needs : uint8_t {
  /// Windows, views and buffers come straight from the ops that make them.
  Nothing = 0,
  /// One block, and no regions but those of `scf.for`, `if` and `while`.
  Structure = 1,
  /// Every tile has a layout for the kernel's waves.
  Layouts = 2,
  StructureAndLayouts = 3,
};

/// Calls `transform` on each kernel under `root`, after checking its form.
LogicalResult forEachKernel(Operation *root, Needs needs,
                            function_ref<LogicalResult(Kernel &)> transform);

inline bool isTile(Value value) {
  return isa<RankedTensorType>(value.getType());
}

inline int64_t getElementBits(Value tile) {
  return cast<ShapedType>(tile.getType()).getElementTypeBitWidth();
}

/// The view that a read, write or copy touches, and null for other ops.
ViewOp getAccessedView(Operation *op);

/// The window that a load, store or copy touches, and null for other ops.
WindowOp getAccessedWindow(Operation *op);

/// The reads, writes and copies of a buffer, in no particular order.
SmallVector<Operation *> getAccesses(AllocOp alloc);

/// Points a read, write or copy at a new view of the same type.
void setAccessedView(Operation *op, Value buffer, Value offset);

/// Erases a buffer that is no longer accessed, and its views.
void eraseIfUnused(AllocOp alloc);

/// The type of all the views of `alloc`, if they are whole, separate slots of
/// one type. Then how a slot is arranged in LDS cannot be observed.
ViewType getSlotType(AllocOp alloc);

/// Whether `op` writes every element of its view.
bool writesWholeView(Operation *op);

/// Different pointer arguments are taken not to overlap.
bool mayAlias(WindowOp first, WindowOp second);

/// Sorts by a key, and keeps equal items in their order. The standard stable
/// sort of Debian 12 does not compile without warnings.
template <typename Range, typename KeyFn>
void sortByKey(Range &items, KeyFn getKey) {
  std::vector<std::pair<decltype(getKey(items[0])), size_t>> keys;
  for (size_t i = 0; i < items.size(); ++i)
    keys.emplace_back(getKey(items[i]), i);
  llvm::sort(keys);
  Range unsorted = items;
  for (size_t i = 0; i < items.size(); ++i)
    items[i] = unsorted[keys[i].second];
}

/// Whether `op` holds, or is, an op of one of these types.
template <typename... OpTs>
bool contains(Operation *op) {
  return op
      ->walk([](Operation *nested) {
        return isa<OpTs...>(nested) ? WalkResult::interrupt()
                                    : WalkResult::advance();
      })
      .wasInterrupted();
}

/// Whether `value` is defined outside `loop`, or is computed by pure ops
/// from such values and from `roots`.
bool isComputableFrom(Value value, Operation *loop, ValueRange roots);

/// Repeats that computation with the roots replaced as `mapping` says.
Value recompute(OpBuilder &b, Value value, Operation *loop, IRMapping &mapping);

} // namespace mlir::ptogpu

#endif // PTO_LIB_DIALECT_PTOGPU_UTILS_KERNEL_H
