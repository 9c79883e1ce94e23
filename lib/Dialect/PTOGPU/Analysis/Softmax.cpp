//===- Softmax.cpp - The steps of a softmax between two products ----------===//

#include "Softmax.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::ptogpu;

static bool isSplat(Value tile) {
  return tile.getDefiningOp<SplatOp>() || matchPattern(tile, m_Constant());
}

Scaled Scaled::match(Value value) {
  if (auto product = value.getDefiningOp<arith::MulFOp>())
    for (unsigned side : {0, 1})
      if (isSplat(product->getOperand(side)))
        return {product->getOperand(1 - side), product->getOperand(side)};
  if (auto quotient = value.getDefiningOp<arith::DivFOp>();
      quotient && isSplat(quotient.getRhs()))
    return {quotient.getLhs(), quotient.getRhs(), /*divides=*/true};
  return {value, nullptr};
}

/// Whether all that becomes of the result of `op` is sums and factors. Notes
/// whether there is a factor.
static bool isOnlySummed(Operation *op, bool &isFactor) {
  return llvm::all_of(op->getUsers(), [&](Operation *user) {
    isFactor |= isa<MmaOp>(user);
    return isa<ConvertLayoutOp, TransposeOp, arith::ExtFOp>(user)
               ? isOnlySummed(user, isFactor)
               : isa<MmaOp, ReduceOp>(user);
  });
}

std::optional<Weights> Weights::match(Operation *op) {
  if (!isa<math::ExpOp>(op))
    return std::nullopt;
  Scaled exponent = Scaled::match(op->getOperand(0));
  auto difference = exponent.tile.getDefiningOp<arith::SubFOp>();
  auto maximum =
      difference ? difference.getRhs().getDefiningOp<BroadcastOp>() : nullptr;
  if (!maximum || !getElementTypeOrSelf(maximum).isF32() ||
      findLayout(maximum) != findLayout(op->getResult(0)))
    return std::nullopt;
  // The error of a cheaper form is far below that of this rounding.
  bool isFactor = false;
  for (Operation *user : op->getUsers())
    if (!isa<ReduceOp>(user) &&
        !(isa<arith::TruncFOp>(user) && isOnlySummed(user, isFactor)))
      return std::nullopt;
  if (!isFactor)
    return std::nullopt;
  return Weights{difference.getLhs(), maximum, exponent};
}

bool ptogpu::isShrink(Value factor) {
  if (!factor.getDefiningOp<BroadcastOp>())
    return false;
  while (isa_and_present<BroadcastOp, ConvertLayoutOp, TransposeOp>(
      factor.getDefiningOp()))
    factor = factor.getDefiningOp()->getOperand(0);
  // The first trip has nothing to shrink.
  if (auto choice = factor.getDefiningOp<arith::SelectOp>())
    for (unsigned side : {1, 2})
      if (matchPattern(choice.getOperand(side), m_OneFloat()))
        factor = choice.getOperand(3 - side);
  auto power = factor.getDefiningOp<math::ExpOp>();
  auto difference = power ? Scaled::match(power.getOperand())
                                .tile.getDefiningOp<arith::SubFOp>()
                          : nullptr;
  Operation *maximum =
      difference ? difference.getRhs().getDefiningOp() : nullptr;
  return isa_and_present<arith::MaximumFOp, arith::MaxNumFOp>(maximum) &&
         llvm::is_contained(maximum->getOperands(), difference.getLhs());
}

bool ptogpu::hasSoftmax(scf::ForOp loop) {
  return llvm::any_of(loop.getOps<math::ExpOp>(),
                      [](Operation *op) { return Weights::match(op); });
}
