//===- ExpandMath.cpp - The math dialect without a library ----------------===//

#include "ExpandMath.h"

#include "Elementary.h"

#include "mlir/Dialect/LLVMIR/ROCDLDialect.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

#include <numbers>

using namespace mlir;
using namespace mlir::ptogpu;
using namespace mlir::math;

/// Applies `expand` to scalars, or to each element of vectors.
static Value mapElements(ImplicitLocOpBuilder &b, Type result,
                         ValueRange operands,
                         function_ref<Value(ValueRange)> expand) {
  auto vector = dyn_cast<VectorType>(result);
  if (!vector)
    return expand(operands);
  Value all = LLVM::PoisonOp::create(b, vector);
  for (int64_t i = 0; i < vector.getNumElements(); ++i) {
    Value index = Int::i32(b, i);
    auto elements = llvm::map_to_vector(operands, [&](Value operand) -> Value {
      return LLVM::ExtractElementOp::create(b, operand, index);
    });
    all = LLVM::InsertElementOp::create(b, all, expand(elements), index);
  }
  return all;
}

static Value resize(ImplicitLocOpBuilder &b, Value x, Type type) {
  if (x.getType() == type)
    return x;
  if (x.getType().getIntOrFloatBitWidth() < type.getIntOrFloatBitWidth())
    return arith::ExtFOp::create(b, type, x);
  // No function is exact enough for a second rounding to matter.
  if (!type.isF32())
    x = resize(b, x, b.getF32Type());
  return arith::TruncFOp::create(b, type, x);
}

/// As `pto.texp`. The instruction flushes results below 2^-126, so it computes
/// the square root of the answer.
static Value approximateExp(ImplicitLocOpBuilder &b, Value x) {
  Value half = (Real(b, x) * (std::numbers::log2e / 2)).get();
  Value root =
      mapElements(b, x.getType(), half, [&](ValueRange power) -> Value {
        return ROCDL::ROCDLExp2::create(b, b.getF32Type(), power[0]);
      });
  return arith::MulFOp::create(b, root, root);
}

static Real expandRsqrt(Real x) {
  Int isTiny = x < 0x1p-126;
  Real root = (x * x.like(1).unless(isTiny, 0x1p24)).approximateRsqrt();
  return root * x.like(1).unless(isTiny, 0x1p12);
}

/// A negative power is a quotient, which rounds toward zero.
static Int raise(Int base, Int exponent) {
  Type type = base.getType();
  Int power = base.like(1), square = base;
  for (unsigned bit = 0;
       bit < (type.isIndex() ? 64 : type.getIntOrFloatBitWidth()); ++bit) {
    power = ((exponent >> bit) & 1).ne(0).select(power * square, power);
    square = square * square;
  }
  return ((exponent < 0) & base.ne(1) & base.ne(-1)).select(0, power);
}

static Real raise(ImplicitLocOpBuilder &b, Real base, Int exponent) {
  exponent = exponent.cast(b.getI64Type());
  // An f64 may not hold the exponent's last bit.
  Real power = elementary::pow(
      base.abs(), {b, arith::SIToFPOp::create(b, b.getF64Type(), exponent)});
  return power.unless((exponent & 1).ne(0), power.withSignOf(base));
}

/// The function that `op` is, if it is one of a single f64.
static auto getFunction(Operation *op, unsigned result) {
  using Function = Real (*)(Real);
  auto is = [](Function function) { return [=](auto) { return function; }; };
  return TypeSwitch<Operation *, Function>(op)
      .Case<AcosOp>(is(elementary::acos))
      .Case<AcoshOp>(is(elementary::acosh))
      .Case<AsinOp>(is(elementary::asin))
      .Case<AsinhOp>(is(elementary::asinh))
      .Case<AtanOp>(is(elementary::atan))
      .Case<AtanhOp>(is(elementary::atanh))
      .Case<CbrtOp>(is(elementary::cbrt))
      .Case<CosOp>(is(elementary::cos))
      .Case<CoshOp>(is(elementary::cosh))
      .Case<ErfOp>(is(elementary::erf))
      .Case<ErfcOp>(is(elementary::erfc))
      .Case<Exp2Op>(is(elementary::exp2))
      .Case<ExpM1Op>(is(elementary::expm1))
      .Case<ExpOp>(is(elementary::exp))
      .Case<Log10Op>(is(elementary::log10))
      .Case<Log1pOp>(is(elementary::log1p))
      .Case<Log2Op>(is(elementary::log2))
      .Case<LogOp>(is(elementary::log))
      .Case<SinOp>(is(elementary::sin))
      .Case<SincosOp>(is(result == 0 ? elementary::sin : elementary::cos))
      .Case<SinhOp>(is(elementary::sinh))
      .Case<TanOp>(is(elementary::tan))
      .Case<TanhOp>(is(elementary::tanh))
      .Default(is(nullptr));
}

