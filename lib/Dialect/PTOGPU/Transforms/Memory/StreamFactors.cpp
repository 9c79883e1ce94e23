//===- StreamFactors.cpp - Let a wave's own factor skip LDS ---------------===//
//
// The choice comes before steps are halved and layouts are assigned, since it
// changes both. The loads can only be made once the layouts are there.
//
//===----------------------------------------------------------------------===//

#include "StageLoads.h"

#include "Dialect/PTOGPU/Analysis/AccessPlans.h"
#include "Dialect/PTOGPU/Analysis/Bands.h"
#include "Dialect/PTOGPU/Analysis/Coverage.h"
#include "Dialect/PTOGPU/Analysis/LdsPlan.h"
#include "Dialect/PTOGPU/Analysis/Mfma.h"
#include "Dialect/PTOGPU/Analysis/Streams.h"
#include "Dialect/PTOGPU/Analysis/TripCost.h"

using namespace mlir;
using namespace mlir::ptogpu;

namespace {
/// The way of a factor that only passes through its buffer.
struct Passage {
  static std::optional<Passage> find(MmaOp product, unsigned side);

  /// The layout to load it in, for a product that wants it in `factor`.
  std::optional<Layout> plan(Layout factor, const Chip &chip);

  CopyOp copy;
  ReadOp read;
  bool isTransposed = false;
};
} // namespace

std::optional<Passage> Passage::find(MmaOp product, unsigned side) {
  Passage passage;
  Value tile = product.getFactor(side);
  for (; tile.hasOneUse() && tile.getDefiningOp<TransposeOp>();
       passage.isTransposed ^= true)
    tile = tile.getDefiningOp<TransposeOp>().getSource();
  auto loop = dyn_cast<scf::ForOp>(product->getParentOp());
  ReadOp read = passage.read = tile.getDefiningOp<ReadOp>();
  if (!loop || findObstacle(loop) || !read || !tile.hasOneUse() ||
      read->getParentOp() != loop)
    return std::nullopt;
  CopyOp copy = passage.copy = findOwnCopy(read);
  if (!copy || findObstacle(copy, loop) ||
      !hasUnitColumnStride(copy.getWindowOp()))
    return std::nullopt;
  if (Value indices = copy.getWindowOp().getIndices();
      indices && !loop.isDefinedOutsideOfLoop(indices))
    return std::nullopt;
  return passage;
}

std::optional<Layout> Passage::plan(Layout factor, const Chip &chip) {
  std::optional<Layout> stored = isTransposed ? factor.transposed() : factor;
  FoldAttr fold = read.getViewOp().getFoldAttr();
  if (fold)
    stored = fold.getValue().apply(*stored, /*alignment=*/{0, 0});
  if (!stored || !canStream(*stored, getElementBits(read), chip))
    return std::nullopt;
  return stored;
}

/// Whether all that `loop` loads can be direct copies that run ahead, so that
/// its waits can count them. A whole tile for each product would crowd LDS.
static bool canCountCopies(scf::ForOp loop, Kernel &kernel) {
  return llvm::all_of(getLoads(loop), [&](Operation *op) {
    if (findObstacle(op, loop) || !getAddressLoads(op, loop).empty())
      return false;
    if (auto load = dyn_cast<LoadOp>(op))
      return getShape(load) != getShape(loop.getResult(0)) &&
             shouldJoinCopies(load, loop, kernel);
    auto copy = cast<CopyOp>(op);
    return CopyPlan::get(copy.getWindowOp(), copy.getView().getType(), kernel)
        .has_value();
  });
}

/// The workgroups for which LDS holds so many slots of what `loop` copies, but
/// for `streamed`. Rows that are shorter than a segment may have more.
static int64_t countResident(scf::ForOp loop, int64_t slots, CopyOp streamed,
                             Kernel &kernel, int64_t narrowSlots = 0) {
  Rings rings = getEqualRings(loop, slots, streamed);
  for (CopyOp copy : loop.getOps<CopyOp>())
    if (copy != streamed &&
        copy.getView().getType().getRowBytes() < kernel.chip.costs.segmentBytes)
      rings[copy.getViewOp().getAlloc()].slots = std::max(slots, narrowSlots);
  return LdsPlan::get(kernel, rings).countResidentWorkgroups(kernel.chip);
}

/// Otherwise vector work adds it to the sum, as with a scale for each step.
static bool continuesSum(MmaOp product) {
  auto loop = cast<scf::ForOp>(product->getParentOp());
  return product.getAcc() == loop.getRegionIterArg(0) &&
         loop.getYieldedValues()[0] == product;
}

