//===- ScalarOps.cpp - The arith dialect, on scalars ----------------------===//

#include "Interpreter.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "llvm/ADT/APSInt.h"

#include <cmath>

using namespace mlir;
using namespace mlir::pto;
using namespace mlir::pto::sim;

namespace APIntOps = llvm::APIntOps;

static constexpr llvm::RoundingMode kNearest = APFloat::rmNearestTiesToEven;

static unsigned getWidth(Type type) {
  return type.isIndex() ? 64 : type.getIntOrFloatBitWidth();
}

static const llvm::fltSemantics &getSemantics(Value value) {
  return cast<FloatType>(value.getType()).getFloatSemantics();
}

namespace {
/// An operand, as whichever kind of number a function takes.
struct Operand {
  operator APInt() const {
    return APInt(getWidth(value.getType()), in.get<Bits>(value));
  }
  operator APFloat() const {
    return APFloat(getSemantics(value), operator APInt());
  }
  operator double() const { return operator APFloat().convertToDouble(); }

  Interpreter &in;
  Value value;
};
} // namespace

static LogicalResult setResult(Interpreter &in, Operation *op,
                               const APInt &value) {
  in.set(op->getResult(0), value.getZExtValue());
  return success();
}

static LogicalResult setResult(Interpreter &in, Operation *op, APFloat value) {
  bool losesInfo;
  value.convert(getSemantics(op->getResult(0)), kNearest, &losesInfo);
  return setResult(in, op, value.bitcastToAPInt());
}

static LogicalResult setResult(Interpreter &in, Operation *op, double value) {
  return setResult(in, op, APFloat(value));
}

/// The handler that applies `Fn` to one operand, or two, of type `T`.
template <typename T, typename Fn>
static LogicalResult apply(Interpreter &in, Operation *op) {
  T x = Operand{in, op->getOperand(0)};
  if constexpr (std::is_invocable_v<Fn, T>) {
    return setResult(in, op, Fn()(x));
  } else {
    T y = Operand{in, op->getOperand(1)};
    return setResult(in, op, Fn()(x, y));
  }
}

static void noteOverflow(Interpreter &in, Operation *op) {
  Value result = op->getResult(0);
  if (getWidth(result.getType()) >= Overflows::kLeastWidth &&
      in.isEnabled(Check::Overflow) && !in.getOverflows().getOrigin(result))
    in.getOverflows().setOrigin(result, op);
}

template <APInt (APInt::*fn)(const APInt &, bool &) const>
static LogicalResult applyChecked(Interpreter &in, Operation *op) {
  APInt x = Operand{in, op->getOperand(0)}, y = Operand{in, op->getOperand(1)};
  bool overflows = false;
  APInt result = (x.*fn)(y, overflows);
  if (overflows)
    noteOverflow(in, op);
  return setResult(in, op, result);
}

template <typename Fn>
static LogicalResult divide(Interpreter &in, Operation *op) {
  if (in.get<Bits>(op->getOperand(1)) == 0)
    return in.fail(Fault::Kind::Invalid, op, "divides by zero");
  APInt x = Operand{in, op->getOperand(0)}, y = Operand{in, op->getOperand(1)};
  if (x.isMinSignedValue() && y.isAllOnes() &&
      isa<arith::DivSIOp, arith::CeilDivSIOp, arith::FloorDivSIOp>(op))
    noteOverflow(in, op);
  return apply<APInt, Fn>(in, op);
}

/// The handler that applies `Fn` to an integer and the result's width.
template <typename Fn>
static LogicalResult resize(Interpreter &in, Operation *op) {
  APInt x = Operand{in, op->getOperand(0)};
  return setResult(in, op, Fn()(x, getWidth(op->getResult(0).getType())));
}

template <bool isSigned>
static LogicalResult integerToFloat(Interpreter &in, Operation *op) {
  APFloat value(getSemantics(op->getResult(0)));
  value.convertFromAPInt(Operand{in, op->getOperand(0)}, isSigned, kNearest);
  return setResult(in, op, value);
}

template <bool isSigned>
static LogicalResult floatToInteger(Interpreter &in, Operation *op) {
  APFloat x = Operand{in, op->getOperand(0)};
  llvm::APSInt value(getWidth(op->getResult(0).getType()), !isSigned);
  bool isExact;
  x.convertToInteger(value, APFloat::rmTowardZero, &isExact);
  return setResult(in, op, value);
}

static LogicalResult execute(Interpreter &in, arith::ConstantOp op) {
  if (auto value = dyn_cast<FloatAttr>(op.getValue()))
    return setResult(in, op, value.getValue().bitcastToAPInt());
  if (auto value = dyn_cast<IntegerAttr>(op.getValue()))
    return setResult(in, op, value.getValue());
  return in.fail(Fault::Kind::Invalid, op, "is not a number");
}

static LogicalResult execute(Interpreter &in, arith::SelectOp op) {
  in.forward(in.get<Bits>(op.getCondition()) ? op.getTrueValue()
                                             : op.getFalseValue(),
             op->getResults());
  if (Operation *origin = in.getOverflows().getOrigin(op.getCondition()))
    in.getOverflows().setOrigin(op.getResult(), origin);
  return success();
}

template <typename CompareOp>
  requires llvm::is_one_of<CompareOp, arith::CmpIOp, arith::CmpFOp>::value
