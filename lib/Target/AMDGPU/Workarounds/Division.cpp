//===- Division.cpp - Exact integer division ------------------------------===//
//
// LLVM narrows a division whose operands are known to be small, in two passes.
// Both divide 24-bit values in f32, which is not exact (201186, 202753,
// 209711), and narrow the result too, which is wrong for the least value over
// -1 (203436, 210348). So neither gets to see a division that it would expand.
//
// The method is Rodeheffer's, from "Software Integer Division" (2008). With N
// bits, take z at most 2^N / y. A Newton step leaves it so, and takes its error
// e below e^2 y / 2^N + 1. Once e is at most 2, the upper half of x z is at
// most 2 less than the quotient.
//
//===----------------------------------------------------------------------===//

#include "Workarounds.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/Analysis/UniformityAnalysis.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicsAMDGPU.h"
#include "llvm/Support/KnownBits.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

#include <cmath>

using namespace llvm;
using namespace mlir::pto::amdgpu;

namespace {
struct Division {
  Value *quotient, *remainder;
};

/// Emits divisions before one instruction.
class Divider {
public:
  Divider(Instruction *before, bool mayBranch)
      : builder(before), layout(before->getDataLayout()), mayBranch(mayBranch) {
  }

  /// The operands are integers of up to 64 bits, or vectors of them.
  Division divide(Value *x, Value *y, bool isSigned);

private:
  Division divideElements(Value *x, Value *y, bool isSigned);
  Division divideSigned(Value *x, Value *y);
  Division divideUnsigned(Value *x, Value *y);
  Division divideIn32Bits(Value *x, Value *y);
  Division divideByWidth(Value *x, Value *y);
  Division divideByReciprocal(Value *x, Value *y);
  Value *getReciprocal(Value *y);
  Value *multiplyHigh(Value *x, Value *y);

  IRBuilder<> builder;
  const DataLayout &layout;
  /// All lanes have the same operands, so a branch can skip work.
  bool mayBranch;
};
} // namespace

static unsigned getWidth(Value *value) {
  return value->getType()->getScalarSizeInBits();
}

/// Whether LLVM divides by `y` with a shift or a multiplication.
static bool isSimpleDivisor(Value *y) {
  auto *constant = dyn_cast<ConstantInt>(y);
  return constant && (getWidth(y) == 32 || (!constant->isNegative() &&
                                            constant->getValue().isPowerOf2()));
}

Value *Divider::multiplyHigh(Value *x, Value *y) {
  // Given a counter in 128 bits, strength reduction may repeat a division at
  // its start in that width, which is too late to be expanded.
  if (getWidth(x) == 64) {
    auto low = [&](Value *value) {
      return builder.CreateAnd(value, UINT32_MAX);
    };
    auto high = [&](Value *value) { return builder.CreateLShr(value, 32); };
    auto multiplyAdd = [&](Value *a, Value *b, Value *addend) {
      return builder.CreateAdd(builder.CreateMul(a, b), addend);
    };
    Value *x0 = low(x), *x1 = high(x), *y0 = low(y), *y1 = high(y);
    Value *first = multiplyAdd(x1, y0, high(builder.CreateMul(x0, y0)));
    Value *second = multiplyAdd(x0, y1, low(first));
    Value *sum = multiplyAdd(x1, y1, high(first));
    return builder.CreateAdd(sum, high(second));
  }
  Type *wide = x->getType()->getExtendedType();
  Value *left = builder.CreateZExt(x, wide);
  Value *product = builder.CreateMul(left, builder.CreateZExt(y, wide));
  return builder.CreateTrunc(builder.CreateLShr(product, getWidth(x)),
                             x->getType());
}

