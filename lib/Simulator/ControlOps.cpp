//===- ControlOps.cpp - Control flow and synchronization ------------------===//

#include "Interpreter.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "pto/Dialect/PTO/IR/SyncOps.h"

using namespace mlir;
using namespace mlir::pto;
using namespace mlir::pto::sim;

//===----------------------------------------------------------------------===//
// Control flow
//===----------------------------------------------------------------------===//

/// Runs `region`, if it has a body, and makes what it yields the results of its
/// op.
static LogicalResult runOnce(Interpreter &in, Region &region) {
  if (region.empty())
    return success();
  if (failed(in.runBlock(region.front())))
    return failure();
  in.forward(region.front().back().getOperands(),
             region.getParentOp()->getResults());
  return success();
}

static LogicalResult execute(Interpreter &in, scf::IfOp op) {
  return runOnce(in, in.get<Bits>(op.getCondition()) ? op.getThenRegion()
                                                     : op.getElseRegion());
}

static LogicalResult execute(Interpreter &in, scf::IndexSwitchOp op) {
  int64_t selector = in.getInteger(op.getArg());
  for (auto [value, region] : llvm::zip(op.getCases(), op.getCaseRegions()))
    if (value == selector)
      return runOnce(in, region);
  return runOnce(in, op.getDefaultRegion());
}

static LogicalResult execute(Interpreter &in, scf::ExecuteRegionOp op) {
  return runOnce(in, op.getRegion());
}

static LogicalResult execute(Interpreter &in, ScopeOpInterface op) {
  return runOnce(in, op->getRegion(0));
}

static LogicalResult execute(Interpreter &in, scf::ForOp op) {
  unsigned width = Format(op.getStep().getType()).getWidth();
  APInt counter(width, in.get<Bits>(op.getLowerBound()));
  APInt end(width, in.get<Bits>(op.getUpperBound()));
  APInt step(width, in.get<Bits>(op.getStep()));
  bool isUnsigned = op.getUnsignedCmp(), wrapped = false;

  in.forward(op.getInitArgs(), op.getRegionIterArgs());
  while (!wrapped && (isUnsigned ? counter.ult(end) : counter.slt(end))) {
    if (isUnsigned ? step.isZero() : step.isNonPositive())
      return in.fail(Fault::Kind::Invalid, op,
                     "needs a positive step, but has " +
                         Twine(step.getSExtValue()));
    in.set(op.getInductionVar(), counter.getZExtValue());
    if (failed(in.runBlock(*op.getBody())))
      return failure();
    in.forward(op.getYieldedValues(), op.getRegionIterArgs());
    counter = isUnsigned ? counter.uadd_ov(step, wrapped)
                         : counter.sadd_ov(step, wrapped);
  }
  in.forward(op.getRegionIterArgs(), op.getResults());
  return success();
}

/// Trips run in ascending order, the last counter fastest.
static LogicalResult execute(Interpreter &in, scf::ForallOp op) {
  struct Counter {
    int64_t value, start, end, step;
  };
  SmallVector<Counter> counters;
  for (auto [start, end, step] : llvm::zip(
           op.getMixedLowerBound(), op.getMixedUpperBound(), op.getMixedStep()))
    counters.push_back({in.getInteger(start), in.getInteger(start),
                        in.getInteger(end), in.getInteger(step)});
  if (llvm::any_of(counters,
                   [](Counter each) { return each.start >= each.end; }))
    return success();
  for (Counter counter : counters)
    if (counter.step < 1)
      return in.fail(Fault::Kind::Invalid, op,
                     "needs a positive step, but has " + Twine(counter.step));

  auto advance = [](Counter &counter) {
    if (!llvm::AddOverflow(counter.value, counter.step, counter.value) &&
        counter.value < counter.end)
      return true;
    counter.value = counter.start;
    return false;
  };
  do {
    for (auto [variable, counter] :
         llvm::zip(op.getBody()->getArguments(), counters))
      in.set(variable, Bits(counter.value));
    if (failed(in.runBlock(*op.getBody())))
      return failure();
  } while (llvm::any_of(llvm::reverse(counters), advance));
  return success();
}

static LogicalResult execute(Interpreter &in, scf::WhileOp op) {
  in.forward(op.getInits(), op.getBeforeArguments());
  scf::ConditionOp condition = op.getConditionOp();
  while (succeeded(in.runBlock(*op.getBeforeBody()))) {
    if (!in.get<Bits>(condition.getCondition())) {
      in.forward(condition.getArgs(), op.getResults());
      return success();
    }
    in.forward(condition.getArgs(), op.getAfterArguments());
    if (failed(in.runBlock(*op.getAfterBody())))
      break;
    in.forward(op.getYieldOp().getOperands(), op.getBeforeArguments());
  }
  return failure();
}

static LogicalResult execute(Interpreter &in, func::CallOp op) {
  return in.runCall(op);
}

//===----------------------------------------------------------------------===//
// Synchronization
//===----------------------------------------------------------------------===//

static LogicalResult execute(Interpreter &in, FlagOpInterface op) {
  Flag flag = {op.getSrcPipe(), op.getDstPipe(), 0};
  if (Value id = op.getDynamicId())
    flag.number = in.getInteger(id);
  else if (std::optional<unsigned> number = op.getEventIdAttr().getNumber())
    flag.number = *number;
  else
    flag.name = op.getEventIdAttr().getName();
  if (flag.number < 0)
    return in.fail(Fault::Kind::Invalid, op,
                   "has the negative event id " + Twine(flag.number) +
                       " [sync-profile]");

  if (op.isSet())
    in.getPipes().setFlag(op, flag);
  else
    in.getPipes().waitFlag(op, flag);
  return success();
}

static LogicalResult execute(Interpreter &in, BarrierOp op) {
  in.getPipes().barrier(op, op.getPipe());
  return success();
}

static LogicalResult execute(Interpreter &in, MemBarOp op) {
  in.getPipes().barrier(op, Pipe::V);
  return success();
}

static LogicalResult execute(Interpreter &in, TSyncOp op) {
  SmallVector<Touch> tiles;
  for (Value value : op.getTiles()) {
    const Tile &tile = in.getTile(value);
    Touch &touch = tiles.emplace_back(Touch{tile.memory, /*isWrite=*/true});
    tile.getWholePatch().getByteRanges(touch.ranges);
  }
  in.getPipes().tsync(op, tiles);
  return success();
}

static LogicalResult execute(Interpreter &in, CompletedEventOp op) {
  in.set(op.getEvent(), OpRunRef());
  return success();
}

static LogicalResult execute(Interpreter &in, AssumeOp op) {
  if (in.get<Bits>(op.getCondition()))
    return success();
  return in.fail(Check::Assume, op,
                 "states a condition that is false for these arguments");
}

Handler sim::findControlHandler(Operation *op) {
  // The op around a terminator reads its operands.
  if (isa<scf::YieldOp, scf::ConditionOp, scf::InParallelOp, func::ReturnOp>(
          op) ||
      (op->hasTrait<OpTrait::IsTerminator>() &&
       isa<ScopeOpInterface>(op->getParentOp())))
    return [](Interpreter &, Operation *) { return success(); };
  return selectHandler<scf::IfOp, scf::ForOp, scf::ForallOp, scf::WhileOp,
                       scf::IndexSwitchOp, scf::ExecuteRegionOp, func::CallOp,
                       BarrierOp, MemBarOp, TSyncOp, CompletedEventOp, AssumeOp,
                       FlagOpInterface, ScopeOpInterface>(
      op, [](Interpreter &in, auto op) { return execute(in, op); });
}
