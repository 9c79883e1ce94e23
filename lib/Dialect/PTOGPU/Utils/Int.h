//===- Int.h - Integer expressions that build arith ops -------------------===//

#ifndef PTO_LIB_DIALECT_PTOGPU_UTILS_INT_H
#define PTO_LIB_DIALECT_PTOGPU_UTILS_INT_H

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Builders.h"

namespace mlir::ptogpu {

/// A constant of a scalar type, or a tile of it.
Value createConstant(ImplicitLocOpBuilder &b, Type type, TypedAttr element);
Value createInteger(ImplicitLocOpBuilder &b, Type type, int64_t value);
Value createFloat(ImplicitLocOpBuilder &b, Type type, double value);

/// `element`, or a tile of it if `shape` is a tile type.
Type withElementType(Type shape, Type element);

/// An integer, an index or a tile of integers. Its operators create folded ops
/// at the builder's insertion point. Division, remainder and right shift are
/// unsigned; comparisons are signed, and fold where the facts decide them.
///
/// C++ leaves the order of operands open, so the ops of `f(x) + g(y)` may come
/// in either order. That is fixed for one build of the compiler.
class Int {
public:
  /// An `Int`, a `Value` or a number, which takes the other operand's type.
  class Operand {
  public:
    Operand(const Int &value) : value(value.value) {}
    Operand(Value value) : value(value) {}
    template <typename T>
    Operand(TypedValue<T> value) : value(value) {}
    template <std::integral T>
    Operand(T number) : number(static_cast<int64_t>(number)) {}

  private:
    friend class Int;
    std::optional<int64_t> getConstant() const;

    Value value;
    int64_t number = 0;
  };

  Int() = default;
  Int(ImplicitLocOpBuilder &b, Value value) : b(&b), value(value) {}
  static Int index(ImplicitLocOpBuilder &b, int64_t number);
  static Int i32(ImplicitLocOpBuilder &b, int64_t number);
  static Int boolean(ImplicitLocOpBuilder &b, bool truth);

  operator Value() const { return value; }
  Value get() const { return value; }
  Type getType() const { return value.getType(); }
  std::optional<int64_t> getConstant() const;
  bool isTrue() const { return getConstant().value_or(0) != 0; }
  bool isFalse() const { return getConstant() == 0; }

  /// A constant of the same type.
  Int like(int64_t number) const;

  /// Truncates or extends to another scalar type, or element type.
  Int cast(Type element, bool isSigned = true) const;
  Int toI32() const { return cast(b->getI32Type()); }
  Int toIndex() const { return cast(b->getIndexType()); }

  Int operator+(Operand other) const { return apply<arith::AddIOp>(other); }
  Int operator-(Operand other) const { return apply<arith::SubIOp>(other); }
  Int operator*(Operand other) const { return apply<arith::MulIOp>(other); }
  Int operator/(Operand other) const;
  Int operator%(Operand other) const;
  Int operator&(Operand other) const { return apply<arith::AndIOp>(other); }
  Int operator|(Operand other) const { return apply<arith::OrIOp>(other); }
  Int operator^(Operand other) const { return apply<arith::XOrIOp>(other); }
  Int operator<<(Operand other) const { return apply<arith::ShLIOp>(other); }
  Int operator>>(Operand other) const { return apply<arith::ShRUIOp>(other); }
  Int operator~() const { return *this ^ -1; }

  Int compare(arith::CmpIPredicate predicate, Operand other) const;
  Int eq(Operand other) const { return compare(Predicate::eq, other); }
  Int ne(Operand other) const { return compare(Predicate::ne, other); }
  Int operator<(Operand other) const { return compare(Predicate::slt, other); }
  Int operator<=(Operand other) const { return compare(Predicate::sle, other); }
  Int operator>(Operand other) const { return compare(Predicate::sgt, other); }
  Int operator>=(Operand other) const { return compare(Predicate::sge, other); }
  /// Whether `0 <= *this < limit`, for a limit that is not negative.
  Int isBelow(Operand limit) const { return compare(Predicate::ult, limit); }
  Int isMultipleOf(int64_t n) const;

  Int min(Operand other) const;
  Int max(Operand other) const;
  Int clamp(Operand low, Operand high) const { return max(low).min(high); }

  /// `*this ? ifTrue : ifFalse`. One of the two must not be a number.
  Int select(Operand ifTrue, Operand ifFalse) const;

  template <typename OpT>
  Int apply(Operand other) const {
    return {*b, b->createOrFold<OpT>(value, resolve(other))};
  }

private:
  using Predicate = arith::CmpIPredicate;

  Value resolve(Operand other) const {
    return other.value ? other.value : like(other.number).value;
  }

  ImplicitLocOpBuilder *b = nullptr;
  Value value;
};

/// A row and a column.
using IntPair = std::array<Int, 2>;

inline SmallVector<Value, 2> toValues(const IntPair &pair) {
  return {pair[0], pair[1]};
}

inline IntPair toPair(ImplicitLocOpBuilder &b, ValueRange values) {
  return {Int(b, values[0]), Int(b, values[1])};
}

/// Runs `body` if `condition` holds, and otherwise `otherwise`, if there is
/// one. A constant condition makes no branch.
void buildIf(ImplicitLocOpBuilder &b, Int condition, function_ref<void()> body,
             function_ref<void()> otherwise = nullptr);

/// The values that `body` returns if `condition` holds, and otherwise `values`.
SmallVector<Value> buildUpdateIf(ImplicitLocOpBuilder &b, Int condition,
                                 ValueRange values,
                                 function_ref<SmallVector<Value>()> body);

/// Runs `body` for each of `lower`, `lower + step`, ... below `upper`.
void buildFor(ImplicitLocOpBuilder &b, Int lower, Int upper, int64_t step,
              function_ref<void(Int)> body);

} // namespace mlir::ptogpu

#endif // PTO_LIB_DIALECT_PTOGPU_UTILS_INT_H
