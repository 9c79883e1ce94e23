//===- Views.cpp - Point accesses at other buffers ------------------------===//

#include "Views.h"

using namespace mlir;
using namespace mlir::ptogpu;

void ptogpu::setAccessedView(Operation *op, Value buffer, Value offset) {
  ViewOp old = getAccessedView(op);
  OpBuilder b(op);
  op->replaceUsesOfWith(old, ViewOp::create(b, old.getLoc(), old.getType(),
                                            buffer, offset, old.getFoldAttr()));
  if (old->use_empty())
    old.erase();
}

void ptogpu::eraseIfUnused(AllocOp alloc) {
  for (Operation *view : llvm::to_vector(alloc->getUsers()))
    if (view->use_empty())
      view->erase();
  if (alloc->use_empty())
    alloc.erase();
}
