//===- CarryEdgeMasks.cpp - Mask offsets only on the trips at an edge -----===//
//
// An edge only ever closes in. So the offsets that one trip has masked are a
// valid start for the next, and the loop needs no second set of them.
//
//===----------------------------------------------------------------------===//

#include "Scheduling.h"

#include "Dialect/PTOGPU/Analysis/Induction.h"
#include "Dialect/PTOGPU/Utils/Loops.h"

#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace mlir::ptogpu;

static llvm::SetVector<Value> getInputs(scf::IfOp branch) {
  llvm::SetVector<Value> inputs;
  inputs.insert(branch.getCondition());
  getUsedValuesDefinedAbove(branch.getThenRegion(), inputs);
  return inputs;
}

scf::ForOp ptogpu::carryEdgeMasks(scf::ForOp loop, Kernel &kernel) {
  auto isFromCounter = [&](Value value) {
    return isComputableFrom(value, loop, loop.getInductionVar());
  };
  SmallVector<scf::IfOp> branches;
  SmallVector<Value> offsets, masked;
  for (scf::IfOp branch : loop.getOps<scf::IfOp>()) {
    if (!kernel.getDialect().getEdgeAttrHelper().isAttrPresent(branch) ||
        !branch.elseBlock() ||
        (!branches.empty() &&
         branch.getCondition() != branches.front().getCondition()) ||
        !llvm::all_of(getInputs(branch), isFromCounter) ||
        llvm::any_of(branch.elseYield().getOperands(),
                     [&](Value v) { return isDefinedWithin(v, loop); }))
      continue;
    branches.push_back(branch);
    llvm::append_range(offsets, branch.elseYield().getOperands());
    llvm::append_range(masked, branch.getResults());
  }
  if (branches.empty())
    return loop;

  IRRewriter rewriter(loop);
  loop = cast<scf::ForOp>(*loop.replaceWithAdditionalYields(
      rewriter, offsets, /*replaceInitOperandUsesInLoop=*/false,
      [&](OpBuilder &, Location, ArrayRef<BlockArgument>) { return masked; }));
  ValueRange carried = loop.getRegionIterArgs().take_back(offsets.size());

  auto b = ImplicitLocOpBuilder::atBlockBegin(loop.getLoc(), loop.getBody());
  IRMapping mapping;
  mapping.map(loop.getInductionVar(), loop.getInductionVar());
  Int isCut(b, recompute(b, branches.front().getCondition(), loop, mapping));
  SmallVector<Value> merged = buildUpdateIf(b, isCut, carried, [&] {
    SmallVector<Value> results;
    // LLVM would count what is left of each edge down on every trip.
    mapping.clear();
    mapping.map(loop.getInductionVar(),
                hide(b, loop.getInductionVar(), kInSgprs));
    for (scf::IfOp branch : branches) {
      for (Value input : getInputs(branch))
        (void)recompute(b, input, loop, mapping);
      IRMapping own = mapping;
      own.map(branch.elseYield().getOperands(),
              carried.slice(results.size(), branch.getNumResults()));
      for (Operation &op : branch.thenBlock()->without_terminator())
        b.clone(op, own);
      for (Value result : branch.thenYield().getOperands())
        results.push_back(own.lookupOrDefault(result));
    }
    return results;
  });
  rewriter.replaceAllUsesWith(masked, merged);
  for (scf::IfOp branch : branches)
    branch.erase();
  return loop;
}
