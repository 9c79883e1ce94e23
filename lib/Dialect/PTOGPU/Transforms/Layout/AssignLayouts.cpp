//===- AssignLayouts.cpp - Give every tile a layout -----------------------===//

#include "Dialect/PTOGPU/Transforms/Transforms.h"
#include "LayoutClasses.h"

#include "Dialect/PTOGPU/Analysis/AccessPlans.h"
#include "Dialect/PTOGPU/Analysis/Mfma.h"
#include "Dialect/PTOGPU/Analysis/MxLayouts.h"
#include "Dialect/PTOGPU/Analysis/Recipe.h"
#include "Dialect/PTOGPU/Analysis/Streams.h"

#include <map>

using namespace mlir;
using namespace mlir::ptogpu;

/// Bounds the code for one op, which is unrolled over a lane's elements.
static constexpr int64_t kMaxElementsPerLane = 2048;

/// A layout that gives each lane `run` adjacent columns, and adjacent lanes
/// adjacent runs. Waves split rows first, so that rows reduce within a wave.
static Layout getBlockedLayout(Coord shape, int64_t run, int64_t waves) {
  Layout best;
  for (int64_t acrossLanes = kWaveSize; acrossLanes >= 1; acrossLanes /= 2) {
    for (int64_t acrossWaves = 1; acrossWaves <= waves; acrossWaves *= 2) {
      Layout layout;
      Coord covered = {1, run};
      appendSteps(layout.registers, 1, 1, run);
      auto spread = [&](Digits &digits, unsigned dim, int64_t count) {
        for (; count > 1; count /= 2) {
          bool isNeeded = covered[dim] < shape[dim];
          digits.push_back(Digit::along(dim, isNeeded ? covered[dim] : 0));
          covered[dim] *= isNeeded ? 2 : 1;
        }
      };
      spread(layout.lanes, 1, acrossLanes);
      spread(layout.lanes, 0, kWaveSize / acrossLanes);
      spread(layout.waves, 1, acrossWaves);
      spread(layout.waves, 0, waves / acrossWaves);
      for (unsigned dim : {1, 0})
        appendSteps(layout.registers, dim, covered[dim],
                    llvm::divideCeilSigned(shape[dim], covered[dim]));

      auto getCost = [](const Layout &layout) {
        return std::pair(layout.getNumRegisters(),
                         llvm::count_if(layout.lanes, [](const Digit &digit) {
                           return digit.makesCopies();
                         }));
      };
      if (best.lanes.empty() || getCost(layout) < getCost(best))
        best = layout;
    }
  }
  return best;
}

static void setLayout(Value tile, const Layout &layout) {
  auto type = cast<RankedTensorType>(tile.getType());
  type = type.cloneWithEncoding(LayoutAttr::get(tile.getContext(), layout));
  tile.setType(type);
  if (auto constant = tile.getDefiningOp<arith::ConstantOp>())
    constant.setValueAttr(
        cast<DenseElementsAttr>(constant.getValue()).reshape(type));
}

namespace {
class Assignment {
public:
  explicit Assignment(Kernel &kernel) : kernel(kernel), classes(kernel) {}
  LogicalResult run();

private:
  void propose(LayoutClass &tiles, const Layout &layout, bool isFree);
  bool needsWholeRows(LayoutClass &tiles);
  LogicalResult assignProducts();
  void assignIndices();
  int64_t getWantedRun(LayoutClass &tiles);
  void assignOthers();
  void demandMxLayouts(Operation *op, MxTiles tiles);
  void demandLinkedLayouts();
  LogicalResult checkSize(LayoutClass &tiles, const DenseSet<Value> &converted);
  void meetDemands();

  Kernel &kernel;
  LayoutClasses classes;
  std::vector<std::pair<OpOperand *, Layout>> demands;
};
} // namespace

static bool touchesGlobalMemory(LayoutClass &tiles) {
  return llvm::any_of(tiles.ops, llvm::IsaPred<LoadOp, StoreOp, AtomicOp>);
}

