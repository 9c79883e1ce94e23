//===- SimplifyLoops.cpp - Bring loops and branches into a plain form -----===//

#include "Dialect/PTOGPU/Transforms/Transforms.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/PatternMatch.h"

using namespace mlir;
using namespace mlir::ptogpu;

//===----------------------------------------------------------------------===//
// Loop-carried values
//===----------------------------------------------------------------------===//

/// A value that grows by the same amount on each trip need not be carried.
static LogicalResult solveCounters(scf::ForOp loop, PatternRewriter &rewriter) {
  if (!getConstantIntValue(loop.getStep()))
    return failure();
  for (auto [carried, initial, next, result] :
       llvm::zip_equal(loop.getRegionIterArgs(), loop.getInitArgs(),
                       loop.getYieldedValues(), loop.getResults())) {
    auto add = next.getDefiningOp<arith::AddIOp>();
    if (!add || isTile(carried) || !result.use_empty() ||
        !llvm::is_contained(add->getOperands(), carried))
      continue;
    Value amount = add.getLhs() == carried ? add.getRhs() : add.getLhs();
    if (!loop.isDefinedOutsideOfLoop(amount))
      continue;
    ImplicitLocOpBuilder b(loop.getLoc(), rewriter);
    Int trip = createTripNumber(b, loop).cast(carried.getType(), false);
    rewriter.replaceAllUsesWith(carried, (trip * amount + initial).get());
    return success();
  }
  return failure();
}

/// Folds `value` for known values of what it is computed from.
static Attribute evaluate(Value value, DenseMap<Value, Attribute> &known,
                          unsigned depth = 0) {
  constexpr unsigned kMaxDepth = 8;
  Attribute result = known.lookup(value);
  Operation *op = value.getDefiningOp();
  if (result || matchPattern(value, m_Constant(&result)) || !op ||
      depth == kMaxDepth || op->getNumResults() != 1 ||
      !isa_and_present<arith::ArithDialect>(op->getDialect()))
    return result;
  SmallVector<Attribute> operands;
  for (Value operand : op->getOperands())
    if (!operands.emplace_back(evaluate(operand, known, depth + 1)))
      return {};
  // A folder may change its op, so it gets a copy.
  OwningOpRef<Operation *> copy = op->clone();
  SmallVector<OpFoldResult> folded;
  if (failed(copy->fold(operands, folded)) || folded.empty())
    return {};
  if (auto same = dyn_cast<Value>(folded[0]))
    return evaluate(same, known, depth + 1);
  return dyn_cast<IntegerAttr>(cast<Attribute>(folded[0]));
}

/// Values that repeat after a few trips, as `slot = 1 - slot` or two buffers
/// that change places do, become functions of the trip number.
static LogicalResult solveToggles(scf::ForOp loop, PatternRewriter &rewriter) {
  constexpr size_t kMaxPeriod = 4;
  if (!getConstantIntValue(loop.getStep()))
    return failure();
  // The values on each trip, for as long as they can be worked out.
  SmallVector<DenseMap<Value, Attribute>> trips(kMaxPeriod + 1);
  DenseMap<Value, Attribute> none;
  for (size_t trip = 0; trip < trips.size(); ++trip)
    for (auto [carried, initial, next] :
         llvm::zip_equal(loop.getRegionIterArgs(), loop.getInitArgs(),
                         loop.getYieldedValues()))
      if (carried.getType().isIntOrIndex() && !carried.use_empty())
        if (Attribute value = trip == 0 ? evaluate(initial, none)
                                        : evaluate(next, trips[trip - 1]))
          trips[trip][carried] = value;

  for (size_t period = 2; period <= kMaxPeriod; ++period) {
    // The values that are back at their start must also suffice to get there.
    DenseMap<Value, Attribute> start = trips[0];
    for (auto [carried, value] : trips[0])
      if (trips[period].lookup(carried) != value)
        start.erase(carried);
    DenseMap<Value, Attribute> state = start;
    for (size_t trip = 0; trip < period; ++trip) {
      DenseMap<Value, Attribute> next;
      for (auto [carried, value] : start)
        next[carried] = evaluate(
            loop.getTiedLoopYieldedValue(cast<BlockArgument>(carried))->get(),
            state);
      state = next;
    }
    if (start.empty() || state != start)
      continue;

    ImplicitLocOpBuilder b(loop.getLoc(), rewriter);
    Int phase = createTripNumber(b, loop).apply<arith::RemUIOp>(period);
    for (Value carried : loop.getRegionIterArgs()) {
      if (!start.contains(carried))
        continue;
      auto at = [&](size_t trip) {
        return cast<IntegerAttr>(trips[trip][carried])
            .getValue()
            .getSExtValue();
      };
      int64_t slope = at(1) - at(0);
      Int value = phase.cast(carried.getType(), false) * slope + at(0);
      for (int64_t trip = 2; trip < static_cast<int64_t>(period); ++trip)
        if (at(trip) != at(0) + trip * slope)
          value = phase.eq(trip).select(at(trip), value);
      rewriter.replaceAllUsesWith(carried, value.get());
    }
    return success();
  }
  return failure();
}

