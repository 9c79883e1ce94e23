//===- HoldAcrossTrips.cpp - Keep the matrix pipe busy over a back edge ---===//

#include "RunPlan.h"

#include "Dialect/PTOGPU/Analysis/Induction.h"

using namespace mlir;
using namespace mlir::ptogpu;

namespace {
/// The end of a trip, which has moved to the start of the next.
struct HeldTail {
  scf::ForOp loop;
  SmallVector<Operation *> ops;
  /// What those give, each with the index of the carried value that it
  /// replaces.
  SmallVector<std::pair<size_t, Value>> results;
  /// The same ops once more, after the loop.
  SmallVector<Operation *> after;
};
} // namespace

scf::IfOp ptogpu::guardLoop(scf::ForOp loop) {
  ImplicitLocOpBuilder b(loop.getLoc(), loop);
  Int runs = Int(b, loop.getLowerBound()) < loop.getUpperBound();
  if (runs.isTrue())
    return nullptr;
  SmallVector<Value> results = buildUpdateIf(b, runs, loop.getInitArgs(), [&] {
    loop->moveBefore(b.getInsertionBlock(), b.getInsertionPoint());
    return SmallVector<Value>(loop.getResults());
  });
  loop->replaceUsesWithIf(results, [&](OpOperand &use) {
    return use.getOwner() != loop->getNextNode();
  });
  return cast<scf::IfOp>(loop->getParentOp());
}

