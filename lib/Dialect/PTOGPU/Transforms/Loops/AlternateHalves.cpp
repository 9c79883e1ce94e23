//===- AlternateHalves.cpp - Undo an unrolling by two ---------------------===//
//
//   for i step 2:                    for i step 1:
//     first(i)                =>       if i is even: first(i)
//     if i + 1 < n: second(i)          else: second(i - 1)
//
//===----------------------------------------------------------------------===//

#include "Dialect/PTOGPU/Transforms/Transforms.h"

#include "Dialect/PTOGPU/Analysis/HandPipelines.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace mlir::ptogpu;

/// The branch that ends a trip, if all that it takes from the first half is
/// what the loop would carry without it.
static scf::IfOp findSecondHalf(scf::ForOp loop, int64_t step) {
  auto second =
      dyn_cast_if_present<scf::IfOp>(loop.getBody()->back().getPrevNode());
  if (!second || !second.elseBlock() || step % 2 != 0 ||
      matchGuardDistance(second.getCondition(), loop) != step / 2 ||
      !llvm::hasSingleElement(*second.elseBlock()) ||
      !llvm::equal(loop.getYieldedValues(), second.getResults()))
    return nullptr;
  llvm::SetVector<Value> used;
  getUsedValuesDefinedAbove(second.getThenRegion(), used);
  bool isApart = llvm::all_of(used, [&](Value value) {
    return llvm::is_contained(second.elseYield().getOperands(), value) ||
           isComputableFrom(value, loop, loop.getInductionVar());
  });
  return isApart ? second : nullptr;
}

void ptogpu::alternateHalves(scf::ForOp loop) {
  int64_t step = getConstantIntValue(loop.getStep()).value_or(1);
  scf::IfOp second = findSecondHalf(loop, step);
  if (!second)
    return;
  ImplicitLocOpBuilder b(loop.getLoc(), loop);
  auto halved =
      scf::ForOp::create(b, loop.getLowerBound(), loop.getUpperBound(),
                         Int::index(b, step / 2), loop.getInitArgs());
  halved.getBody()->clear();
  Int number = createTripNumber(b, halved),
      position(b, halved.getInductionVar());
  auto branch = scf::IfOp::create(b, loop.getResultTypes(), (number % 2).eq(0),
                                  /*addThenBlock=*/true, /*addElseBlock=*/true);
  scf::YieldOp::create(b, branch.getResults());

  IRMapping even;
  even.map(loop.getInductionVar(), position.get());
  even.map(loop.getRegionIterArgs(), halved.getRegionIterArgs());
  b.setInsertionPointToStart(branch.thenBlock());
  for (Operation &op :
       llvm::make_range(loop.getBody()->begin(), second->getIterator()))
    b.clone(op, even);
  b.clone(*second.elseYield(), even);

  IRMapping odd;
  b.setInsertionPointToStart(branch.elseBlock());
  odd.map(loop.getInductionVar(), (position - step / 2).get());
  for (auto [value, carried] : llvm::zip_equal(second.elseYield().getOperands(),
                                               halved.getRegionIterArgs()))
    if (!isComputableFrom(value, loop, loop.getInductionVar()))
      odd.map(value, carried);
  llvm::SetVector<Value> used;
  getUsedValuesDefinedAbove(second.getThenRegion(), used);
  for (Value value : used)
    (void)recompute(b, value, loop, odd);
  for (Operation &op : *second.thenBlock())
    b.clone(op, odd);

  loop.replaceAllUsesWith(halved);
  loop.erase();
}
