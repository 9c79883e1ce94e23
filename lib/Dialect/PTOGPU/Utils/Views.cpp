//===- Views.cpp - Point accesses at other buffers ------------------------===//

#include "Views.h"
#include "Int.h"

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

SmallVector<Value, 2> ptogpu::createWholeBound(ImplicitLocOpBuilder &b,
                                               ViewType type) {
  return {Int::index(b, type.getRows()), Int::index(b, type.getCols())};
}

void ptogpu::eraseIfUnused(AllocOp alloc) {
  for (Operation *view : llvm::to_vector(alloc->getUsers()))
    if (view->use_empty())
      view->erase();
  if (alloc->use_empty())
    alloc.erase();
}
