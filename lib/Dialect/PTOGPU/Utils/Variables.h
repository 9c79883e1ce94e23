//===- Variables.h - Turn assignments into SSA values ---------------------===//

#ifndef PTO_LIB_DIALECT_PTOGPU_UTILS_VARIABLES_H
#define PTO_LIB_DIALECT_PTOGPU_UTILS_VARIABLES_H

#include "mlir/IR/Builders.h"
#include "llvm/ADT/SetVector.h"

namespace mlir::ptogpu {

/// Threads mutable variables through `scf.for`, `scf.if` and `scf.while`, which
/// upstream's mem2reg does not enter.
class Variables {
public:
  using Id = unsigned;

  /// The variable exists in `scope`, and must be set there before any nested op
  /// reads or assigns it.
  Id declare(Block *scope);

  /// Says, before `run`, that visiting `op` will assign the variable.
  void noteAssignment(Id variable, Operation *op);

  /// Visits the ops in program order. `visitOp` may insert ops before its op,
  /// and erase it if it has no regions.
  void run(Block &body, function_ref<void(Operation *)> visitOp);

  /// The value at the op that is being visited.
  Value &operator[](Id variable) { return values[variable]; }

private:
  void visit(Block &block);
  void visitControlFlow(Operation *op, ArrayRef<Id> carried);

  SmallVector<Block *> scopes;
  SmallVector<Value> values;
  DenseMap<Operation *, llvm::SetVector<Id>> assignedWithin;
  function_ref<void(Operation *)> visitOp;
};

} // namespace mlir::ptogpu

#endif // PTO_LIB_DIALECT_PTOGPU_UTILS_VARIABLES_H
