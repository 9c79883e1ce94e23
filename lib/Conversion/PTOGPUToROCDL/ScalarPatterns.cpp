//===- ScalarPatterns.cpp - Better code for integers on AMDGPU ------------===//

#include "ScalarPatterns.h"

#include "Lowering.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/MathExtras.h"

using namespace mlir;
using namespace mlir::ptogpu;

static bool fitsI32(Value value) { return getFacts(value).fitsI32(); }

/// Given a shift, LLVM would turn tests of this word back into 64-bit ones.
static Int getHighWord(ImplicitLocOpBuilder &b, Int wide) {
  Value words =
      bitcast(b, wide.cast(b.getI64Type()), getRawType(b.getContext(), 64));
  return {b, extractBits(b, words, 32, 32)};
}

static Value skipCasts(Value value) {
  while (isa_and_present<CastOpInterface>(value.getDefiningOp()))
    value = value.getDefiningOp()->getOperand(0);
  return value;
}

/// The same op on the low words.
static Int applyToLowWords(ImplicitLocOpBuilder &b, Operation *op) {
  IRMapping mapping;
  for (Value operand : op->getOperands())
    mapping.map(operand, Int(b, operand).toI32().get());
  Value result = b.clone(*op, mapping)->getResult(0);
  if (!isa<arith::CmpIOp>(op))
    result.setType(b.getI32Type());
  return {b, result};
}

/// `min(x, limit)` for a limit of 32 bits and an `x` that is not negative, or
/// is a maximum with 0. That is how edges are found. Only the vector unit could
/// compare a wide `x` as a whole.
static Value narrowClamp(ImplicitLocOpBuilder &b, Value x, Value limit) {
  Facts limits = getFacts(limit);
  if (!limits.fitsI32() && !limits.isWithin(0, UINT32_MAX))
    return nullptr;
  auto floor = x.getDefiningOp<arith::MaxSIOp>();
  bool hasFloor = floor && isZeroInteger(floor.getRhs()) && limits.min >= 0;
  if (!hasFloor && getFacts(x).min < 0)
    return nullptr;
  Int wide(b, hasFloor ? floor.getLhs() : x);
  if (fitsI32(wide))
    return nullptr;
  Int low = wide.toI32(), high = getHighWord(b, wide);
  if (getFacts(wide).max > UINT32_MAX)
    low = high.eq(0).select(low, -1);
  Int most = Int(b, limit).toI32();
  if (limits.min < 0)
    return low.apply<arith::MinUIOp>(INT32_MAX).min(most).cast(x.getType());
  Int clamped = low.apply<arith::MinUIOp>(most);
  if (hasFloor)
    clamped = (high < 0).select(0, clamped);
  return clamped.cast(x.getType(), /*isSigned=*/false);
}

/// The i32 quotient, by a multiplication, or null. Left to LLVM, the division
/// of a loop counter is widened to 64 bits first.
static Int divideByConstant(Int lhs, Int rhs) {
  int64_t divisor = rhs.getConstant().value_or(0);
  if (divisor <= 0 || divisor >= 1 << 16 || llvm::isPowerOf2_64(divisor))
    return {};
  int64_t scale = int64_t{1} << (32 + llvm::Log2_64(divisor));
  int64_t reciprocal = llvm::divideCeilSigned(scale, divisor);
  if (getFacts(lhs).max * (reciprocal * divisor - scale) >= scale)
    return {};
  Int low = lhs.toI32().cast(lhs.getType(), /*isSigned=*/false);
  return (low * reciprocal >> 32).toI32() >> llvm::Log2_64(divisor);
}

/// A small number divided by one that may be large, such as a block's index by
/// a number of tiles.
static Value narrowDivision(ImplicitLocOpBuilder &b, Operation *op) {
  Int lhs(b, op->getOperand(0)), rhs(b, op->getOperand(1));
  bool isSigned = isa<arith::DivSIOp, arith::RemSIOp>(op);
  if (!getFacts(lhs).isWithin(0, isSigned ? INT32_MAX : UINT32_MAX - 1) ||
      (isSigned && !fitsI32(rhs)))
    return nullptr;
  if (isSigned)
    return applyToLowWords(b, op).cast(lhs.getType());
  Int divisor = getHighWord(b, rhs).eq(0).select(rhs.toI32(), -1);
  Int low = lhs.toI32(), result = divideByConstant(lhs, rhs);
  if (!result.get())
    result = isa<arith::DivUIOp>(op) ? low / divisor : low % divisor;
  else if (isa<arith::RemUIOp>(op))
    result = low - result * divisor;
  return result.cast(lhs.getType(), /*isSigned=*/false);
}

static Value narrowComparison(ImplicitLocOpBuilder &b, arith::CmpIOp op) {
  using P = arith::CmpIPredicate;
  Int lhs(b, op.getLhs()), rhs(b, op.getRhs());
  P predicate = op.getPredicate();
  if (rhs.getConstant() == 0 && (predicate == P::slt || predicate == P::sge))
    return getHighWord(b, lhs).compare(predicate, 0);
  if (predicate != P::ult || !getFacts(rhs).isWithin(0, INT32_MAX))
    return nullptr;
  Int isSmall = getHighWord(b, lhs).eq(0);
  return isSmall & lhs.toI32().isBelow(rhs.toI32());
}

