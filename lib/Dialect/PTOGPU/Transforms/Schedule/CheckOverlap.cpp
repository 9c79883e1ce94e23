//===- CheckOverlap.cpp - Load ahead if arrays turn out to be apart -------===//

#include "Dialect/PTOGPU/Transforms/Transforms.h"

#include "Dialect/PTOGPU/Utils/OverlapCheck.h"

using namespace mlir;
using namespace mlir::ptogpu;

/// With fewer, the ends of a pipeline cost a full compute unit more than it
/// saves one that is nearly empty.
static constexpr int64_t kLeastTrips = 12;

/// Whether the check would let a load of `loop` run ahead.
static bool needsCheck(scf::ForOp loop, Kernel &kernel) {
  if (kernel.getDialect().getStagesAttrHelper().isAttrPresent(loop) ||
      findObstacle(loop) ||
      getConstantTripCount(loop).value_or(kLeastTrips) < kLeastTrips)
    return false;
  SmallVector<Operation *> waiting;
  for (Operation *load : getLoads(loop))
    if (std::optional<Obstacle> obstacle = findObstacle(load, loop);
        obstacle && obstacle->isOverlapOfArguments)
      waiting.push_back(load);
  auto intoRegisters = llvm::filter_to_vector(waiting, llvm::IsaPred<LoadOp>);
  return intoRegisters.size() < waiting.size() ||
         (!waiting.empty() &&
          countTripsInRegisters(intoRegisters, loop, kernel) > 0);
}

static void checkOverlap(scf::ForOp loop, bool remarks) {
  std::optional<OverlapCheck> check = OverlapCheck::get(loop.getOperation());
  if (!check)
    return;
  ImplicitLocOpBuilder b(loop.getLoc(), loop);
  Int isLong = createHasTrip(b, loop, loop.getLowerBound(), kLeastTrips - 1);
  if (isLong.isFalse())
    return;
  // Without a branch, the check can move out of a loop around this one.
  Value areApart =
      loop->getParentOfType<LoopLikeOpInterface>()
          ? (isLong & check->create(b)).get()
          : buildUpdateIf(b, isLong, Int::boolean(b, false).get(), [&] {
              return SmallVector<Value>{check->create(b)};
            }).front();
  check->addVersion(areApart);
  if (remarks)
    emitRemark(loop.getLoc(),
               "this loop first checks that its arrays are apart, and has a "
               "slower version for when they are not; {llvm.noalias} on those "
               "that it stores to saves both");
}

namespace mlir::ptogpu {
#define GEN_PASS_DEF_CHECKOVERLAP
#include "pto/Dialect/PTOGPU/Transforms/Passes.h.inc"
} // namespace mlir::ptogpu

namespace {
struct CheckOverlapPass final
    : ptogpu::impl::CheckOverlapBase<CheckOverlapPass> {
  using Base::Base;

  void runOnOperation() override {
    auto run = [&](Kernel &kernel) {
      for (scf::ForOp loop : kernel.collect<scf::ForOp>())
        if (needsCheck(loop, kernel))
          checkOverlap(loop, remarks);
      return success();
    };
    if (failed(forEachKernel(getOperation(), Needs::StructureAndLayouts, run)))
      signalPassFailure();
  }
};
} // namespace
