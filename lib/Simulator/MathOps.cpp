//===- MathOps.cpp - The math dialect, and directed truncation ------------===//
//
// Functions are the C library's in double precision, rounded to the result.
//
//===----------------------------------------------------------------------===//

#include "Interpreter.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"

#include <cmath>

using namespace mlir;
using namespace mlir::pto;
using namespace mlir::pto::sim;

using Handlers = DenseMap<TypeID, Handler>;

static constexpr llvm::RoundingMode kNearest = APFloat::rmNearestTiesToEven;

static const llvm::fltSemantics &getSemantics(Value value) {
  return cast<FloatType>(value.getType()).getFloatSemantics();
}

template <typename T>
static T getNumber(Interpreter &in, Value value) {
  APInt bits(Format(value.getType()).getWidth(), in.get<Bits>(value));
  if constexpr (std::is_same_v<T, APInt>)
    return bits;
  else if constexpr (std::is_same_v<T, APFloat>)
    return APFloat(getSemantics(value), bits);
  else
    return APFloat(getSemantics(value), bits).convertToDouble();
}

static void setNumber(Interpreter &in, Value result, Bits value) {
  in.set(result, Format(result.getType()).fromInteger(value));
}

static void setNumber(Interpreter &in, Value result, APFloat value) {
  bool losesInfo = false;
  value.convert(getSemantics(result), kNearest, &losesInfo);
  in.set(result, value.bitcastToAPInt().getZExtValue());
}

static void setNumber(Interpreter &in, Value result, double value) {
  setNumber(in, result, APFloat(value));
}

/// The handler that applies a function to all operands, as numbers of type `T`.
template <typename T, typename Fn>
static Handler on(Fn) {
  return [](Interpreter &in, Operation *op) {
    auto get = [&](unsigned i) { return getNumber<T>(in, op->getOperand(i)); };
    if constexpr (std::is_invocable_v<Fn, T>)
      setNumber(in, op->getResult(0), Fn()(get(0)));
    else if constexpr (std::is_invocable_v<Fn, T, T>)
      setNumber(in, op->getResult(0), Fn()(get(0), get(1)));
    else
      setNumber(in, op->getResult(0), Fn()(get(0), get(1), get(2)));
    return success();
  };
}

/// A negative power is a quotient, which rounds toward zero.
static Bits raise(const APInt &base, const APInt &exponent) {
  if (exponent.isNegative() && !base.isOne() && !base.isAllOnes())
    return 0;
  Bits power = 1, square = base.getZExtValue();
  for (Bits rest = exponent.getZExtValue(); rest != 0; rest >>= 1) {
    power *= rest % 2 ? square : 1;
    square *= square;
  }
  return power;
}

static LogicalResult execute(Interpreter &in, math::FPowIOp op) {
  double base = getNumber<double>(in, op.getLhs());
  int64_t exponent = in.getInteger(op.getRhs());
  // A double may not hold the exponent's last bit.
  double power = std::pow(std::fabs(base), double(exponent));
  setNumber(in, op, exponent % 2 ? std::copysign(power, base) : power);
  return success();
}

static LogicalResult execute(Interpreter &in, math::SincosOp op) {
  double angle = getNumber<double>(in, op.getOperand());
  setNumber(in, op.getSin(), std::sin(angle));
  setNumber(in, op.getCos(), std::cos(angle));
  return success();
}

static LogicalResult execute(Interpreter &in, arith::TruncFOp op) {
  Rounding rounding;
  if (std::optional<arith::RoundingMode> mode = op.getRoundingmode())
    rounding.mode = getRoundMode(*mode);
  in.set(op, Format(op.getType())
                 .convert(Format(op.getIn().getType()),
                          in.get<Bits>(op.getIn()), rounding));
  return success();
}

template <typename OpTy>
static Handlers::value_type entry(Handler handler) {
  return {TypeID::get<OpTy>(), handler};
}

template <typename OpTy, double (*Function)(double)>
static Handlers::value_type library() {
  return entry<OpTy>(on<double>([](double x) { return Function(x); }));
}

Handler sim::findMathHandler(Operation *op) {
  using namespace math;
  using F = const APFloat &;
  using I = const APInt &;
  static const Handlers kHandlers = {
      library<AbsFOp, ::fabs>(),
      library<AcosOp, ::acos>(),
      library<AcoshOp, ::acosh>(),
      library<AsinOp, ::asin>(),
      library<AsinhOp, ::asinh>(),
      library<AtanOp, ::atan>(),
      library<AtanhOp, ::atanh>(),
      library<CbrtOp, ::cbrt>(),
      library<CeilOp, ::ceil>(),
      library<CosOp, ::cos>(),
      library<CoshOp, ::cosh>(),
      library<ErfOp, ::erf>(),
      library<ErfcOp, ::erfc>(),
      library<Exp2Op, ::exp2>(),
      library<ExpM1Op, ::expm1>(),
      library<ExpOp, ::exp>(),
      library<FloorOp, ::floor>(),
      library<Log10Op, ::log10>(),
      library<Log1pOp, ::log1p>(),
      library<Log2Op, ::log2>(),
      library<LogOp, ::log>(),
      library<RoundEvenOp, ::nearbyint>(),
      library<RoundOp, ::round>(),
      library<SinOp, ::sin>(),
      library<SinhOp, ::sinh>(),
      library<SqrtOp, ::sqrt>(),
      library<TanOp, ::tan>(),
      library<TanhOp, ::tanh>(),
      library<TruncOp, ::trunc>(),
      entry<RsqrtOp>(on<double>([](double x) { return 1 / std::sqrt(x); })),
      entry<Atan2Op>(
          on<double>([](double y, double x) { return std::atan2(y, x); })),
      entry<CopySignOp>(
          on<double>([](double x, double y) { return std::copysign(x, y); })),
      entry<PowFOp>(
          on<double>([](double x, double y) { return std::pow(x, y); })),
      entry<ClampFOp>(on<APFloat>([](F x, F low, F high) {
        return llvm::maximum(llvm::minimum(x, high), low);
      })),
      entry<FmaOp>(on<APFloat>([](APFloat x, F y, F z) {
        x.fusedMultiplyAdd(y, z, kNearest);
        return x;
      })),
      entry<IsFiniteOp>(on<APFloat>([](F x) { return Bits(x.isFinite()); })),
      entry<IsInfOp>(on<APFloat>([](F x) { return Bits(x.isInfinity()); })),
      entry<IsNaNOp>(on<APFloat>([](F x) { return Bits(x.isNaN()); })),
      entry<IsNormalOp>(on<APFloat>([](F x) { return Bits(x.isNormal()); })),
      entry<AbsIOp>(on<APInt>([](I x) { return x.abs().getZExtValue(); })),
      entry<CtPopOp>(on<APInt>([](I x) { return Bits(x.popcount()); })),
      entry<CountLeadingZerosOp>(
          on<APInt>([](I x) { return Bits(x.countl_zero()); })),
      entry<CountTrailingZerosOp>(
          on<APInt>([](I x) { return Bits(x.countr_zero()); })),
      entry<IPowIOp>(on<APInt>([](I x, I y) { return raise(x, y); })),
  };
  if (Handler handler = kHandlers.lookup(op->getName().getTypeID()))
    return handler;
  return selectHandler<FPowIOp, SincosOp, arith::TruncFOp>(
      op, [](Interpreter &in, auto op) { return execute(in, op); });
}
