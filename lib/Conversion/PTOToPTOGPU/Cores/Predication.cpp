//===- Predication.cpp - Take exchanges out of branches -------------------===//

#include "Predication.h"

#include "mlir/Dialect/SCF/Transforms/Transforms.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/Transforms/LoopInvariantCodeMotionUtils.h"
#include "pto/Dialect/PTO/IR/HandleInterface.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace mlir::pto;

namespace {
/// Moves the ops of one side of a branch before the branch.
class Guarder {
public:
  Guarder(ImplicitLocOpBuilder &b, Int condition)
      : b(b), condition(condition) {}

  LogicalResult run(Block &side);

  /// The exchanges, and the loops that hold some.
  SmallVector<Operation *> cuts;

private:
  void move(Operation *op) { op->moveBefore(&*b.getInsertionPoint()); }
  LogicalResult closePiece();
  void guardCut(Operation *op);

  ImplicitLocOpBuilder &b;
  Int condition;
  /// The ops that will share the next `scf.if`.
  llvm::SetVector<Operation *> piece;
};
} // namespace

LogicalResult Guarder::closePiece() {
  if (piece.empty())
    return success();
  Block *side = piece.front()->getBlock();
  auto isOutside = [&](OpOperand &use) {
    return !piece.contains(side->findAncestorOpInBlock(*use.getOwner()));
  };
  SmallVector<Value> escaping, placeholders;
  for (Operation *op : piece)
    for (Value result : op->getResults())
      if (llvm::any_of(result.getUses(), isOutside))
        escaping.push_back(result);
  for (Value value : escaping)
    if (!placeholders.emplace_back(createPlaceholder(b, value.getType())))
      return failure();

  auto branch = scf::IfOp::create(b, ValueRange(escaping).getTypes(), condition,
                                  /*addThenBlock=*/true,
                                  /*addElseBlock=*/!escaping.empty());
  for (auto [value, result] : llvm::zip_equal(escaping, branch.getResults()))
    value.replaceUsesWithIf(result, isOutside);
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToEnd(branch.thenBlock());
  Operation *yield = scf::YieldOp::create(b, escaping);
  for (Operation *op : piece.takeVector())
    op->moveBefore(yield);
  if (Block *otherwise = branch.elseBlock()) {
    b.setInsertionPointToEnd(otherwise);
    scf::YieldOp::create(b, placeholders);
  }
  return success();
}

void Guarder::guardCut(Operation *op) {
  if (Exchange exchange{op}) {
    exchange.setGuard(condition & exchange.getGuard());
  } else {
    auto loop = cast<scf::ForOp>(op);
    loop.setUpperBound(
        condition.select(loop.getUpperBound(), loop.getLowerBound()));
    if (!Int(b, loop.getStep()).getConstant())
      loop.setStep(condition.select(loop.getStep(), 1));
  }
  move(op);
  cuts.push_back(op);
}

LogicalResult Guarder::run(Block &side) {
  for (Operation &op : llvm::make_early_inc_range(side.without_terminator())) {
    bool isCut = findExchange(&op);
    bool needsPiece = llvm::any_of(op.getOperands(), [&](Value operand) {
      return piece.contains(operand.getDefiningOp());
    });
    // A handle that a branch gives is a choice, which takes tiles to LDS.
    if (isCut ||
        (needsPiece && isa<HandleOpInterface>(op) && isFreeToRun(&op))) {
      if (failed(closePiece()))
        return failure();
      needsPiece = false;
    }
    if (isCut)
      guardCut(&op);
    else if (condition.isTrue() || (isFreeToRun(&op) && !needsPiece))
      move(&op);
    else
      piece.insert(&op);
  }
  return closePiece();
}

static bool areAlike(Operation *first, Operation *second) {
  Exchange a(first), b(second);
  return a && b && a.getAction() == b.getAction() &&
         a.getQueue() == b.getQueue() &&
         (!a.getTile() || a.getTile().getType() == b.getTile().getType());
}

/// Makes one exchange of each pair, where both sides of a branch have the same.
/// The ops of the second side start at `start`.
static void zipSides(ArrayRef<Operation *> firsts,
                     ArrayRef<Operation *> seconds, Operation *start) {
  for (auto [first, second] : llvm::zip_equal(firsts, seconds)) {
    while (start != second)
      std::exchange(start, start->getNextNode())->moveBefore(first);
    start = second->getNextNode();
    Exchange kept(first), other(second);
    ImplicitLocOpBuilder b(first->getLoc(), first);
    kept.setGuard(Int(b, kept.getGuard()) | other.getGuard());
    if (Value tile = other.getTile())
      tile.replaceAllUsesWith(kept.getTile());
    second->erase();
  }
}

LogicalResult pto::predicate(scf::IfOp branch) {
  ImplicitLocOpBuilder b(branch.getLoc(), branch);
  Int condition(b, branch.getCondition());
  Guarder first(b, condition), second(b, ~condition);
  if (failed(first.run(*branch.thenBlock())))
    return failure();
  if (branch.elseBlock()) {
    Operation *last = branch->getPrevNode();
    if (failed(second.run(*branch.elseBlock())))
      return failure();
    if (llvm::equal(first.cuts, second.cuts, areAlike))
      zipSides(first.cuts, second.cuts, last->getNextNode());
  }
  for (OpResult result : branch.getResults()) {
    unsigned index = result.getResultNumber();
    result.replaceAllUsesWith(b.createOrFold<arith::SelectOp>(
        condition, branch.thenYield().getOperand(index),
        branch.elseYield().getOperand(index)));
  }
  branch.erase();
  return success();
}

static LogicalResult countInIndex(scf::ForOp loop) {
  Value counter = loop.getInductionVar();
  Type type = counter.getType();
  bool isSigned = !loop.getUnsignedCmp();
  if (type.isIndex() || type.getIntOrFloatBitWidth() > 64 - !isSigned)
    return success(type.isIndex() && isSigned);
  ImplicitLocOpBuilder b(loop.getLoc(), loop);
  for (OpOperand &bound :
       loop->getOpOperands().take_front(loop.getNumControlOperands()))
    bound.set(Int(b, bound.get()).cast(b.getIndexType(), isSigned));
  loop.setUnsignedCmp(false);
  counter.setType(b.getIndexType());
  b.setInsertionPointToStart(loop.getBody());
  auto narrow = arith::IndexCastOp::create(b, type, counter);
  counter.replaceAllUsesExcept(narrow, narrow);
  return success();
}

Operation *pto::predicateAll(Block &block) {
  for (Operation *op : llvm::to_vector(llvm::make_pointer_range(block))) {
    if (op->getNumRegions() == 0 || !findExchange(op))
      continue;
    if (auto loop = dyn_cast<scf::WhileOp>(op)) {
      moveLoopInvariantCode(loop);
      // Upstream's result for the counter is one step short.
      IRRewriter rewriter(op);
      FailureOr<scf::ForOp> counted = failure();
      if (op->use_empty())
        counted = scf::upliftWhileToForLoop(rewriter, loop);
      if (failed(counted))
        return op;
      op = *counted;
    }
    if (auto loop = dyn_cast<scf::ForOp>(op);
        loop && failed(countInIndex(loop)))
      return op;
    for (Region &region : op->getRegions())
      if (Operation *obstacle =
              region.empty() ? nullptr : predicateAll(region.front()))
        return obstacle;
    if (auto branch = dyn_cast<scf::IfOp>(op);
        branch && failed(predicate(branch)))
      return op;
  }
  return nullptr;
}
