//===- StageLoads.cpp - Send the loads beside products through LDS --------===//
//
// A factor that is converted on its way would be loaded into registers, which
// cannot run far ahead, and then written to LDS between two barriers. Its
// sources are copied instead, and each wave converts what it reads:
//
//   load, convert, write            copy
//   read, multiply          =>      read, convert, multiply
//
//===----------------------------------------------------------------------===//

#include "StageLoads.h"

#include "Dialect/PTOGPU/Analysis/AccessPlans.h"
#include "Dialect/PTOGPU/Analysis/LdsPlan.h"
#include "Dialect/PTOGPU/Analysis/TripCost.h"
#include "Dialect/PTOGPU/Utils/Recipes.h"

#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace mlir::ptogpu;

void ptogpu::copyPadded(ImplicitLocOpBuilder &b, LoadOp load, Value view) {
  auto type = cast<ViewType>(view.getType());
  WindowOp window = load.getWindowOp();
  for (unsigned dim : {0, 1}) {
    if (type.getShape()[dim] == getShape(load)[dim])
      continue;
    Value extent = Int(b, window.getExtent()[dim]).min(getShape(load)[dim]);
    window = cast<WindowOp>(b.clone(*window));
    window.getExtentMutable()[dim].set(extent);
  }
  CopyOp::create(b, window, view, createWholeBound(b, type));
}

/// Has the tile of `load` pass through a new buffer of `type`.
static void stage(LoadOp load, ViewType type) {
  ImplicitLocOpBuilder b(load.getLoc(), load);
  Value zero = Int::index(b, 0);
  Value view = ViewOp::create(
      b, type, AllocOp::create(b, type.getSizeInBytes(), /*staging=*/true),
      zero);
  auto whole = createWholeBound(b, type);
  copyPadded(b, load, view);
  load.replaceAllUsesWith(ReadOp::create(b, load.getType(), view,
                                         ValueRange{zero, zero}, whole,
                                         /*overhang=*/false)
                              .getResult());
  load.erase();
}

/// Of all that `loop` fills, with so many more bytes.
static bool hasRoomForTwoSlots(scf::ForOp loop, int64_t bytes, CopyOp streamed,
                               Kernel &kernel) {
  Rings rings = getEqualRings(loop, /*slots=*/2, streamed);
  return LdsPlan::get(kernel, rings).totalBytes + 2 * bytes <=
         kernel.chip.ldsBytes;
}

/// Loads of up to this many bytes are always worth their LDS.
static constexpr int64_t kSmallBytes = 2048;

static ViewType getPaddedType(LoadOp load) {
  return padToDirectLoads(getShape(load), load.getType().getElementType());
}

bool ptogpu::shouldJoinCopies(LoadOp load, scf::ForOp loop, Kernel &kernel) {
  // A single integer most likely steers the scalar unit, and less than a word
  // is no direct load.
  if (load.getType().getNumElements() <= 1 &&
      !load.getType().getElementType().isF32())
    return false;
  WindowOp window = load.getWindowOp();
  ViewType type = getPaddedType(load);
  // As a bias does, or a scale for each row of its longer side.
  bool meetsProduct = llvm::any_of(loop.getOps<MmaOp>(), [&](MmaOp product) {
    auto [rows, cols] = getShape(product);
    return getShape(load) == Coord{rows, cols} ||
           load.getType().getNumElements() == std::max(rows, cols);
  });
  return (type.getSizeInBytes() <= kSmallBytes || meetsProduct) &&
         load->getParentOp() == loop && type.getElementBits() >= 8 &&
         !window.getEach() && !isComputableFrom(window, loop, {}) &&
         !findObstacle(load, loop) && CopyPlan::get(window, type, kernel);
}

void ptogpu::stageOtherLoads(scf::ForOp loop, Kernel &kernel, CopyOp streamed) {
  if (!isProductLoop(loop) || findObstacle(loop) ||
      llvm::any_of(getLoads(loop), [&](Operation *load) {
        return !getAddressLoads(load, loop).empty();
      }))
    return;
  for (LoadOp load : llvm::to_vector(loop.getOps<LoadOp>())) {
    // There has to be room for two slots of everything, and for the sink.
    if (shouldJoinCopies(load, loop, kernel) &&
        hasRoomForTwoSlots(
            loop, std::max(kSmallBytes, getPaddedType(load).getSizeInBytes()),
            streamed, kernel))
      stage(load, getPaddedType(load));
  }
}

static ViewType getStagedType(LoadOp load) {
  Coord shape = getShape(load);
  Type element = load.getType().getElementType();
  return shape[0] == 1 ? padToDirectLoads(shape, element)
                       : ViewType::get(shape, element);
}

