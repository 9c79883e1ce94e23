//===- HoldForLastTrip.cpp - Keep the matrix pipe busy past a loop's end --===//
//
// The MFMAs that a steady loop still holds when it ends can cover the first
// reads of the next trip, wherever that is. Paths on which there are none hold
// zeros instead:
//
//   if there are steady trips:        if there are steady trips:
//     steady loop                       steady loop
//     held MFMAs                      draining loop, which holds its own
//   draining loop               =>    if there are rare trips:
//   rare loop                           held MFMAs
//   barrier                             rare loop
//   last trip                         barrier
//                                     held MFMAs
//                                     last trip
//
//===----------------------------------------------------------------------===//

#include "Scheduling.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace mlir::ptogpu;

static constexpr unsigned kAddend = 2;

/// Whether `use` is a part of an MFMA's encoding, or a scale that is known.
static bool isImmediate(OpOperand &use) {
  return use.getOperandNumber() > kAddend && getConstantIntValue(use.get());
}

/// Whether `op` is an MFMA that alone continues its sum.
static bool continuesSum(Operation *op) {
  return isMfma(op) && op->getOperand(kAddend).hasOneUse();
}

/// The one use of `sum` that is still in the kernel.
static OpOperand &getUse(Value sum) {
  return *llvm::find_if(sum.getUses(), [](OpOperand &use) {
    return use.getOwner()->getParentOp() != nullptr;
  });
}

/// Returns a branch like `old` whose two sides also yield these values.
static scf::IfOp addResults(scf::IfOp old, ValueRange ifTrue,
                            ValueRange ifFalse) {
  old.thenYield().getResultsMutable().append(ifTrue);
  old.elseYield().getResultsMutable().append(ifFalse);
  OpBuilder b(old);
  auto branch = scf::IfOp::create(
      b, old.getLoc(), old.thenYield().getOperandTypes(), old.getCondition());
  branch->setDiscardableAttrs(old->getDiscardableAttrDictionary());
  branch.getThenRegion().takeBody(old.getThenRegion());
  branch.getElseRegion().takeBody(old.getElseRegion());
  old.replaceAllUsesWith(branch.getResults().take_front(old.getNumResults()));
  old.erase();
  return branch;
}

/// The result of `branch` that its second side makes of `sum`, if any.
static Value findUnchanged(scf::IfOp branch, Value sum) {
  for (OpOperand &use : sum.getUses())
    if (branch.elseBlock() && use.getOwner() == branch.elseYield())
      return branch.getResult(use.getOperandNumber());
  return nullptr;
}

namespace {
/// MFMAs that are out of the kernel, while their operands pass through it.
class HeldProducts {
public:
  explicit HeldProducts(ArrayRef<Operation *> ops);

  void leave(scf::IfOp guard);
  void rotate(scf::ForOp drain, ArrayRef<Operation *> last, Operation *barrier);
  void skip(scf::IfOp guard);
  void addBefore(Operation *next);

private:
  SmallVector<Value> createZerosBefore(Operation *next) const;

  Block products;
  /// What those take and give as they are written. Each result continues the
  /// sum of the same index.
  SmallVector<Value> starts, results;
  llvm::SetVector<Value> operands;
  /// The values that stand for `starts` and `operands` by now.
  SmallVector<Value> sums, factors;
};
} // namespace

HeldProducts::HeldProducts(ArrayRef<Operation *> ops) {
  for (Operation *op : ops) {
    op->moveBefore(&products, products.end());
    for (OpOperand &use : op->getOpOperands())
      if (use.getOperandNumber() != kAddend && !isImmediate(use))
        operands.insert(use.get());
    Value addend = op->getOperand(kAddend);
    if (auto *earlier = llvm::find(results, addend); earlier != results.end()) {
      *earlier = op->getResult(0);
    } else {
      starts.push_back(addend);
      results.push_back(op->getResult(0));
    }
  }
  for (auto [result, start] : llvm::zip_equal(results, starts))
    result.replaceAllUsesWith(start);
  sums = starts;
  factors = llvm::to_vector(operands);
}

/// LLVM would set zeros that it knows before the branch, on the usual path.
SmallVector<Value> HeldProducts::createZerosBefore(Operation *next) const {
  ImplicitLocOpBuilder b(next->getLoc(), next);
  return llvm::map_to_vector(factors, [&](Value factor) {
    return hide(b, LLVM::ZeroOp::create(b, factor.getType()), kInVgprs);
  });
}

