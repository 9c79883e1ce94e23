//===- Int.cpp - Integer expressions that build arith ops -----------------===//

#include "Int.h"

#include "Dialect/PTOGPU/Analysis/Facts.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::ptogpu;

Value ptogpu::createConstant(ImplicitLocOpBuilder &b, Type type,
                             TypedAttr element) {
  if (auto shaped = dyn_cast<ShapedType>(type))
    element = SplatElementsAttr::get(shaped, element);
  return arith::ConstantOp::create(b, element);
}

Value ptogpu::createInteger(ImplicitLocOpBuilder &b, Type type, int64_t value) {
  Type element = getElementTypeOrSelf(type);
  unsigned bits = element.isIndex() ? 64 : element.getIntOrFloatBitWidth();
  return createConstant(
      b, type,
      IntegerAttr::get(element, APInt(bits, value, /*isSigned=*/true,
                                      /*implicitTrunc=*/true)));
}

Value ptogpu::createFloat(ImplicitLocOpBuilder &b, Type type, double value) {
  return createConstant(b, type,
                        b.getFloatAttr(getElementTypeOrSelf(type), value));
}

Type ptogpu::withElementType(Type shape, Type element) {
  auto shaped = dyn_cast<ShapedType>(shape);
  return shaped ? shaped.clone(element) : element;
}

std::optional<int64_t> Int::Operand::getConstant() const {
  return value ? getConstantIntValue(value) : number;
}

Int Int::index(ImplicitLocOpBuilder &b, int64_t number) {
  return {b, createInteger(b, b.getIndexType(), number)};
}

Int Int::i32(ImplicitLocOpBuilder &b, int64_t number) {
  return {b, createInteger(b, b.getI32Type(), number)};
}

Int Int::boolean(ImplicitLocOpBuilder &b, bool truth) {
  return {b, createInteger(b, b.getI1Type(), truth)};
}

std::optional<int64_t> Int::getConstant() const {
  return getConstantIntValue(value);
}

Int Int::like(int64_t number) const {
  return {*b, createInteger(*b, getType(), number)};
}

Int Int::cast(Type element, bool isSigned) const {
  Type from = getElementTypeOrSelf(value);
  Type to = withElementType(getType(), element);
  auto convert = [&]<typename OpT>(OpT) {
    return Int(*b, b->createOrFold<OpT>(to, value));
  };
  if (from == element)
    return *this;
  if (from.isIndex() || element.isIndex())
    return isSigned ? convert(arith::IndexCastOp())
                    : convert(arith::IndexCastUIOp());
  if (from.getIntOrFloatBitWidth() > element.getIntOrFloatBitWidth())
    return convert(arith::TruncIOp());
  return isSigned ? convert(arith::ExtSIOp()) : convert(arith::ExtUIOp());
}

Int Int::operator/(Operand other) const {
  if (int64_t number = other.getConstant().value_or(0);
      number > 0 && llvm::isPowerOf2_64(number))
    return *this >> llvm::Log2_64(number);
  return apply<arith::DivUIOp>(other);
}

Int Int::operator%(Operand other) const {
  if (int64_t number = other.getConstant().value_or(0);
      number > 0 && llvm::isPowerOf2_64(number))
    return *this & (number - 1);
  return apply<arith::RemUIOp>(other);
}

Int Int::compare(Predicate predicate, Operand other) const {
  Value rhs = resolve(other);
  if (std::optional<bool> holds = decide(predicate, value, rhs))
    return boolean(*b, *holds);
  return {*b, b->createOrFold<arith::CmpIOp>(predicate, value, rhs)};
}

Int Int::isMultipleOf(int64_t n) const {
  if (getFacts(value).isMultipleOf(n))
    return boolean(*b, true);
  bool needsLowBitsOnly = getType().isIndex() && llvm::isPowerOf2_64(n);
  return ((needsLowBitsOnly ? toI32() : *this) % n).eq(0);
}

Int Int::min(Operand other) const {
  Int rhs(*b, resolve(other));
  if (decide(Predicate::sle, value, rhs) == true)
    return *this;
  if (decide(Predicate::sle, rhs, value) == true)
    return rhs;
  return apply<arith::MinSIOp>(rhs);
}

Int Int::max(Operand other) const {
  Int rhs(*b, resolve(other));
  if (decide(Predicate::sge, value, rhs) == true)
    return *this;
  if (decide(Predicate::sge, rhs, value) == true)
    return rhs;
  return apply<arith::MaxSIOp>(rhs);
}

Int Int::select(Operand ifTrue, Operand ifFalse) const {
  Int typed(*b, ifTrue.value ? ifTrue.value : ifFalse.value);
  Value first = typed.resolve(ifTrue), second = typed.resolve(ifFalse);
  return {*b, b->createOrFold<arith::SelectOp>(value, first, second)};
}

void ptogpu::buildIf(ImplicitLocOpBuilder &b, Int condition,
                     function_ref<void()> body,
                     function_ref<void()> otherwise) {
  if (condition.getConstant()) {
    if (function_ref<void()> taken = condition.isTrue() ? body : otherwise)
      taken();
    return;
  }
  auto branch = scf::IfOp::create(b, condition, static_cast<bool>(otherwise));
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(branch.thenBlock());
  body();
  if (otherwise) {
    b.setInsertionPointToStart(branch.elseBlock());
    otherwise();
  }
}

SmallVector<Value>
ptogpu::buildUpdateIf(ImplicitLocOpBuilder &b, Int condition, ValueRange values,
                      function_ref<SmallVector<Value>()> body) {
  if (condition.getConstant())
    return condition.isTrue() ? body() : SmallVector<Value>(values);
  auto branch = scf::IfOp::create(b, values.getTypes(), condition,
                                  /*addThenBlock=*/true, /*addElseBlock=*/true);
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(branch.thenBlock());
  scf::YieldOp::create(b, body());
  b.setInsertionPointToStart(branch.elseBlock());
  scf::YieldOp::create(b, values);
  return branch.getResults();
}

void ptogpu::buildFor(ImplicitLocOpBuilder &b, Int lower, Int upper,
                      int64_t step, function_ref<void(Int)> body) {
  std::optional<int64_t> first = lower.getConstant();
  if (first && getFacts(upper).max <= *first + step)
    return buildIf(b, lower < upper, [&] { body(lower); });
  auto loop = scf::ForOp::create(b, lower, upper, lower.like(step));
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(loop.getBody());
  body(Int(b, loop.getInductionVar()));
}