scf::IfOp ptogpu::guardRareLoop(scf::ForOp loop) {
  scf::IfOp guard = guardLoop(loop);
  if (!guard)
    return nullptr;
  ImplicitLocOpBuilder b(guard.getLoc(), guard);
  guard.getConditionMutable().set(
      LLVM::ExpectOp::create(b, guard.getCondition(), Int::boolean(b, false)));
  return guard;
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
static void straddle(ROCDL::SBarrierOp barrier, ArrayRef<Operation *> tail,
                     size_t count) {
  auto products = llvm::filter_to_vector(tail, isMfma);
  products.truncate(count);
  DenseSet<Operation *> later(llvm::from_range, tail);
  for (Operation *product : products)
    visitWithOperands(product, later, [](Operation *) {});
  for (Operation *op : llvm::reverse(tail))
    if (later.contains(op))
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
         isScalarLoad(&op) || isGlobalLoad(&op) ||
         isa<LLVM::InlineAsmOp, scf::YieldOp>(op);
}

namespace {
/// For each piece of a stream, the products that use it.
using PieceUsers = llvm::SmallMapVector<int64_t, SmallVector<Operation *>, 4>;
} // namespace

static PieceUsers findPieceUsers(Block &body) {
  PieceUsers users;
  for (Operation &take : body)
    if (isTake(&take))
      users[*getPiece(&take)].append(findProductsOf(&take));
  return users;
}

/// As many of the last `held` products as share no piece of a stream with an
/// earlier one.
static size_t roundToPieces(const PieceUsers &pieces,
                            ArrayRef<Operation *> products, size_t held) {
  auto isHeld = [&](Operation *product) {
    return llvm::is_contained(products.take_back(held), product);
  };
  auto isSplit = [&](ArrayRef<Operation *> users) {
    return llvm::any_of(users, isHeld) && !llvm::all_of(users, isHeld);
  };
  while (llvm::any_of(llvm::make_second_range(pieces), isSplit))
    --held;
  return held;
}

/// A piece of a stream is refilled after its last product, so both are held.
/// `barrier` can no longer count on that load.
static void holdRefills(SmallVector<Operation *> &tail, const PieceUsers &users,
                        ROCDL::SBarrierOp barrier, const Chip &chip) {
  DenseSet<int64_t> pieces;
  for (const auto &[piece, products] : users)
    if (llvm::any_of(products, [&](Operation *product) {
          return llvm::is_contained(tail, product);
        }))
      pieces.insert(piece);
  int64_t loads = 0;
  for (Operation &op : *barrier->getBlock()) {
    if (!pieces.contains(getPiece(&op).value_or(-1)))
      continue;
    if (auto refill = dyn_cast<ROCDL::RawPtrBufferLoadOp>(op)) {
      ++loads;
      // Only beside its load does a constant become an immediate.
      if (auto sum = refill.getOffset().getDefiningOp<arith::AddIOp>();
          sum && matchPattern(sum.getRhs(), m_Constant())) {
        tail.push_back(OpBuilder(refill).clone(*sum));
        refill.getOffsetMutable().set(tail.back()->getResult(0));
      }
    }
    tail.push_back(&op);
  }
  for (ROCDL::SWaitcntOp wait :
       barrier->getBlock()->getOps<ROCDL::SWaitcntOp>())
    if (std::optional<int64_t> leaving = getLeaving(wait, chip))
      wait.setBitfield(
          chip.waits.encode(std::max<int64_t>(*leaving - loads, 0), /*lds=*/0));
}

/// The tail is repeated at the start of the body and after the loop, and its
/// operands are carried.
static HeldTail rotate(scf::ForOp loop, ArrayRef<Operation *> tail,
                       Operation *start) {
  llvm::SetVector<Value> operands;
  for (Operation *op : tail)
    for (Value operand : op->getOperands())
      if (isDefinedWithin(operand, loop) &&
          !llvm::is_contained(tail, operand.getDefiningOp()))
        operands.insert(operand);
  guardLoop(loop);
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
  HeldTail last = repeat(loop.getResults());
  rewriter.setInsertionPoint(start);
  HeldTail held = repeat(loop.getRegionIterArgs());
  held.after = last.ops;
  for (auto [index, result] : held.results)
    (*loop.getYieldedValuesMutable())[index].set(loop.getRegionIterArg(index));
  for (Operation *op : llvm::reverse(tail))
    if (op->use_empty())
      op->erase();
  return held;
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

/// Runs the first trip before the loop, without the tail of a trip before it.
static void peelFirstTrip(const HeldTail &held) {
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
  // What the loop sets up stays before its first wait, where time is free.
  ROCDL::SchedBarrier::create(b, 0);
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

/// The last `held` of `products` and the arithmetic on their results, and on
/// those of the `lag` before them. Nothing, if more than that needs any of it.
static SmallVector<Operation *>
findTail(Block &body, ArrayRef<Operation *> products, size_t held, size_t lag) {
  DenseSet<Operation *> tail(llvm::from_range, products.take_back(held));
  DenseSet<Operation *> late(llvm::from_range, products.take_back(held + lag));
  for (Operation &op : body.without_terminator()) {
    bool usesTail = false, usesLate = false;
    op.walk([&](Operation *inner) {
      for (Value operand : inner->getOperands()) {
        usesTail |= tail.contains(operand.getDefiningOp());
        usesLate |= late.contains(operand.getDefiningOp());
      }
    });
    if (tail.contains(&op) || !(usesTail || (usesLate && !isMfma(&op))))
      continue;
    if (!isRepacking(&op) && countFloatSlots(&op) == 0)
      return {};
    tail.insert(&op);
  }
  // Carrying the result of free repacking would take registers and copies.
  DenseSet<Operation *> repacking;
  for (Operation &op : llvm::reverse(body))
    if ((tail.contains(&op) && !isMfma(&op)) || repacking.contains(&op))
      for (Value operand : op.getOperands())
        if (Operation *source = operand.getDefiningOp();
            source && isRepacking(source))
          repacking.insert(source);
  return llvm::filter_to_vector(
      llvm::make_pointer_range(body), [&](Operation *op) {
        return tail.contains(op) || repacking.contains(op);
      });
}

/// How many of a trip's last MFMAs to hold: three in eight, and up to half if
/// those need no factor that the next trip is about to read anew.
static size_t countHeldAcrossTrips(ArrayRef<Operation *> products,
                                   const Kernel &kernel) {
  DenseSet<Value> first;
  for (Operation *product : products.take_front(products.size() / 4))
    first.insert_range(product->getOperands().take_front(2));
  size_t count = 0;
  for (Operation *product : llvm::reverse(products)) {
    if (first.contains(product->getOperand(0)) ||
        first.contains(product->getOperand(1)))
      break;
    ++count;
  }
  count = std::clamp(count, std::max<size_t>(products.size() * 3 / 8, 1),
                     products.size() / 2);
  // Factors that are converted would be held at their full width.
  if (llvm::any_of(llvm::make_pointer_range(*products[0]->getBlock()),
                   isPairConversion))
    return 1;
  const pto::amdgpu::IssueDistances &distances = kernel.chip.distances;
  return std::min(count, scaleDistance(kernel.getWavesPerSimd() == 1
                                           ? distances.heldAlone
                                           : distances.held,
                                       products[0]));
}

scf::ForOp ptogpu::holdAcrossTrips(scf::ForOp loop, const Kernel &kernel) {
  const pto::amdgpu::IssueDistances &distances = kernel.chip.distances;
  Block *body = loop.getBody();
  auto products =
      llvm::filter_to_vector(llvm::make_pointer_range(*body), isMfma);
  if (products.size() < 2 ||
      decide(arith::CmpIPredicate::slt, loop.getLowerBound(),
             loop.getUpperBound()) == false ||
      !llvm::all_of(*body, isSchedulable))
    return loop;
  // A short trip has no MFMAs to spare for the loop's branch, and nor has one
  // that branches before its first MFMA.
  ROCDL::SBarrierOp barrier = findLeadingBarrier(*body);
  PieceUsers pieces = findPieceUsers(*body);
  size_t held = roundToPieces(pieces, products,
                              countHeldAcrossTrips(products, kernel)),
         beforeBarrier = 0;
  if (barrier &&
      llvm::none_of(body->getOps<scf::IfOp>(), [&](scf::IfOp branch) {
        return barrier->isBeforeInBlock(branch);
      }))
    beforeBarrier =
        std::min(scaleDistance(distances.heldForBranch, products[0]), held / 4);
  // The one at the barrier has no arithmetic under it. If the MFMAs cannot
  // cover all of that anyway, another takes its place.
  held += beforeBarrier != 0 &&
          isBoundByArithmetic(llvm::to_vector(llvm::make_pointer_range(*body)),
                              kernel.chip);
  SmallVector<Operation *> tail =
      findTail(*body, products, held,
               scaleDistance(kernel.getWavesPerSimd() == 1
                                 ? distances.heldArithmeticAlone
                                 : distances.heldArithmetic,
                             products[0]));
  while (tail.empty() && held != 0)
    if ((tail = findTail(*body, products, held, /*lag=*/0)).empty())
      --held;
  if (tail.empty())
    return loop;

  // The masks at an edge come first.
  Operation *start = &body->front();
  for (Operation *op = start;
       !isBarrierPart(op) && !touchesMemory(op) && op != &body->back();
       op = op->getNextNode())
    if (isa<scf::IfOp>(op))
      start = op->getNextNode();
  // The tail's results will not be there any sooner.
  Operation *end = barrier ? barrier : start;
  for (auto [carried, next] :
       llvm::zip_equal(loop.getRegionIterArgs(), loop.getYieldedValues()))
    if (llvm::is_contained(tail, next.getDefiningOp()) &&
        llvm::any_of(carried.getUsers(), [&](Operation *user) {
          return body->findAncestorOpInBlock(*user)->isBeforeInBlock(end);
        }))
      return loop;
  if (barrier)
    holdRefills(tail, pieces, barrier, kernel.chip);
  HeldTail result = rotate(loop, tail, start);
  if (beforeBarrier != 0 && held > beforeBarrier) {
    // A wave that is past the branch gives way to one that is not.
    if (kernel.getWavesPerSimd() > 1) {
      ImplicitLocOpBuilder b(result.loop.getLoc(),
                             *llvm::find_if(result.ops, isMfma));
      ROCDL::SetPrioOp::create(b, 0);
    }
    straddle(barrier, result.ops, beforeBarrier);
  }
  peelFirstTrip(result);
  holdForLastTrip(result.after, kernel);
  return result.loop;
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
    next.set(hide(b, next.get(), kInVgprs));
  }
}
