//===- LinearForm.h - An integer as a sum of multiples of others ----------===//

#ifndef PTO_LIB_DIALECT_PTOGPU_ANALYSIS_LINEARFORM_H
#define PTO_LIB_DIALECT_PTOGPU_ANALYSIS_LINEARFORM_H

#include "Facts.h"

#include "llvm/ADT/MapVector.h"

namespace mlir::ptogpu {

/// A constant plus constant multiples of other values, all read as signed. It
/// equals its value modulo 2^64. Narrower arithmetic is looked through only
/// where it cannot wrap around.
struct LinearForm {
  static LinearForm of(Value value);

  /// Coefficients, and the factors given to `add`, stay within this.
  static bool isSmall(int64_t n) { return -INT32_MAX <= n && n <= INT32_MAX; }

  LinearForm &add(const LinearForm &other, int64_t factor);
  std::optional<int64_t> getConstant() const {
    return terms.empty() ? std::optional(constant) : std::nullopt;
  }

  llvm::SmallMapVector<Value, int64_t, 2> terms;
  int64_t constant = 0;
};

/// A division by a positive constant, or a shift that is one. Of a number that
/// is not negative, all kinds but the one that rounds up agree.
struct Quotient {
  enum Rounding : uint8_t { Down, TowardZero, Up };

  static std::optional<Quotient> match(Value value);

  Value dividend;
  int64_t divisor;
  Rounding rounding;
  bool isUnsigned;
};

/// `lhs - rhs` modulo 2^64, if that is a constant.
std::optional<int64_t> getDifference(Value lhs, Value rhs);

/// Whether two ops without regions differ only in their operands.
bool haveSameForm(Operation *a, Operation *b);

/// Whether two values are computed alike. Each op takes one from `budget`.
bool areEquivalent(Value first, Value second, unsigned &budget);

/// The operands of an addition, a subtraction, a product with a small constant
/// or a signed cast, each with its coefficient. Empty for any other op.
SmallVector<std::pair<Value, int64_t>, 2> getSummands(Operation *op);

} // namespace mlir::ptogpu

#endif // PTO_LIB_DIALECT_PTOGPU_ANALYSIS_LINEARFORM_H
