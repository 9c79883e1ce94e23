//===- SkewPlan.cpp - Which rows of a loop to skew, and when it pays ------===//

#include "SkewPlan.h"

#include "Dialect/PTOGPU/Analysis/Bands.h"
#include "Dialect/PTOGPU/Analysis/Coverage.h"
#include "Dialect/PTOGPU/Analysis/Mfma.h"
#include "Dialect/PTOGPU/Analysis/Recipe.h"
#include "Dialect/PTOGPU/Analysis/Streams.h"
#include "Dialect/PTOGPU/Analysis/TripCost.h"
#include "Dialect/PTOGPU/Transforms/Transforms.h"

using namespace mlir;
using namespace mlir::ptogpu;

/// The rows that `op` brings into registers, if it is a read or a take.
static std::optional<SkewableRows> findRows(Operation *op, Kernel &kernel) {
  if (auto take = dyn_cast<TakeOp>(op); take && !take.getFold()) {
    Operation *load = take.getSource().getDefiningOp();
    // A skew delays each refill, so memory needs as much to do as it has in
    // flight.
    if (load && isStream(load) && load->hasOneUse() &&
        take.getType().getNumElements() * getElementBits(take) / 8 >=
            kernel.chip.costs.bytesInFlight)
      return SkewableRows{load, take.getResult(), WindowOp::kSegmentBytes};
  }
  auto read = dyn_cast<ReadOp>(op);
  CopyOp copy = read ? findOwnCopy(read) : nullptr;
  if (!copy)
    return std::nullopt;
  ViewType view = copy.getView().getType();
  if (read.getViewOp().getFold() ||
      getFacts(read.getBound()[1]).min < view.getCols() ||
      view.getRowBytes() % WindowOp::kSegmentBytes != 0 ||
      !CopyPlan::get(copy.getWindowOp(), view, kernel) ||
      kernel.getDialect().getBandAttrHelper().isAttrPresent(copy))
    return std::nullopt;
  return SkewableRows{copy, read.getResult(), view.getRowBytes()};
}

static bool canSkew(const SkewableRows &rows, scf::ForOp loop, Kernel &kernel) {
  WindowOp window = getAccessedWindow(rows.load);
  return rows.getHeads() && rows.load->getParentOp() == loop &&
         kernel.getDialect().getStageAttrHelper().isAttrPresent(rows.load) &&
         !window.getIndices() && !window.getSkew() &&
         movesByItsWidth(window, getShape(rows.tile), loop) &&
         !getFacts(window.getRowStride())
              .isMultipleOf(getSegmentElements(rows.getBits()));
}

/// The segments more that a trip touches, if all of the rows are misaligned.
static int64_t countStraddled(const SkewableRows &rows) {
  return rows.tile.getType().getNumElements() * rows.getBits() / 8 / rows.skew;
}

/// The cycles of a trip's MFMAs and arithmetic, with so many selects more.
static int64_t estimateWork(scf::ForOp loop, int64_t selects, Kernel &kernel) {
  const pto::amdgpu::IssueCosts &costs = kernel.chip.costs;
  TripCost cost = TripCost::get(loop, /*copies=*/{}, kernel);
  // A quarter of the selects find a free slot.
  int64_t slots = cost.vectorSlots + selects * 3 / 4;
  int64_t work = (cost.products * costs.mfma + slots * costs.slot) *
                 kernel.getWavesPerSimd();
  // With fewer MFMAs, none are left to cover the reads after a barrier.
  constexpr int64_t kEnoughMfmas = 8;
  int64_t mfmas = 0;
  for (MmaOp product : loop.getOps<MmaOp>())
    if (FailureOr<Mfma> mfma = Mfma::select(product, kernel.chip);
        succeeded(mfma))
      mfmas += findLayout(product)->getNumRegisters() / mfma->getNumResults() *
               (product.getK() / mfma->getK());
  return mfmas < kEnoughMfmas ? work + 2 * (costs.ldsLatency + costs.barrier)
                              : work;
}

/// The registers that heads may take, without costing a second workgroup its
/// room.
static int64_t countFreeRegisters(scf::ForOp loop, const Kernel &kernel) {
  int64_t spare = countSpareRegisters(loop, kernel);
  if (llvm::none_of(getLoads(loop), isStream))
    return spare;
  // Beside a stream, all of the other factor is held. The reserve has allowed
  // for this much of it.
  spare += 24;
  for (ReadOp read : loop.getOps<ReadOp>())
    spare -= countRegisters(read.getType(), kernel);
  for (MmaOp product : loop.getOps<MmaOp>())
    if (int64_t sums = countRegisters(product.getType(), kernel);
        belongsInAgprs(product, kernel) && sums <= spare)
      spare -= sums;
  return spare;
}

std::optional<SkewPlan> SkewPlan::get(scf::ForOp loop, Kernel &kernel) {
  // Conversions leave the vector unit no time for selects, and a product that
  // runs ahead must take its factors straight from their reads.
  auto runsAhead = [&](MmaOp product) {
    return kernel.getDialect().getStageAttrHelper().isAttrPresent(product);
  };
  if (convertsFactors(loop) || llvm::any_of(loop.getOps<MmaOp>(), runsAhead) ||
      llvm::any_of(getGlobalAccesses(loop),
                   [](const Access &access) { return access.isWrite; }))
    return std::nullopt;
  SkewPlan plan = {};
  int64_t straddled = 0, most = 0;
  for (Operation &op : *loop.getBody()) {
    if (std::optional<SkewableRows> rows = findRows(&op, kernel);
        rows && canSkew(*rows, loop, kernel)) {
      plan.rows.push_back(*rows);
      straddled += countStraddled(*rows);
      most = std::max(most, countStraddled(*rows));
    }
  }
  // Many waves share a thin factor, and each would load and select its heads.
  llvm::erase_if(plan.rows, [&](const SkewableRows &rows) {
    return 2 * countStraddled(rows) <= most;
  });
  int64_t saved = 0, heads = 0, selects = 0;
  for (const SkewableRows &rows : plan.rows) {
    saved += countStraddled(rows);
    heads += countRegisters(rows.getHeads(), kernel);
    if (isStream(rows.load))
      selects += countRegisters(rows.tile.getType(), kernel);
  }
  // Heads are live beside the bytes that replace them.
  if (plan.rows.empty() || countFreeRegisters(loop, kernel) < 2 * heads)
    return std::nullopt;

  int64_t memory = estimateMemoryCycles(loop, kernel),
          work = estimateWork(loop, selects + heads, kernel);
  // The heads' loads and addresses, and their selects on the trips at both
  // ends, which overlap less. These are fits to modelled cycles.
  int64_t once = (selects != 0 ? 1 : 2) * kernel.chip.costs.memoryLatency +
                 8 * kernel.chip.costs.slot * heads * kernel.getWavesPerSimd();
  auto countTrips = [&](int64_t quarters) -> std::optional<int64_t> {
    constexpr int64_t kMaxTrips = 48;
    int64_t left = memory + (straddled - saved) * quarters / 4;
    int64_t gain = left + saved * quarters / 4 - std::max(left * 17 / 16, work);
    if (gain * kMaxTrips < once)
      return std::nullopt;
    return llvm::divideCeilSigned(once, gain);
  };
  std::optional<int64_t> trips = countTrips(3);
  if (!trips)
    return std::nullopt;
  plan.tripsForMost = *trips;
  plan.tripsForHalf = countTrips(2);
  return plan;
}
