//===- PTOTypes.h - Types of the pto dialect ------------------------------===//

#ifndef PTO_DIALECT_PTO_IR_PTOTYPES_H
#define PTO_DIALECT_PTO_IR_PTOTYPES_H

#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Value.h"
#include "pto/Dialect/PTO/IR/PTOAttrs.h"

#include <array>

#define GET_TYPEDEF_CLASSES
#include "pto/Dialect/PTO/IR/PTOTypes.h.inc"

namespace mlir::pto {

using TileValue = TypedValue<TileType>;

/// Whether ops compute with `type`: integers of 8 to 64 bits, f32, f16, bf16,
/// and the OCP and FNUZ 8-bit floats.
bool isArithmeticType(Type type);

/// Whether memory can hold `type`: the arithmetic types, scales and 4-bit
/// floats.
bool isElementType(Type type);

/// The bits that one element of memory takes.
unsigned getElementBits(Type elementType);

} // namespace mlir::pto

#endif // PTO_DIALECT_PTO_IR_PTOTYPES_H
