//===- BlockScaleOps.h - Block-scaled formats -----------------------------===//

#ifndef PTO_DIALECT_PTO_IR_BLOCKSCALEOPS_H
#define PTO_DIALECT_PTO_IR_BLOCKSCALEOPS_H

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "pto/Dialect/PTO/IR/PTODialect.h"
#include "pto/Dialect/PTO/IR/PTOInterfaces.h"

namespace mlir::pto {

/// The values that share one scale in the MX formats.
constexpr int64_t kMxBlock = 32;

/// The values that one element of `tile` holds.
inline int64_t getPacking(TileType tile) {
  return isa<F4E2M1x2Type>(tile.getElementType()) ? 2 : 1;
}

} // namespace mlir::pto

#define GET_OP_CLASSES
#include "pto/Dialect/PTO/IR/BlockScaleOps.h.inc"

#endif // PTO_DIALECT_PTO_IR_BLOCKSCALEOPS_H
