//===- Variables.cpp - Turn assignments into SSA values -------------------===//

#include "Variables.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::ptogpu;

Variables::Id Variables::declare(Block *scope) {
  scopes.push_back(scope);
  values.emplace_back();
  return values.size() - 1;
}

void Variables::noteAssignment(Id variable, Operation *op) {
  while (op->getBlock() != scopes[variable]) {
    op = op->getParentOp();
    assignedWithin[op].insert(variable);
  }
}

void Variables::run(Block &body, function_ref<void(Operation *)> visitOp) {
  this->visitOp = visitOp;
  visit(body);
}

void Variables::visit(Block &block) {
  for (Operation *op : llvm::to_vector(llvm::make_pointer_range(block))) {
    bool hasRegions = op->getNumRegions() != 0;
    visitOp(op);
    if (!hasRegions)
      continue;
    // The key must go before the op does, since its address may be reused.
    SmallVector<Id> carried = to_vector(assignedWithin.lookup(op));
    assignedWithin.erase(op);
    visitControlFlow(op, carried);
  }
}

void Variables::visitControlFlow(Operation *op, ArrayRef<Id> carried) {
  auto getCarried = [&] {
    return llvm::map_to_vector(carried, [&](Id id) { return values[id]; });
  };
  SmallVector<Value> before = getCarried();
  OpBuilder b(op);
  auto branch = dyn_cast<scf::IfOp>(op);
  if (branch && !carried.empty() && branch.getElseRegion().empty())
    scf::IfOp::ensureTerminator(branch.getElseRegion(), b, op->getLoc());

  for (Region &region : op->getRegions()) {
    for (Block &block : region) {
      for (auto [id, value] : llvm::zip_equal(carried, before))
        values[id] =
            branch ? value : block.addArgument(value.getType(), op->getLoc());
      visit(block);
      Operation *terminator = block.getTerminator();
      terminator->insertOperands(terminator->getNumOperands(), getCarried());
    }
  }
  if (carried.empty())
    return;

  OperationState state(op->getLoc(), op->getName(), op->getOperands(),
                       op->getResultTypes(),
                       op->getAttrDictionary().getValue());
  if (!branch)
    state.addOperands(before);
  state.addTypes(ValueRange(before).getTypes());
  for (Region &region : op->getRegions())
    state.addRegion()->takeBody(region);
  ResultRange results = b.create(state)->getResults();
  for (auto [id, result] :
       llvm::zip_equal(carried, results.take_back(carried.size())))
    values[id] = result;
  op->replaceAllUsesWith(results.drop_back(carried.size()));
  op->erase();
}
