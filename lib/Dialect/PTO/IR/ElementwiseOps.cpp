//===- ElementwiseOps.cpp - Elementwise tile ops and reductions -----------===//

#include "OpHooks.h"
#include "Verification.h"

using namespace mlir;
using namespace mlir::pto;

SmallVector<ElementwiseInput, 2>
pto::getElementwiseInputs(Operation *op, unsigned numInputs, Broadcast last) {
  SmallVector<ElementwiseInput, 2> inputs;
  for (Value value : op->getOperands().take_front(numInputs)) {
    Broadcast broadcast = Broadcast::None;
    if (!isa<TileType>(value.getType()))
      broadcast = Broadcast::Scalar;
    else if (inputs.size() + 1 == numInputs)
      broadcast = last;
    inputs.push_back({value, broadcast});
  }
  return inputs;
}

static bool widens(TileElementwiseOpInterface op, TileValue input) {
  Type type = input.getType().getElementType();
  return op.getElementFn() == ElementFn::ExpDif && type.isFloat(16) &&
         op.getDst().getType().getElementType().isF32();
}

static LogicalResult verifyInput(TileElementwiseOpInterface op,
                                 ElementwiseInput input, StringRef role,
                                 TileValue dst) {
  if (input.broadcast == Broadcast::Scalar)
    return verifyScalar(op, input.value.getType(),
                        dst.getType().getElementType());
  auto tile = cast<TileValue>(input.value);
  if (!widens(op, tile) && failed(verifySameElementType(op, role, tile, dst)))
    return failure();
  if (input.broadcast == Broadcast::None)
    return verifySameShape(op, role, tile, dst);
  unsigned dim = input.broadcast == Broadcast::PerRow ? 0 : 1;
  return verifyMatches(op, {role, tile, dim}, {"the destination", dst, dim});
}

LogicalResult pto::verifyTileElementwise(TileElementwiseOpInterface op) {
  TileValue dst = op.getDst();
  SmallVector<ElementwiseInput, 2> inputs = op.getInputs();
  bool isFill = llvm::all_of(inputs, [](ElementwiseInput input) {
    return input.broadcast == Broadcast::Scalar;
  });
  if (failed(isFill ? verifySpace(op, "the destination", dst,
                                  {AddressSpace::Vec, AddressSpace::Mat,
                                   AddressSpace::Acc})
                    : verifyAllVec(op)) ||
      failed(verifyElementFn(op, op.getElementFn(),
                             dst.getType().getElementType())))
    return failure();
  if (inputs.size() == 1)
    return verifyInput(op, inputs[0], "the source", dst);
  return success(
      succeeded(verifyInput(op, inputs[0], "the first input", dst)) &&
      succeeded(verifyInput(op, inputs[1], "the second input", dst)));
}

LogicalResult pto::verifyTilePartial(TilePartialOpInterface op) {
  TileValue dst = op.getDst();
  return failure(
      failed(verifyAllVec(op)) ||
      failed(verifyArithmetic(op, dst.getType().getElementType())) ||
      failed(verifySameElementType(op, "the first input", op.getLhs(), dst)) ||
      failed(verifySameElementType(op, "the second input", op.getRhs(), dst)));
}

static LogicalResult verifyResultType(TileReductionOpInterface op) {
  if (!op.givesPosition())
    return verifySameElementType(op, "the source", op.getSrc(), op.getDst());
  Type type = op.getDst().getType().getElementType();
  if (type.isInteger(32))
    return success();
  return op->emitOpError("gives 32-bit integers, but the destination holds ")
         << type;
}

LogicalResult pto::verifyTileReduction(TileReductionOpInterface op) {
  TileValue src = op.getSrc(), dst = op.getDst();
  if (failed(verifyAllVec(op)) ||
      failed(verifyArithmetic(op, src.getType().getElementType())) ||
      failed(verifyResultType(op)))
    return failure();
  unsigned kept = 1 - op.getReducedDim();
  return verifyMatches(op, {"the source", src, kept},
                       {"the destination", dst, kept});
}
