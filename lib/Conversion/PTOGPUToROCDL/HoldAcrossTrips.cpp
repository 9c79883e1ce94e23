//===- HoldAcrossTrips.cpp - Keep the matrix pipe busy over a back edge ---===//

#include "Scheduling.h"

#include "Dialect/PTOGPU/Analysis/Induction.h"

using namespace mlir;
using namespace mlir::ptogpu;

/// Puts `loop` in a branch that runs only if it has a trip.
static void guard(scf::ForOp loop) {
  ImplicitLocOpBuilder b(loop.getLoc(), loop);
  Int runs = Int(b, loop.getLowerBound()) < loop.getUpperBound();
  if (runs.isTrue())
    return;
  SmallVector<Value> results = buildUpdateIf(b, runs, loop.getInitArgs(), [&] {
    loop->moveBefore(b.getInsertionBlock(), b.getInsertionPoint());
    return SmallVector<Value>(loop.getResults());
  });
  loop->replaceUsesWithIf(results, [&](OpOperand &use) {
    return use.getOwner() != loop->getNextNode();
  });
}

/// The barrier that a trip reaches before it touches memory, if there is one.
static ROCDL::SBarrierOp findLeadingBarrier(Block &body) {
  for (Operation &op : body) {
    if (auto barrier = dyn_cast<ROCDL::SBarrierOp>(op))
      return barrier;
    if (!isBarrierPart(&op) && touchesMemory(&op))
      break;
  }
  return nullptr;
}

/// The first `count` of `products` run while the last wave to arrive takes the
/// loop's branch and signals the barrier. The others follow the barrier.
static void straddle(ROCDL::SBarrierOp barrier, ArrayRef<Operation *> products,
                     size_t count) {
  for (Operation *op : llvm::reverse(products.drop_front(count)))
    op->moveAfter(barrier);
  auto pin = [](Operation *next) {
    ImplicitLocOpBuilder b(next->getLoc(), next);
    ROCDL::SchedBarrier::create(b, 0);
  };
  pin(products[count - 1]);
  pin(barrier);
  products[count - 1]->moveBefore(barrier);
  pin(barrier);
}

/// Whether `op` leaves the order of a trip to the scheduler.
static bool isSchedulable(Operation &op) {
  return isMovable(&op) || isBarrierPart(&op) || isComputingBranch(&op) ||
         isScalarLoad(&op) || isa<LLVM::InlineAsmOp, scf::YieldOp>(op);
}

/// The tail is repeated at the start of the body and after the loop, and its
/// operands are carried.
static HeldTail rotate(scf::ForOp loop, ArrayRef<Operation *> tail,
                       Operation *start) {
  llvm::SetVector<Value> operands;
  for (Operation *op : tail)
    for (Value operand : op->getOperands())
      if (isDefinedWithin(operand, loop))
        operands.insert(operand);
  guard(loop);
  IRRewriter rewriter(loop);
  auto unused = llvm::map_to_vector(operands, [&](Value operand) -> Value {
    return LLVM::PoisonOp::create(rewriter, loop.getLoc(), operand.getType());
  });
  loop = cast<scf::ForOp>(*loop.replaceWithAdditionalYields(
      rewriter, unused, /*replaceInitOperandUsesInLoop=*/false,
      [&](OpBuilder &, Location, ArrayRef<BlockArgument>) {
        return SmallVector<Value>(operands.getArrayRef());
      }));

  auto repeat = [&](ValueRange carried) {
    IRMapping mapping;
    // Operands that were the old loop's arguments are the new one's by now.
    mapping.map(loop.getYieldedValues().take_back(operands.size()),
                carried.take_back(operands.size()));
    HeldTail copy = {loop};
    for (Operation *op : tail)
      copy.ops.push_back(rewriter.clone(*op, mapping));
    for (auto [index, next] : llvm::enumerate(loop.getYieldedValues()))
      if (llvm::is_contained(tail, next.getDefiningOp()))
        copy.results.emplace_back(index, mapping.lookup(next));
    for (auto [index, result] : copy.results)
      carried[index].replaceAllUsesWith(result);
    return copy;
  };
  rewriter.setInsertionPointAfter(loop);
  repeat(loop.getResults());
  rewriter.setInsertionPoint(start);
  HeldTail held = repeat(loop.getRegionIterArgs());
  for (auto [index, result] : held.results)
    (*loop.getYieldedValuesMutable())[index].set(loop.getRegionIterArg(index));
  for (Operation *op : llvm::reverse(tail))
    op->erase();
  return held;
}

