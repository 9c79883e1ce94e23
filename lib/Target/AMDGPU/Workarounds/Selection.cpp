//===- Selection.cpp - What instruction selection must not do -------------===//

#include "Workarounds.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/CodeGen/TargetLowering.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicsAMDGPU.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;
using namespace mlir::pto;

//===----------------------------------------------------------------------===//
// Features and combines
//===----------------------------------------------------------------------===//

static constexpr StringLiteral kFeaturesOff[] = {
    // The truth table is wrong where a term is used twice (198556, 212335).
    "-bitop3-insts",
    // A sum of byte products takes any op in its chain for an addition
    // (198412). Without these, no byte dot product is formed.
    "-dot1-insts",
    "-dot7-insts",
    // A product gets an addend of +0, and so loses the sign of a zero (180210,
    // 214544).
    "-fma-mix-insts",
};

/// The nodes that the target may not combine. Generic combines still apply.
static constexpr ISD::NodeType kCombinesOff[] = {
    // These form `v_perm_b32`, and take the bytes that a signed shift or
    // extension fills for zeros or for other bytes (198708).
    ISD::OR,
    ISD::FSHR,
    // These form the medians from which `v_ashr_pk_*` is selected, whose upper
    // half is then taken for zero. We found no report. Turning its feature off
    // would take all of gfx950's instructions with it.
    ISD::SMIN,
    ISD::SMAX,
    ISD::UMIN,
    ISD::UMAX,
    // `x != k ? y : k` gives x for a NaN, if the comparison is ordered
    // (213029).
    ISD::SELECT,
    // An addition is merged into one with carry, which changes the carry out
    // (204362).
    ISD::UADDO_CARRY,
    ISD::USUBO_CARRY,
};

namespace {
/// LLVM can set a combine's bit but not clear it, and its options are the
/// process's. An explicit instantiation may name a private member.
MutableArrayRef<unsigned char> getCombineBits(TargetLoweringBase &lowering);

template <auto Member>
struct CombineBitsAccess {
  friend MutableArrayRef<unsigned char>
  getCombineBits(TargetLoweringBase &lowering) {
    return lowering.*Member;
  }
};
template struct CombineBitsAccess<&TargetLoweringBase::TargetDAGCombineArray>;
} // namespace

void amdgpu::restrictSelection(Function &function, TargetMachine &machine) {
  function.addFnAttr("target-features", join(ArrayRef(kFeaturesOff), ","));

  auto &lowering = const_cast<TargetLowering &>(
      *machine.getSubtargetImpl(function)->getTargetLowering());
  for (ISD::NodeType node : kCombinesOff) {
    getCombineBits(lowering)[node / CHAR_BIT] &= ~(1 << node % CHAR_BIT);
    assert(!lowering.hasTargetDAGCombine(node) && "the bits have moved");
  }
}

//===----------------------------------------------------------------------===//
// Patterns that have no switch
//===----------------------------------------------------------------------===//

static bool hasPositiveZero(Value *value) {
  auto *constant = dyn_cast<Constant>(value);
  auto *vector = dyn_cast<FixedVectorType>(value->getType());
  if (!constant || !vector)
    return PatternMatch::match(value, PatternMatch::m_PosZeroFP());
  return any_of(seq(vector->getNumElements()), [&](unsigned i) {
    return hasPositiveZero(constant->getAggregateElement(i));
  });
}

// The subtraction becomes a `neg` modifier of its user, but 0 - 0 is +0 (m106
// in SemiAnalysisAI/FuzzX).
PreservedAnalyses amdgpu::HideZeroMinuendsPass::run(Function &function,
                                                    FunctionAnalysisManager &) {
  for (Instruction &op : instructions(function)) {
    if (op.getOpcode() != Instruction::FSub || op.hasNoSignedZeros() ||
        !hasPositiveZero(op.getOperand(0)))
      continue;
    op.setOperand(0, IRBuilder<>(&op).CreateArithmeticFence(op.getOperand(0),
                                                            op.getType()));
  }
  return PreservedAnalyses::allInSet<CFGAnalyses>();
}

static Value *multiplyByHalves(IntrinsicInst &product, Intrinsic::ID high) {
  IRBuilder<> builder(&product);
  Type *i32 = builder.getInt32Ty();
  Value *halves = PoisonValue::get(FixedVectorType::get(i32, 2));
  for (auto [index, id] :
       enumerate(std::array{product.getIntrinsicID(), high})) {
    Value *half = builder.CreateIntrinsic(
        i32, id, {product.getArgOperand(0), product.getArgOperand(1)});
    halves = builder.CreateInsertElement(halves, half, index);
  }
  return builder.CreateBitCast(halves, product.getType());
}

// The masks on the factors are dropped, since the instruction ignores their
// upper bits, and then a sum selects a full `v_mad_u64_u32` (198729).
bool amdgpu::splitWideMul24(Function &function) {
  bool changed = false;
  for (Instruction &op : make_early_inc_range(instructions(function))) {
    auto *product = dyn_cast<IntrinsicInst>(&op);
    if (!product || !product->getType()->isIntegerTy(64))
      continue;
    bool isSigned = product->getIntrinsicID() == Intrinsic::amdgcn_mul_i24;
    if (!isSigned && product->getIntrinsicID() != Intrinsic::amdgcn_mul_u24)
      continue;
    op.replaceAllUsesWith(
        multiplyByHalves(*product, isSigned ? Intrinsic::amdgcn_mulhi_i24
                                            : Intrinsic::amdgcn_mulhi_u24));
    op.eraseFromParent();
    changed = true;
  }
  return changed;
}
