//===- SimplifyIntegers.cpp - Fold what the facts about integers decide ---===//

#include "Dialect/PTOGPU/Transforms/Transforms.h"

#include "Dialect/PTOGPU/Analysis/LinearForm.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/PatternMatch.h"

using namespace mlir;
using namespace mlir::ptogpu;
using arith::CmpIPredicate;

template <typename OpT>
static LogicalResult foldKnownResult(OpT op, PatternRewriter &rewriter) {
  Facts facts = getFacts(op.getResult());
  if (!facts.isConstant())
    return failure();
  ImplicitLocOpBuilder b(op.getLoc(), rewriter);
  rewriter.replaceOp(op, createInteger(b, op.getType(), facts.min));
  return success();
}

/// Replaces `op` by the operand that `Predicate` holds for against the other.
template <typename OpT, CmpIPredicate Predicate>
static LogicalResult foldKnownChoice(OpT op, PatternRewriter &rewriter) {
  for (unsigned i : {0, 1}) {
    if (decide(Predicate, op->getOperand(i), op->getOperand(1 - i)) == true) {
      rewriter.replaceOp(op, op->getOperand(i));
      return success();
    }
  }
  return failure();
}

/// Whether `chain`, a minimum of minima, is known to be at most `limit`.
static bool isAtMost(Value chain, Value limit, unsigned depth) {
  if (chain == limit)
    return true;
  auto min = chain.getDefiningOp<arith::MinSIOp>();
  if (min && depth != 0)
    return isAtMost(min.getRhs(), limit, 0) ||
           isAtMost(min.getLhs(), limit, depth - 1);
  // No difference of such numbers wraps around.
  int64_t bound = llvm::maxIntN(getIntegerWidth(limit.getType()) - 1) + 1;
  return getDifference(limit, chain).value_or(-1) >= 0 &&
         getFacts(chain).isWithin(-bound + 1, bound - 1) &&
         getFacts(limit).isWithin(-bound + 1, bound - 1);
}

/// Each copy of a loop limits its trips, and most do so as another has.
static LogicalResult dropRepeatedLimit(arith::MinSIOp op,
                                       PatternRewriter &rewriter) {
  constexpr unsigned kMaxDepth = 16;
  if (!isTrackedInteger(op.getType()) || op.getType().isInteger(1) ||
      !isAtMost(op.getLhs(), op.getRhs(), kMaxDepth))
    return failure();
  rewriter.replaceOp(op, op.getLhs());
  return success();
}

static LogicalResult foldKnownTrip(HasTripOp op, PatternRewriter &rewriter) {
  std::optional<bool> holds = decide(op);
  if (!holds)
    return failure();
  rewriter.replaceOpWithNewOp<arith::ConstantOp>(op,
                                                 rewriter.getBoolAttr(*holds));
  return success();
}

namespace {
/// A cast between scalar integer types.
struct Cast {
  static std::optional<Cast> of(Value result) {
    using namespace arith;
    Operation *op = result.getDefiningOp();
    if (!isa_and_present<IndexCastOp, IndexCastUIOp, ExtSIOp, ExtUIOp,
                         TruncIOp>(op) ||
        !isTrackedInteger(result.getType()) ||
        !isTrackedInteger(op->getOperand(0).getType()))
      return std::nullopt;
    return Cast{op->getOperand(0), getIntegerWidth(op->getOperand(0).getType()),
                getIntegerWidth(result.getType()),
                !isa<IndexCastUIOp, ExtUIOp>(op)};
  }

  /// Whether it narrows a number that the result still is, read in that way.
  bool narrowsWithoutLoss(bool asSigned) const {
    if (to >= from)
      return false;
    return asSigned
               ? getFacts(source).isWithin(llvm::minIntN(to), llvm::maxIntN(to))
               : getFacts(source).isWithin(0, llvm::maxUIntN(to));
  }

  Value source;
  unsigned from, to;
  bool isSigned;
};
} // namespace

/// Two casts are one, unless the first loses bits that the second restores.
template <typename OpT>
static LogicalResult joinCasts(OpT op, PatternRewriter &rewriter) {
  std::optional<Cast> outer = Cast::of(op), inner = Cast::of(op.getIn());
  if (!outer || !inner)
    return failure();
  bool extendsAgain = outer->to > outer->from;
  bool isSigned = inner->to > inner->from ? inner->isSigned : outer->isSigned;
  if (extendsAgain &&
      (inner->to < inner->from ? !inner->narrowsWithoutLoss(outer->isSigned)
                               : isSigned && !outer->isSigned))
    return failure();
  ImplicitLocOpBuilder b(op.getLoc(), rewriter);
  rewriter.replaceOp(op,
                     Int(b, inner->source).cast(op.getType(), isSigned).get());
  return success();
}

/// Tests a widened loop counter itself, and not its low bits.
static LogicalResult widenEquality(arith::CmpIOp op,
                                   PatternRewriter &rewriter) {
  std::optional<Cast> lhs = Cast::of(op.getLhs());
  if (op.getPredicate() > CmpIPredicate::ne || !lhs ||
      !getConstantIntValue(op.getRhs()) ||
      !lhs->narrowsWithoutLoss(/*asSigned=*/false))
    return failure();
  ImplicitLocOpBuilder b(op.getLoc(), rewriter);
  rewriter.replaceOpWithNewOp<arith::CmpIOp>(
      op, op.getPredicate(), lhs->source,
      Int(b, op.getRhs()).cast(lhs->source.getType(), /*isSigned=*/false));
  return success();
}