static LogicalResult execute(Interpreter &in, CompareOp op) {
  in.set(op.getResult(), Bits(arith::applyCmpPredicate(
                             op.getPredicate(), Operand{in, op.getLhs()},
                             Operand{in, op.getRhs()})));
  return success();
}

namespace {
class HandlerTable {
public:
  HandlerTable() {
    addIntegerOps();
    addFloatOps();
    addCasts();
  }

  Handler lookup(Operation *op) const {
    return handlers.lookup(op->getName().getTypeID());
  }

private:
  template <typename OpTy>
  void add(Handler handler) {
    handlers[TypeID::get<OpTy>()] = handler;
  }
  template <typename OpTy, typename Fn>
  void onIntegers(Fn) {
    add<OpTy>(apply<APInt, Fn>);
  }
  template <typename OpTy, typename Fn>
  void division(Fn) {
    add<OpTy>(divide<Fn>);
  }
  template <typename OpTy, typename Fn>
  void onFloats(Fn) {
    add<OpTy>(apply<APFloat, Fn>);
  }
  template <typename OpTy, typename Fn>
  void onDoubles(Fn) {
    add<OpTy>(apply<double, Fn>);
  }

  void addIntegerOps();
  void addFloatOps();
  void addCasts();

  DenseMap<TypeID, Handler> handlers;
};
} // namespace

void HandlerTable::addIntegerOps() {
  using namespace arith;
  using I = const APInt &;
  using enum APInt::Rounding;
  add<AddIOp>(applyChecked<&APInt::sadd_ov>);
  add<SubIOp>(applyChecked<&APInt::ssub_ov>);
  add<MulIOp>(applyChecked<&APInt::smul_ov>);
  onIntegers<AndIOp>([](I x, I y) { return x & y; });
  onIntegers<OrIOp>([](I x, I y) { return x | y; });
  onIntegers<XOrIOp>([](I x, I y) { return x ^ y; });
  onIntegers<ShLIOp>([](I x, I y) { return x.shl(y); });
  onIntegers<ShRSIOp>([](I x, I y) { return x.ashr(y); });
  onIntegers<ShRUIOp>([](I x, I y) { return x.lshr(y); });
  onIntegers<MaxSIOp>([](I x, I y) { return APIntOps::smax(x, y); });
  onIntegers<MaxUIOp>([](I x, I y) { return APIntOps::umax(x, y); });
  onIntegers<MinSIOp>([](I x, I y) { return APIntOps::smin(x, y); });
  onIntegers<MinUIOp>([](I x, I y) { return APIntOps::umin(x, y); });
  division<DivSIOp>([](I x, I y) { return x.sdiv(y); });
  division<DivUIOp>([](I x, I y) { return x.udiv(y); });
  division<RemSIOp>([](I x, I y) { return x.srem(y); });
  division<RemUIOp>([](I x, I y) { return x.urem(y); });
  division<CeilDivSIOp>(
      [](I x, I y) { return APIntOps::RoundingSDiv(x, y, UP); });
  division<CeilDivUIOp>(
      [](I x, I y) { return APIntOps::RoundingUDiv(x, y, UP); });
  division<FloorDivSIOp>(
      [](I x, I y) { return APIntOps::RoundingSDiv(x, y, DOWN); });
}

void HandlerTable::addFloatOps() {
  using namespace arith;
  using F = const APFloat &;
  onFloats<AddFOp>([](F x, F y) { return x + y; });
  onFloats<SubFOp>([](F x, F y) { return x - y; });
  onFloats<MulFOp>([](F x, F y) { return x * y; });
  onFloats<DivFOp>([](F x, F y) { return x / y; });
  onFloats<MaximumFOp>([](F x, F y) { return llvm::maximum(x, y); });
  onFloats<MinimumFOp>([](F x, F y) { return llvm::minimum(x, y); });
  onFloats<MaxNumFOp>([](F x, F y) { return llvm::maxnum(x, y); });
  onFloats<MinNumFOp>([](F x, F y) { return llvm::minnum(x, y); });
  onDoubles<NegFOp>([](double x) { return -x; });
  onDoubles<RemFOp>([](double x, double y) { return std::fmod(x, y); });
}

void HandlerTable::addCasts() {
  using namespace arith;
  auto keepSign = [](const APInt &x, unsigned n) { return x.sextOrTrunc(n); };
  auto dropSign = [](const APInt &x, unsigned n) { return x.zextOrTrunc(n); };
  add<IndexCastOp>(resize<decltype(keepSign)>);
  add<ExtSIOp>(resize<decltype(keepSign)>);
  add<IndexCastUIOp>(resize<decltype(dropSign)>);
  add<ExtUIOp>(resize<decltype(dropSign)>);
  add<TruncIOp>(resize<decltype(dropSign)>);
  add<BitcastOp>(resize<decltype(dropSign)>);
  add<SIToFPOp>(integerToFloat<true>);
  add<UIToFPOp>(integerToFloat<false>);
  add<FPToSIOp>(floatToInteger<true>);
  add<FPToUIOp>(floatToInteger<false>);
  onDoubles<ExtFOp>([](double x) { return x; });
}

Handler sim::findScalarHandler(Operation *op) {
  static const HandlerTable table;
  if (Handler handler = table.lookup(op))
    return handler;
  return selectHandler<arith::ConstantOp, arith::SelectOp, arith::CmpIOp,
                       arith::CmpFOp>(
      op, [](Interpreter &in, auto op) { return execute(in, op); });
}
