//===- WidenStores.h - Widen the stores of upstream dialects ----*- C++ -*-===//

#ifndef PTO_LIB_DIALECT_PTOGPU_TRANSFORMS_UPSTREAM_WIDENSTORES_H
#define PTO_LIB_DIALECT_PTOGPU_TRANSFORMS_UPSTREAM_WIDENSTORES_H

#include "mlir/Interfaces/FunctionInterfaces.h"

namespace mlir::ptogpu::upstream {

struct WideningOptions {
  bool exchangeOperands, swapLanes, remarks;
  /// The chip of a kernel that names none.
  StringRef defaultChip;
};

/// Joins the narrow stores of `function` to memrefs, as far as is proved right.
void widenStores(FunctionOpInterface function, const WideningOptions &options);

} // namespace mlir::ptogpu::upstream

#endif // PTO_LIB_DIALECT_PTOGPU_TRANSFORMS_UPSTREAM_WIDENSTORES_H
