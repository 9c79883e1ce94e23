//===- CallGraph.h - The functions that hold ops with an order ------------===//

#ifndef PTO_LIB_DIALECT_PTO_ANALYSIS_MODEL_CALLGRAPH_H
#define PTO_LIB_DIALECT_PTO_ANALYSIS_MODEL_CALLGRAPH_H

#include "mlir/IR/SymbolTable.h"
#include "mlir/Interfaces/CallInterfaces.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "llvm/ADT/MapVector.h"

namespace mlir::pto::ordering {

/// Whether the ordering rules say anything of `op` itself.
bool hasOrder(Operation *op);

/// Accounts for every op with an order under a root: each is in a function that
/// a kernel reaches, or else is listed as unreached.
class CallGraph {
public:
  /// `root` is a kernel, or holds kernels.
  explicit CallGraph(Operation *root);

  /// The functions, of any dialect, that no other calls, in source order.
  ArrayRef<FunctionOpInterface> getKernels() const { return kernels; }
  /// One function of each cycle that no kernel calls, and one op of each block
  /// that is in no function.
  ArrayRef<Operation *> getUnreached() const { return unreached; }

  /// The functions that `function` runs, itself first.
  SmallVector<FunctionOpInterface>
  getReachable(FunctionOpInterface function) const;
  /// Null unless the callee is known, has a body, and may hold an order.
  FunctionOpInterface getCallee(CallOpInterface call) const;
  ArrayRef<CallOpInterface> getCallsOf(Operation *function) const;

private:
  struct Function {
    SmallVector<Operation *, 0> callees;
    SmallVector<CallOpInterface, 0> calls;
    bool mayHoldOrder = false;
    bool isCalled = false;
  };

  void scan(Operation *function, SymbolTableCollection &symbols);
  void markCallers();

  llvm::MapVector<Operation *, Function> functions;
  DenseMap<Operation *, Operation *> callees;
  SmallVector<FunctionOpInterface> kernels;
  SmallVector<Operation *> unreached;
};

} // namespace mlir::pto::ordering

#endif // PTO_LIB_DIALECT_PTO_ANALYSIS_MODEL_CALLGRAPH_H
