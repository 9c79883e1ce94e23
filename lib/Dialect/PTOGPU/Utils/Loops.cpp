//===- Loops.cpp - Build the values of other trips ------------------------===//

#include "Loops.h"

#include "Dialect/PTOGPU/Analysis/Facts.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/PatternMatch.h"

using namespace mlir;
using namespace mlir::ptogpu;

Int ptogpu::createTripNumber(ImplicitLocOpBuilder &b, scf::ForOp loop) {
  b.setInsertionPointToStart(loop.getBody());
  Int done = Int(b, loop.getInductionVar()) - loop.getLowerBound();
  return done.apply<arith::DivUIOp>(loop.getStep())
      .cast(b.getIndexType(), /*isSigned=*/false);
}

Int ptogpu::createTripCount(ImplicitLocOpBuilder &b, scf::ForOp loop) {
  Int lower(b, loop.getLowerBound()), upper(b, loop.getUpperBound()),
      step(b, loop.getStep());
  // The distance between the bounds may only fit an unsigned number.
  Int span = upper.max(lower) - lower;
  return getFacts(lower).min >= 0 ? (span + step - 1) / step
                                  : span.apply<arith::CeilDivUIOp>(step);
}

Int ptogpu::createLastPosition(ImplicitLocOpBuilder &b, scf::ForOp loop) {
  Int lower(b, loop.getLowerBound()), upper(b, loop.getUpperBound()),
      step(b, loop.getStep());
  Int span = getFacts(lower).isModerate() && getFacts(upper).isModerate()
                 ? (upper - lower).max(1)
                 : (upper.max(lower) - lower).apply<arith::MaxUIOp>(1);
  return (span - 1) / step * step + lower;
}

Int ptogpu::createLastColumn(ImplicitLocOpBuilder &b, scf::ForOp loop,
                             WindowOp first, int64_t cols) {
  Int end = createTripCount(b, loop) * cols + first.getFirstCol();
  // Windows share this bound, after which 32 bits may do for each.
  if (Facts all = getFacts(first.getCols()); all.isModerate())
    end = end.clamp(all.min, all.max);
  return end.min(first.getCols());
}

Int ptogpu::createHasTrip(ImplicitLocOpBuilder &b, scf::ForOp loop,
                          Value position, int64_t ahead) {
  auto op = HasTripOp::create(b, position, ahead, loop.getStep(),
                              loop.getUpperBound());
  std::optional<bool> holds = decide(op);
  if (!holds)
    return {b, op};
  // A pattern driver that saw the op made must also see it go.
  IRRewriter(b).eraseOp(op);
  return Int::boolean(b, *holds);
}

Value ptogpu::recompute(ImplicitLocOpBuilder &b, Value value, Operation *loop,
                        IRMapping &mapping) {
  if (mapping.contains(value) || !isDefinedWithin(value, loop))
    return mapping.lookupOrDefault(value);
  Operation *op = value.getDefiningOp();
  SmallVector<Value> operands;
  for (Value operand : op->getOperands())
    operands.push_back(recompute(b, operand, loop, mapping));
  if (!isSpeculatable(op) && operands.size() == 2) {
    Int divisor(b, operands[1]);
    operands[1] = divisor.eq(0).select(1, divisor);
  }

  Operation *copy = b.clone(*op, mapping);
  copy->setOperands(operands);
  if (auto flags = dyn_cast<arith::ArithIntegerOverflowFlagsInterface>(copy))
    copy->setInherentAttr(b.getStringAttr(flags.getIntegerOverflowAttrName()),
                          b.getAttr<arith::IntegerOverflowFlagsAttr>(
                              arith::IntegerOverflowFlags::none));
  SmallVector<Value> folded;
  if (succeeded(b.tryFold(copy, folded)) && !folded.empty()) {
    mapping.map(op->getResults(), folded);
    IRRewriter(b).eraseOp(copy);
  }
  return mapping.lookup(value);
}

Value ptogpu::recomputeFirst(ImplicitLocOpBuilder &b, Value value,
                             scf::ForOp loop) {
  IRMapping first;
  first.map(loop.getInductionVar(), loop.getLowerBound());
  return recompute(b, value, loop, first);
}

SmallVector<Value> ptogpu::cloneTrip(OpBuilder &b, scf::ForOp loop,
                                     Value position, ValueRange carried) {
  IRMapping mapping;
  mapping.map(loop.getInductionVar(), position);
  mapping.map(loop.getRegionIterArgs(), carried);
  for (Operation &op : loop.getBody()->without_terminator())
    b.clone(op, mapping);
  return llvm::map_to_vector(loop.getYieldedValues(), [&](Value next) {
    return mapping.lookupOrDefault(next);
  });
}

void ptogpu::markRare(ImplicitLocOpBuilder &b, Int condition) {
  if (!condition.getConstant())
    b.getContext()
        ->getLoadedDialect<PTOGPUDialect>()
        ->getRareAttrHelper()
        .setAttr(b.getInsertionBlock()->getParentOp(), b.getUnitAttr());
}

SmallVector<Operation *> ptogpu::getSliceWithin(ValueRange roots,
                                                Block::iterator begin,
                                                Block::iterator end) {
  DenseSet<Operation *> needed;
  auto need = [&](ValueRange values) {
    for (Value value : values)
      needed.insert(value.getDefiningOp());
  };
  need(roots);
  SmallVector<Operation *> slice;
  for (Operation &op : llvm::reverse(llvm::make_range(begin, end))) {
    if (needed.contains(&op)) {
      need(op.getOperands());
      slice.push_back(&op);
    }
  }
  std::reverse(slice.begin(), slice.end());
  return slice;
}

void ptogpu::moveOnTrial(ArrayRef<Operation *> ops, Operation *next,
                         function_ref<bool()> pays) {
  auto places =
      llvm::map_to_vector(ops, [](Operation *op) { return op->getNextNode(); });
  for (Operation *op : ops)
    op->moveBefore(next);
  if (!pays())
    for (auto [op, place] : llvm::reverse(llvm::zip_equal(ops, places)))
      op->moveBefore(place);
}
