//===- InlineShortRows.cpp - Drop the loop along a row that fits a tile ---===//
//
// Authors loop along a row in case it is long, with a tile that holds a usual
// one. Loads cannot run ahead from one such loop to the next.
//
//===----------------------------------------------------------------------===//

#include "Dialect/PTOGPU/Transforms/Transforms.h"

#include "Dialect/PTOGPU/Utils/Versions.h"

using namespace mlir;
using namespace mlir::ptogpu;

/// Whether `inner` takes tiles so wide that one may well be all of a row.
static bool goesAlongRow(scf::ForOp inner, scf::ForOp outer) {
  constexpr int64_t kLeastCols = 1024;
  auto isFixed = [&](Value bound) {
    return isComputableFrom(bound, outer, {});
  };
  return inner->getParentOp() == outer && !findObstacle(inner) &&
         isFixed(inner.getLowerBound()) && isFixed(inner.getUpperBound()) &&
         isFixed(inner.getStep()) &&
         llvm::any_of(getLoads(inner), [](Operation *load) {
           return getMovedType(load).getDimSize(1) >= kLeastCols;
         });
}

/// The loops in `outer` that load. None, unless all go along a row.
static SmallVector<scf::ForOp> findRowLoops(scf::ForOp outer) {
  constexpr size_t kMaxLoads = 16;
  SmallVector<Operation *> loads = getLoads(outer);
  if (!isNormalized(outer) || contains<MmaOp>(outer) ||
      loads.size() > kMaxLoads)
    return {};
  llvm::SetVector<scf::ForOp> loops;
  for (Operation *load : loads) {
    Operation *parent = load->getParentOfType<LoopLikeOpInterface>();
    if (parent == outer)
      continue;
    auto inner = dyn_cast<scf::ForOp>(parent);
    if (!inner || !goesAlongRow(inner, outer))
      return {};
    loops.insert(inner);
  }
  return llvm::to_vector(loops);
}

/// Returns whether `outer` now has a version without such loops.
static bool addShortVersion(scf::ForOp outer) {
  SmallVector<scf::ForOp> loops = findRowLoops(outer);
  if (loops.empty())
    return false;
  ImplicitLocOpBuilder b(outer.getLoc(), outer);
  Int areShort = Int::boolean(b, true);
  IRMapping fixed;
  for (scf::ForOp inner : loops) {
    auto get = [&](Value bound) {
      return Int(b, recompute(b, bound, outer, fixed));
    };
    Int lower = get(inner.getLowerBound()), upper = get(inner.getUpperBound());
    areShort = areShort & (lower < upper) &
               (upper - lower - 1).isBelow(get(inner.getStep()));
  }
  if (areShort.getConstant())
    return false;
  IRMapping version;
  addVersion(outer.getOperation(), areShort, version);
  for (scf::ForOp original : loops) {
    auto inner = cast<scf::ForOp>(version.lookup(original.getOperation()));
    b.setInsertionPoint(inner);
    inner.replaceAllUsesWith(
        cloneTrip(b, inner, inner.getLowerBound(), inner.getInitArgs()));
    inner.erase();
  }
  return true;
}

namespace mlir::ptogpu {
#define GEN_PASS_DEF_INLINESHORTROWS
#include "pto/Dialect/PTOGPU/Transforms/Passes.h.inc"
} // namespace mlir::ptogpu

namespace {
struct InlineShortRowsPass final
    : ptogpu::impl::InlineShortRowsBase<InlineShortRowsPass> {
  using Base::Base;

  void runOnOperation() override {
    auto run = [&](Kernel &kernel) {
      for (scf::ForOp outer : kernel.collect<scf::ForOp>())
        if (addShortVersion(outer) && remarks)
          emitRemark(outer.getLoc(), "this loop has a second version, for when "
                                     "the loops in it have one trip each");
      return success();
    };
    if (failed(forEachKernel(getOperation(), Needs::Structure, run)))
      signalPassFailure();
  }
};
} // namespace
