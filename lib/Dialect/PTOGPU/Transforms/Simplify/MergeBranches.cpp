//===- MergeBranches.cpp - Make one path of a trip's first and later ones -===//
//
// Authors start a sum on the first trip, and add to it on the others. Without
// that branch, the loop starts from a value that adding leaves no trace of:
//
//   for t, carrying sum:                  for t, carrying sum from 0:
//     if t == 0: sum = x            =>      sum = sum + x
//     else:      sum = sum + x
//
//===----------------------------------------------------------------------===//

#include "Dialect/PTOGPU/Transforms/Transforms.h"

#include "mlir/IR/Matchers.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::ptogpu;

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

/// Whether two ops are the same, but perhaps for what a product adds to.
static bool areTwins(Operation *first, Operation *second) {
  auto product = dyn_cast<MmaOp>(first);
  return haveSameForm(first, second) &&
         llvm::all_of(first->getOpOperands(), [&](OpOperand &operand) {
           return (product && &operand == &product.getAccMutable()) ||
                  operand.get() ==
                      second->getOperand(operand.getOperandNumber());
         });
}

/// What both sides of a branch around products do moves before it. Two
/// products of the same factors become one, with a choice of addend.
static LogicalResult hoistTwins(scf::IfOp branch, PatternRewriter &rewriter) {
  // Bounds the search, which is quadratic for each pair.
  constexpr unsigned kMaxOps = 64;
  auto onlyComputes = [](Block *block) {
    return block && llvm::hasNItemsOrLess(*block, kMaxOps) &&
           !block->getOps<MmaOp>().empty() &&
           llvm::all_of(*block, [](Operation &op) {
             return op.getNumRegions() == 0 && (isPure(&op) || isa<ReadOp>(op));
           });
  };
  if (!onlyComputes(branch.thenBlock()) || !onlyComputes(branch.elseBlock()))
    return failure();
  for (Operation &first : branch.thenBlock()->without_terminator()) {
    auto second = llvm::find_if(*branch.elseBlock(), [&](Operation &op) {
      return areTwins(&first, &op);
    });
    if (second == branch.elseBlock()->end())
      continue;
    if (auto product = dyn_cast<MmaOp>(first)) {
      Value other = cast<MmaOp>(*second).getAcc();
      SmallVector<Operation *> slice;
      for (Block *block : {branch.thenBlock(), branch.elseBlock()})
        slice.append(getSliceWithin({product.getAcc(), other}, block->begin(),
                                    block->end()));
      // What makes the addends is about to run on both paths.
      if (llvm::any_of(slice, llvm::IsaPred<MmaOp, ReadOp>))
        continue;
      for (Operation *op : slice)
        rewriter.moveOpBefore(op, branch);
      Value addend = arith::SelectOp::create(rewriter, branch.getLoc(),
                                             branch.getCondition(),
                                             product.getAcc(), other);
      rewriter.modifyOpInPlace(
          &*second, [&] { cast<MmaOp>(*second).getAccMutable().set(addend); });
    }
    rewriter.moveOpBefore(&*second, branch);
    rewriter.replaceOp(&first, &*second);
    rewriter.modifyOpInPlace(branch, [] {});
    return success();
  }
  return failure();
}

/// Whether `condition` holds on just the first trip of the loop around `op`, or
/// on all others.
static std::optional<bool> tellsFirstTrip(Value condition, Operation *op) {
  auto loop = dyn_cast<scf::ForOp>(op->getParentOp());
  return loop && isProductLoop(loop) ? holdsOnFirstTripOnly(condition, loop)
                                     : std::nullopt;
}

