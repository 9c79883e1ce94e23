//===- PeelLastTrip.cpp - Let the last products overlap the stores --------===//
//
// The last trip has nothing left to copy, so memory idles until the stores
// start. In one block with them, it can finish and store one accumulator after
// another instead.
//
//===----------------------------------------------------------------------===//

#include "Dialect/PTOGPU/Transforms/Transforms.h"

#include "Dialect/PTOGPU/Analysis/TripCost.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::ptogpu;

/// Whether `op` is a branch on there being a later trip.
static bool isForLaterTrip(Operation *op, scf::ForOp loop) {
  auto branch = dyn_cast<scf::IfOp>(op);
  auto guard =
      branch ? branch.getCondition().getDefiningOp<HasTripOp>() : nullptr;
  return guard && guard.getAhead() > 0 &&
         guard.getPosition() == loop.getInductionVar() &&
         guard.getStep() == loop.getStep() &&
         guard.getUpper() == loop.getUpperBound();
}

static bool comesFromRead(Value tile) {
  while (auto transpose = tile.getDefiningOp<TransposeOp>())
    tile = transpose.getSource();
  return tile.getDefiningOp<ReadOp>();
}

/// Whether adding zeros is sure to change nothing, if the loop has no trip. It
/// would turn -0 into +0, which only a product's result leaves open.
static bool absorbsZeros(scf::ForOp loop) {
  Value start = loop.getInitArgs().front();
  if (getElementTypeOrSelf(start).isInteger() ||
      decide(arith::CmpIPredicate::slt, loop.getLowerBound(),
             loop.getUpperBound()) == true)
    return true;
  auto choice = start.getDefiningOp<arith::SelectOp>();
  auto runs =
      choice ? choice.getCondition().getDefiningOp<HasTripOp>() : nullptr;
  if (runs && runs.getAhead() == 0 &&
      runs.getPosition() == loop.getLowerBound() &&
      runs.getUpper() == loop.getUpperBound())
    start = choice.getFalseValue();
  // The loop itself may be where an outer one gets the value from.
  return llvm::all_of(getOrigins(start), [](Value origin) {
    return isa_and_present<UndefinedOp, MmaOp>(origin.getDefiningOp()) ||
           (matchPattern(origin, m_Constant()) &&
            !matchPattern(origin, m_NegZeroFloat()));
  });
}

/// Whether all that the last trip does is add products of what it reads. With
/// zeros in the buffers, that trip may then run in place of none.
static bool onlyAccumulates(scf::ForOp loop) {
  if (loop.getNumResults() != 1)
    return false;
  for (Value sum = loop.getYieldedValues()[0];
       sum != loop.getRegionIterArg(0);) {
    auto product = sum.getDefiningOp<MmaOp>();
    if (!product)
      return false;
    sum = product.getAcc();
    for (Value operand : product->getOperands())
      if (isTile(operand) && operand != sum &&
          (!comesFromRead(operand) || loop.isDefinedOutsideOfLoop(operand)))
        return false;
  }
  // That is positive even if there is no trip, as other divisors need not be.
  auto dividesByStep = [&](Operation &op) {
    return isa<arith::DivUIOp>(op) && op.getOperand(1) == loop.getStep();
  };
  return llvm::all_of(*loop.getBody(), [&](Operation &op) {
    auto read = dyn_cast<ReadOp>(op);
    if (!read)
      return isPure(&op) || dividesByStep(op) || isa<BarrierOp>(op) ||
             (isForLaterTrip(&op, loop) && !cast<scf::IfOp>(op).elseBlock());
    // Nothing else may see those zeros.
    AllocOp alloc = read.getViewOp().getAlloc();
    return alloc->getBlock() == loop->getBlock() &&
           isComputableFrom(read.getView(), loop, loop.getInductionVar()) &&
           llvm::all_of(getAccesses(alloc), [&](Operation *access) {
             return isa<CopyOp>(access) || loop->isAncestor(access);
           });
  });
}

namespace {
/// What follows a loop, up to the first store.
struct Epilogue {
  /// None, if there is a branch before that, or much to load.
  static std::optional<Epilogue> find(scf::ForOp loop, const Kernel &kernel);

  /// Moves the loads to right after the loop, where the last trip will follow
  /// them and cover their latency. Returns the last op of those, or the loop.
  Operation *startLoads(scf::ForOp loop);