void HeldProducts::addBefore(Operation *next) {
  auto uses = llvm::map_to_vector(sums, [](Value sum) { return &getUse(sum); });
  OpBuilder b(next);
  IRMapping mapping;
  mapping.map(starts, sums);
  mapping.map(operands, factors);
  for (Operation &product : products) {
    for (OpOperand &use : product.getOpOperands())
      if (isImmediate(use) && !mapping.contains(use.get()))
        b.clone(*use.get().getDefiningOp(), mapping);
    b.clone(product, mapping);
  }
  for (auto [use, result] : llvm::zip_equal(uses, results))
    use->set(mapping.lookup(result));
}

void HeldProducts::leave(scf::IfOp guard) {
  guard = addResults(guard, factors, createZerosBefore(guard.elseYield()));
  for (Value &sum : sums)
    sum = guard.getResult(getUse(sum).getOperandNumber());
  factors = guard.getResults().take_back(factors.size());
}

/// Each trip of `drain` adds them after its `barrier`, and holds its own `last`
/// ones in turn.
void HeldProducts::rotate(scf::ForOp drain, ArrayRef<Operation *> last,
                          Operation *barrier) {
  SmallVector<Value> next = HeldProducts(last).factors;
  IRRewriter rewriter(drain);
  drain = cast<scf::ForOp>(*drain.replaceWithAdditionalYields(
      rewriter, factors, /*replaceInitOperandUsesInLoop=*/false,
      [&](OpBuilder &, Location, ArrayRef<BlockArgument>) { return next; }));
  for (Value &sum : sums)
    sum = drain.getTiedLoopRegionIterArg(&getUse(sum));
  factors = ValueRange(drain.getRegionIterArgs().take_back(factors.size()));
  addBefore(barrier->getNextNode());
  for (Value &value : llvm::concat<Value>(sums, factors))
    value = drain.getTiedLoopResult(cast<BlockArgument>(value));
}

/// Only the first side of `guard` adds them. The other passes the sums on as
/// they are.
void HeldProducts::skip(scf::IfOp guard) {
  // Only the first side's uses are to change.
  SmallVector<Value> unchanged = guard.elseYield().getOperands();
  guard.elseYield().getResultsMutable().clear();
  addBefore(&guard.thenBlock()->front());
  guard.elseYield().getResultsMutable().assign(unchanged);
  guard = addResults(guard, createZerosBefore(guard.thenYield()), factors);
  for (Value &sum : sums)
    sum = findUnchanged(guard, sum);
  factors = guard.getResults().take_back(factors.size());
}

/// The op that is the only user of each of `sums`, if it is an `OpT`.
template <typename OpT>
static OpT findOnlyUser(ValueRange sums) {
  if (!llvm::all_of(sums, [](Value sum) { return sum.hasOneUse(); }) ||
      !llvm::all_equal(
          llvm::map_range(sums, [](Value sum) { return *sum.user_begin(); })))
    return nullptr;
  return dyn_cast<OpT>(*sums.front().user_begin());
}

/// The branch that uses each of `sums` once on its first side, and otherwise
/// yields it. Replaces them with its results.
static scf::IfOp passThroughBranch(MutableArrayRef<Value> sums) {
  if (sums.front().use_empty())
    return nullptr;
  auto branch = dyn_cast<scf::IfOp>(sums.front().user_begin()->getParentOp());
  auto passes = [&](Value sum) {
    return sum.hasNUses(2) && findUnchanged(branch, sum) &&
           llvm::all_of(sum.getUsers(), [&](Operation *user) {
             return user->getParentOp() == branch;
           });
  };
  if (!branch || !llvm::all_of(sums, passes))
    return nullptr;
  for (Value &sum : sums)
    sum = findUnchanged(branch, sum);
  return branch;
}

/// The barrier after which MFMAs first add to each of `sums`, and nothing else
/// uses them.
static Operation *findBarrier(ValueRange sums) {
  Block *block = sums.front().getParentBlock();
  Operation *first = block->getTerminator();
  for (Value sum : sums) {
    Operation *user = sum.hasOneUse() ? *sum.user_begin() : nullptr;
    if (!user || !isMfma(user) || user->getBlock() != block)
      return nullptr;
    first = user->isBeforeInBlock(first) ? user : first;
  }
  while (first && isMovable(first))
    first = first->getPrevNode();
  return dyn_cast_if_present<ROCDL::SBarrierOp>(first);
}