/// Arithmetic that only the first trip skips may as well run there too.
static LogicalResult speculateLaterTrips(scf::IfOp branch,
                                         PatternRewriter &rewriter) {
  std::optional<bool> isFirst = tellsFirstTrip(branch.getCondition(), branch);
  if (!isFirst || !branch.elseBlock())
    return failure();
  Block *first = branch.thenBlock(), *later = branch.elseBlock();
  if (!*isFirst)
    std::swap(first, later);
  if (!llvm::hasSingleElement(*first) || llvm::hasSingleElement(*later) ||
      !llvm::all_of(*later, [](Operation &op) {
        return op.getNumRegions() == 0 && isPure(&op);
      }))
    return failure();
  for (Operation &op : llvm::make_early_inc_range(later->without_terminator()))
    rewriter.moveOpBefore(&op, branch);
  // Upstream makes selects of what is left.
  rewriter.modifyOpInPlace(branch, [] {});
  return success();
}

/// What leaves the other operand of `op` as it is, bit for bit.
static std::optional<double> getIdentity(Operation *op) {
  return llvm::TypeSwitch<Operation *, std::optional<double>>(op)
      .Case([](arith::AddFOp) { return -0.0; })
      .Case([](arith::MaximumFOp) { return -INFINITY; })
      .Case([](arith::MinimumFOp) { return INFINITY; })
      .Default(std::nullopt);
}

/// Moves a choice between the first trip and later ones toward the values that
/// the loop carries, where it becomes their start.
static LogicalResult pushFirstTripChoice(arith::SelectOp select,
                                         PatternRewriter &rewriter) {
  std::optional<bool> isFirst = tellsFirstTrip(select.getCondition(), select);
  if (!isFirst || !isTile(select))
    return failure();
  Value first = select.getOperand(*isFirst ? 1 : 2),
        later = select.getOperand(*isFirst ? 2 : 1);
  Operation *op = later.getDefiningOp();
  if (!op || op->getBlock() != select->getBlock())
    return failure();

  ImplicitLocOpBuilder b(select.getLoc(), rewriter);
  // `op`, with these numbers in place of operands on the first trip.
  auto replace = [&](ArrayRef<std::optional<double>> numbers) {
    IRMapping mapping;
    for (auto [operand, number] : llvm::zip_equal(op->getOperands(), numbers)) {
      if (!number)
        continue;
      Value start = createFloat(b, operand.getType(), *number);
      mapping.map(operand, arith::SelectOp::create(b, select.getCondition(),
                                                   *isFirst ? start : operand,
                                                   *isFirst ? operand : start)
                               .getResult());
    }
    rewriter.replaceOp(select, b.clone(*op, mapping));
    return success();
  };
  // The mapping cannot tell two equal operands apart.
  if (op->getNumOperands() == 2 && op->getOperand(0) == op->getOperand(1))
    return failure();
  if (std::optional<double> identity = getIdentity(op)) {
    if (op->getOperand(1) == first)
      return replace({identity, std::nullopt});
    if (op->getOperand(0) == first)
      return replace({std::nullopt, identity});
  }
  APFloat constant(0.0);
  if (!matchPattern(first, m_ConstantFloat(&constant)) || constant.isNaN())
    return failure();
  double number = constant.convertToDouble();
  if (isa<TransposeOp, BroadcastOp>(op))
    return replace({number});
  if (isa<arith::MulFOp>(op)) {
    if (isa<BlockArgument>(op->getOperand(0)))
      return replace({number, 1});
    if (isa<BlockArgument>(op->getOperand(1)))
      return replace({1, number});
  }
  return failure();
}

/// What the first trip leaves unspecified may as well be what later ones have.
static LogicalResult dropUndefinedFirstTrip(arith::SelectOp select,
                                            PatternRewriter &rewriter) {
  std::optional<bool> isFirst = tellsFirstTrip(select.getCondition(), select);
  if (!isFirst ||
      !select.getOperand(*isFirst ? 1 : 2).getDefiningOp<UndefinedOp>())
    return failure();
  rewriter.replaceOp(select, select.getOperand(*isFirst ? 2 : 1));
  return success();
}

void ptogpu::populateBranchPatterns(RewritePatternSet &patterns) {
  patterns.add(mergeEqualBranches)
      .add(hoistTwins)
      .add(speculateLaterTrips)
      .add(pushFirstTripChoice)
      .add(dropUndefinedFirstTrip);
}
