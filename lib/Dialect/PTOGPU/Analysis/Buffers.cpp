//===- Buffers.cpp - What accesses a buffer, and which part of it ---------===//

#include "Buffers.h"

#include "Facts.h"

using namespace mlir;
using namespace mlir::ptogpu;

/// The op that makes the operand of `op` of that kind, of which there is at
/// most one. Only the ops that access a window or a view may take it.
template <typename OpT>
static OpT findOperand(Operation *op) {
  for (Value operand : op->getOperands())
    if (auto found = operand.getDefiningOp<OpT>())
      return found;
  return nullptr;
}

ViewOp ptogpu::getAccessedView(Operation *op) {
  return findOperand<ViewOp>(op);
}

WindowOp ptogpu::getAccessedWindow(Operation *op) {
  return findOperand<WindowOp>(op);
}

Value ptogpu::getAccessedTile(Operation *op) {
  Value tile = op->getNumResults() ? op->getResult(0) : op->getOperand(0);
  return isTile(tile) ? tile : nullptr;
}

ShapedType ptogpu::getMovedType(Operation *op) {
  if (Value tile = getAccessedTile(op))
    return cast<ShapedType>(tile.getType());
  ViewType view = getAccessedView(op).getType();
  return RankedTensorType::get(view.getShape(), view.getElementType());
}

SmallVector<Operation *> ptogpu::getAccesses(AllocOp alloc) {
  SmallVector<Operation *> accesses;
  for (Operation *view : alloc->getUsers())
    llvm::append_range(accesses, view->getUsers());
  return accesses;
}

ViewType ptogpu::getSlotType(AllocOp alloc) {
  ViewType type;
  for (Operation *user : alloc->getUsers()) {
    auto view = cast<ViewOp>(user);
    if (!type)
      type = view.getType();
    if (view.getType() != type ||
        !getFacts(view.getOffset()).isMultipleOf(type.getSizeInBytes()))
      return {};
  }
  return type;
}

bool ptogpu::writesWholeView(Operation *op) {
  if (!isa<WriteOp, CopyOp>(op))
    return false;
  Coord shape = getAccessedView(op).getType().getShape();
  auto write = dyn_cast<WriteOp>(op);
  if (write && write.getMask())
    return false;
  ValueRange bound = write ? write.getBound() : cast<CopyOp>(op).getBound();
  return llvm::all_of(llvm::seq(2), [&](int dim) {
    return getFacts(bound[dim]).min >= shape[dim] &&
           (!write || (getFacts(write.getOrigin()[dim]).isWithin(0, 0) &&
                       getShape(write.getValue())[dim] == shape[dim]));
  });
}

/// An offset that the facts let reach this far is taken to have no limit.
static constexpr int64_t kUnbounded = int64_t{1} << 30;

std::pair<int64_t, int64_t> ptogpu::getByteRange(ViewOp view) {
  Facts offset = getFacts(view.getOffset());
  AllocOp alloc = view.getAlloc();
  int64_t limit = alloc.getUnbounded() ? kUnbounded : alloc.getBytes();
  int64_t begin = std::clamp<int64_t>(offset.min, 0, kUnbounded);
  int64_t bytes = view.getType().getSizeInBytes();
  int64_t last = std::clamp(offset.max, begin, kUnbounded);
  return {begin, std::max(begin + bytes, std::min(last + bytes, limit))};
}
