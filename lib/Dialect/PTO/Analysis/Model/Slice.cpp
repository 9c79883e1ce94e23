//===- Slice.cpp - The scalars that decide a path or an address -----------===//

#include "Slice.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "pto/Dialect/PTO/IR/HandleInterface.h"
#include "pto/Dialect/PTO/IR/SyncOps.h"

namespace mlir::pto::ordering {

static bool isScalar(Type type) { return type.isIntOrIndexOrFloat(); }

namespace {

class Slicer {
public:
  explicit Slicer(const CallGraph &calls) : calls(calls) {}

  DenseSet<Value> run();

private:
  void add(Value value) {
    if (value && isScalar(value.getType()) && slice.insert(value).second)
      worklist.push_back(value);
  }
  void addAll(ValueRange values) {
    for (Value value : values)
      add(value);
  }
  void addFromEnd(ValueRange values, size_t distance) {
    if (distance <= values.size())
      add(values[values.size() - distance]);
  }
  void addCriteria(Operation *op);
  void addForwarded(Operation *owner, size_t distance);
  void addSources(Value value);

  const CallGraph &calls;
  DenseSet<Value> slice;
  SmallVector<Value> worklist;
};

} // namespace

void Slicer::addCriteria(Operation *op) {
  if (auto footprint = dyn_cast<FootprintOpInterface>(op)) {
    SmallVector<Access> accesses;
    footprint.getAccesses(accesses);
    for (const Access &access : accesses)
      addAll({access.row, access.col, access.offset, access.burstCount,
              access.burstStride, dyn_cast_if_present<Value>(access.bytes)});
  }
  if (auto condition = dyn_cast<scf::ConditionOp>(op)) {
    add(condition.getCondition());
  } else if (auto loop = dyn_cast<LoopLikeOpInterface>(op)) {
    addAll(op->getOperands().drop_back(loop.getInits().size()));
  } else if (auto choice = dyn_cast<SelectLikeOpInterface>(op)) {
    if (!isScalar(op->getResult(0).getType()))
      add(choice.getCondition());
  } else if (op->getNumRegions() || isa<HandleOpInterface, FlagOpInterface,
                                        PrefixMaskOpInterface, AssumeOp>(op)) {
    addAll(op->getOperands());
  }
}

/// Initial values, yields, arguments and results line up at their ends.
void Slicer::addForwarded(Operation *owner, size_t distance) {
  if (auto loop = dyn_cast<LoopLikeOpInterface>(owner))
    addFromEnd(loop.getInits(), distance);
  for (Region &region : owner->getRegions())
    for (Block &block : region)
      if (block.mightHaveTerminator())
        addFromEnd(block.getTerminator()->getOperands(), distance);
}

void Slicer::addSources(Value value) {
  if (auto argument = dyn_cast<BlockArgument>(value)) {
    Operation *owner = argument.getOwner()->getParentOp();
    size_t distance =
        argument.getOwner()->getNumArguments() - argument.getArgNumber();
    if (!isa<FunctionOpInterface>(owner))
      return addForwarded(owner, distance);
    for (CallOpInterface call : calls.getCallsOf(owner))
      addFromEnd(call.getArgOperands(), distance);
    return;
  }
  Operation *op = value.getDefiningOp();
  size_t distance =
      op->getNumResults() - cast<OpResult>(value).getResultNumber();
  auto call = dyn_cast<CallOpInterface>(op);
  if (FunctionOpInterface callee = call ? calls.getCallee(call) : nullptr)
    addForwarded(callee, distance);
  else if (op->getNumRegions())
    addForwarded(op, distance);
  else
    addAll(op->getOperands());
}

DenseSet<Value> Slicer::run() {
  DenseSet<Operation *> seen;
  for (FunctionOpInterface kernel : calls.getKernels())
    for (FunctionOpInterface function : calls.getReachable(kernel))
      if (seen.insert(function).second)
        function->walk([&](Operation *op) { addCriteria(op); });
  while (!worklist.empty())
    addSources(worklist.pop_back_val());
  return std::move(slice);
}

DenseSet<Value> findControlSlice(const CallGraph &calls) {
  return Slicer(calls).run();
}

} // namespace mlir::pto::ordering