/// The last MFMAs of `loop`, if they do to its sums what those `held` do to the
/// `ends` that it starts from.
static SmallVector<Operation *> findCounterparts(scf::ForOp loop,
                                                 ArrayRef<Operation *> held,
                                                 ValueRange ends,
                                                 ValueRange sums) {
  auto products =
      llvm::filter_to_vector(llvm::make_pointer_range(*loop.getBody()), isMfma);
  if (products.size() < held.size())
    return {};
  products.erase(products.begin(), products.end() - held.size());
  DenseMap<Value, Value> forth, back;
  auto match = [&](Value ours, Value theirs) {
    if (getConstantIntValue(ours) || getConstantIntValue(theirs))
      return getConstantIntValue(ours) == getConstantIntValue(theirs);
    return ours.getType() == theirs.getType() &&
           forth.try_emplace(ours, theirs).first->second == theirs &&
           back.try_emplace(theirs, ours).first->second == ours;
  };
  for (auto [end, sum] : llvm::zip_equal(ends, sums))
    match(end, loop.getTiedLoopYieldedValue(
                       loop.getTiedLoopRegionIterArg(&*sum.use_begin()))
                   ->get());
  for (auto [ours, theirs] : llvm::zip_equal(held, products))
    if (ours->getName() != theirs->getName() || !theirs->hasOneUse() ||
        !continuesSum(theirs) ||
        !match(ours->getResult(0), theirs->getResult(0)) ||
        !llvm::equal(ours->getOperands(), theirs->getOperands(), match))
      return {};
  return products;
}

void ptogpu::holdForLastTrip(ArrayRef<Operation *> held, const Kernel &kernel) {
  if (!llvm::all_of(held, continuesSum))
    return;
  // More would cover nothing, and cost a loop of one trip its time on zeros.
  held = held.take_back(scaleDistance(kernel.chip.distances.held /
                                          size_t(kernel.getWavesPerSimd()),
                                      held.back()));
  SmallVector<Value> ends;
  for (Operation *product : held) {
    llvm::erase(ends, product->getOperand(kAddend));
    ends.push_back(product->getResult(0));
  }
  // Nothing changes until all of the way is known.
  SmallVector<Value> sums = ends;
  auto passThrough = [&](scf::ForOp loop) {
    for (Value &sum : sums)
      sum = loop.getTiedLoopResult(&*sum.use_begin());
  };
  scf::IfOp guard;
  if (auto yield = findOnlyUser<scf::YieldOp>(sums)) {
    guard = dyn_cast<scf::IfOp>(yield->getParentOp());
    if (!guard || yield != guard.thenYield())
      return;
    for (Value &sum : sums)
      sum = guard.getResult(sum.use_begin()->getOperandNumber());
  }
  auto rareMark = kernel.getDialect().getRareAttrHelper();
  scf::ForOp drain = findOnlyUser<scf::ForOp>(sums);
  SmallVector<Operation *> last;
  Operation *drainBarrier = nullptr;
  if (drain && !rareMark.isAttrPresent(drain) &&
      !kernel.getDialect().getSteadyAttrHelper().isAttrPresent(drain)) {
    last = findCounterparts(drain, held, ends, sums);
    drainBarrier =
        findBarrier(llvm::map_to_vector(sums, [&](Value sum) -> Value {
          return drain.getTiedLoopRegionIterArg(&*sum.use_begin());
        }));
    if (last.empty() || !drainBarrier)
      return;
    passThrough(drain);
  }
  scf::IfOp ragged = passThroughBranch(sums);
  auto rare = findOnlyUser<scf::ForOp>(sums);
  if (rare) {
    if (!rareMark.isAttrPresent(rare) ||
        decide(arith::CmpIPredicate::slt, rare.getLowerBound(),
               rare.getUpperBound()))
      return;
    passThrough(rare);
  }
  Operation *barrier = findBarrier(sums);
  if (!barrier)
    return;
  HeldProducts products(held);
  if (guard)
    products.leave(guard);
  if (drainBarrier)
    products.rotate(drain, last, drainBarrier);
  if (ragged)
    products.skip(ragged);
  if (rare)
    products.skip(guardRareLoop(rare));
  products.addBefore(barrier->getNextNode());
}
