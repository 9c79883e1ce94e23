//===- Elements.h - Arithmetic on the bits of elements --------------------===//

#ifndef PTO_LIB_SIMULATOR_ELEMENTS_H
#define PTO_LIB_SIMULATOR_ELEMENTS_H

#include "pto/Dialect/PTO/IR/PTOTypes.h"

namespace mlir::pto::sim {

/// One element, zero-extended.
using Bits = uint64_t;

struct Rounding {
  RoundMode mode = RoundMode::NearestEven;
  std::optional<SaturationMode> saturation;
};

/// What the bits of one element type mean.
class Format {
public:
  /// `type` is an integer or float element type, or the type of a scalar.
  explicit Format(Type type);

  unsigned getWidth() const { return width; }
  bool isFloat() const { return semantics; }

  float toFloat(Bits bits) const {
    return values ? values[bits] : llvm::bit_cast<float>(uint32_t(bits));
  }
  Bits fromFloat(float value) const;
  /// Sign-extends a signed element.
  int64_t toInteger(Bits bits) const {
    return isSigned ? llvm::SignExtend64(bits, width) : int64_t(bits);
  }
  Bits fromInteger(uint64_t value) const {
    return value & llvm::maskTrailingOnes<Bits>(width);
  }

  /// Converts an element of `source` to this format.
  Bits convert(const Format &source, Bits bits, Rounding rounding = {}) const;
  /// Converts a scalar operand, which unlike an element never saturates.
  Bits convertScalar(const Format &source, Bits bits) const;

  Bits apply(ElementFn fn, Bits x, Bits y) const;
  bool compare(CmpMode mode, Bits x, Bits y) const;
  /// Folds `elements` with `Add`, `Mul`, `Max` or `Min`.
  Bits reduce(ElementFn fn, ArrayRef<Bits> elements) const;
  /// The index of the first NaN, or else of the first `Max` or `Min`.
  Bits findExtreme(ElementFn fn, ArrayRef<Bits> elements) const;

private:
  Bits applyInteger(ElementFn fn, Bits x, Bits y) const;
  Bits roundToFloat(const Format &source, Bits bits, Rounding rounding) const;
  Bits roundToInteger(const Format &source, Bits bits, Rounding rounding) const;

  unsigned width;
  bool isSigned;
  const llvm::fltSemantics *semantics = nullptr;
  /// The value of each bit pattern, for floats of up to 16 bits.
  const float *values = nullptr;
};

} // namespace mlir::pto::sim

#endif // PTO_LIB_SIMULATOR_ELEMENTS_H