  StoreOp store;
  /// Of a bias or the like, with what they take, in order.
  SmallVector<Operation *> loading;
};
} // namespace

std::optional<Epilogue> Epilogue::find(scf::ForOp loop, const Kernel &kernel) {
  // The last trip starts no copies, and so has these to spare.
  bool hasAgprs = llvm::any_of(loop.getOps<MmaOp>(), [&](MmaOp product) {
    return belongsInAgprs(product, kernel);
  });
  int64_t spare = hasAgprs ? 52 : 24;
  SmallVector<Value> loaded;
  int64_t registers = 0;
  Operation *next = loop->getNextNode();
  for (; next && (isMemoryEffectFree(next) || isa<LoadOp>(next));
       next = next->getNextNode()) {
    if (auto load = dyn_cast<LoadOp>(next)) {
      loaded.push_back(load);
      registers += countRegisters(load.getType(), kernel);
    }
  }
  if (!isa_and_present<StoreOp>(next) || registers > spare)
    return std::nullopt;
  SmallVector<Operation *> loading =
      getSliceWithin(loaded, loop->getIterator(), next->getIterator());
  // Such as the loop itself.
  if (llvm::any_of(loading, [](Operation *op) { return op->getNumRegions(); }))
    return std::nullopt;
  return Epilogue{cast<StoreOp>(next), loading};
}

Operation *Epilogue::startLoads(scf::ForOp loop) {
  Operation *last = loop;
  for (Operation *op : loading)
    op->moveAfter(std::exchange(last, op));
  return last;
}

/// A copy from an empty window fills its view with zeros.
static void clear(ImplicitLocOpBuilder &b, Value base, ViewOp view) {
  Value zero = Int::index(b, 0), one = Int::index(b, 1);
  SmallVector<Value, 2> none = {zero, zero};
  auto empty =
      WindowOp::create(b, base, zero, none, ValueRange{zero, one}, none, none);
  // In other instructions than the buffer's own, it may need a larger sink.
  for (Operation *access : getAccesses(view.getAlloc()))
    if (auto copy = dyn_cast<CopyOp>(access))
      empty->setDiscardableAttrs(
          copy.getWindowOp()->getDiscardableAttrDictionary());
  Value unfolded =
      ViewOp::create(b, view.getType(), view.getBuffer(), view.getOffset());
  CopyOp::create(b, empty, unfolded, createWholeBound(b, view.getType()));
}

/// Copies the body for the last trip, which starts nothing for a later one.
static SmallVector<Value> cloneLastTrip(ImplicitLocOpBuilder &b,
                                        scf::ForOp loop, IRMapping &mapping) {
  auto *dialect = b.getContext()->getLoadedDialect<PTOGPUDialect>();
  auto counted = dialect->getCountedAttrHelper();
  for (Operation &op : loop.getBody()->without_terminator()) {
    if (isForLaterTrip(&op, loop)) {
      if (op.getNumResults() != 0)
        for (auto [result, none] :
             llvm::zip_equal(op.getResults(),
                             cast<scf::IfOp>(op).elseYield().getOperands()))
          mapping.map(result, mapping.lookupOrDefault(none));
      continue;
    }
    auto barrier = dyn_cast<BarrierOp>(b.clone(op, mapping));
    if (barrier && dialect->getDrainsAttrHelper().isAttrPresent(loop))
      barrier.setLeaving(0);
    else if (barrier && counted.isAttrPresent(loop))
      counted.setAttr(barrier, b.getUnitAttr());
  }
  return llvm::map_to_vector(loop.getYieldedValues(), [&](Value next) {
    return mapping.lookupOrDefault(next);
  });
}

/// Whether the last trip of a counted loop only reads and computes, and nothing
/// after `store` needs the loop or the ops between the two.
static bool canPeelWithStore(scf::ForOp loop, StoreOp store, Kernel &kernel) {
  auto isLate = [&](Operation *user) {
    return store->isBeforeInBlock(
        store->getBlock()->findAncestorOpInBlock(*user));
  };
  for (Operation *op = loop; op != store; op = op->getNextNode())
    if (llvm::any_of(op->getUsers(), isLate))
      return false;
  // A softmax would double the kernel's code, for little gain.
  return kernel.getDialect().getCountedAttrHelper().isAttrPresent(loop) &&
         !contains<ReduceOp>(loop) &&
         llvm::all_of(*loop.getBody(), [&](Operation &op) {
           if (!isForLaterTrip(&op, loop))
             return isMemoryEffectFree(&op) || isa<ReadOp, BarrierOp>(op);
           auto branch = cast<scf::IfOp>(op);
           return !branch.elseBlock() ||
                  llvm::hasSingleElement(*branch.elseBlock());
         });
}

