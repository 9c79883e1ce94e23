//===- Dependences.cpp - Whether two accesses may change places -----------===//

#include "Dependences.h"

#include "Facts.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

using namespace mlir;
using namespace mlir::ptogpu;

/// The function arguments that `pointer` may be derived from.
static FailureOr<SmallVector<Value>> getPointerRoots(Value pointer) {
  SmallVector<Value> roots;
  llvm::SmallSetVector<Value, 4> seen;
  seen.insert(pointer);
  for (unsigned i = 0; i < seen.size(); ++i) {
    Value value = seen[i];
    SmallVector<Value, 2> choices;
    if (auto step = value.getDefiningOp<LLVM::GEPOp>())
      seen.insert(step.getBase());
    else if (getChoices(value, choices))
      seen.insert_range(choices);
    else if (isa<BlockArgument>(value) &&
             isa<FunctionOpInterface>(value.getParentBlock()->getParentOp()))
      roots.push_back(value);
    else if (!value.getDefiningOp<LLVM::ZeroOp>())
      return failure();
  }
  return roots;
}

bool ptogpu::mayAlias(WindowOp first, WindowOp second) {
  FailureOr<SmallVector<Value>> ours = getPointerRoots(first.getBase());
  FailureOr<SmallVector<Value>> theirs = getPointerRoots(second.getBase());
  return failed(ours) || failed(theirs) || llvm::any_of(*ours, [&](Value root) {
           return llvm::is_contained(*theirs, root);
         });
}