/// Whether `recipe` starts from loads of `loop` that could be copies.
static bool canStage(const Recipe &recipe, scf::ForOp loop, Kernel &kernel) {
  return llvm::all_of(recipe.getInputs(), [&](ProductOperand input) {
    auto load = input.tile.getDefiningOp<LoadOp>();
    return load && load->getParentOp() == loop &&
           !load.getWindowOp().getEach() &&
           CopyPlan::get(load.getWindowOp(), getStagedType(load), kernel);
  });
}

namespace {
/// A buffer that holds a converted factor until the same trip multiplies it.
struct Detour {
  WriteOp write;
  /// The dimension of the buffer that runs along k.
  unsigned dim;
  SmallVector<ReadOp> reads;
};

/// The factors of a loop that are converted from its loads.
struct Conversions {
  static Conversions find(scf::ForOp loop, Kernel &kernel);
  void apply();

  scf::ForOp loop;
  llvm::SetVector<LoadOp> loads;
  SmallVector<Detour> detours;
};
} // namespace

/// Whether `read` gives all rows of a stretch along `dim` of what `write` has
/// put there on the same trip.
static bool readsSlice(ReadOp read, WriteOp write, unsigned dim) {
  ViewOp ours = read.getViewOp(), theirs = write.getViewOp();
  Operation *user = write->getBlock()->findAncestorOpInBlock(*read);
  if (!user || !write->isBeforeInBlock(user) || read.getOverhang() ||
      ours.getFold() || ours.getType() != theirs.getType() ||
      getDifference(ours.getOffset(), theirs.getOffset()) != 0 ||
      getShape(read)[1 - dim] != ours.getType().getShape()[1 - dim])
    return false;
  return llvm::all_of(llvm::seq(2), [&](int each) {
    Value written = write.getBound()[each];
    return written == read.getBound()[each] ||
           getFacts(written).min >= ours.getType().getShape()[each];
  });
}

/// The detour of `factor`, if it takes one.
static std::optional<Detour> findDetour(ProductOperand factor,
                                        scf::ForOp loop) {
  auto first = factor.tile.getDefiningOp<ReadOp>();
  if (!first || factor.per != 1)
    return std::nullopt;
  SmallVector<Operation *> accesses = getAccesses(first.getViewOp().getAlloc());
  auto *found = llvm::find_if(accesses, llvm::IsaPred<WriteOp>);
  if (found == accesses.end())
    return std::nullopt;
  auto write = cast<WriteOp>(*found);
  if (write->getParentOp() != loop || write.getMask() ||
      write.getViewOp().getFold() ||
      getShape(write.getValue()) != write.getView().getType().getShape() ||
      !startsAtCorner(write))
    return std::nullopt;
  Detour detour = {write, factor.dim};
  for (Operation *op : accesses) {
    if (op == write)
      continue;
    auto read = dyn_cast<ReadOp>(op);
    if (!read || !readsSlice(read, write, factor.dim))
      return std::nullopt;
    detour.reads.push_back(read);
  }
  return detour;
}

/// Whether no read of `detour` cuts through a pair of nibbles or a block of
/// scales.
static bool takesWholeBlocks(const Detour &detour, const Recipe &recipe) {
  int64_t block = 1;
  for (const Recipe::Step &step : recipe.getSteps())
    block = std::max(block, step.per);
  return llvm::all_of(detour.reads, [&](ReadOp read) {
    return getShape(read)[detour.dim] % block == 0 &&
           getFacts(read.getOrigin()[detour.dim]).isMultipleOf(block);
  });
}

/// About how many waves will read each element of a factor.
static int64_t countSharing(MmaOp product, unsigned side, scf::ForOp loop,
                            const Kernel &kernel) {
  auto [rows, cols] = getShape(product);
  // Sums that are reduced keep their rows whole.
  if (contains<ReduceOp>(loop)) {
    int64_t down =
        std::clamp<int64_t>(rows / product.getSize(), 1, kernel.waves);
    return side == 1 ? down : kernel.waves / down;
  }
  auto [own, other] = side == 0 ? Coord{rows, cols} : Coord{cols, rows};
  // With less of this factor, a wave would read too much of the other.
  int64_t least =
      product.getSize() * (other > product.getSize() * kernel.waves ? 2 : 1);
  return std::max<int64_t>(kernel.waves * least / own, 1);
}