/// Without a trip, the loop's results go to a store of their own.
static void peelWithStore(scf::ForOp loop, Epilogue after) {
  StoreOp store = after.store;
  ImplicitLocOpBuilder b(loop.getLoc(), loop);
  Int last = createLastPosition(b, loop);
  Int isEmpty = Int(b, loop.getUpperBound()) <= loop.getLowerBound();
  SmallVector<Operation *> epilogue;
  for (Operation *op = after.startLoads(loop); op != store;)
    epilogue.push_back(op = op->getNextNode());
  auto finish = [&](ValueRange results) {
    IRMapping mapping;
    mapping.map(loop.getResults(), results);
    for (Operation *op : epilogue)
      b.clone(*op, mapping);
  };
  b.setInsertionPointAfter(store);
  auto finishWithTrip = [&] {
    IRMapping mapping;
    mapping.map(loop.getInductionVar(), last.get());
    mapping.map(loop.getRegionIterArgs(), loop.getResults());
    finish(cloneLastTrip(b, loop, mapping));
  };
  auto finishWithout = [&] {
    markRare(b, isEmpty);
    finish(loop.getInitArgs());
  };
  buildIf(b, isEmpty, finishWithout, finishWithTrip);
  for (Operation *op : llvm::reverse(epilogue))
    op->erase();
  loop.setUpperBound(last);
}

/// The last trip runs even if there is none, on zeros.
static void peelOntoZeros(scf::ForOp loop, Epilogue after) {
  ImplicitLocOpBuilder b(loop.getLoc(), loop);
  Int lower(b, loop.getLowerBound()), upper(b, loop.getUpperBound());
  Int last = createLastPosition(b, loop);
  Value base;
  loop->walk([&](CopyOp copy) { base = copy.getWindowOp().getBase(); });
  if (!loop.isDefinedOutsideOfLoop(base))
    return;

  b.setInsertionPointAfter(after.startLoads(loop));
  Value sum = loop.getResult(0);
  auto uses = llvm::to_vector(llvm::make_pointer_range(sum.getUses()));
  IRMapping mapping;
  mapping.map(loop.getInductionVar(), last.get());
  mapping.map(loop.getRegionIterArg(0), sum);
  buildIf(b, upper <= lower, [&] {
    markRare(b, upper <= lower);
    IRMapping inBranch = mapping;
    llvm::SetVector<Value> views;
    for (ReadOp read : loop.getOps<ReadOp>())
      views.insert(recompute(b, read.getView(), loop, inBranch));
    // Here the barriers cost the usual path nothing.
    BarrierOp::create(b, b.getI32IntegerAttr(0));
    for (Value view : views)
      clear(b, base, view.getDefiningOp<ViewOp>());
    BarrierOp::create(b, b.getI32IntegerAttr(0));
  });
  sum = cloneLastTrip(b, loop, mapping).front();
  for (OpOperand *use : uses)
    use->set(sum);
  loop.setUpperBound(last);
}

static LogicalResult peelLastTrips(Kernel &kernel) {
  for (scf::ForOp loop : kernel.collect<scf::ForOp>()) {
    int64_t step = getConstantIntValue(loop.getStep()).value_or(INT64_MAX);
    // After this many trips, the stores are too small a part to be worth code.
    constexpr int64_t kManyTrips = 32;
    int64_t span =
        getDifference(loop.getUpperBound(), loop.getLowerBound()).value_or(0);
    std::optional<Epilogue> epilogue = Epilogue::find(loop, kernel);
    if (step <= 0 || span / step >= kManyTrips || !isNormalized(loop) ||
        !epilogue || !isProductLoop(loop))
      continue;
    if (onlyAccumulates(loop) && absorbsZeros(loop))
      peelOntoZeros(loop, *epilogue);
    else if (canPeelWithStore(loop, epilogue->store, kernel))
      peelWithStore(loop, *epilogue);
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
