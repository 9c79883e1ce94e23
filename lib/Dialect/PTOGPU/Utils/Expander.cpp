//===- Expander.cpp - Replace values with several simpler ones ------------===//

#include "Expander.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::ptogpu;

LogicalResult Expander::run() {
  for (Region &region : root->getRegions())
    for (Block &block : region)
      if (failed(visit(block)))
        return failure();

  // Replaced ops and arguments are keys of the subclass's tables until now.
  for (Operation *op : replacedOps)
    op->dropAllReferences();
  for (Operation *op : replacedOps)
    op->erase();
  for (Block *block : expandedBlocks)
    block->eraseArguments(
        [&](BlockArgument argument) { return isExpanded(argument.getType()); });
  return success();
}

void Expander::lowerSelect(Value result, Value condition, Value ifTrue,
                           Value ifFalse) {
  SmallVector<Value> first = getParts(ifTrue), second = getParts(ifFalse);
  for (auto [part, other] : llvm::zip_equal(first, second))
    part = b.createOrFold<arith::SelectOp>(condition, part, other);
  setParts(result, first);
}

LogicalResult Expander::visit(Block &block) {
  for (Operation *op : llvm::to_vector(llvm::make_pointer_range(block)))
    if (failed(visit(op)))
      return failure();
  return success();
}

LogicalResult Expander::visit(Operation *op) {
  b.setInsertionPoint(op);
  b.setLoc(op->getLoc());
  if (isLowered(op)) {
    replacedOps.push_back(op);
    return lower(op);
  }

  auto hasExpanded = [&](TypeRange types) {
    return llvm::any_of(types, [&](Type type) { return isExpanded(type); });
  };
  bool isAffected =
      hasExpanded(op->getOperandTypes()) || hasExpanded(op->getResultTypes());
  if (isAffected && isa<scf::ForOp, scf::IfOp, scf::WhileOp>(op))
    return visitControlFlow(op);
  if (isAffected && isa<scf::YieldOp, scf::ConditionOp>(op)) {
    op->setOperands(expand(op->getOperands()));
    return success();
  }
  for (Region &region : op->getRegions())
    for (Block &block : region)
      isAffected |= hasExpanded(block.getArgumentTypes());
  if (isAffected)
    return op->emitOpError("cannot be compiled for AMDGPU with these operand "
                           "and result types");

  for (Region &region : op->getRegions())
    for (Block &block : region)
      if (failed(visit(block)))
        return failure();
  return success();
}

SmallVector<Value> Expander::expand(ValueRange values) {
  SmallVector<Value> parts;
  for (Value value : values) {
    if (isExpanded(value.getType()))
      parts.append(getParts(value));
    else
      parts.push_back(value);
  }
  return parts;
}

void Expander::expandArguments(Block &block) {
  expandedBlocks.push_back(&block);
  for (BlockArgument argument : llvm::to_vector(block.getArguments())) {
    if (!isExpanded(argument.getType()))
      continue;
    SmallVector<Value> parts;
    for (Type type : getPartTypes(argument))
      parts.push_back(block.insertArgument(argument.getArgNumber(), type,
                                           argument.getLoc()));
    b.setInsertionPointToStart(&block);
    setParts(argument, parts);
  }
}

LogicalResult Expander::visitControlFlow(Operation *op) {
  OperationState state(op->getLoc(), op->getName());
  state.addOperands(expand(op->getOperands()));
  state.addAttributes(op->getAttrDictionary().getValue());
  SmallVector<size_t> counts;
  for (Value result : op->getResults()) {
    SmallVector<Type> types = isExpanded(result.getType())
                                  ? getPartTypes(result)
                                  : SmallVector<Type>{result.getType()};
    counts.push_back(types.size());
    state.addTypes(types);
  }
  for (Region &region : op->getRegions())
    state.addRegion()->takeBody(region);
  Operation *expanded = b.create(state);
  replacedOps.push_back(op);

  SmallVector<std::pair<Block *, SmallVector<Operation *>>> bodies;
  for (Region &region : expanded->getRegions())
    for (Block &block : region)
      bodies.emplace_back(&block,
                          llvm::to_vector(llvm::make_pointer_range(block)));
  for (auto &[block, ops] : bodies) {
    expandArguments(*block);
    for (Operation *nested : ops)
      if (failed(visit(nested)))
        return failure();
  }

  b.setInsertionPoint(op);
  ValueRange rest = expanded->getResults();
  for (auto [result, count] : llvm::zip_equal(op->getResults(), counts)) {
    if (isExpanded(result.getType()))
      setParts(result, rest.take_front(count));
    else
      result.replaceAllUsesWith(rest.front());
    rest = rest.drop_front(count);
  }
  return success();
}
