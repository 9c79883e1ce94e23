//===- Softmax.cpp - The cheaper forms of a softmax between products ------===//
//
// Attention is bound by its vector work. Each form here holds for the usual
// values, and a branch that a wave takes as a whole sees to the others.
//
//===----------------------------------------------------------------------===//

#include "Softmax.h"
#include "Real.h"

#include "Dialect/PTOGPU/Analysis/Softmax.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/TypeUtilities.h"

#include <numbers>

using namespace mlir;
using namespace mlir::ptogpu;

/// Whether `predicate` holds between any of `values` and `limit`, in any lane.
static Int holdsAnywhere(Lowering &l, arith::CmpFPredicate predicate,
                         ArrayRef<Value> values, Value limit) {
  ImplicitLocOpBuilder &b = l.b;
  Int holds = Int::boolean(b, false);
  for (Value value : llvm::SetVector<Value>(llvm::from_range, values))
    holds =
        holds | arith::CmpFOp::create(b, predicate, value, limit).getResult();
  return Int(b, ROCDL::BallotOp::create(b, b.getI64Type(), holds)).ne(0);
}

/// In the parts that MFMAs make and take, so that a branch needs no copies.
static SmallVector<Value> getParts(Lowering &l, const Registers &registers) {
  int64_t count = std::gcd(registers.size(), l.sumsPerMfma);
  Type f32 = l.b.getF32Type();
  return registers.getRuns(l.b, count,
                           count == 1 ? f32 : VectorType::get(count, f32));
}

template <typename OpT>
static Registers combine(Lowering &l, const Registers &lhs,
                         const Registers &rhs, int64_t count = 1) {
  Type f32 = l.b.getF32Type();
  count = std::gcd(count, lhs.size());
  Type type = count == 1 ? f32 : VectorType::get(count, f32);
  SmallVector<Value> results;
  for (auto [x, y] : llvm::zip_equal(lhs.getRuns(l.b, count, type),
                                     rhs.getRuns(l.b, count, type)))
    results.push_back(OpT::create(l.b, x, y));
  return {f32, results};
}

static Value scale(Lowering &l, Value value, const Scaled &scaled,
                   Value number) {
  if (scaled.divides)
    return arith::DivFOp::create(l.b, value, number);
  return arith::MulFOp::create(l.b, value, number);
}

/// Scales `values` as it is written, on a path that LLVM must not share with
/// the usual one.
static Registers scaleRarely(Lowering &l, const Registers &values,
                             const Scaled &scaled) {
  if (!scaled.scale)
    return values;
  Value number = hide(l.b, l.get(scaled.scale).get(l.b, 0), kInVgprs);
  return {values.getElementType(),
          llvm::map_to_vector(values.getAll(l.b), [&](Value value) {
            return scale(l, value, scaled, number);
          })};
}

/// Rounding keeps the order, so a positive scale can wait for the maximum.
bool ptogpu::lowerMaximum(Lowering &l, ReduceOp op) {
  Scaled source = Scaled::match(op.getSource());
  auto leadsToWeights = [](Operation *user) {
    return isa<arith::SubFOp>(user) && user->hasOneUse() &&
           Weights::match(*user->user_begin());
  };
  if (!source.scale ||
      !llvm::is_contained(
          {arith::AtomicRMWKind::maximumf, arith::AtomicRMWKind::maxnumf},
          op.getKind()) ||
      llvm::none_of(op.getSource().getUsers(), leadsToWeights))
    return false;
  ImplicitLocOpBuilder &b = l.b;
  Value number = l.get(source.scale).get(b, 0);
  SmallVector<Value> maxima = reduce(l, op, l.get(source.tile));
  for (Value &maximum : maxima)
    maximum = scale(l, maximum, source, number);
  // The bits of the positive, finite numbers.
  Int isUnusual =
      ~(Int(b, bitcast(b, number, b.getI32Type())) - 1).isBelow(0x7F7FFFFF);
  maxima = buildUpdateIf(b, l.expectFalse(isUnusual), maxima, [&] {
    ROCDL::SchedBarrier::create(b, 0);
    return reduce(l, op, scaleRarely(l, l.get(source.tile), source));
  });
  l.set(op, {b.getF32Type(), maxima});
  return true;
}

