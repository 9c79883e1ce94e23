//===- Buffers.h - What accesses a buffer, and which part of it -----------===//

#ifndef PTO_LIB_DIALECT_PTOGPU_ANALYSIS_BUFFERS_H
#define PTO_LIB_DIALECT_PTOGPU_ANALYSIS_BUFFERS_H

#include "Kernel.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"

namespace mlir::ptogpu {

/// The view that a read, write or copy touches, and null for other ops.
ViewOp getAccessedView(Operation *op);

/// The window that a load, store or copy touches, and null for other ops.
WindowOp getAccessedWindow(Operation *op);

/// The tile in registers that an access takes or gives. Null for a copy.
Value getAccessedTile(Operation *op);

/// The shape and the elements of what an access moves.
ShapedType getMovedType(Operation *op);

/// The reads, writes and copies of a buffer, in no particular order.
SmallVector<Operation *> getAccesses(AllocOp alloc);

inline bool isRead(Operation *op) { return isa<ReadOp, ReadAtOp>(op); }

/// Whether `op` finds each element of its view by a position in a tile.
inline bool isIndexed(Operation *op) { return isa<ReadAtOp, WriteAtOp>(op); }

/// The type of all the views of `alloc`, if they are whole, separate slots of
/// one type. Then how a slot is arranged in LDS cannot be observed.
ViewType getSlotType(AllocOp alloc);

/// Whether a read, a write or a window starts at row 0 and column 0.
template <typename OpT>
bool startsAtCorner(OpT access) {
  return llvm::all_of(access.getOrigin(),
                      [](Value v) { return isZeroInteger(v); });
}

/// Whether `op` writes every element of its view.
bool writesWholeView(Operation *op);

/// The bytes [begin, end) of its buffer that a view may cover.
std::pair<int64_t, int64_t> getByteRange(ViewOp view);

} // namespace mlir::ptogpu

#endif // PTO_LIB_DIALECT_PTOGPU_ANALYSIS_BUFFERS_H