static LogicalResult foldSmallRemainder(arith::RemUIOp op,
                                        PatternRewriter &rewriter) {
  if (decide(CmpIPredicate::ult, op.getLhs(), op.getRhs()) != true)
    return failure();
  rewriter.replaceOp(op, op.getLhs());
  return success();
}

/// The same, where the remainder is taken with a mask.
static LogicalResult foldSmallMask(arith::AndIOp op,
                                   PatternRewriter &rewriter) {
  int64_t mask = getConstantIntValue(op.getRhs()).value_or(0);
  if (mask <= 0 || !llvm::isMask_64(mask) || !isTrackedInteger(op.getType()) ||
      !getFacts(op.getLhs()).isWithin(0, mask))
    return failure();
  rewriter.replaceOp(op, op.getLhs());
  return success();
}

/// With operands that are not negative, signed and unsigned ops agree. One
/// spelling is enough for the analyses, and unsigned division is cheaper.
template <typename FromOp, typename ToOp>
static LogicalResult respell(FromOp op, PatternRewriter &rewriter) {
  if (getFacts(op.getLhs()).min < 0 || getFacts(op.getRhs()).min < 0)
    return failure();
  rewriter.replaceOpWithNewOp<ToOp>(op, op.getLhs(), op.getRhs());
  return success();
}

static LogicalResult formMinMax(arith::SelectOp op, PatternRewriter &rewriter) {
  std::optional<Extremum> extremum = Extremum::match(op);
  if (!extremum)
    return failure();
  ImplicitLocOpBuilder b(op.getLoc(), rewriter);
  auto [lhs, rhs, isMinimum, isSigned] = *extremum;
  Int first(b, lhs);
  Int result = isMinimum ? (isSigned ? first.apply<arith::MinSIOp>(rhs)
                                     : first.apply<arith::MinUIOp>(rhs))
                         : (isSigned ? first.apply<arith::MaxSIOp>(rhs)
                                     : first.apply<arith::MaxUIOp>(rhs));
  rewriter.replaceOp(op, result.get());
  return success();
}

/// (d * q + r) / d is q + r / d. This recovers trip numbers from offsets.
static LogicalResult distributeDivision(arith::DivUIOp op,
                                        PatternRewriter &rewriter) {
  int64_t divisor = getConstantIntValue(op.getRhs()).value_or(0);
  if (!op.getType().isIndex() || divisor <= 1)
    return failure();
  LinearForm form = LinearForm::of(op.getLhs());
  bool hasQuotient = form.constant >= divisor;
  uint64_t most = form.constant;
  for (auto [term, coefficient] : form.terms) {
    Facts facts = getFacts(term);
    if (coefficient < 0 || facts.min < 0 || !isTrackedInteger(term.getType()))
      return failure();
    hasQuotient |= coefficient % divisor == 0;
    most = llvm::SaturatingMultiplyAdd<uint64_t>(facts.max, coefficient, most);
  }
  // A sum that wraps around is another number than its terms say.
  if (form.constant < 0 || !hasQuotient || most == UINT64_MAX)
    return failure();

  ImplicitLocOpBuilder b(op.getLoc(), rewriter);
  Int quotient = Int::index(b, form.constant / divisor);
  Int rest = Int::index(b, form.constant % divisor);
  for (auto [term, coefficient] : form.terms) {
    Int value = Int(b, term).toIndex();
    if (coefficient % divisor == 0)
      quotient = value * (coefficient / divisor) + quotient;
    else
      rest = value * coefficient + rest;
  }
  rewriter.replaceOp(op,
                     (rest.apply<arith::DivUIOp>(divisor) + quotient).get());
  return success();
}

void ptogpu::populateIntegerPatterns(RewritePatternSet &patterns) {
  using namespace arith;
  patterns.add(foldKnownResult<CmpIOp>)
      .add(foldKnownResult<RemUIOp>)
      .add(foldKnownResult<DivUIOp>)
      .add(foldKnownResult<AndIOp>)
      .add(foldKnownResult<ShRUIOp>)
      .add(foldKnownResult<SlotOp>)
      .add(foldKnownTrip)
      .add(joinCasts<IndexCastOp>)
      .add(joinCasts<IndexCastUIOp>)
      .add(joinCasts<ExtSIOp>)
      .add(joinCasts<ExtUIOp>)
      .add(joinCasts<TruncIOp>)
      .add(widenEquality)
      .add(foldKnownChoice<MinSIOp, CmpIPredicate::sle>)
      .add(foldKnownChoice<MaxSIOp, CmpIPredicate::sge>)
      .add(dropRepeatedLimit)
      .add(foldSmallRemainder)
      .add(foldSmallMask)
      .add(respell<DivSIOp, DivUIOp>)
      .add(respell<FloorDivSIOp, DivUIOp>)
      .add(respell<CeilDivSIOp, CeilDivUIOp>)
      .add(respell<RemSIOp, RemUIOp>)
      .add(respell<MinUIOp, MinSIOp>)
      .add(respell<MaxUIOp, MaxSIOp>)
      .add(formMinMax)
      .add(distributeDivision);
}