/// One result of `op` for these scalars.
static Value expand(ImplicitLocOpBuilder &b, Operation *op, unsigned result,
                    ValueRange operands) {
  Type type = operands[0].getType();
  if (isa<IPowIOp>(op))
    return raise(Int(b, operands[0]), Int(b, operands[1]));
  auto get = [&](unsigned i, Type as) {
    return Real(b, resize(b, operands[i], as));
  };
  Type f32 = b.getF32Type(), f64 = b.getF64Type();
  if (isa<IsInfOp>(op))
    return get(0, type).isInfinite();
  if (isa<IsNormalOp>(op)) {
    Real size = get(0, type).abs();
    APFloat least = APFloat::getSmallestNormalized(
        cast<FloatType>(type).getFloatSemantics());
    return ~(size < least.convertToDouble()) & (size < INFINITY);
  }
  if (isa<ClampFOp>(op))
    return get(0, type)
        .apply<arith::MinimumFOp>(get(2, type))
        .apply<arith::MaximumFOp>(get(1, type))
        .get();

  std::optional<Real> wide;
  if (isa<RsqrtOp>(op))
    wide = expandRsqrt(get(0, f32));
  else if (isa<Atan2Op>(op))
    wide = elementary::atan2(get(0, f64), get(1, f64));
  else if (isa<PowFOp>(op))
    wide = elementary::pow(get(0, f64), get(1, f64));
  else if (isa<FPowIOp>(op))
    wide = raise(b, get(0, f64), Int(b, operands[1]));
  else
    wide = getFunction(op, result)(get(0, f64));
  return resize(b, wide->get(), type);
}

/// Whether LLVM's own code for `op` will do.
static bool isNative(Operation *op, Type type) {
  return isa<AbsFOp, AbsIOp, CeilOp, CopySignOp, CountLeadingZerosOp,
             CountTrailingZerosOp, CtPopOp, FloorOp, FmaOp, IsFiniteOp, IsNaNOp,
             RoundEvenOp, RoundOp, SqrtOp, TruncOp>(op) ||
         (type.isF32() && isa<Exp2Op, Log10Op, Log2Op, LogOp>(op)) ||
         (type.isF64() && isa<RsqrtOp>(op));
}

static bool canExpand(Operation *op, Type type) {
  auto vector = dyn_cast<VectorType>(op->getResult(0).getType());
  if (vector && vector.getRank() != 1)
    return false;
  if (isa<CosOp, ErfOp, ErfcOp, FPowIOp, PowFOp, SinOp, SincosOp, TanOp>(op))
    return type.getIntOrFloatBitWidth() <= 32;
  return getFunction(op, 0) ||
         isa<Atan2Op, ClampFOp, IPowIOp, IsInfOp, IsNormalOp, RsqrtOp>(op);
}

static LogicalResult expandOp(Operation *op) {
  ImplicitLocOpBuilder b(op->getLoc(), op);
  Type type = getElementTypeOrSelf(op->getOperand(0));
  if (auto exp = dyn_cast<ExpOp>(op); exp && type.isF32()) {
    exp.replaceAllUsesWith(approximateExp(b, exp.getOperand()));
  } else if (isNative(op, type)) {
    return success();
  } else if (!canExpand(op, type)) {
    return op->emitOpError("is not supported on ")
           << op->getOperand(0).getType();
  } else {
    for (OpResult result : op->getResults())
      result.replaceAllUsesWith(mapElements(
          b, result.getType(), op->getOperands(), [&](ValueRange operands) {
            return expand(b, op, result.getResultNumber(), operands);
          }));
  }
  op->erase();
  return success();
}

LogicalResult ptogpu::expandMath(Operation *root) {
  WalkResult result = root->walk([](Operation *op) -> WalkResult {
    return success(!isa_and_present<MathDialect>(op->getDialect()) ||
                   succeeded(expandOp(op)));
  });
  return failure(result.wasInterrupted());
}
