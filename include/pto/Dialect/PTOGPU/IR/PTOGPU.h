//===- PTOGPU.h - The ptogpu dialect --------------------------------------===//

#ifndef PTO_DIALECT_PTOGPU_IR_PTOGPU_H
#define PTO_DIALECT_PTOGPU_IR_PTOGPU_H

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpDefinition.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"
#include "pto/Dialect/PTOGPU/IR/Fold.h"
#include "pto/Dialect/PTOGPU/IR/Layout.h"

#include "pto/Dialect/PTOGPU/IR/PTOGPUDialect.h.inc"

#define GET_ATTRDEF_CLASSES
#include "pto/Dialect/PTOGPU/IR/PTOGPUAttrs.h.inc"

#define GET_TYPEDEF_CLASSES
#include "pto/Dialect/PTOGPU/IR/PTOGPUTypes.h.inc"

namespace mlir::ptogpu {

struct LdsResource : SideEffects::Resource::Base<LdsResource> {
  StringRef getName() final { return "LDS"; }
};

using TileValue = TypedValue<RankedTensorType>;

/// Whether `type` is a static two-dimensional tensor of integers or floats,
/// with no encoding or a layout that covers it.
bool isTileType(Type type);

/// Null if `tile` has no layout yet.
const Layout *findLayout(Value tile);

Coord getShape(Value tile);

} // namespace mlir::ptogpu

#define GET_OP_CLASSES
#include "pto/Dialect/PTOGPU/IR/PTOGPUOps.h.inc"

#endif // PTO_DIALECT_PTOGPU_IR_PTOGPU_H
