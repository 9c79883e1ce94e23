//===- Arithmetic.h - pto's rules for elements, as arith and math ops -----===//
//
// Values here are scalars or tiles. A `type` is pto's element type, which knows
// its signedness; values have the matching `getCarrierType`.
//
//===----------------------------------------------------------------------===//

#ifndef PTO_LIB_CONVERSION_PTOTOPTOGPU_ARITHMETIC_H
#define PTO_LIB_CONVERSION_PTOTOPTOGPU_ARITHMETIC_H

#include "Dialect/PTOGPU/Utils/Int.h"
#include "pto/Dialect/PTO/IR/PTOTypes.h"

namespace mlir::pto {

/// Signless integers, with bytes for scales and pairs, and floats as they are.
Type getCarrierType(Type type);

/// The same bits as elements of `type`, which is equally wide.
Value reinterpret(ImplicitLocOpBuilder &b, Value value, Type type);

/// The same bits of each row of a tile, as elements of any width.
Value repack(ImplicitLocOpBuilder &b, Value tile, Type type);

/// Keeps every `period`th column of a tile, from `phase` on.
Value takeColumns(ImplicitLocOpBuilder &b, Value tile, unsigned period,
                  unsigned phase);

struct ConversionMode {
  RoundMode rounding = RoundMode::NearestEven;
  std::optional<SaturationMode> saturation;
};

/// Rounds once. Between floats, one of the types may be f64.
Value convert(ImplicitLocOpBuilder &b, Value value, Type from, Type to,
              ConversionMode mode = {});

/// A scalar operand, as an element of `type`.
Value convertScalar(ImplicitLocOpBuilder &b, Value scalar, Type type);

/// Rewrites the scalar `arith` and `math` ops on floats that LLVM would get
/// wrong or refuse.
void rewriteScalarFloats(Operation *root);

Value apply(ImplicitLocOpBuilder &b, ElementFn fn, ArrayRef<Value> arguments,
            Type type);

Value compare(ImplicitLocOpBuilder &b, CmpMode mode, Value lhs, Value rhs,
              Type type);

/// Combines the first `count` elements along `dim` where `mask`, if given, is
/// set.
Value reduce(ImplicitLocOpBuilder &b, ElementFn fn, Value tile, Type type,
             unsigned dim, Value count, Value mask = nullptr);

} // namespace mlir::pto

#endif // PTO_LIB_CONVERSION_PTOTOPTOGPU_ARITHMETIC_H