/// Whether the waves can afford to each convert what they read of a factor,
/// where they now share that work.
static bool mayRepeat(const Recipe &recipe, MmaOp product, unsigned side,
                      scf::ForOp loop, const Kernel &kernel) {
  const pto::amdgpu::IssueCosts &costs = kernel.chip.costs;
  Coord shape = getShape(product.getFactor(side));
  int64_t once = shape[0] * shape[1] / kWaveSize *
                 recipe.estimateCost(kernel.chip) * costs.slot /
                 kernel.chip.simds;
  // It then runs beside the products and the loads, and no longer waits for
  // those.
  int64_t saved =
      costs.memoryLatency / 2 + std::max(estimateProductCycles(product, kernel),
                                         estimateMemoryCycles(loop, kernel));
  return once * (countSharing(product, side, loop, kernel) - 1) <= saved;
}

Conversions Conversions::find(scf::ForOp loop, Kernel &kernel) {
  Conversions found = {loop};
  // An inner loop would convert again on each of its trips.
  if (findLoadingInnerLoop(loop))
    return found;
  loop->walk([&](MmaOp product) {
    for (unsigned side : {0, 1}) {
      ProductOperand factor =
          ProductOperand::get(product, side).front().skipTransposes();
      if (auto read = factor.tile.getDefiningOp<ReadOp>();
          read && llvm::any_of(found.detours, [&](const Detour &known) {
            return llvm::is_contained(known.reads, read);
          }))
        continue;
      std::optional<Detour> detour = findDetour(factor, loop);
      if (detour)
        factor.tile = detour->write.getValue();
      std::optional<Recipe> recipe = Recipe::find(factor);
      if (!recipe || !(detour || recipe->convertsMemory()) ||
          !canStage(*recipe, loop, kernel))
        continue;
      if (detour) {
        if (!takesWholeBlocks(*detour, *recipe) ||
            !mayRepeat(*recipe, product, side, loop, kernel))
          continue;
        found.detours.push_back(*detour);
      }
      for (ProductOperand input : recipe->getInputs())
        found.loads.insert(input.tile.getDefiningOp<LoadOp>());
    }
  });
  return found;
}

/// Has each read of `detour` take its slice of the sources, and convert that.
static void bypass(Detour detour) {
  auto [write, dim, reads] = detour;
  Recipe recipe = *Recipe::find({write.getValue(), dim, /*per=*/1});
  SmallVector<ProductOperand, 2> inputs = recipe.getInputs();
  for (ReadOp read : reads) {
    ImplicitLocOpBuilder b(read.getLoc(), read);
    int64_t depth = getShape(read)[dim];
    ArrayRef<ProductOperand> remaining = inputs;
    auto readInput = [&]() -> Value {
      auto [tile, along, per] = remaining.consume_front();
      Coord shape = getShape(tile);
      shape[along] = depth / per;
      Int origin = Int(b, read.getOrigin()[dim]) / per;
      auto slice = cast<ReadOp>(b.clone(*tile.getDefiningOp()));
      slice.getOriginMutable()[along].set(origin);
      slice.getResult().setType(slice.getType().clone(shape));
      return slice;
    };
    read.replaceAllUsesWith(repeatRecipe(b, recipe, depth, readInput));
    read.erase();
  }
  AllocOp alloc = write.getViewOp().getAlloc();
  write.erase();
  eraseIfUnused(alloc);
}

void Conversions::apply() {
  for (LoadOp load : loads)
    stage(load, getStagedType(load));
  llvm::for_each(detours, bypass);
  IRRewriter rewriter(loop);
  (void)runRegionDCE(rewriter, loop.getRegion());
}

static void stageConversions(Kernel &kernel) {
  for (scf::ForOp loop : kernel.collect<scf::ForOp>())
    if (Conversions conversions = Conversions::find(loop, kernel);
        !conversions.loads.empty())
      conversions.apply();
}

/// The sources of a factor may be wider than it is, or have needed no LDS.
static bool hasRoomForConversions(Kernel &kernel) {
  Trial trial(kernel);
  stageConversions(trial);
  // Unless a loop has nothing but products, its layouts may need LDS too.
  return 4 * LdsPlan::get(trial).totalBytes <=
             3 * int64_t{kernel.chip.ldsBytes} ||
         flattenPanels(trial);
}

void ptogpu::stageLoads(Kernel &kernel) {
  auto converts = [&](scf::ForOp loop) {
    return !Conversions::find(loop, kernel).loads.empty();
  };
  if (llvm::any_of(kernel.collect<scf::ForOp>(), converts) &&
      hasRoomForConversions(kernel))
    stageConversions(kernel);
  for (scf::ForOp loop : kernel.collect<scf::ForOp>())
    stageOtherLoads(loop, kernel);
}
