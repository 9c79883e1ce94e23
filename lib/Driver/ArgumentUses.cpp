//===- ArgumentUses.cpp - Which arrays a kernel reads and writes ----------===//

#include "Driver/ArgumentUses.h"

#include "pto/Dialect/PTO/IR/PTOInterfaces.h"

#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "llvm/ADT/SetVector.h"

#include <map>

using namespace mlir;
using namespace mlir::pto;
using llvm::SmallBitVector;

namespace {
/// A function as its callers see it, in terms of its own arguments. So a helper
/// that makes views of both inputs and outputs does not mix them up.
struct Summary : ArgumentUses {
  /// For each result, the arguments that it may point into.
  SmallVector<SmallBitVector> results;
};

class Analysis {
public:
  const Summary &summarize(func::FuncOp function);

private:
  const Summary &summarize(func::CallOp call) {
    return summarize(symbols.lookupNearestSymbolFrom<func::FuncOp>(
        call, call.getCalleeAttr()));
  }
  SmallBitVector findOrigins(ArrayRef<Value> values, func::FuncOp function);
  void findAccesses(Operation *op, SmallVector<Value> &read,
                    SmallVector<Value> &written);

  SymbolTableCollection symbols;
  /// What the arguments and results of loops and branches come from.
  RegionBranchInverseSuccessorMapping forwarded;
  std::map<Operation *, Summary> summaries;
};
} // namespace

/// Data and the chip's own memory lead to no array.
static bool mayPointToArray(Value value) {
  return !value.getType().isIntOrIndexOrFloat() &&
         !isa<TileType, MultiTileType, EventType, VRegType, MaskType>(
             value.getType());
}

SmallBitVector Analysis::findOrigins(ArrayRef<Value> values,
                                     func::FuncOp function) {
  SmallBitVector origins(function.getNumArguments());
  SetVector<Value> reached(values.begin(), values.end());
  for (size_t i = 0; i < reached.size(); ++i) {
    Value value = reached[i];
    if (!mayPointToArray(value))
      continue;
    auto argument = dyn_cast<BlockArgument>(value);
    Operation *op = value.getDefiningOp();
    if (argument && argument.getOwner() == &function.front()) {
      origins.set(argument.getArgNumber());
    } else if (auto call = dyn_cast_if_present<func::CallOp>(op)) {
      unsigned result = cast<OpResult>(value).getResultNumber();
      for (unsigned index : summarize(call).results[result].set_bits())
        reached.insert(call.getOperand(index));
    } else if (auto found = forwarded.find(value); found != forwarded.end()) {
      for (OpOperand *source : found->second)
        reached.insert(source->get());
    } else if (op && op->getNumRegions() == 0) {
      reached.insert_range(op->getOperands());
    } else {
      reached.insert_range(function.getArguments());
    }
  }
  return origins;
}

void Analysis::findAccesses(Operation *op, SmallVector<Value> &read,
                            SmallVector<Value> &written) {
  if (auto call = dyn_cast<func::CallOp>(op)) {
    const Summary &callee = summarize(call);
    for (unsigned index : callee.read.set_bits())
      read.push_back(call.getOperand(index));
    for (unsigned index : callee.written.set_bits())
      written.push_back(call.getOperand(index));
  } else if (auto footprint = dyn_cast<FootprintOpInterface>(op)) {
    SmallVector<Access> accesses;
    footprint.getAccesses(accesses);
    for (const Access &access : accesses)
      (access.isWrite() ? written : read).push_back(access.getValue());
  } else if (op->getNumRegions() == 0 && !isMemoryEffectFree(op)) {
    llvm::append_range(read, op->getOperands());
    llvm::append_range(written, op->getOperands());
  }
}

const Summary &Analysis::summarize(func::FuncOp function) {
  auto [entry, isNew] = summaries.try_emplace(function);
  Summary &summary = entry->second;
  if (!isNew)
    return summary;
  // The worst case stands for a function with no body, and for one that is met
  // again in a cycle of calls.
  SmallBitVector all(function.getNumArguments(), true);
  summary = {{all, all},
             SmallVector<SmallBitVector>(function.getNumResults(), all)};
  if (function.isExternal())
    return summary;

  SmallVector<Value> read, written;
  SmallVector<SmallVector<Value>> returned(function.getNumResults());
  function.getBody().walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (isa<func::FuncOp>(op))
      return WalkResult::skip();
    findAccesses(op, read, written);
    if (auto branch = dyn_cast<RegionBranchOpInterface>(op))
      branch.getSuccessorInputOperandMapping(forwarded);
    if (isa<func::ReturnOp>(op))
      for (auto [values, value] : llvm::zip(returned, op->getOperands()))
        values.push_back(value);
    return WalkResult::advance();
  });
  Summary found{{findOrigins(read, function), findOrigins(written, function)}};
  for (ArrayRef<Value> values : returned)
    found.results.push_back(findOrigins(values, function));
  return summary = std::move(found);
}

ArgumentUses pto::findArgumentUses(func::FuncOp kernel) {
  return Analysis().summarize(kernel);
}
