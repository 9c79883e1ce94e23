//===- NormalizeLoops.cpp - Make every counted loop a signed `for` --------===//

#include "Dialect/PTOGPU/Transforms/Transforms.h"

using namespace mlir;
using namespace mlir::ptogpu;

using arith::CmpIPredicate;

/// Whether a counter passes INT64_MAX only after more trips than any loop has.
static bool staysSigned(Value start, Value step) {
  Facts first = getFacts(start), steps = getFacts(step);
  return getIntegerWidth(start.getType()) == 64 &&
         first.isWithin(0, Facts::kModerate - 1) &&
         steps.isWithin(1, Facts::kModerate / kMaxLoopTrips);
}

/// In 64 bits, a narrower counter cannot overflow after the last trip.
static void widenCounter(scf::ForOp loop) {
  Value counter = loop.getInductionVar();
  Type type = counter.getType();
  if (isNormalized(loop) || !isTrackedInteger(type))
    return;
  ImplicitLocOpBuilder b(loop.getLoc(), loop);
  bool isSigned = !loop.getUnsignedCmp();
  Int upper(b, loop.getUpperBound());
  if (!isSigned && getIntegerWidth(type) == 64) {
    // No loop gets this far, and sums of the bound then need no care.
    if (staysSigned(loop.getLowerBound(), loop.getStep()))
      upper = upper.apply<arith::MinUIOp>(getFacts(loop.getLowerBound()).max +
                                          getFacts(loop.getStep()).max *
                                              kMaxLoopTrips);
    for (Value value : {loop.getLowerBound(), upper.get(), loop.getStep()})
      if (getFacts(value).min < 0)
        return;
  }
  loop.setUpperBound(upper);
  for (OpOperand &bound : loop->getOpOperands().take_front(3))
    bound.set(Int(b, bound.get()).cast(b.getIndexType(), isSigned));
  loop.setUnsignedCmp(false);
  if (type.isIndex())
    return;
  counter.setType(b.getIndexType());
  b.setInsertionPointToStart(loop.getBody());
  auto narrow = arith::IndexCastOp::create(b, type, counter);
  counter.replaceAllUsesExcept(narrow, narrow);
}

namespace {
/// An `scf.while` that only tests a counter against a limit.
class CountedWhile {
public:
  explicit CountedWhile(scf::WhileOp loop)
      : loop(loop), b(loop.getLoc(), loop) {}

  void rewrite();

private:
  Value getInvariant(Value value);
  Value lookThroughCondition(Value value);
  bool matchUpdate(BlockArgument argument);
  bool matchTest();
  bool endsAsCounted(Value start);
  SmallVector<Value> cloneBlock(Block &block, ValueRange arguments);

  scf::WhileOp loop;
  ImplicitLocOpBuilder b;
  BlockArgument counter;
  Operation *update = nullptr;
  /// How the counter stands to the limit while the loop goes on.
  CmpIPredicate predicate = CmpIPredicate::eq;
  Value limit, step;
  bool descends = false;
  /// Whether it is a do-while loop, which tests the updated counter.
  bool testsLast = false;
};
} // namespace

/// The same value from before the loop, or null.
Value CountedWhile::getInvariant(Value value) {
  // The loop may only hand it round.
  llvm::SmallSetVector<Value, 4> seen;
  seen.insert(value);
  SmallVector<Value> origins;
  for (unsigned i = 0; i < seen.size(); ++i) {
    SmallVector<Value, 2> choices;
    if (isDefinedWithin(seen[i], loop) && getChoices(seen[i], choices))
      seen.insert_range(choices);
    else
      origins.push_back(seen[i]);
  }
  if (origins.size() == 1)
    value = origins.front();
  if (!isComputableFrom(value, loop, {}))
    return nullptr;
  IRMapping mapping;
  return recompute(b, value, loop, mapping);
}

Value CountedWhile::lookThroughCondition(Value value) {
  auto argument = dyn_cast<BlockArgument>(value);
  return argument && argument.getOwner() == loop.getAfterBody()
             ? loop.getConditionOp().getArgs()[argument.getArgNumber()]
             : value;
}

bool CountedWhile::matchUpdate(BlockArgument argument) {
  counter = argument;
  update =
      lookThroughCondition(loop.getYieldOp().getOperand(counter.getArgNumber()))
          .getDefiningOp();
  if (!isa_and_present<arith::AddIOp, arith::SubIOp>(update) ||
      !isTrackedInteger(counter.getType()))
    return false;
  descends = isa<arith::SubIOp>(update);
  unsigned side =
      !descends && lookThroughCondition(update->getOperand(1)) == counter;
  if (lookThroughCondition(update->getOperand(side)) != counter ||
      !(step = getInvariant(update->getOperand(1 - side))))
    return false;
  if (getFacts(step).max < 0) {
    step = Int(b, step).like(0) - step;
    descends = !descends;
  }
  return getFacts(step).min > 0;
}

