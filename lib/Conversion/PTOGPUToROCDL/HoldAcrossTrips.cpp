//===- HoldAcrossTrips.cpp - Keep the matrix pipe busy over a back edge ---===//

#include "Scheduling.h"

using namespace mlir;
using namespace mlir::ptogpu;

/// Puts `loop` in a branch that runs only if it has a trip. Otherwise the MFMAs
/// after it would add zeros to a sum that should not change, not even from -0.
static void guard(scf::ForOp loop) {
  ImplicitLocOpBuilder b(loop.getLoc(), loop);
  Int runs = Int(b, loop.getLowerBound()) < loop.getUpperBound();
  if (runs.getConstant())
    return;
  SmallVector<Value> results = buildUpdateIf(b, runs, loop.getInitArgs(), [&] {
    loop->moveBefore(b.getInsertionBlock(), b.getInsertionPoint());
    return SmallVector<Value>(loop.getResults());
  });
  loop->replaceUsesWithIf(results, [&](OpOperand &use) {
    return use.getOwner() != loop->getNextNode();
  });
}

/// Each held MFMA is repeated at the start of the body and after the loop, and
/// its factors are carried. On the first trip they are zero.
void ptogpu::holdAcrossTrips(scf::ForOp loop, const Chip &chip) {
  Block *body = loop.getBody();
  if (!llvm::all_of(body->without_terminator(), [](Operation &op) {
        return isMovable(&op) || isBarrierPart(&op);
      }))
    return;
  auto products =
      llvm::filter_to_vector(llvm::make_pointer_range(*body), isMfma);
  ArrayRef<Operation *> held =
      ArrayRef(products).take_back(countHeld(products, chip));
  auto isOnlyYielded = [&](Operation *op) {
    return op->hasOneUse() && *op->user_begin() == body->getTerminator();
  };
  while (!held.empty() && !llvm::all_of(held, isOnlyYielded))
    held = held.drop_front();
  if (held.empty())
    return;

  constexpr unsigned kAddend = 2;
  llvm::SetVector<Value> factors;
  for (Operation *op : held)
    for (OpOperand &operand : op->getOpOperands())
      if (operand.getOperandNumber() != kAddend &&
          !matchPattern(operand.get(), m_Constant()))
        factors.insert(operand.get());
  guard(loop);
  IRRewriter rewriter(loop);
  auto zeros = llvm::map_to_vector(factors, [&](Value factor) -> Value {
    ImplicitLocOpBuilder b(loop.getLoc(), loop);
    return materialize(b, LLVM::ZeroOp::create(b, factor.getType()));
  });
  loop = cast<scf::ForOp>(*loop.replaceWithAdditionalYields(
      rewriter, zeros, /*replaceInitOperandUsesInLoop=*/false,
      [&](OpBuilder &, Location, ArrayRef<BlockArgument>) {
        return SmallVector<Value>(factors.getArrayRef());
      }));

  auto repeat = [&](ValueRange carried) {
    IRMapping mapping;
    mapping.map(factors, carried.take_back(factors.size()));
    for (Operation *op : held) {
      for (Value operand : op->getOperands())
        if (!mapping.contains(operand) && matchPattern(operand, m_Constant()))
          rewriter.clone(*operand.getDefiningOp(), mapping);
      Value sum = carried[op->use_begin()->getOperandNumber()];
      Operation *again = rewriter.clone(*op, mapping);
      sum.replaceAllUsesWith(again->getResult(0));
      again->setOperand(kAddend, sum);
    }
  };
  rewriter.setInsertionPointAfter(loop);
  repeat(loop.getResults());
  rewriter.setInsertionPointToStart(loop.getBody());
  repeat(loop.getRegionIterArgs());
  for (Operation *op : held)
    rewriter.replaceOp(op, op->getOperand(kAddend));
}