/// One fused multiply-add applies the scale, the maximum and the change of
/// base. Its error grows with the maximum, so a large one is subtracted first.
static void lowerWeights(Lowering &l, Value result, Weights weights) {
  constexpr double kLargestFolded = 128;
  constexpr double kBase = std::numbers::log2e;
  ImplicitLocOpBuilder &b = l.b;
  Type f32 = b.getF32Type();
  const Scaled &exponent = weights.exponent;
  Scaled scores =
      exponent.scale ? Scaled{weights.scores} : Scaled::match(weights.scores);
  auto apply = [&](Value value, const Scaled &scaled) {
    return scaled.scale ? scale(l, value, scaled, l.get(scaled.scale).get(b, 0))
                        : value;
  };
  Value base = createFloat(b, f32, kBase);
  SmallVector<Value> maxima = l.get(weights.maximum).getAll(b);
  llvm::SetVector<Value> distinct(llvm::from_range, maxima);

  // The scores, then the slope, then an offset for each maximum.
  SmallVector<Value> values = getParts(l, l.get(scores.tile)), sizes;
  size_t parts = values.size();
  values.push_back(apply(apply(base, scores), exponent));
  for (Value maximum : distinct) {
    maximum = apply(maximum, exponent);
    values.push_back(
        arith::MulFOp::create(b, maximum, createFloat(b, f32, -kBase)));
    sizes.push_back(math::AbsFOp::create(b, maximum));
  }
  // An infinite slope would make NaN of a score that equals its maximum.
  Real slope(b, values[parts]);
  Real limit = slope.like(kLargestFolded).unless(slope.isInfinite(), -1);
  Int isLarge = holdsAnywhere(l, arith::CmpFPredicate::UGT, sizes, limit.get());
  values = buildUpdateIf(b, l.expectFalse(isLarge), values, [&] {
    ROCDL::SchedBarrier::create(b, 0);
    Registers difference = combine<arith::SubFOp>(
        l, scaleRarely(l, l.get(scores.tile), scores), l.get(weights.maximum));
    SmallVector<Value> others =
        getParts(l, scaleRarely(l, difference, exponent));
    others.push_back(base);
    others.append(distinct.size(), createFloat(b, f32, 0));
    return others;
  });

  DenseMap<Value, Value> offsets;
  for (auto [maximum, offset] :
       llvm::zip(distinct, ArrayRef(values).drop_front(parts + 1)))
    offsets[maximum] = offset;
  SmallVector<Value> powers =
      Registers(f32, ArrayRef(values).take_front(parts)).getAll(b);
  for (auto [power, maximum] : llvm::zip_equal(powers, maxima)) {
    power = ROCDL::ROCDLExp2::create(
        b, f32,
        math::FmaOp::create(b, power, values[parts], offsets[maximum])
            .getResult());
  }
  l.set(result, {f32, powers});
}

/// Skips the multiplication if all of the wave's factors are 1.
static bool lowerRescaling(Lowering &l, arith::MulFOp op) {
  constexpr int64_t kRegistersPerBranch = 16;
  if (!isTile(op) || !getElementTypeOrSelf(op).isF32() || !findLayout(op) ||
      findLayout(op)->getNumRegisters() < kRegistersPerBranch)
    return false;
  for (unsigned side : {0, 1}) {
    Value factor = op->getOperand(side), sums = op->getOperand(1 - side);
    if (!isShrink(factor) || findLayout(factor) != findLayout(op) ||
        findLayout(sums) != findLayout(op))
      continue;
    Int hasMoved =
        holdsAnywhere(l, arith::CmpFPredicate::UNE, l.get(factor).getAll(l.b),
                      createFloat(l.b, l.b.getF32Type(), 1));
    l.set(op, {l.b.getF32Type(),
               buildUpdateIf(l.b, hasMoved, getParts(l, l.get(sums)), [&] {
                 // Keeps LLVM from making selects instead. No MFMA of this
                 // wave runs here, so pairs are multiplied at once.
                 ROCDL::SchedBarrier::create(l.b, 0);
                 return getParts(l, combine<arith::MulFOp>(l, l.get(sums),
                                                           l.get(factor),
                                                           /*count=*/2));
               })});
    return true;
  }
  return false;
}

bool ptogpu::lowerSoftmaxStep(Lowering &l, Operation *op) {
  if (std::optional<Weights> weights = Weights::match(op)) {
    lowerWeights(l, op->getResult(0), *weights);
    return true;
  }
  auto product = dyn_cast<arith::MulFOp>(op);
  return product && lowerRescaling(l, product);
}