/// Whether a wave can hold all of both factors beside its sums.
static bool fitsRegisters(MmaOp product, const Layout &sums,
                          const FactorLayouts &layouts, const Kernel &kernel) {
  // For scales, addresses and the factors that wait for a barrier. Without
  // AGPRs, what exceeds that would go to memory.
  constexpr int64_t kReserve = 56, kSharedReserve = 96;
  int64_t taken = kernel.getWavesPerSimd() == 1 ? kReserve : kSharedReserve;
  std::array<int64_t, 2> factors;
  for (unsigned side : {0, 1})
    taken += factors[side] = layouts.factors[side].getNumRegisters() *
                             getElementBits(product.getFactor(side)) / 32;
  int64_t file = kernel.chip.registers / 2;
  if (!continuesSum(product)) {
    // The vector unit cannot add to sums in AGPRs, but a stream can wait there.
    // Of a large shared factor, those only take a little.
    bool isThin = 4 * factors[1 - *getUnsharedSide(product)] <= file;
    return kernel.getWavesPerSimd() == 1 &&
           2 * sums.getNumRegisters() <= file &&
           taken + sums.getNumRegisters() <= file + file / (isThin ? 2 : 8);
  }
  if (kernel.getWavesPerSimd() == 1)
    return std::max(taken, sums.getNumRegisters()) <= file;
  return taken + sums.getNumRegisters() <=
         kernel.chip.registers / kernel.getWavesPerSimd();
}

/// Whether `product` is all that its loop adds to a sum, and all that does.
static bool isOnlyProduct(MmaOp product, scf::ForOp loop, Kernel &kernel) {
  if (loop.getNumResults() != 1 || !isTile(loop.getResult(0)) ||
      getShape(loop.getResult(0)) != getShape(product))
    return false;
  bool isScaledOnItsWay = matchPattern(product.getAcc(), m_Constant()) &&
                          llvm::hasSingleElement(loop.getOps<MmaOp>()) &&
                          !contains<ReduceOp>(loop);
  return (continuesSum(product) || isScaledOnItsWay) &&
         llvm::count_if(kernel.collect<MmaOp>(), [&](MmaOp other) {
           return getShape(other) == getShape(product);
         }) == 1;
}

/// Whether a stream would leave registers for a skew, and its loop repay that.
static bool suitsSkew(MmaOp product, unsigned side, const Chip &chip) {
  // Of both factors and the sums. Heads and addresses take the rest of 256.
  constexpr int64_t kMaxRegisters = 152;
  constexpr uint64_t kLeastTrips = 4;
  auto countRegisters = [&](unsigned each) {
    Value factor = product.getFactor(each);
    return getShape(factor)[0] * getShape(factor)[1] * getElementBits(factor) /
           (32 * kWaveSize);
  };
  int64_t simds = chip.simds,
          sums = product.getType().getNumElements() / (kWaveSize * simds);
  auto loop = cast<scf::ForOp>(product->getParentOp());
  return countRegisters(side) / simds + countRegisters(1 - side) + sums <=
             kMaxRegisters &&
         getConstantTripCount(loop).value_or(kLeastTrips) >= kLeastTrips;
}

static bool isWorthStreaming(MmaOp product, unsigned side, Passage passage,
                             Kernel &kernel) {
  const Chip &chip = kernel.chip;
  auto loop = cast<scf::ForOp>(product->getParentOp());
  ViewType view = passage.copy.getView().getType();
  bool hasLongRows =
      getShape(product.getFactor(side))[1 - side] * view.getElementBits() / 8 >
      2 * chip.costs.segmentBytes;
  // Memory would idle if it could have more than the factor in flight.
  if (view.getSizeInBytes() < chip.costs.bytesInFlight ||
      countResident(loop, 2, passage.copy, kernel) == 0)
    return false;
  // With room for three slots, LDS is as fast. But a long step there may leave
  // none for a second workgroup.
  int64_t resident = countResident(loop, 3, /*streamed=*/nullptr, kernel);
  if (resident != 0 || view.getSizeInBytes() == chip.costs.bytesInFlight)
    return hasLongRows && product.isScaled() && resident <= 1 &&
           countResident(
               loop, 2, passage.copy, kernel,
               countSlots(/*lead=*/2, /*isRefill=*/false, /*bands=*/2)) > 1;
  if (passage.read.getViewOp().getFold() ||
      chip.directLoadBytes < ViewType::kChunkBytes)
    return true;
  // Long rows reach LDS in one piece, and so touch fewer segments if they are
  // misaligned.
  Facts pitch = getFacts(passage.copy.getWindowOp().getRowStride());
  int64_t alignment = suitsSkew(product, side, chip) ? ViewType::kChunkBytes
                                                     : chip.costs.segmentBytes;
  if (hasLongRows && pitch.isConstant() &&
      !pitch.isMultipleOf(alignment * 8 / view.getElementBits()))
    return false;
  // Such a loop keeps its step.
  if (!continuesSum(product))
    return true;
  // LDS is also as fast with steps halved to a segment of each row, unless that
  // leaves the rows of scales too short.
  auto [rows, cols] = getShape(product);
  if (getElementBits(passage.read) >= 16 &&
      3 * (rows + cols) * chip.costs.segmentBytes <= chip.ldsBytes)
    return false;
  // Long products cover a shallow pipeline, and long rows lose little by
  // halving. A huge factor leaves LDS no room to run further ahead.
  bool isHuge = view.getSizeInBytes() >= 2 * chip.costs.bytesInFlight;
  int64_t eighths = hasLongRows ? 6 : isHuge ? 11 : 9;
  return 8 * estimateProductCycles(product, kernel) <=
         eighths * estimateMemoryCycles(loop, kernel);
}

