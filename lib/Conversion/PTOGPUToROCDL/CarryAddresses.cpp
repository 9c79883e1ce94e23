//===- CarryAddresses.cpp - Find a trip's first addresses a trip ahead ----===//
//
// Right after its barrier, a trip has more to issue than its MFMAs can cover.
// Toward its end, it has slots to spare.
//
//===----------------------------------------------------------------------===//

#include "Scheduling.h"

#include "Dialect/PTOGPU/Analysis/Induction.h"
#include "Dialect/PTOGPU/Utils/Loops.h"

using namespace mlir;
using namespace mlir::ptogpu;

/// The part of an LDS address that is no immediate.
static Value getLdsIndex(Value pointer) {
  while (auto step = pointer.getDefiningOp<LLVM::GEPOp>()) {
    if (!step.getDynamicIndices().empty())
      return step.getDynamicIndices().front();
    pointer = step.getBase();
  }
  return nullptr;
}

/// The instructions that a trip takes to compute `value`.
static size_t countSteps(Value value, scf::ForOp loop) {
  llvm::SetVector<Value> values;
  values.insert(value);
  size_t steps = 0;
  for (size_t i = 0; i < values.size(); ++i) {
    Operation *op = values[i].getDefiningOp();
    if (!op || !loop->isProperAncestor(op))
      continue;
    steps += op->getNumOperands() > 1;
    values.insert_range(op->getOperands());
  }
  return steps;
}

scf::ForOp ptogpu::carryAddresses(scf::ForOp loop) {
  SmallVector<Operation *> body(llvm::make_pointer_range(*loop.getBody()));
  auto loads = getLeadingNarrowLoads(body);
  if (loads.empty() && llvm::none_of(body, isRefill))
    return loop;
  // The counters of rings.
  SmallVector<Value> counters = {loop.getInductionVar()};
  for (auto [carried, next] :
       llvm::zip_equal(loop.getRegionIterArgs(), loop.getYieldedValues()))
    if (carried.getType().isInteger(32) &&
        isComputableFrom(next, loop, ValueRange{carried}))
      counters.push_back(carried);

  llvm::SetVector<Value> addresses;
  auto consider = [&](Value value) {
    constexpr size_t kMinSteps = 3;
    if (value && isComputableFrom(value, loop, counters) &&
        countSteps(value, loop) >= kMinSteps)
      addresses.insert(value);
  };
  for (Operation *read : llvm::make_filter_range(body, isLdsRead))
    consider(getLdsIndex(read->getOperand(0)));
  for (ROCDL::RawPtrBufferLoadLdsOp load : loads) {
    consider(getLdsIndex(load.getLdsPtr()));
    consider(load.getVoffset());
    consider(load.getSoffset());
  }
  if (addresses.empty())
    return loop;

  auto compute = [&](ImplicitLocOpBuilder &b, Value counter,
                     ValueRange carried) {
    IRMapping trip;
    trip.map(loop.getInductionVar(), counter);
    trip.map(loop.getRegionIterArgs(), carried);
    return llvm::map_to_vector(addresses, [&](Value address) {
      return recompute(b, address, loop, trip);
    });
  };
  ImplicitLocOpBuilder b(loop.getLoc(), loop);
  SmallVector<Value> first =
      compute(b, loop.getLowerBound(), loop.getInitArgs());
  b.setInsertionPoint(loop.getBody()->getTerminator());
  SmallVector<Value> next =
      compute(b, Int(b, loop.getInductionVar()) + loop.getStep(),
              loop.getYieldedValues());
  IRRewriter rewriter(loop);
  return cast<scf::ForOp>(*loop.replaceWithAdditionalYields(
      rewriter, first, /*replaceInitOperandUsesInLoop=*/false,
      [&](OpBuilder &, Location, ArrayRef<BlockArgument> carried) {
        rewriter.replaceAllUsesWith(addresses.getArrayRef(),
                                    ValueRange(carried));
        return next;
      }));
}