/// Takes `layout` for a class that has none, and passes it on to its transposes
/// and to the rows and columns that it is reduced to or broadcast from.
void Assignment::propose(LayoutClass &tiles, const Layout &layout,
                         bool isFree) {
  if (tiles.layout)
    return;
  tiles.layout = layout;
  SmallVector<LayoutClass *> work = {&tiles};
  auto pass = [&](Value tile, Layout derived) {
    LayoutClass &other = classes.of(tile);
    if (!other.layout) {
      other.layout = std::move(derived);
      work.push_back(&other);
    }
  };
  while (!work.empty()) {
    LayoutClass &known = *work.pop_back_val();
    auto isKnown = [&](Value tile) { return &classes.of(tile) == &known; };
    for (Operation *op : known.ops) {
      if (auto transpose = dyn_cast<TransposeOp>(op)) {
        Value other = isKnown(transpose) ? transpose.getSource() : transpose;
        // Going through LDS beats accessing global memory across its grain.
        if (!isFree || llvm::min_element(getShape(other))[0] < 8 ||
            !touchesGlobalMemory(classes.of(other)))
          pass(other, known.layout->transposed());
      } else if (auto repack = dyn_cast<RepackOp>(op)) {
        Value other = isKnown(repack) ? repack.getSource() : repack;
        if (auto derived = known.layout->repacked(
                getShape(known.tiles.front())[1], getShape(other)[1]))
          pass(other, *derived);
      } else if (auto reduce = dyn_cast<ReduceOp>(op)) {
        if (isKnown(reduce.getSource()) &&
            getShape(reduce)[reduce.getDim()] == 1)
          pass(reduce, known.layout->collapsed(reduce.getDim()));
      } else if (auto broadcast = dyn_cast<BroadcastOp>(op)) {
        if (isKnown(broadcast))
          pass(broadcast.getSource(),
               known.layout->collapsed(broadcast.getDim()));
      } else if (std::optional<MxTiles> mx = MxTiles::get(op)) {
        auto derived = MxLayouts::get(*known.layout, mx->getPacking());
        if (derived && isKnown(mx->values)) {
          pass(mx->elements, derived->elements);
          pass(mx->scales, derived->scales);
        }
      }
    }
  }
}

bool Assignment::needsWholeRows(LayoutClass &tiles) {
  return llvm::any_of(tiles.ops, [&](Operation *op) {
    if (auto product = dyn_cast<MmaOp>(op))
      return &classes.of(product.getLhs()) == &tiles;
    auto reduce = dyn_cast<ReduceOp>(op);
    return reduce && reduce.getDim() == 1;
  });
}

LogicalResult Assignment::assignProducts() {
  SmallVector<MmaOp> products = kernel.collect<MmaOp>();
  // One choice for the kernel lets products share their rows' statistics.
  bool keepRowsWhole = llvm::any_of(
      products, [&](MmaOp op) { return needsWholeRows(classes.of(op)); });
  // Of products that add to one another, the most particular has its way.
  auto getSay = [](MmaOp op) {
    return std::pair(getUnsharedSide(op).has_value(),
                     findConversion(op, 0) || findConversion(op, 1));
  };
  DenseMap<LayoutClass *, MmaOp> leaders;
  for (MmaOp op : products)
    if (MmaOp &leader = leaders[&classes.of(op)];
        !leader || getSay(op) > getSay(leader))
      leader = op;
  auto getWanted = [&](MmaOp op) {
    return getAccumulatorLayout(
        op, chooseWaveGrid(leaders[&classes.of(op)], kernel, keepRowsWhole));
  };
  for (MmaOp op : products)
    if (!classes.of(op).layout)
      classes.of(op).layout = getWanted(op);
  for (MmaOp op : products) {
    LayoutClass &results = classes.of(op);
    if (results.layout != getWanted(op))
      return op.emitError("products that add to one another need the same "
                          "attributes, and cannot start from a wrapped tile");
    propose(results, *std::exchange(results.layout, {}), /*isFree=*/false);
  }

  for (MmaOp op : products) {
    FailureOr<Mfma> mfma = Mfma::select(op, kernel.chip);
    if (failed(mfma))
      return failure();
    auto getHeld = [&](unsigned side) {
      std::optional<Layout> &layout = classes.of(op.getFactor(side)).layout;
      return layout ? &*layout : nullptr;
    };
    FactorLayouts layouts =
        getFactorLayouts(op, *mfma, getWanted(op), {getHeld(0), getHeld(1)});
    demands.emplace_back(&op.getLhsMutable(), layouts.factors[0]);
    demands.emplace_back(&op.getRhsMutable(), layouts.factors[1]);
    if (op.isScaled()) {
      demands.emplace_back(&op.getLhsScaleMutable()[0], layouts.scales[0]);
      demands.emplace_back(&op.getRhsScaleMutable()[0], layouts.scales[1]);
    }
    for (auto &[operand, layout] :
         ArrayRef(demands).take_back(op.isScaled() ? 4 : 2))
      propose(classes.of(operand->get()), layout, /*isFree=*/false);
  }
  return success();
}

