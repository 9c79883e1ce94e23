//===- Kernel.h - Queries on a function of ptogpu ops ---------------------===//

#ifndef PTO_LIB_DIALECT_PTOGPU_ANALYSIS_KERNEL_H
#define PTO_LIB_DIALECT_PTOGPU_ANALYSIS_KERNEL_H

#include "pto/Dialect/PTOGPU/IR/PTOGPU.h"
#include "pto/Target/AMDGPU/Chip.h"

#include "mlir/Interfaces/FunctionInterfaces.h"

namespace mlir::ptogpu {

using pto::amdgpu::Chip;

/// A function with ptogpu ops, and the hardware that it runs on.
struct Kernel {
  Block &getBody() { return function.getFunctionBody().front(); }

  PTOGPUDialect &getDialect() const {
    return *function->getContext()->getLoadedDialect<PTOGPUDialect>();
  }
  /// The waves that share one SIMD's registers and issue slots.
  int64_t getWavesPerSimd() const {
    return llvm::divideCeilSigned(waves, int64_t{chip.simds});
  }

  /// Ops of one type, in program order.
  template <typename OpT>
  SmallVector<OpT> collect() {
    SmallVector<OpT> ops;
    function->walk<WalkOrder::PreOrder>([&](OpT op) { ops.push_back(op); });
    return ops;
  }

  FunctionOpInterface function;
  const Chip &chip;
  /// The waves that share a tile. Another compiler's workgroup may be several
  /// such groups, each with tiles of its own.
  int64_t waves;
  /// The work-items along x, y and z, if they are known.
  std::optional<std::array<int64_t, 3>> blockSize;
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

inline PTOGPUDialect &getDialect(Operation *op) {
  return *op->getContext()->getLoadedDialect<PTOGPUDialect>();
}

inline bool isTile(Value value) {
  return isa<RankedTensorType>(value.getType());
}

inline int64_t getElementBits(Value tile) {
  return cast<ShapedType>(tile.getType()).getElementTypeBitWidth();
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

} // namespace mlir::ptogpu

#endif // PTO_LIB_DIALECT_PTOGPU_ANALYSIS_KERNEL_H