/// Returns at most 2^N / y, and at most 2 less.
Value *Divider::getReciprocal(Value *y) {
  Type *type = y->getType(), *f32 = builder.getFloatTy();
  if (auto *constant = dyn_cast<ConstantInt>(y);
      constant && !constant->isZero())
    return builder.getInt(
        APInt::getAllOnes(getWidth(y)).udiv(constant->getValue()));

  // The three roundings err by 2^-22 at most, so this stays below.
  Value *scale = ConstantFP::get(f32, std::ldexp(1 - 0x1p-20, getWidth(y)));
  Value *inverse = builder.CreateUnaryIntrinsic(Intrinsic::amdgcn_rcp,
                                                builder.CreateUIToFP(y, f32));
  Value *z = builder.CreateFPToUI(builder.CreateFMul(inverse, scale), type);
  Value *negated = builder.CreateNeg(y);
  for (unsigned exactBits = 19; exactBits < getWidth(y); exactBits *= 2)
    z = builder.CreateAdd(z, multiplyHigh(z, builder.CreateMul(negated, z)));
  return z;
}

Division Divider::divideByReciprocal(Value *x, Value *y) {
  Value *quotient = multiplyHigh(x, getReciprocal(y));
  Value *remainder = builder.CreateSub(x, builder.CreateMul(quotient, y));
  for (int correction = 0; correction < 2; ++correction) {
    Value *isShort = builder.CreateICmpUGE(remainder, y);
    Value *next =
        builder.CreateAdd(quotient, ConstantInt::get(x->getType(), 1));
    quotient = builder.CreateSelect(isShort, next, quotient);
    remainder = builder.CreateSelect(isShort, builder.CreateSub(remainder, y),
                                     remainder);
  }
  return {quotient, remainder};
}

Division Divider::divideIn32Bits(Value *x, Value *y) {
  Type *wide = x->getType();
  x = builder.CreateTrunc(x, builder.getInt32Ty());
  y = builder.CreateTrunc(y, builder.getInt32Ty());
  auto [quotient, remainder] = divideUnsigned(x, y);
  return {builder.CreateZExt(quotient, wide),
          builder.CreateZExt(remainder, wide)};
}

/// Indices are 64 bits wide and nearly always small, and small is much quicker.
Division Divider::divideByWidth(Value *x, Value *y) {
  BasicBlock::iterator rest = builder.GetInsertPoint();
  Value *isSmall =
      builder.CreateIsNull(builder.CreateLShr(builder.CreateOr(x, y), 32));
  Instruction *smallEnd, *largeEnd;
  SplitBlockAndInsertIfThenElse(isSmall, rest, &smallEnd, &largeEnd);
  builder.SetInsertPoint(smallEnd);
  Division small = divideIn32Bits(x, y);
  builder.SetInsertPoint(largeEnd);
  Division large = divideByReciprocal(x, y);

  builder.SetInsertPoint(&*rest);
  auto join = [&](Value *Division::*part) {
    PHINode *phi = builder.CreatePHI(x->getType(), 2);
    phi->addIncoming(small.*part, smallEnd->getParent());
    phi->addIncoming(large.*part, largeEnd->getParent());
    return phi;
  };
  return {join(&Division::quotient), join(&Division::remainder)};
}

Division Divider::divideUnsigned(Value *x, Value *y) {
  if (isSimpleDivisor(y))
    return {builder.CreateUDiv(x, y), builder.CreateURem(x, y)};
  if (getWidth(x) == 32)
    return divideByReciprocal(x, y);
  KnownBits known = computeKnownBits(x, layout) | computeKnownBits(y, layout);
  if (known.countMaxActiveBits() <= 32)
    return divideIn32Bits(x, y);
  return mayBranch ? divideByWidth(x, y) : divideByReciprocal(x, y);
}

