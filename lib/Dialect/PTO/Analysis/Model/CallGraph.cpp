//===- CallGraph.cpp - The functions that hold ops with an order ----------===//

#include "CallGraph.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "pto/Dialect/PTO/IR/QueueInterface.h"
#include "pto/Dialect/PTO/IR/SyncOps.h"
#include "llvm/ADT/SetVector.h"

namespace mlir::pto::ordering {

bool hasOrder(Operation *op) {
  return isa<PipeOpInterface, FootprintOpInterface, FlagOpInterface, BarrierOp,
             TSyncOp, QueueOpInterface>(op) ||
         op->hasTrait<ParseOnly>();
}

static bool hasBody(Operation *op) {
  auto function = dyn_cast_or_null<FunctionOpInterface>(op);
  return function && !function.isExternal();
}

void CallGraph::scan(Operation *function, SymbolTableCollection &symbols) {
  bool mayHoldOrder = isa<func::FuncOp>(function);
  function->walk([&](Operation *op) {
    mayHoldOrder |= hasOrder(op);
    auto call = dyn_cast<CallOpInterface>(op);
    Operation *callee = call ? call.resolveCallableInTable(&symbols) : nullptr;
    if (!hasBody(callee))
      return;
    callees[op] = callee;
    functions[callee].calls.push_back(call);
    functions[callee].isCalled |= callee != function;
    functions[function].callees.push_back(callee);
  });
  functions[function].mayHoldOrder = mayHoldOrder;
}

/// A function holds whatever its callees do.
void CallGraph::markCallers() {
  SmallVector<Operation *> worklist;
  for (auto &[op, function] : functions)
    if (function.mayHoldOrder)
      worklist.push_back(op);
  while (!worklist.empty()) {
    for (CallOpInterface call : getCallsOf(worklist.pop_back_val())) {
      Operation *caller = call->getParentOfType<FunctionOpInterface>();
      if (!std::exchange(functions[caller].mayHoldOrder, true))
        worklist.push_back(caller);
    }
  }
}

CallGraph::CallGraph(Operation *root) {
  DenseSet<Block *> strayBlocks;
  root->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (hasBody(op))
      functions[op];
    else if ((hasOrder(op) || isa<CallOpInterface>(op)) &&
             !op->getParentOfType<FunctionOpInterface>() &&
             strayBlocks.insert(op->getBlock()).second)
      unreached.push_back(op);
  });
  // Callees outside the root join the list as they are met.
  size_t numUnderRoot = functions.size();
  SymbolTableCollection symbols;
  for (size_t i = 0; i < functions.size(); ++i)
    scan(functions.begin()[i].first, symbols);
  markCallers();

  DenseSet<Operation *> reached;
  for (bool isKernel : {true, false}) {
    for (auto &[op, function] :
         functions.getArrayRef().take_front(numUnderRoot)) {
      if (!function.mayHoldOrder ||
          (isKernel ? function.isCalled && op != root : reached.contains(op)))
        continue;
      auto start = cast<FunctionOpInterface>(op);
      for (FunctionOpInterface each : getReachable(start))
        reached.insert(each);
      if (isKernel)
        kernels.push_back(start);
      else
        unreached.push_back(op);
    }
  }
}

SmallVector<FunctionOpInterface>
CallGraph::getReachable(FunctionOpInterface function) const {
  llvm::SetVector<Operation *> seen;
  seen.insert(function);
  for (size_t i = 0; i < seen.size(); ++i)
    seen.insert_range(functions.find(seen[i])->second.callees);
  return llvm::map_to_vector(seen, llvm::CastTo<FunctionOpInterface>);
}

FunctionOpInterface CallGraph::getCallee(CallOpInterface call) const {
  Operation *callee = callees.lookup(call);
  return callee && functions.find(callee)->second.mayHoldOrder
             ? cast<FunctionOpInterface>(callee)
             : nullptr;
}

ArrayRef<CallOpInterface> CallGraph::getCallsOf(Operation *function) const {
  const auto *found = functions.find(function);
  return found == functions.end() ? ArrayRef<CallOpInterface>()
                                  : found->second.calls;
}

} // namespace mlir::pto::ordering