/// Marks `product`, if a stream suits the waves of `kernel`.
static bool tryToUnshare(MmaOp product, unsigned side, Passage passage,
                         const Mfma &mfma, Kernel &kernel) {
  if (getShape(product)[side] % (mfma.size * kernel.waves) != 0)
    return false;
  auto unshared = kernel.getDialect().getUnsharedAttrHelper();
  unshared.setAttr(product, Builder(product).getI64IntegerAttr(side));
  Layout sums = getAccumulatorLayout(
      product, listWaveGrids(product, kernel.waves).front());
  FactorLayouts layouts = getFactorLayouts(product, mfma, sums, {});
  if (fitsRegisters(product, sums, layouts, kernel) &&
      passage.plan(layouts.factors[side], kernel.chip))
    return true;
  unshared.removeAttr(product);
  return false;
}

/// Whether one wave for each SIMD would do, with its AGPRs for the sums. The
/// kernel must have nothing else that large.
static bool mayTakeFewerWaves(MmaOp product, Kernel &kernel) {
  return kernel.getDialect().getChosenAttrHelper().isAttrPresent(
             kernel.function) &&
         kernel.getWavesPerSimd() > 1 && kernel.collect<MmaOp>().size() == 1 &&
         llvm::none_of(kernel.collect<LoadOp>(), [&](LoadOp load) {
           return 4 * load.getType().getNumElements() >
                  product.getType().getNumElements();
         });
}

static LogicalResult chooseStreams(Kernel &kernel) {
  PTOGPUDialect &dialect = kernel.getDialect();
  for (MmaOp product : kernel.collect<MmaOp>()) {
    unsigned side = getShape(product)[1] >= getShape(product)[0];
    auto loop = dyn_cast<scf::ForOp>(product->getParentOp());
    std::optional<Passage> passage = Passage::find(product, side);
    if (!passage || findLayout(product))
      continue;
    FailureOr<Mfma> mfma = Mfma::select(product, kernel.chip);
    if (failed(mfma))
      return failure();
    if (!isOnlyProduct(product, loop, kernel) ||
        !isWorthStreaming(product, side, *passage, kernel) ||
        !canCountCopies(loop, kernel))
      continue;
    Kernel fewer = kernel;
    fewer.waves = kernel.chip.simds;
    if (mayTakeFewerWaves(product, kernel) &&
        tryToUnshare(product, side, *passage, *mfma, fewer))
      dialect.getWavesAttrHelper().setAttr(
          kernel.function, Builder(product).getI64IntegerAttr(fewer.waves));
    else
      tryToUnshare(product, side, *passage, *mfma, kernel);
    if (getUnsharedSide(product))
      stageOtherLoads(loop, kernel, passage->copy);
  }
  if (dialect.getChosenAttrHelper().isAttrPresent(kernel.function))
    dialect.getChosenAttrHelper().removeAttr(kernel.function);
  return success();
}

static LogicalResult streamFactors(Kernel &kernel) {
  for (MmaOp product : kernel.collect<MmaOp>()) {
    std::optional<unsigned> side = getUnsharedSide(product);
    std::optional<Passage> passage =
        side ? Passage::find(product, *side) : std::nullopt;
    std::optional<Layout> layout =
        passage
            ? passage->plan(*findLayout(product.getFactor(*side)), kernel.chip)
            : std::nullopt;
    if (!layout)
      continue;
    auto [copy, read, isTransposed] = *passage;
    ViewType view = copy.getView().getType();
    AllocOp alloc = copy.getViewOp().getAlloc();
    OpBuilder b(copy);
    auto load = LoadOp::create(
        b, copy.getLoc(),
        RankedTensorType::get(view.getShape(), view.getElementType(),
                              b.getAttr<LayoutAttr>(*layout)),
        copy.getWindow());
    kernel.getDialect().getRefillAttrHelper().setAttr(load, b.getUnitAttr());
    b.setInsertionPoint(read);
    read.replaceAllUsesWith(TakeOp::create(b, read.getLoc(), read.getType(),
                                           load, read.getViewOp().getFoldAttr())
                                .getResult());
    read.erase();
    copy.erase();
    eraseIfUnused(alloc);
  }
  return success();
}

namespace mlir::ptogpu {
#define GEN_PASS_DEF_CHOOSESTREAMS
#define GEN_PASS_DEF_STREAMFACTORS
#include "pto/Dialect/PTOGPU/Transforms/Passes.h.inc"
} // namespace mlir::ptogpu

namespace {
struct ChooseStreamsPass final
    : ptogpu::impl::ChooseStreamsBase<ChooseStreamsPass> {
  void runOnOperation() override {
    if (failed(forEachKernel(getOperation(), Needs::Structure, chooseStreams)))
      signalPassFailure();
  }
};

struct StreamFactorsPass final
    : ptogpu::impl::StreamFactorsBase<StreamFactorsPass> {
  void runOnOperation() override {
    if (failed(forEachKernel(getOperation(), Needs::StructureAndLayouts,
                             streamFactors)))
      signalPassFailure();
  }
};
} // namespace