static Value narrow(ImplicitLocOpBuilder &b, Operation *op) {
  using namespace arith;
  if (isa<MinSIOp>(op))
    for (unsigned i : {0, 1})
      if (Value clamp =
              narrowClamp(b, op->getOperand(i), op->getOperand(1 - i)))
        return clamp;
  // This is how an unsigned loop's bound is made signed.
  if (auto min = dyn_cast<MinUIOp>(op);
      min && getConstantIntValue(min.getRhs()) == INT64_MAX)
    return (getHighWord(b, Int(b, min.getLhs())) < 0)
        .select(min.getRhs(), min.getLhs());
  // Only a divisor of -1 could make a quotient too large.
  bool isSafeDivision = isa<DivSIOp, RemSIOp, CeilDivSIOp, FloorDivSIOp>(op) &&
                        getFacts(op->getOperand(1)).min > 0;
  if ((isSafeDivision || isa<CmpIOp, MinSIOp, MaxSIOp, MinUIOp, MaxUIOp>(op)) &&
      llvm::all_of(op->getOperands(), fitsI32))
    return applyToLowWords(b, op).cast(op->getResult(0).getType());
  return TypeSwitch<Operation *, Value>(op)
      .Case([&](CmpIOp op) { return narrowComparison(b, op); })
      .Case<DivUIOp, RemUIOp, DivSIOp, RemSIOp>(
          [&](Operation *op) { return narrowDivision(b, op); })
      .Default([](Operation *) { return nullptr; });
}

/// A count of trips is a minimum of minima. LLVM bounds an unsigned one by
/// either operand, and so learns that a loop's offsets do not wrap.
static void makeNestedMinimaUnsigned(Operation *root) {
  root->walk([](arith::MinSIOp op) {
    if (!op.getType().isInteger(32) ||
        llvm::none_of(op->getOperands(),
                      [](Value operand) {
                        return isa_and_present<arith::MinSIOp>(
                            skipCasts(operand).getDefiningOp());
                      }) ||
        getFacts(op.getLhs()).min < 0 || getFacts(op.getRhs()).min < 0)
      return;
    ImplicitLocOpBuilder b(op.getLoc(), op);
    op.replaceAllUsesWith(
        arith::MinUIOp::create(b, op.getLhs(), op.getRhs()).getResult());
    op.erase();
  });
}

void ptogpu::guardDivisors(Operation *root) {
  root->walk([](Operation *op) {
    if (!hidesDivisionByZero(op))
      return;
    ImplicitLocOpBuilder b(op->getLoc(), op);
    Int divisor(b, op->getOperand(1));
    // A quotient stays where its author put it, and shares its code with the
    // remainder.
    if (llvm::none_of(divisor.get().getUses(), [&](OpOperand &use) {
          return isa<arith::DivSIOp, arith::DivUIOp>(use.getOwner()) &&
                 use.getOperandNumber() == 1 &&
                 use.getOwner()->getBlock() == op->getBlock();
        }))
      op->setOperand(1, divisor.eq(0).select(1, divisor));
  });
}

void ptogpu::narrowIntegers(Operation *root) {
  SmallVector<Operation *> wide;
  root->walk([&](Operation *op) {
    Type type =
        op->getNumOperands() == 2 ? op->getOperand(0).getType() : Type();
    if (isa_and_present<arith::ArithDialect>(op->getDialect()) && type &&
        (type.isIndex() || type.isInteger(64)))
      wide.push_back(op);
  });
  // Users go first, while the facts about their operands are still plain.
  for (Operation *op : llvm::reverse(wide)) {
    ImplicitLocOpBuilder b(op->getLoc(), op);
    if (Value replacement = op->use_empty() ? nullptr : narrow(b, op)) {
      op->getResult(0).replaceAllUsesWith(replacement);
      op->erase();
    }
  }
  makeNestedMinimaUnsigned(root);
}

void ptogpu::expandRoundingDivisions(Operation *root) {
  using namespace arith;
  root->walk([](Operation *op) {
    APInt divisor;
    if (!isa<CeilDivUIOp, CeilDivSIOp, FloorDivSIOp>(op) ||
        !isTrackedInteger(op->getResult(0).getType()) ||
        !matchPattern(op->getOperand(1), m_ConstantInt(&divisor)) ||
        !divisor.isPowerOf2() || divisor.isNegative())
      return;
    ImplicitLocOpBuilder b(op->getLoc(), op);
    Int count(b, op->getOperand(0));
    int64_t mask = divisor.getSExtValue() - 1, shift = divisor.logBase2();
    Int quotient = isa<CeilDivUIOp>(op) ? count.apply<ShRUIOp>(shift)
                                        : count.apply<ShRSIOp>(shift);
    if (!isa<FloorDivSIOp>(op))
      quotient = quotient + ((count & mask) + mask).apply<ShRUIOp>(shift);
    op->getResult(0).replaceAllUsesWith(quotient);
    op->erase();
  });
}
