//===- Buffers.cpp - What accesses a buffer, and which part of it ---------===//

#include "Buffers.h"

#include "Facts.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::ptogpu;

ViewOp ptogpu::getAccessedView(Operation *op) {
  return TypeSwitch<Operation *, ViewOp>(op)
      .Case<ReadOp, WriteOp, CopyOp>([](auto op) { return op.getViewOp(); })
      .Default([](Operation *) { return nullptr; });
}

WindowOp ptogpu::getAccessedWindow(Operation *op) {
  return TypeSwitch<Operation *, WindowOp>(op)
      .Case<LoadOp, StoreOp, CopyOp>([](auto op) { return op.getWindowOp(); })
      .Default([](Operation *) { return nullptr; });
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
