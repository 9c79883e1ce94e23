//===- Scalars.h - The scalars of two cores as symbolic integers ----------===//

#ifndef PTO_LIB_CONVERSION_PTOTOPTOGPU_CORES_SCALARS_H
#define PTO_LIB_CONVERSION_PTOTOPTOGPU_CORES_SCALARS_H

#include "Dialect/PTO/Analysis/Symbolic/Solver.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

#include <map>

namespace mlir::pto {

using ordering::Expr;

/// Gives equal expressions to what two cores compute alike. It assumes what the
/// check of their queues does: that arithmetic of 32 bits or more does not wrap
/// on the way to a bound or a branch, and that arguments do not overlap.
class Scalars {
public:
  explicit Scalars(func::FuncOp kernel);

  /// A condition is 0 or 1.
  Expr get(Value value) { return get(value, /*depth=*/0); }
  Expr getConstant(int64_t number) { return context.getConstant(number); }
  void bind(Value value, Expr expr) { known[value] = expr; }
  /// Must be called before an op is erased, or its block arguments rebound.
  void forget(Operation *op);

  /// An unknown that may change on each trip of the `level`th loop from the
  /// outside. At level 0 it never does.
  Expr createSymbol(unsigned level, ordering::Range range = {});
  unsigned getLevel(const ordering::Atom *symbol) const {
    return levels[symbol->parameter];
  }

  /// Whether the solver shows that `facts` and `more` are never all at least 0.
  bool refutes(ArrayRef<Expr> facts, ArrayRef<Expr> more);

private:
  Expr get(Value value, unsigned depth);
  Expr compute(OpResult result, unsigned depth);
  Expr getUninterpreted(OpResult result, ArrayRef<Expr> operands);
  bool readsInput(Operation *op) const;

  ordering::ExprContext context;
  ordering::Budget budget;
  DenseMap<Value, Expr> known;
  std::map<SmallVector<uintptr_t>, Expr> uninterpreted;
  SmallVector<unsigned> levels;
  /// The arguments that the kernel may store through.
  DenseSet<Value> outputs;
};

/// The number of loops around `block`.
unsigned countLoopsAround(Block *block);

} // namespace mlir::pto

#endif // PTO_LIB_CONVERSION_PTOTOPTOGPU_CORES_SCALARS_H
