//===- Expander.h - Replace values with several simpler ones --------------===//

#ifndef PTO_LIB_DIALECT_PTOGPU_UTILS_EXPANDER_H
#define PTO_LIB_DIALECT_PTOGPU_UTILS_EXPANDER_H

#include "mlir/IR/Builders.h"

namespace mlir::ptogpu {

/// Walks a function in program order and lowers its ops. A subclass keeps its
/// own description of each lowered value, which is spelled out as a fixed list
/// of parts only where `scf` or `arith.select` passes the value on.
///
/// Upstream's dialect conversion derives the parts from a value's type and
/// builds them at every op. That does not do here: the type of a window does
/// not tell its rank, and repacking the registers of a tile between any two ops
/// multiplies the code that LLVM has to undo.
class Expander {
public:
  explicit Expander(Operation *root) : b(root->getLoc(), root), root(root) {}
  virtual ~Expander() = default;

  /// Lowers what is nested in the root. After a failure, the IR is unusable.
  LogicalResult run();

  /// Stands before the op that is being lowered, with its location.
  ImplicitLocOpBuilder b;

protected:
  virtual bool isExpanded(Type type) = 0;
  /// Whether `lower` replaces `op`.
  virtual bool isLowered(Operation *op) = 0;
  /// Describes the expanded results of `op` and replaces uses of the others.
  virtual LogicalResult lower(Operation *op) = 0;

  virtual SmallVector<Type> getPartTypes(Value value) = 0;
  virtual SmallVector<Value> getParts(Value value) = 0;
  virtual void setParts(Value value, ValueRange parts) = 0;

  /// Chooses part by part.
  void lowerSelect(Value result, Value condition, Value ifTrue, Value ifFalse);

private:
  LogicalResult visit(Block &block);
  LogicalResult visit(Operation *op);
  LogicalResult visitControlFlow(Operation *op);
  SmallVector<Value> expand(ValueRange values);
  void expandArguments(Block &block);

  Operation *root;
  SmallVector<Operation *> replacedOps;
  SmallVector<Block *> expandedBlocks;
};

} // namespace mlir::ptogpu

#endif // PTO_LIB_DIALECT_PTOGPU_UTILS_EXPANDER_H