void Assignment::assignIndices() {
  for (WindowOp window : kernel.collect<WindowOp>()) {
    if (!window.getIndices() || window.getEach())
      continue;
    Layout layout =
        getIndexLayout(getShape(window.getIndices())[1], kernel.waves);
    demands.emplace_back(&window.getIndicesMutable()[0], layout);
    propose(classes.of(window.getIndices()), layout, /*isFree=*/false);
  }
}

/// The adjacent columns that a lane should hold: 16 bytes of what it loads or
/// stores, and enough for any repacking into wider elements.
int64_t Assignment::getWantedRun(LayoutClass &tiles) {
  Coord shape = getShape(tiles.tiles.front());
  int64_t run = 1;
  for (Operation *op : tiles.ops) {
    if (auto atomic = dyn_cast<AtomicOp>(op)) {
      run = std::max(run, 32 / getElementBits(atomic.getValue()));
    } else if (auto repack = dyn_cast<RepackOp>(op)) {
      for (Value other : {repack.getSource(), repack.getResult()})
        if (int64_t joined = shape[1] / getShape(other)[1]; joined > 1)
          run = std::max(run, joined * getWantedRun(classes.of(other)));
    } else if (isa<LoadOp, StoreOp, ReadOp, WriteOp>(op)) {
      int64_t bits = getElementBits(op->getNumResults() ? op->getResult(0)
                                                        : op->getOperand(0));
      int64_t full = 128 / bits;
      // For LDS, using every lane matters more.
      while (isa<ReadOp, WriteOp>(op) && full > 1 && full * bits > 8 &&
             full * kWaveSize > shape[0] * shape[1])
        full /= 2;
      run = std::max(run, full);
    } else if (std::optional<MxTiles> mx = MxTiles::get(op)) {
      run = std::max(run, 128 / getElementBits(mx->values));
    }
  }
  return std::min<int64_t>({run, 64, int64_t(llvm::PowerOf2Ceil(shape[1]))});
}

void Assignment::assignOthers() {
  // Large tiles choose first, and of those, the ones that memory cares about.
  // MX elements follow their values, even where they are as many.
  auto getRank = [&](LayoutClass *tiles) {
    Coord shape = getShape(tiles->tiles.front());
    bool follows = llvm::any_of(tiles->ops, [&](Operation *op) {
      std::optional<MxTiles> mx = MxTiles::get(op);
      return mx && &classes.of(mx->values) != tiles;
    });
    return std::tuple(
        -shape[0] * shape[1], follows,
        llvm::none_of(tiles->ops, llvm::IsaPred<StoreOp>),
        !touchesGlobalMemory(*tiles),
        llvm::none_of(tiles->ops, llvm::IsaPred<ReadOp, WriteOp>));
  };
  std::multimap<decltype(getRank(nullptr)), LayoutClass *> order;
  for (LayoutClass &tiles : classes.getAll())
    order.emplace(getRank(&tiles), &tiles);
  for (LayoutClass *tiles : llvm::make_second_range(order))
    if (!tiles->layout)
      propose(*tiles,
              getBlockedLayout(getShape(tiles->tiles.front()),
                               getWantedRun(*tiles), kernel.waves),
              /*isFree=*/true);
}

/// Gives a result the layout that its op makes it in, and converts from that.
static void convertResult(Value result, const Layout &natural) {
  Operation *op = result.getDefiningOp();
  if (natural == *findLayout(result))
    return;
  OpBuilder b(op->getBlock(), std::next(op->getIterator()));
  auto convert =
      ConvertLayoutOp::create(b, op->getLoc(), result.getType(), result);
  result.replaceAllUsesExcept(convert, convert);
  setLayout(result, natural);
}

