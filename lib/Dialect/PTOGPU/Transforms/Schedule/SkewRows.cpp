//===- SkewRows.cpp - Fetch misaligned rows in whole segments -------------===//
//
// Aligned rows would only pay for a skew. So if the launch decides the pitch,
// the loop and what follows it get a second version.
//
//===----------------------------------------------------------------------===//

#include "SkewPlan.h"

#include "Dialect/PTOGPU/Transforms/Transforms.h"
#include "Dialect/PTOGPU/Utils/Geometry.h"
#include "Dialect/PTOGPU/Utils/Versions.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace mlir::ptogpu;

static WindowOp createFirstWindow(ImplicitLocOpBuilder &b,
                                  const SkewableRows &rows, scf::ForOp loop) {
  return recomputeFirst(b, getAccessedWindow(rows.load), loop)
      .getDefiningOp<WindowOp>();
}

/// The largest power of two that all of the pitches are multiples of, in bytes.
static Int findAlignment(ImplicitLocOpBuilder &b, const SkewPlan &plan,
                         scf::ForOp loop) {
  Int all = Int::i32(b, 0);
  for (const SkewableRows &rows : plan.rows) {
    Int pitch(b, recomputeFirst(b, getAccessedWindow(rows.load).getRowStride(),
                                loop));
    all = all | pitch.toI32() * rows.getBits() / 8;
  }
  return all & (Int::i32(b, 0) - all);
}

/// Whether the rows allow a skew, and the loop repays it.
static Int shouldSkew(ImplicitLocOpBuilder &b, const SkewPlan &plan,
                      scf::ForOp loop) {
  Int alignment = findAlignment(b, plan, loop);
  // LLVM would choose between booleans, or widen one, on the vector unit.
  auto checkTrips = [&](int64_t trips) {
    return createHasTrip(b, loop, loop.getLowerBound(), trips - 1)
        .select(Int::i32(b, 0), 2);
  };
  auto checkRest = [&] {
    Int objections = checkTrips(plan.tripsForMost);
    if (plan.tripsForHalf)
      objections = alignment.eq(WindowOp::kSegmentBytes / 2)
                       .select(checkTrips(*plan.tripsForHalf), objections);
    for (const SkewableRows &rows : plan.rows) {
      WindowOp first = createFirstWindow(b, rows, loop);
      Geometry geometry(b, first, getShape(rows.tile), rows.getBits());
      objections = objections | geometry.checkStream(*findLayout(rows.tile)) |
                   checkMultiple(Int(b, first.getCols()) - first.getFirstCol(),
                                 ViewType::kChunkBytes * 8 / rows.getBits());
    }
    return SmallVector<Value>{objections};
  };
  // Other rows wait for this one test alone.
  Int mayGain =
      (alignment & (plan.tripsForHalf ? kMaxHeadBytes : ViewType::kChunkBytes))
          .ne(0);
  Value objections =
      buildUpdateIf(b, mayGain, Int::i32(b, 1).get(), checkRest)[0];
  return Int(b, objections).eq(0);
}

static scf::ForOp skew(const SkewableRows &rows, scf::ForOp loop) {
  ImplicitLocOpBuilder b(rows.load->getLoc(), loop);
  WindowOp first = createFirstWindow(b, rows, loop);
  int64_t cols = getShape(rows.tile)[1];
  // The last trip must not fetch the head of one that does not exist.
  Value end = createLastColumn(b, loop, first, cols),
        width = Int::index(b, cols + getSegmentElements(rows.getBits()));
  auto createSkewed = [&](WindowOp window) {
    window = cast<WindowOp>(b.clone(*window));
    window.getColsMutable().set(end);
    window.getWidthMutable().set(width);
    window.setSkew(rows.skew);
    return window;
  };
  first = createSkewed(first);
  Value heads = HeadsOp::create(b, rows.getHeads(), first);

  b.setInsertionPoint(rows.load);
  WindowOp window = getAccessedWindow(rows.load);
  rows.load->replaceUsesOfWith(window, createSkewed(window));
  b.setInsertionPointAfterValue(rows.tile);
  auto unskew = UnskewOp::create(b, rows.tile, heads, first);
  Value(rows.tile).replaceAllUsesExcept(unskew.getResult(), unskew);
  IRRewriter rewriter(loop);
  return cast<scf::ForOp>(*loop.replaceWithAdditionalYields(
      rewriter, heads, /*replaceInitOperandUsesInLoop=*/true,
      [&](OpBuilder &, Location, ArrayRef<BlockArgument>) {
        return SmallVector<Value>{unskew.getNextHeads()};
      }));
}

static void explain(scf::ForOp loop, const SkewPlan &plan, bool isCertain) {
  InFlightDiagnostic remark = emitRemark(loop.getLoc());
  remark << "this loop fetches misaligned rows in whole segments";
  if (!isCertain)
    remark << ", in a second version for pitches that are odd multiples of 16 "
              "or 32 bytes, and at least "
           << plan.tripsForMost << " trips";
}

static void skewRows(Kernel &kernel, bool remarks) {
  // A second version would double any other loop of products.
  auto loops =
      llvm::filter_to_vector(kernel.collect<scf::ForOp>(), [](scf::ForOp loop) {
        return !loop.getOps<MmaOp>().empty();
      });
  std::optional<SkewPlan> plan =
      loops.size() == 1 ? SkewPlan::get(loops[0], kernel) : std::nullopt;
  if (!plan)
    return;
  scf::ForOp loop = loops[0];
  // With MX scales, it would also leave no scalar registers. That is too much
  // to pay for rows that may well be aligned.
  auto isOpen = [](const SkewableRows &rows) {
    return !getFacts(getAccessedWindow(rows.load).getRowStride()).isConstant();
  };
  if (llvm::any_of(plan->rows, isOpen) &&
      llvm::any_of(loop.getOps<MmaOp>(),
                   [](MmaOp product) { return product.isScaled(); }))
    return;
  ImplicitLocOpBuilder b(loop.getLoc(), loop);
  Int condition = shouldSkew(b, *plan, loop);
  if (condition.isFalse())
    return;
  IRMapping version;
  if (!condition.isTrue() &&
      failed(addVersionWithEpilogue(loop, condition, version)))
    return;
  if (remarks)
    explain(loop, *plan, condition.isTrue());
  loop = cast<scf::ForOp>(version.lookupOrDefault(loop.getOperation()));
  // Showing that it has a trip saves an epilogue for none.
  b.setInsertionPoint(loop);
  if (std::optional<int64_t> lower = getConstantIntValue(loop.getLowerBound());
      lower && *lower < INT64_MAX)
    loop.setUpperBound(Int(b, loop.getUpperBound()).max(*lower + 1));
  for (auto [load, tile, bytes] : plan->rows)
    loop = skew({version.lookupOrDefault(load),
                 cast<TileValue>(version.lookupOrDefault(Value(tile))), bytes},
                loop);
}

namespace mlir::ptogpu {
#define GEN_PASS_DEF_SKEWROWS
#include "pto/Dialect/PTOGPU/Transforms/Passes.h.inc"
} // namespace mlir::ptogpu

namespace {
struct SkewRowsPass final : ptogpu::impl::SkewRowsBase<SkewRowsPass> {
  using Base::Base;

  void runOnOperation() override {
    auto run = [&](Kernel &kernel) {
      skewRows(kernel, remarks);
      return success();
    };
    if (failed(forEachKernel(getOperation(), Needs::StructureAndLayouts, run)))
      signalPassFailure();
  }
};
} // namespace
