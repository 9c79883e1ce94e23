//===- Softmax.cpp - The cheaper forms of a softmax between products ------===//
//
// Attention is bound by its vector work. Each form here holds for the usual
// values, and a branch that a wave takes as a whole sees to the others.
//
//===----------------------------------------------------------------------===//

#include "Softmax.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/TypeUtilities.h"

#include <numbers>

using namespace mlir;
using namespace mlir::ptogpu;

namespace {
/// `tile * scale`, or just a tile.
struct Scaled {
  static Scaled match(Value value);

  Value tile, scale;
};

/// `exp(scores - broadcast(maximum))`, on its way to be a narrow factor.
struct Weights {
  static std::optional<Weights> match(Operation *op);

  Value scores;
  BroadcastOp maximum;
};
} // namespace

static bool isSplat(Value tile) {
  return tile.getDefiningOp<SplatOp>() || matchPattern(tile, m_Constant());
}

Scaled Scaled::match(Value value) {
  if (auto product = value.getDefiningOp<arith::MulFOp>())
    for (unsigned side : {0, 1})
      if (isSplat(product->getOperand(side)))
        return {product->getOperand(1 - side), product->getOperand(side)};
  return {value, nullptr};
}

static bool isFactor(Operation *op) {
  return llvm::all_of(op->getUsers(), [](Operation *user) {
    return isa<ConvertLayoutOp, TransposeOp>(user) ? isFactor(user)
                                                   : isa<MmaOp>(user);
  });
}

std::optional<Weights> Weights::match(Operation *op) {
  auto difference = isa<math::ExpOp>(op)
                        ? op->getOperand(0).getDefiningOp<arith::SubFOp>()
                        : nullptr;
  auto maximum =
      difference ? difference.getRhs().getDefiningOp<BroadcastOp>() : nullptr;
  auto isRounded = [](Operation *user) {
    return isa<arith::TruncFOp>(user) && isFactor(user);
  };
  // The error of the cheaper form is far below that of this rounding.
  if (!maximum || !getElementTypeOrSelf(maximum).isF32() ||
      findLayout(maximum) != findLayout(op->getResult(0)) ||
      llvm::none_of(op->getUsers(), isRounded) ||
      !llvm::all_of(op->getUsers(), [&](Operation *user) {
        return isRounded(user) || isa<ReduceOp>(user);
      }))
    return std::nullopt;
  return Weights{difference.getLhs(), maximum};
}

/// Whether `predicate` holds between any of `values` and `limit`, in any lane.
static Int holdsAnywhere(Lowering &l, arith::CmpFPredicate predicate,
                         ArrayRef<Value> values, double limit) {
  ImplicitLocOpBuilder &b = l.b;
  Int holds = Int::boolean(b, false);
  for (Value value : llvm::SetVector<Value>(llvm::from_range, values))
    holds =
        holds | arith::CmpFOp::create(b, predicate, value,
                                      createFloat(b, value.getType(), limit))
                    .getResult();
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
  Value scale = l.get(source.scale).get(b, 0);
  SmallVector<Value> maxima = reduce(l, op, l.get(source.tile));
  for (Value &maximum : maxima)
    maximum = arith::MulFOp::create(b, maximum, scale);
  // The bits of the positive, finite numbers.
  Int isUnusual =
      ~(Int(b, bitcast(b, scale, b.getI32Type())) - 1).isBelow(0x7F7FFFFF);
  maxima = buildUpdateIf(b, l.expectFalse(isUnusual), maxima, [&] {
    ROCDL::SchedBarrier::create(b, 0);
    Registers scales(b.getF32Type(),
                     SmallVector<Value>(l.get(source.tile).size(),
                                        hide(b, scale, kInVgprs)));
    return reduce(l, op, combine<arith::MulFOp>(l, l.get(source.tile), scales));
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
  Scaled scores = Scaled::match(weights.scores);
  Value base = createFloat(b, f32, kBase);
  Value scale = scores.scale ? l.get(scores.scale).get(b, 0) : nullptr;
  SmallVector<Value> maxima = l.get(weights.maximum).getAll(b);
  llvm::SetVector<Value> distinct(llvm::from_range, maxima);

  // The scores, then the slope, then an offset for each maximum.
  SmallVector<Value> values = getParts(l, l.get(scores.tile)), sizes;
  size_t parts = values.size();
  values.push_back(scale ? arith::MulFOp::create(b, scale, base) : base);
  for (Value maximum : distinct) {
    values.push_back(
        arith::MulFOp::create(b, maximum, createFloat(b, f32, -kBase)));
    sizes.push_back(math::AbsFOp::create(b, maximum));
  }
  Int isLarge =
      holdsAnywhere(l, arith::CmpFPredicate::UGT, sizes, kLargestFolded);
  values = buildUpdateIf(b, l.expectFalse(isLarge), values, [&] {
    ROCDL::SchedBarrier::create(b, 0);
    Registers exact = l.get(scores.tile);
    if (scale)
      exact = combine<arith::MulFOp>(
          l, exact,
          {f32, SmallVector<Value>(exact.size(), hide(b, scale, kInVgprs))});
    SmallVector<Value> others =
        getParts(l, combine<arith::SubFOp>(l, exact, l.get(weights.maximum)));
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

/// Whether `factor` is `exp(x - max(x, y))`, which is 1 unless y is the larger.
static bool isShrink(Value factor) {
  while (isa_and_present<BroadcastOp, ConvertLayoutOp>(factor.getDefiningOp()))
    factor = factor.getDefiningOp()->getOperand(0);
  auto power = factor.getDefiningOp<math::ExpOp>();
  auto difference =
      power ? power.getOperand().getDefiningOp<arith::SubFOp>() : nullptr;
  Operation *maximum =
      difference ? difference.getRhs().getDefiningOp() : nullptr;
  return isa_and_present<arith::MaximumFOp, arith::MaxNumFOp>(maximum) &&
         llvm::is_contained(maximum->getOperands(), difference.getLhs());
}

/// Skips the multiplication if all of the wave's factors are 1.
static bool lowerRescaling(Lowering &l, arith::MulFOp op) {
  constexpr int64_t kRegistersPerBranch = 16;
  if (!isTile(op) || !getElementTypeOrSelf(op).isF32() || !findLayout(op) ||
      findLayout(op)->getNumRegisters() < kRegistersPerBranch)
    return false;
  for (unsigned side : {0, 1}) {
    Value factor = op->getOperand(side), sums = op->getOperand(1 - side);
    if (!factor.getDefiningOp<BroadcastOp>() || !isShrink(factor) ||
        findLayout(factor) != findLayout(op) ||
        findLayout(sums) != findLayout(op))
      continue;
    Int hasMoved = holdsAnywhere(l, arith::CmpFPredicate::UNE,
                                 l.get(factor).getAll(l.b), 1);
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

bool ptogpu::makesWeights(Operation *op) {
  return Weights::match(op).has_value();
}

bool ptogpu::lowerSoftmaxStep(Lowering &l, Operation *op) {
  if (std::optional<Weights> weights = Weights::match(op)) {
    lowerWeights(l, op->getResult(0), *weights);
    return true;
  }
  auto product = dyn_cast<arith::MulFOp>(op);
  return product && lowerRescaling(l, product);
}
