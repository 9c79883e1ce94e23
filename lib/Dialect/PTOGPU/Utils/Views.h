//===- Views.h - Point accesses at other buffers --------------------------===//

#ifndef PTO_LIB_DIALECT_PTOGPU_UTILS_VIEWS_H
#define PTO_LIB_DIALECT_PTOGPU_UTILS_VIEWS_H

#include "Dialect/PTOGPU/Analysis/Buffers.h"

namespace mlir::ptogpu {

/// Points a read, write or copy at a new view of the same type.
void setAccessedView(Operation *op, Value buffer, Value offset);

/// The rows and columns of `type`, as the bound of an access to all of it.
SmallVector<Value, 2> createWholeBound(ImplicitLocOpBuilder &b, ViewType type);

/// Erases a buffer that is no longer accessed, and its views.
void eraseIfUnused(AllocOp alloc);

} // namespace mlir::ptogpu

#endif // PTO_LIB_DIALECT_PTOGPU_UTILS_VIEWS_H