Division Divider::divideSigned(Value *x, Value *y) {
  if (isSimpleDivisor(y))
    return {builder.CreateSDiv(x, y), builder.CreateSRem(x, y)};
  auto getSign = [&](Value *value) -> Value * {
    if (computeKnownBits(value, layout).isNonNegative())
      return Constant::getNullValue(value->getType());
    return builder.CreateAShr(value, getWidth(value) - 1);
  };
  auto applySign = [&](Value *value, Value *sign) {
    auto *constant = dyn_cast<Constant>(sign);
    return constant && constant->isNullValue()
               ? value
               : builder.CreateSub(builder.CreateXor(value, sign), sign);
  };
  // A magnitude of at most 2^31 fits the narrow unsigned division.
  bool isNarrow = getWidth(x) == 64 &&
                  ComputeMaxSignificantBits(x, layout) <= 32 &&
                  ComputeMaxSignificantBits(y, layout) <= 32;
  Value *xSign = getSign(x), *ySign = getSign(y);
  x = applySign(x, xSign);
  y = applySign(y, ySign);
  auto [quotient, remainder] =
      isNarrow ? divideIn32Bits(x, y) : divideUnsigned(x, y);
  return {applySign(quotient, builder.CreateXor(xSign, ySign)),
          applySign(remainder, xSign)};
}

Division Divider::divideElements(Value *x, Value *y, bool isSigned) {
  auto *type = cast<FixedVectorType>(x->getType());
  Division all = {PoisonValue::get(type), PoisonValue::get(type)};
  for (unsigned i = 0; i < type->getNumElements(); ++i) {
    Value *left = builder.CreateExtractElement(x, i);
    Division one = divide(left, builder.CreateExtractElement(y, i), isSigned);
    all = {builder.CreateInsertElement(all.quotient, one.quotient, i),
           builder.CreateInsertElement(all.remainder, one.remainder, i)};
  }
  return all;
}

Division Divider::divide(Value *x, Value *y, bool isSigned) {
  Type *type = x->getType();
  if (type->isVectorTy())
    return divideElements(x, y, isSigned);
  Type *word = builder.getIntNTy(getWidth(x) <= 32 ? 32 : 64);
  x = builder.CreateIntCast(x, word, isSigned);
  y = builder.CreateIntCast(y, word, isSigned);
  auto [quotient, remainder] =
      isSigned ? divideSigned(x, y) : divideUnsigned(x, y);
  return {builder.CreateTrunc(quotient, type),
          builder.CreateTrunc(remainder, type)};
}

static bool needsExpansion(Instruction &op) {
  // LLVM divides wider types bit by bit.
  if (!op.isIntDivRem() || getWidth(&op) > 64)
    return false;
  Value *y = op.getOperand(1);
  if (y->getType()->isVectorTy())
    y = isa<Constant>(y) ? cast<Constant>(y)->getSplatValue() : nullptr;
  return !y || !isSimpleDivisor(y);
}

static bool isSignedDivision(const Instruction &op) {
  return is_contained({Instruction::SDiv, Instruction::SRem}, op.getOpcode());
}

PreservedAnalyses ExpandDivisionPass::run(Function &function,
                                          FunctionAnalysisManager &analyses) {
  // A quotient and its remainder in one block share their code.
  struct Group {
    SmallVector<Instruction *, 2> ops;
    bool mayBranch = false;
  };
  using Key = std::tuple<BasicBlock *, llvm::Value *, llvm::Value *, unsigned>;
  MapVector<Key, Group> groups;
  for (Instruction &op : instructions(function)) {
    if (!needsExpansion(op))
      continue;
    Group &group = groups[{op.getParent(), op.getOperand(0), op.getOperand(1),
                           isSignedDivision(op)}];
    group.ops.push_back(&op);
    group.mayBranch =
        getWidth(&op) > 32 &&
        analyses.getResult<UniformityInfoAnalysis>(function).isUniform(&op);
  }

  // From the end, since more is known of a division than of its expansion.
  for (Group &group : reverse(make_second_range(groups))) {
    Instruction *first = group.ops.front();
    auto [quotient, remainder] =
        Divider(first, group.mayBranch)
            .divide(first->getOperand(0), first->getOperand(1),
                    isSignedDivision(*first));
    for (Instruction *op : group.ops) {
      bool isQuotient =
          is_contained({Instruction::SDiv, Instruction::UDiv}, op->getOpcode());
      op->replaceAllUsesWith(isQuotient ? quotient : remainder);
      op->eraseFromParent();
    }
  }
  return groups.empty() ? PreservedAnalyses::all() : PreservedAnalyses::none();
}