void Assignment::demandMxLayouts(Operation *op, MxTiles tiles) {
  auto layouts = MxLayouts::get(*findLayout(tiles.values), tiles.getPacking());
  if (!layouts)
    layouts = MxLayouts::get(getBlockedLayout(getShape(tiles.values),
                                              MmaOp::kScaleBlock, kernel.waves),
                             tiles.getPacking());
  if (auto quantize = dyn_cast<QuantizeOp>(op)) {
    demands.emplace_back(&quantize.getValuesMutable(), layouts->values);
    convertResult(tiles.elements, layouts->elements);
    convertResult(tiles.scales, layouts->scales);
    return;
  }
  auto dequantize = cast<DequantizeOp>(op);
  demands.emplace_back(&dequantize.getElementsMutable(), layouts->elements);
  demands.emplace_back(&dequantize.getScalesMutable(), layouts->scales);
  convertResult(tiles.values, layouts->values);
}

/// Where a result and an operand have been given layouts that do not go
/// together, the conversion goes on the side of the smaller tile.
void Assignment::demandLinkedLayouts() {
  for (Operation *op : kernel.collect<Operation *>()) {
    if (std::optional<MxTiles> mx = MxTiles::get(op))
      demandMxLayouts(op, *mx);
    if (!isa<TransposeOp, BroadcastOp, ExtractOp, ReduceOp, RepackOp>(op))
      continue;
    OpOperand &source = op->getOpOperand(0);
    const Layout &given = *findLayout(source.get());
    Value result = op->getResult(0);
    if (isa<TransposeOp>(op)) {
      demands.emplace_back(&source, findLayout(result)->transposed());
    } else if (auto broadcast = dyn_cast<BroadcastOp>(op)) {
      demands.emplace_back(&source,
                           findLayout(result)->collapsed(broadcast.getDim()));
    } else if (isa<ExtractOp>(op)) {
      demands.emplace_back(&source, given.collapsed(0).collapsed(1));
    } else if (auto reduce = dyn_cast<ReduceOp>(op)) {
      if (getShape(result)[reduce.getDim()] == 1)
        convertResult(result, given.collapsed(reduce.getDim()));
    } else {
      int64_t from = getShape(source.get())[1], to = getShape(result)[1];
      if (from > to)
        demands.emplace_back(&source, *findLayout(result)->repacked(to, from));
      else
        convertResult(result, *given.repacked(from, to));
    }
  }
}

void Assignment::meetDemands() {
  for (auto &[operand, layout] : demands) {
    Value tile = operand->get();
    if (*findLayout(tile) == layout)
      continue;
    // Reading the buffer again is cheaper than any conversion.
    Operation *read = tile.getDefiningOp<ReadOp>();
    ImplicitLocOpBuilder b(operand->getOwner()->getLoc(),
                           read ? read : operand->getOwner());
    Operation *converted =
        read ? b.clone(*read)
             : ConvertLayoutOp::create(b, tile.getType(), tile);
    setLayout(converted->getResult(0), layout);
    operand->set(converted->getResult(0));
  }
}

/// The tiles on the way from reads to the factors that are made of those.
static DenseSet<Value> findConvertedTiles(Kernel &kernel) {
  DenseSet<Value> tiles;
  for (MmaOp product : kernel.collect<MmaOp>())
    for (unsigned side : {0, 1})
      if (std::optional<Recipe> recipe = findConversion(product, side))
        for (const Recipe::Step &step : recipe->getSteps())
          if (step.op)
            tiles.insert(step.tile);
  return tiles;
}

