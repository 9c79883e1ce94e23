//===- BypassMat.cpp - Keep a popped factor out of LDS --------------------===//

#include "Cores.h"

#include "pto/Dialect/PTO/IR/TileOps.h"
#include "pto/Dialect/PTO/IR/ViewOps.h"

using namespace mlir;
using namespace mlir::pto;

/// Whether `use` copies the whole tile as it is, from `vec` or to an operand.
static bool passesThrough(OpOperand &use) {
  auto move = dyn_cast<TMovOp>(use.getOwner());
  if (!move)
    return false;
  TileType from = move.getSrc().getType(), to = move.getDst().getType();
  return from.getShape() == to.getShape() &&
         from.getElementType() == to.getElementType() &&
         (from.getSpace() == AddressSpace::Vec ||
          to.getSpace() == AddressSpace::Left ||
          to.getSpace() == AddressSpace::Right);
}

void pto::bypassMat(Block &core) {
  core.walk([](AllocTileOp op) {
    TileType type = op.getType();
    if (type.getSpace() != AddressSpace::Mat || op.getAddr() ||
        !llvm::all_of(op->getUses(), passesThrough))
      return;
    op.getResult().setType(TileType::get(
        op.getContext(), AddressSpace::Vec, type.getElementType(),
        type.getRows(), type.getCols(), type.getValidRows(),
        type.getValidCols(), BlockLayout::RowMajor, BoxLayout::None,
        TileType::kDefaultFractal, PadValue::None));
  });
}
