//===- Kernels.h - Kernels and the attributes around them -----------------===//

#ifndef PTO_DIALECT_PTO_IR_KERNELS_H
#define PTO_DIALECT_PTO_IR_KERNELS_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "pto/Dialect/PTO/IR/PTOAttrs.h"

namespace mlir::pto {

/// The functions with a body that no other function calls, in source order.
/// Looks through modules nested in `root`.
SmallVector<func::FuncOp> findKernels(Operation *root);

/// The kind of core that runs `op`, from the nearest section or
/// `pto.kernel_kind` attribute at or around it.
std::optional<KernelKind> getKernelKind(Operation *op);

/// The machine whose pipes and event ids a program must fit.
enum class TargetArch { CPU, A2A3, A5 };

/// Reads `cpu`, `a2a3` (also `a2` and `a3`) or `a5`.
std::optional<TargetArch> parseTargetArch(StringRef name);
StringRef stringifyTargetArch(TargetArch arch);

/// The target that the nearest `pto.target_arch` or `pto.device-spec` attribute
/// at or around `op` names.
std::optional<TargetArch> getTargetArch(Operation *op);

/// Reports the first op under `root` that is `ParseOnly`.
LogicalResult rejectParseOnlyOps(Operation *root);

} // namespace mlir::pto

#endif // PTO_DIALECT_PTO_IR_KERNELS_H