/// Whether `condition` holds on the first trip only, or on all others.
static std::optional<bool> holdsOnFirstTripOnly(Value condition,
                                                scf::ForOp loop) {
  auto cmp = condition.getDefiningOp<arith::CmpIOp>();
  if (!cmp)
    return std::nullopt;
  Value lhs = cmp.getLhs(), lower = loop.getLowerBound();
  // The trip number is as good as the induction variable.
  auto quotient = lhs.getDefiningOp<arith::DivUIOp>();
  if (quotient && quotient.getRhs() == loop.getStep() && isZeroInteger(lower))
    lhs = quotient.getLhs();
  if (getDifference(lhs, loop.getInductionVar()) != 0 ||
      getDifference(cmp.getRhs(), lower) != 0)
    return std::nullopt;
  using P = arith::CmpIPredicate;
  if (cmp.getPredicate() == P::eq)
    return true;
  if (cmp.getPredicate() == P::ne ||
      (cmp.getPredicate() == P::sgt && !loop.getUnsignedCmp()))
    return false;
  return std::nullopt;
}

/// `first trip ? start : carried` is `carried`, in a loop that begins with
/// `start`.
static LogicalResult hoistFirstTripValue(arith::SelectOp select,
                                         PatternRewriter &rewriter) {
  auto loop = select->getParentOfType<scf::ForOp>();
  if (!loop || !isTile(select))
    return failure();
  std::optional<bool> isFirst =
      holdsOnFirstTripOnly(select.getCondition(), loop);
  if (!isFirst)
    return failure();
  Value start = select.getOperand(*isFirst ? 1 : 2);
  auto carried = dyn_cast<BlockArgument>(select.getOperand(*isFirst ? 2 : 1));
  OpOperand *initial = carried ? loop.getTiedLoopInit(carried) : nullptr;
  if (!initial || !loop.isDefinedOutsideOfLoop(start))
    return failure();

  if (initial->get() != start && !initial->get().getDefiningOp<UndefinedOp>()) {
    // The old initial value still shows if there is no trip at all.
    if (!carried.hasOneUse() || loop.getUnsignedCmp())
      return failure();
    ImplicitLocOpBuilder b(select.getLoc(), rewriter);
    b.setInsertionPoint(loop);
    Int runs = Int(b, loop.getLowerBound()) < loop.getUpperBound();
    start = runs.select(start, initial->get());
  }
  rewriter.modifyOpInPlace(loop, [&] { initial->set(start); });
  rewriter.replaceOp(select, carried);
  return success();
}

void ptogpu::cutDeadCycles(Operation *root) {
  DenseSet<Value> live;
  SmallVector<Value> work;
  auto mark = [&](ValueRange values) {
    for (Value value : values)
      if (live.insert(value).second)
        work.push_back(value);
  };
  root->walk([&](Operation *op) {
    if (isa<scf::ForOp>(op))
      mark(op->getOperands().take_front(3));
    else if (isa<scf::YieldOp>(op)
                 ? isa<scf::WhileOp>(op->getParentOp())
                 : !wouldOpBeTriviallyDead(op) || op->getNumRegions() != 0)
      mark(op->getOperands());
  });
  while (!work.empty()) {
    Value value = work.pop_back_val();
    Operation *op = value.getDefiningOp();
    SmallVector<Value, 2> choices;
    if (op && op->getNumRegions() == 0)
      mark(op->getOperands());
    else if (getChoices(value, choices))
      mark(choices);
  }
  root->walk([&](scf::ForOp loop) {
    for (auto [carried, initial, result] : llvm::zip_equal(
             loop.getRegionIterArgs(), loop.getInitArgs(), loop.getResults())) {
      if (live.contains(carried) || live.contains(result))
        continue;
      carried.replaceAllUsesWith(initial);
      result.replaceAllUsesWith(initial);
    }
  });
}

