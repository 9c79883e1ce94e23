//===- Registers.h - The elements of a tile that one lane holds -----------===//

#ifndef PTO_LIB_CONVERSION_PTOGPUTOROCDL_REGISTERS_H
#define PTO_LIB_CONVERSION_PTOGPUTOROCDL_REGISTERS_H

#include "Dialect/PTOGPU/Utils/Int.h"
#include "pto/Dialect/PTOGPU/IR/Layout.h"

namespace mlir::ptogpu {

/// The bits of a scalar or a vector.
int64_t getBits(Type type);

/// An integer of up to 32 bits, or a vector of `i32`.
Type getRawType(MLIRContext *context, int64_t bits);

/// LLVM has no floats below 16 bits, so integers carry those.
Type getLaneType(Type element);

Value bitcast(ImplicitLocOpBuilder &b, Value value, Type type);

/// The bits of `values` one after the other. They are equally wide.
Value concatenate(ImplicitLocOpBuilder &b, ArrayRef<Value> values);

/// `width` bits of `value`, from bit `first` on, which is a multiple of it.
Value extractBits(ImplicitLocOpBuilder &b, Value value, int64_t first,
                  int64_t width);

/// `values[index]`, by a tree of selects.
Value choose(Int index, ArrayRef<Value> values);

/// Repeats an elementwise `op` for each run of its `operands`, with results of
/// `type`.
SmallVector<Value> applyToRuns(ImplicitLocOpBuilder &b, Operation *op,
                               ArrayRef<SmallVector<Value>> operands,
                               Type type);

/// A sequence of elements, kept in the pieces that they were made in. So what
/// one op produces, the next can take without repacking.
class Registers {
public:
  Registers() = default;
  /// The pieces are equally wide, and hold a power of two of elements each.
  Registers(Type element, ArrayRef<Value> pieces);

  Type getElementType() const { return element; }
  int64_t getElementBits() const { return getBits(element); }
  int64_t size() const { return perPiece * pieces.size(); }

  /// The same bits, as other elements.
  Registers reinterpret(Type other) const;

  /// `count` elements from `first` on, as a value of any type that wide.
  Value getRun(ImplicitLocOpBuilder &b, int64_t first, int64_t count) const;
  Value get(ImplicitLocOpBuilder &b, int64_t index) const;
  SmallVector<Value> getAll(ImplicitLocOpBuilder &b) const;

  /// All elements, in runs of `count` of type `type`.
  SmallVector<Value> getRuns(ImplicitLocOpBuilder &b, int64_t count,
                             Type type) const;

  /// From the order of the register digits `from` to that of `to`. Coordinates
  /// that `from` lacks are zero, and digits that make copies repeat elements.
  Registers reorder(ImplicitLocOpBuilder &b, ArrayRef<Digit> from,
                    ArrayRef<Digit> to) const;

private:
  Type element;
  int64_t perPiece = 1;
  SmallVector<Value> pieces;
};

/// `digits`, with `first` moved to the front.
Digits moveToFront(ArrayRef<Digit> digits, ArrayRef<Digit> first);

} // namespace mlir::ptogpu

#endif // PTO_LIB_CONVERSION_PTOGPUTOROCDL_REGISTERS_H
