//===- PeelLastTrip.cpp - Let the last products overlap the stores --------===//
//
// The last trip has nothing left to copy, so memory idles until the stores
// start. In one block with them, it can finish and store one accumulator after
// another instead.
//
//===----------------------------------------------------------------------===//

#include "Dialect/PTOGPU/Transforms/Transforms.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace mlir::ptogpu;

/// Whether `op` is `if (another trip follows) { ... }`, or looks further ahead.
static bool isSkippedOnLastTrip(Operation *op, scf::ForOp loop, int64_t step) {
  auto branch = dyn_cast<scf::IfOp>(op);
  auto cmp =
      branch ? branch.getCondition().getDefiningOp<arith::CmpIOp>() : nullptr;
  return cmp && !branch.elseBlock() &&
         cmp.getPredicate() == arith::CmpIPredicate::slt &&
         getDifference(cmp.getRhs(), loop.getUpperBound()) == 0 &&
         getDifference(cmp.getLhs(), loop.getInductionVar()) >= step;
}

static bool isRead(Value tile) {
  while (auto transpose = tile.getDefiningOp<TransposeOp>())
    tile = transpose.getSource();
  return tile.getDefiningOp<ReadOp>();
}

/// Whether all that the last trip does is add a product of what it reads. With
/// zeros in the buffers, that trip may then run in place of none.
static bool onlyAccumulates(scf::ForOp loop, int64_t step) {
  auto product = loop.getNumResults() == 1
                     ? loop.getYieldedValues()[0].getDefiningOp<MmaOp>()
                     : nullptr;
  if (!product || product.getAcc() != loop.getRegionIterArg(0) ||
      !llvm::all_of(product->getOperands(), [&](Value operand) {
        return !isTile(operand) || operand == product.getAcc() ||
               (isRead(operand) && !loop.isDefinedOutsideOfLoop(operand));
      }))
    return false;
  return llvm::all_of(*loop.getBody(), [&](Operation &op) {
    auto read = dyn_cast<ReadOp>(op);
    if (!read)
      return isPure(&op) || isSkippedOnLastTrip(&op, loop, step);
    // Nothing else may see those zeros.
    AllocOp alloc = read.getViewOp().getAlloc();
    return alloc->getBlock() == loop->getBlock() &&
           llvm::all_of(getAccesses(alloc), [&](Operation *access) {
             return isa<CopyOp>(access) || loop->isAncestor(access);
           });
  });
}

/// Whether the next op with an effect stores, with no branch or load before it.
static bool isFollowedByStore(scf::ForOp loop) {
  Operation *next = loop->getNextNode();
  while (next && isMemoryEffectFree(next))
    next = next->getNextNode();
  return isa_and_present<StoreOp>(next);
}

/// A copy from an empty window fills its view with zeros.
static void clear(ImplicitLocOpBuilder &b, Value base, ViewOp view) {
  Value zero = Int::index(b, 0), one = Int::index(b, 1);
  SmallVector<Value, 2> none = {zero, zero};
  Value empty =
      WindowOp::create(b, base, zero, none, ValueRange{zero, one}, none, none);
  IntPair whole = {Int::index(b, view.getType().getRows()),
                   Int::index(b, view.getType().getCols())};
  CopyOp::create(b, empty, view, toValues(whole), /*direct=*/nullptr);
}

static void peel(scf::ForOp loop, int64_t step) {
  ImplicitLocOpBuilder b(loop.getLoc(), loop);
  Int lower(b, loop.getLowerBound()), upper(b, loop.getUpperBound());
  Int last = (upper - lower - 1).max(0) / step * step + lower;
  Value base;
  loop->walk([&](CopyOp copy) { base = copy.getWindowOp().getBase(); });
  if (!loop.isDefinedOutsideOfLoop(base))
    return;

  b.setInsertionPointAfter(loop);
  Value sum = loop.getResult(0);
  auto uses = llvm::to_vector(llvm::make_pointer_range(sum.getUses()));
  IRMapping mapping;
  mapping.map(loop.getInductionVar(), last.get());
  mapping.map(loop.getRegionIterArg(0), sum);
  buildIf(b, upper <= lower, [&] {
    IRMapping inBranch = mapping;
    for (ReadOp read : loop.getOps<ReadOp>())
      clear(
          b, base,
          recompute(b, read.getView(), loop, inBranch).getDefiningOp<ViewOp>());
    // Here it costs the usual path nothing.
    BarrierOp::create(b, b.getI32IntegerAttr(0));
  });
  for (Operation &op : loop.getBody()->without_terminator())
    if (!isSkippedOnLastTrip(&op, loop, step))
      b.clone(op, mapping);
  for (OpOperand *use : uses)
    use->set(mapping.lookup(loop.getYieldedValues()[0]));
  loop.setUpperBound(last);
}

static LogicalResult peelLastTrips(Kernel &kernel) {
  for (scf::ForOp loop : findProductLoops(kernel)) {
    int64_t step = getConstantIntValue(loop.getStep()).value_or(0);
    // After this many trips, the stores are too small a part to be worth code.
    constexpr int64_t kManyTrips = 32;
    int64_t span =
        getDifference(loop.getUpperBound(), loop.getLowerBound()).value_or(0);
    if (step > 0 && span / step < kManyTrips && isFollowedByStore(loop) &&
        onlyAccumulates(loop, step) &&
        llvm::all_of(
            loop.getOps<ReadOp>(),
            [&](ReadOp read) {
              return isComputableFrom(read.getView(), loop,
                                      loop.getInductionVar());
            }))
      peel(loop, step);
  }
  return success();
}

namespace mlir::ptogpu {
#define GEN_PASS_DEF_PEELLASTTRIP
#include "pto/Dialect/PTOGPU/Transforms/Passes.h.inc"
} // namespace mlir::ptogpu

namespace {
struct PeelLastTripPass final
    : ptogpu::impl::PeelLastTripBase<PeelLastTripPass> {
  void runOnOperation() override {
    if (failed(forEachKernel(getOperation(), Needs::Structure, peelLastTrips)))
      signalPassFailure();
  }
};
} // namespace