//===----------------------------------------------------------------------===//
// Branches
//===----------------------------------------------------------------------===//

/// The product that `block` yields, if all else in it is cheap to run anyway.
static MmaOp getOnlyProduct(Block &block) {
  auto product = block.getTerminator()->getOperand(0).getDefiningOp<MmaOp>();
  for (Operation &op : block.without_terminator())
    if (&op != product && (!isPure(&op) || contains<MmaOp>(&op)))
      return nullptr;
  return product && product->getBlock() == &block ? product : nullptr;
}

/// Two products of the same factors become one, with a choice of addend.
static LogicalResult mergeProducts(scf::IfOp branch,
                                   PatternRewriter &rewriter) {
  if (branch.getNumResults() != 1)
    return failure();
  MmaOp first = getOnlyProduct(*branch.thenBlock());
  MmaOp second = getOnlyProduct(*branch.elseBlock());
  if (!first || !second || first.getProperties() != second.getProperties() ||
      first.isScaled() != second.isScaled())
    return failure();
  for (OpOperand &operand : first->getOpOperands())
    if (&operand != &first.getAccMutable() &&
        operand.get() != second->getOperand(operand.getOperandNumber()))
      return failure();

  for (Block *block : {branch.thenBlock(), branch.elseBlock()})
    for (Operation &op :
         llvm::make_early_inc_range(block->without_terminator()))
      rewriter.moveOpBefore(&op, branch);
  Value addend =
      arith::SelectOp::create(rewriter, branch.getLoc(), branch.getCondition(),
                              first.getAcc(), second.getAcc());
  auto merged = cast<MmaOp>(rewriter.clone(*second));
  rewriter.modifyOpInPlace(merged, [&] { merged.getAccMutable().set(addend); });
  rewriter.replaceOp(branch, merged);
  return success();
}

/// Once its tiles are values, the two halves of a ping-pong loop are alike.
static LogicalResult mergeEqualBranches(scf::IfOp branch,
                                        PatternRewriter &rewriter) {
  if (!branch.elseBlock() ||
      !OperationEquivalence::isRegionEquivalentTo(
          &branch.getThenRegion(), &branch.getElseRegion(),
          OperationEquivalence::IgnoreLocations))
    return failure();
  scf::YieldOp yield = branch.thenYield();
  rewriter.inlineBlockBefore(branch.thenBlock(), branch);
  rewriter.replaceOp(branch, yield.getOperands());
  rewriter.eraseOp(yield);
  return success();
}

/// A running total in a `vec` tile cannot be the accumulator of a `pto` matmul,
/// so kernels multiply and then add. Here the total starts the sum instead,
/// whose order is unspecified anyway.
static LogicalResult accumulateInPlace(arith::AddFOp add,
                                       PatternRewriter &rewriter) {
  auto loop = dyn_cast<scf::ForOp>(add->getParentOp());
  if (!loop || !llvm::is_contained(loop.getYieldedValues(), add.getResult()))
    return failure();
  for (unsigned i : {0, 1}) {
    auto product = add->getOperand(i).getDefiningOp<MmaOp>();
    if (!product || !product->hasOneUse() ||
        product->getBlock() != add->getBlock() ||
        !matchPattern(product.getAcc(), m_PosZeroFloat()))
      continue;
    auto joined = cast<MmaOp>(rewriter.clone(*product));
    rewriter.modifyOpInPlace(
        joined, [&] { joined.getAccMutable().set(add->getOperand(1 - i)); });
    rewriter.replaceOp(add, joined);
    return success();
  }
  return failure();
}

void ptogpu::populateLoopPatterns(RewritePatternSet &patterns) {
  patterns.add(solveCounters)
      .add(solveToggles)
      .add(hoistFirstTripValue)
      .add(mergeProducts)
      .add(accumulateInPlace)
      .add(mergeEqualBranches);
}
