//===- UnpackUnderMfmas.cpp - Let arithmetic on pairs overlap MFMAs -------===//

#include "Timeline.h"

using namespace mlir;
using namespace mlir::ptogpu;

/// Makes two instructions of a packed one. LLVM does that too, but for less
/// than the time of an MFMA.
static void unpack(Operation *op) {
  ImplicitLocOpBuilder b(op->getLoc(), op);
  auto pair = cast<VectorType>(op->getResult(0).getType());
  SmallVector<Value> halves;
  for (int64_t half : {0, 1}) {
    auto operands = llvm::map_to_vector(op->getOperands(), [&](Value operand) {
      return extractBits(b, operand, 32 * half, 32);
    });
    Operation *single = b.clone(*op);
    single->setOperands(operands);
    halves.push_back(single->getResult(0));
    halves.back().setType(pair.getElementType());
  }
  op->getResult(0).replaceAllUsesWith(concatenate(b, halves));
  op->erase();
}

void ptogpu::unpackUnderMfmas(Block &block, const CostModel &model) {
  if (llvm::none_of(llvm::make_pointer_range(block), isMfma))
    return;
  Timeline timeline(model.kernel);
  for (Operation &op : llvm::make_early_inc_range(block)) {
    OpCost cost = model.get(&op);
    bool mustUnpack = timeline.mustUnpack(cost);
    timeline.issue(cost);
    if (mustUnpack)
      unpack(&op);
  }
}