bool CountedWhile::matchTest() {
  auto test =
      loop.getConditionOp().getCondition().getDefiningOp<arith::CmpIOp>();
  if (!test)
    return false;
  bool onlyForwards =
      llvm::equal(loop.getAfterArguments(), loop.getYieldOp().getOperands()) &&
      loop.getAfterBody()->without_terminator().empty();
  for (BlockArgument argument : loop.getBeforeArguments()) {
    if (!matchUpdate(argument))
      continue;
    for (unsigned side : {0, 1}) {
      testsLast =
          onlyForwards && test->getOperand(side) == update->getResult(0);
      if ((!testsLast && test->getOperand(side) != counter) ||
          !(limit = getInvariant(test->getOperand(1 - side))))
        continue;
      predicate = test.getPredicate();
      // Only a test that fails once the counter has gone far enough will do.
      auto holds = [&](int lhs, int rhs) {
        return arith::applyCmpPredicate(predicate, APInt(8, lhs),
                                        APInt(8, rhs));
      };
      bool isLesser = descends == (side == 1);
      return holds(!isLesser, isLesser) && !holds(isLesser, !isLesser);
    }
  }
  return false;
}

/// The counter of a `while` may jump over the limit by wrapping around, which
/// that of a `for` never does.
bool CountedWhile::endsAsCounted(Value start) {
  Facts steps = getFacts(step), limits = getFacts(limit);
  // Then it comes back to its start, and the loop is endless.
  if (steps.isConstant() && llvm::isPowerOf2_64(steps.min) && !testsLast)
    return true;
  bool isUnsigned = predicate >= CmpIPredicate::ult;
  if (staysSigned(start, step) || (!isUnsigned && !mayWrap(update)))
    return true;
  int64_t most = llvm::maxIntN(getIntegerWidth(counter.getType())) - steps.max;
  Facts starts = getFacts(start);
  if (testsLast && (starts.max > most || (isUnsigned && starts.min < 0)))
    return false;
  return (steps.isConstant() && llvm::isPowerOf2_64(steps.min)) ||
         (limits.max <= most && (!isUnsigned || limits.min >= 0));
}

/// Returns what the block passes on.
SmallVector<Value> CountedWhile::cloneBlock(Block &block,
                                            ValueRange arguments) {
  IRMapping mapping;
  mapping.map(block.getArguments(), arguments);
  for (Operation &op : block.without_terminator())
    b.clone(op, mapping);
  bool hasCondition = &block == loop.getBeforeBody();
  return llvm::map_to_vector(
      block.getTerminator()->getOperands().drop_front(hasCondition),
      [&](Value value) { return mapping.lookupOrDefault(value); });
}

void CountedWhile::rewrite() {
  // The test is repeated after the loop, so it must not hold loops of its own.
  if (!matchTest() ||
      (!testsLast && llvm::any_of(*loop.getBeforeBody(), [](Operation &op) {
        return contains<scf::ForOp, scf::WhileOp>(&op);
      })))
    return;
  // The complement reverses both the signed and the unsigned order.
  auto ascending = [&](Value value) {
    return descends ? Int(b, value).like(-1) - value : Int(b, value);
  };
  Int lower = ascending(loop.getInits()[counter.getArgNumber()]);
  Int upper = ascending(limit);
  limit = upper;
  if (!endsAsCounted(lower))
    return;
  bool isUnsigned = predicate >= CmpIPredicate::ult;
  if (arith::applyCmpPredicate(predicate, APInt(1, 0), APInt(1, 0)))
    upper = upper + 1;
  if (testsLast)
    upper = isUnsigned ? upper.apply<arith::MaxUIOp>(lower + 1)
                       : upper.max(lower + 1);

  auto counted = scf::ForOp::create(b, lower, upper, step, loop.getInits(),
                                    /*bodyBuilder=*/nullptr, isUnsigned);
  b.setInsertionPointToStart(counted.getBody());
  SmallVector<Value> carried(counted.getRegionIterArgs());
  carried[counter.getArgNumber()] = ascending(counted.getInductionVar());
  scf::YieldOp::create(b,
                       cloneBlock(*loop.getAfterBody(),
                                  cloneBlock(*loop.getBeforeBody(), carried)));
  b.setInsertionPoint(loop);
  SmallVector<Value> results = counted.getResults();
  loop.replaceAllUsesWith(
      testsLast ? results : cloneBlock(*loop.getBeforeBody(), results));
  loop.erase();
}

static LogicalResult normalizeLoops(Kernel &kernel) {
  kernel.function->walk(
      [](scf::WhileOp loop) { CountedWhile(loop).rewrite(); });
  for (scf::ForOp loop : kernel.collect<scf::ForOp>())
    widenCounter(loop);
  return success();
}

namespace mlir::ptogpu {
#define GEN_PASS_DEF_NORMALIZELOOPS
#include "pto/Dialect/PTOGPU/Transforms/Passes.h.inc"
} // namespace mlir::ptogpu

namespace {
struct NormalizeLoopsPass final
    : ptogpu::impl::NormalizeLoopsBase<NormalizeLoopsPass> {
  void runOnOperation() override {
    if (failed(forEachKernel(getOperation(), Needs::Structure, normalizeLoops)))
      signalPassFailure();
  }
};
} // namespace