std::optional<HeldTail> ptogpu::holdAcrossTrips(scf::ForOp loop,
                                                const Kernel &kernel) {
  const pto::amdgpu::IssueDistances &distances = kernel.chip.distances;
  Block *body = loop.getBody();
  auto products =
      llvm::filter_to_vector(llvm::make_pointer_range(*body), isMfma);
  size_t afterBarrier = countHeld(products, kernel.chip);
  if (afterBarrier == 0 ||
      decide(arith::CmpIPredicate::slt, loop.getLowerBound(),
             loop.getUpperBound()) == false ||
      !llvm::all_of(*body, isSchedulable))
    return std::nullopt;
  // A short trip has no MFMAs to spare for its branch.
  ROCDL::SBarrierOp barrier = findLeadingBarrier(*body);
  size_t beforeBarrier = scaleDistance(distances.heldForBranch, products[0]);
  if (!barrier || afterBarrier < 2 * beforeBarrier)
    beforeBarrier = 0;

  ArrayRef<Operation *> held =
      ArrayRef(products).take_back(afterBarrier + beforeBarrier);
  auto isOnlyYielded = [&](Operation *op) {
    return op->hasOneUse() && *op->user_begin() == body->getTerminator();
  };
  while (!llvm::all_of(held, isOnlyYielded))
    held = held.drop_front();
  if (held.empty())
    return std::nullopt;

  // The masks at an edge come first.
  Operation *start = &body->front();
  for (Operation *op = start;
       !isBarrierPart(op) && !touchesMemory(op) && op != &body->back();
       op = op->getNextNode())
    if (isa<scf::IfOp>(op))
      start = op->getNextNode();
  HeldTail result = rotate(loop, held, start);
  if (held.size() <= afterBarrier)
    return result;
  // A wave that is past the branch gives way to one that is not.
  if (kernel.getWavesPerSimd() > 1) {
    ImplicitLocOpBuilder b(result.loop.getLoc(), result.ops.front());
    ROCDL::SetPrioOp::create(b, 0);
  }
  straddle(barrier, result.ops, beforeBarrier);
  return result;
}

void ptogpu::copyHeldFactors(scf::ForOp loop) {
  Block *body = loop.getBody();
  for (auto [held, next] : llvm::zip_equal(loop.getRegionIterArgs(),
                                           *loop.getYieldedValuesMutable())) {
    Operation *read = next.get().getDefiningOp();
    while (isa_and_present<arith::ExtUIOp, LLVM::BitcastOp>(read))
      read = read->getOperand(0).getDefiningOp();
    if (!read || read->getBlock() != body || !isLdsRead(read) ||
        llvm::none_of(held.getUsers(), [&](Operation *user) {
          return user->getBlock() == body && read->isBeforeInBlock(user);
        }))
      continue;
    // The original has to outlive the copy, or the two would share a register.
    SmallVector<Operation *> users =
        llvm::filter_to_vector(next.get().getUsers(), [&](Operation *op) {
          return isMfma(op) && op->getBlock() == body;
        });
    if (users.size() < 2)
      continue;
    llvm::sort(users, [](auto *x, auto *y) { return x->isBeforeInBlock(y); });
    ImplicitLocOpBuilder b(read->getLoc(),
                           users[users.size() - 2]->getNextNode());
    next.set(hide(b, next.get(), "=v,0"));
  }
}

/// What `materialize` made `value` of, and the ops that it took for that.
static Value skipMaterialization(Value value,
                                 llvm::SetVector<Operation *> &ops) {
  Operation *op = value.getDefiningOp();
  if (!isa_and_present<LLVM::BitcastOp, LLVM::InlineAsmOp>(op) ||
      op->getNumOperands() != 1)
    return value;
  Value source = skipMaterialization(op->getOperand(0), ops);
  ops.insert(op);
  return source;
}

void ptogpu::peelFirstTrip(const HeldTail &held) {
  scf::ForOp loop = held.loop;
  ImplicitLocOpBuilder b(loop.getLoc(), loop);
  IRMapping first;
  first.map(loop.getInductionVar(), loop.getLowerBound());
  SmallVector<Value> carried(loop.getRegionIterArgs());
  for (auto [index, result] : held.results) {
    first.map(carried[index],
              LLVM::PoisonOp::create(b, result.getType()).getRes());
    carried[index] = result;
  }
  llvm::SetVector<Operation *> materialization;
  for (auto [value, start] : llvm::zip_equal(carried, loop.getInitArgs())) {
    // An MFMA can take a constant sum without any register.
    Value source = llvm::all_of(value.getUsers(), isMfma)
                       ? skipMaterialization(start, materialization)
                       : start;
    first.map(value, bitcast(b, source, start.getType()));
  }
  DenseSet<Operation *> skipped(llvm::from_range, held.ops);
  for (Operation &op : loop.getBody()->without_terminator())
    if (!skipped.contains(&op))
      b.clone(op, first);
  loop.getInitArgsMutable().assign(
      llvm::map_to_vector(loop.getYieldedValues(),
                          [&](Value v) { return first.lookupOrDefault(v); }));
  loop.setLowerBound(Int(b, loop.getLowerBound()) + loop.getStep());

  // So only a path without a trip needs it in registers.
  for (Operation *op : llvm::reverse(materialization)) {
    if (op->use_empty())
      op->erase();
    else if (op->hasOneUse() &&
             op->user_begin()->getParentOp() == loop->getParentOp())
      op->moveBefore(*op->user_begin());
  }
}
