//===- RerollFirstTrip.cpp - Take a peeled first trip back into its loop --===//

#include "Dialect/PTOGPU/Transforms/Transforms.h"

#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace mlir::ptogpu;

// Authors peel the trip that starts a sum, which then waits for its loads with
// nothing to overlap them with.
//
//   sum = mma(load(0), zeros)               sum = zeros
//   for k = 1 to n:                  =>     for k = 0 to max(n, 1):
//     sum = mma(load(k), sum)                 sum = mma(load(k), sum)

/// Bounds the recursion, and the work for each loop.
static constexpr unsigned kBudget = 1024;

/// The one op that writes to a buffer, if it is a copy.
static CopyOp getOnlyFill(AllocOp alloc) {
  auto writes = llvm::filter_to_vector(
      getAccesses(alloc), [](Operation *op) { return !isa<ReadOp>(op); });
  return writes.size() == 1 ? dyn_cast<CopyOp>(writes.front()) : nullptr;
}

namespace {
/// Matches the body of a loop, one step before its start, with the ops that
/// compute its initial values.
class TripMatcher {
public:
  explicit TripMatcher(scf::ForOp loop)
      : loop(loop), b(loop.getLoc(), loop), initial(loop.getNumResults()) {}

  void reroll();

private:
  bool match(Value inside, Value before);
  bool match(Operation *inside, Operation *before);

  scf::ForOp loop;
  ImplicitLocOpBuilder b;
  IRMapping earlierTrip;
  DenseMap<Operation *, Operation *> twins;
  /// What the peeled trip started from.
  SmallVector<Value> initial;
  unsigned budget = kBudget;
};
} // namespace

bool TripMatcher::match(Value inside, Value before) {
  if (inside.getType() != before.getType())
    return false;
  if (isComputableFrom(inside, loop, loop.getInductionVar()))
    return areEquivalent(recompute(b, inside, loop, earlierTrip), before,
                         budget);
  if (Operation *op = inside.getDefiningOp())
    return match(op, before.getDefiningOp());
  Value &start = initial[cast<BlockArgument>(inside).getArgNumber() - 1];
  return (start = start ? start : before) == before;
}

bool TripMatcher::match(Operation *inside, Operation *before) {
  if (auto [twin, isNew] = twins.try_emplace(inside, before); !isNew)
    return twin->second == before;
  if (budget == 0 || !haveSameForm(inside, before) ||
      before->getBlock() != loop->getBlock())
    return false;
  --budget;
  if (auto alloc = dyn_cast<AllocOp>(inside)) {
    CopyOp fill = getOnlyFill(alloc);
    return fill && match(fill, getOnlyFill(cast<AllocOp>(before)));
  }
  // Other buffers may have changed since, and so may global memory.
  ViewOp view = getAccessedView(inside);
  if ((view && !loop->isAncestor(view.getAlloc())) ||
      !before->isBeforeInBlock(loop) || findClobberBefore(before, loop))
    return false;
  return llvm::equal(inside->getOperands(), before->getOperands(),
                     [&](Value x, Value y) { return match(x, y); });
}

void TripMatcher::reroll() {
  if (!isNormalized(loop) || !readsGlobalMemory(loop) ||
      !getFacts(loop.getLowerBound()).isModerate() ||
      !getFacts(loop.getStep()).isModerate() || loop.getNumResults() == 0 ||
      !haveSameForm(loop.getYieldedValues()[0].getDefiningOp(),
                    loop.getInitArgs()[0].getDefiningOp()))
    return;
  Int lower = Int(b, loop.getLowerBound()) - loop.getStep();
  earlierTrip.map(loop.getInductionVar(), lower.get());
  if (!llvm::equal(loop.getYieldedValues(), loop.getInitArgs(),
                   [&](Value x, Value y) { return match(x, y); }))
    return;
  // The new trip may do nothing that the peeled one did not.
  for (Operation &op : loop.getBody()->without_terminator())
    if (!isPure(&op) && !twins.contains(&op))
      return;

  loop.setLowerBound(lower);
  loop.setUpperBound(Int(b, loop.getUpperBound()).max(lower + 1));
  for (auto [operand, start] :
       llvm::zip_equal(loop.getInitArgsMutable(), initial))
    if (start)
      operand.set(start);

  // The peeled trip goes, as far as nothing else uses it.
  llvm::SetVector<Operation *> peeled;
  for (Operation &op : llvm::reverse(*loop.getBody()))
    if (Operation *twin = twins.lookup(&op))
      peeled.insert(twin);
  for (Operation *op : peeled) {
    auto copy = dyn_cast<CopyOp>(op);
    if (copy ? getAccesses(copy.getViewOp().getAlloc()).size() == 1
             : isOpTriviallyDead(op))
      op->erase();
  }
}

void ptogpu::rerollFirstTrips(Kernel &kernel) {
  for (scf::ForOp loop : kernel.collect<scf::ForOp>())
    TripMatcher(loop).reroll();
}

namespace mlir::ptogpu {
#define GEN_PASS_DEF_REROLLFIRSTTRIP
#include "pto/Dialect/PTOGPU/Transforms/Passes.h.inc"
} // namespace mlir::ptogpu

namespace {
struct RerollFirstTripPass final
    : ptogpu::impl::RerollFirstTripBase<RerollFirstTripPass> {
  void runOnOperation() override {
    auto run = [&](Kernel &kernel) {
      rerollFirstTrips(kernel);
      return success();
    };
    if (failed(forEachKernel(getOperation(), Needs::Structure, run)))
      signalPassFailure();
  }
};
} // namespace