LogicalResult Assignment::checkSize(LayoutClass &tiles,
                                    const DenseSet<Value> &converted) {
  auto *product = llvm::find_if(tiles.ops, [&](Operation *op) {
    return isa<MmaOp>(op) && &classes.of(op->getResult(0)) == &tiles;
  });
  bool isAccumulator = product != tiles.ops.end();
  // Factors need a quarter of a SIMD's registers, and one file holds half.
  int64_t registers = kernel.chip.registers;
  int64_t limit = isAccumulator
                      ? std::min(registers / 2,
                                 registers * 3 / 4 / kernel.getWavesPerSimd())
                      : kMaxElementsPerLane;
  int64_t needed = tiles.layout->getNumRegisters();
  // Factors stream from LDS, and are converted on the way. Other tiles beyond a
  // wave's share of the registers would be all spills, which take LLVM minutes.
  for (Value tile : tiles.tiles)
    if (!isAccumulator && !converted.contains(tile) &&
        !isa_and_present<ReadOp, TransposeOp, DequantizeOp>(
            tile.getDefiningOp()))
      limit = std::min(limit, registers / kernel.getWavesPerSimd() * 32 /
                                  getElementBits(tile));
  if (needed <= limit)
    return success();

  Value tile = isAccumulator ? (*product)->getResult(0) : tiles.tiles.front();
  // A constant that several ops share has no location.
  for (Value other : tiles.tiles)
    if (isa<UnknownLoc>(tile.getLoc()))
      tile = other;
  Coord shape = getShape(tile);
  InFlightDiagnostic diag =
      emitError(tile.getLoc())
      << "a " << shape[0] << "x" << shape[1]
      << (isAccumulator ? " accumulator" : " tile")
      << " does not fit in the registers of " << kernel.waves
      << (kernel.waves == 1 ? " wave" : " waves") << ": each lane would hold "
      << needed << " elements, and the limit is " << limit;
  diag.attachNote() << "use a smaller tile"
                    << (kernel.waves < (isAccumulator ? 8 : 16)
                            ? ", or more waves with --waves"
                            : "");
  return diag;
}

/// Every op is unrolled over the elements that a lane holds.
static LogicalResult checkUnrolledSize(Kernel &kernel) {
  constexpr int64_t kMaxElements = 250'000;
  int64_t elements = 0;
  for (Operation *op : kernel.collect<Operation *>()) {
    if (op->getNumRegions() != 0 || op->getNumOperands() == 0)
      continue;
    Value tile = op->getNumResults() ? op->getResult(0) : op->getOperand(0);
    if (isTile(tile))
      elements += findLayout(tile)->getNumRegisters();
    if (elements > kMaxElements)
      return emitError(op->getLoc(),
                       "the kernel's code is too large: up to "
                       "here, its ops are unrolled over more than ")
             << kMaxElements
             << " elements a lane; use loops, smaller tiles or more waves";
  }
  return success();
}

LogicalResult Assignment::run() {
  for (WrapOp wrap : kernel.collect<WrapOp>()) {
    propose(classes.of(wrap), *findLayout(wrap), /*isFree=*/false);
    if (classes.of(wrap).layout != *findLayout(wrap))
      return wrap.emitError("this tile meets one with another layout");
  }
  if (failed(assignProducts()))
    return failure();
  assignIndices();
  assignOthers();
  DenseSet<Value> converted = findConvertedTiles(kernel);
  for (LayoutClass &tiles : classes.getAll()) {
    if (failed(checkSize(tiles, converted)))
      return failure();
    for (Value tile : tiles.tiles)
      setLayout(tile, *tiles.layout);
  }
  demandLinkedLayouts();
  meetDemands();
  return checkUnrolledSize(kernel);
}

void ptogpu::eraseLayoutConversions(Kernel &kernel) {
  for (ConvertLayoutOp convert : kernel.collect<ConvertLayoutOp>()) {
    convert.replaceAllUsesWith(convert.getSource());
    convert.erase();
  }
}

LogicalResult ptogpu::assignLayouts(Kernel &kernel) {
  eraseLayoutConversions(kernel);
  for (StoreOp store : kernel.collect<StoreOp>())
    store.removeSwapsAttr();
  for (auto constant : kernel.collect<arith::ConstantOp>())
    if (isTile(constant) && !isa<SplatElementsAttr>(constant.getValue()))
      return constant.emitError("a constant tile must have one value");
  return Assignment(kernel).run();
}

namespace mlir::ptogpu {
#define GEN_PASS_DEF_ASSIGNLAYOUTS
#include "pto/Dialect/PTOGPU/Transforms/Passes.h.inc"
} // namespace mlir::ptogpu

namespace {
struct AssignLayoutsPass final
    : ptogpu::impl::AssignLayoutsBase<AssignLayoutsPass> {
  void runOnOperation() override {
    if (failed(forEachKernel(getOperation(), Needs::Structure, assignLayouts)))
      signalPassFailure();
  }
};
} // namespace
