//===- LongKernels.cpp - Keeps the back end's time linear -----------------===//

#include "LongKernels.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace llvm;
using namespace mlir::pto::amdgpu;

/// A zero that the back end cannot see through.
static Value *createHiddenZero(IRBuilder<> &builder) {
  return builder.CreateCall(
      InlineAsm::get(FunctionType::get(builder.getInt32Ty(), false),
                     "s_mov_b32 $0, 0", "=s", /*hasSideEffects=*/true));
}

//===----------------------------------------------------------------------===//
// Chains of phis
//===----------------------------------------------------------------------===//

/// A kernel in which no value passes through more phis than this is left alone.
static constexpr unsigned kHarmlessChain = 32;
/// In other kernels, the most phis that a value passes in the same registers.
static constexpr unsigned kMaxChain = 8;

/// The number of registers that `type` fills, if there are several, or else 0.
static unsigned getWideWords(Type *type) {
  unsigned bits = type->getPrimitiveSizeInBits().getFixedValue();
  return bits > 32 && bits % 32 == 0 && type->getScalarSizeInBits() >= 8
             ? bits / 32
             : 0;
}

/// A plain copy would be coalesced, so this one is a `xor`.
static Value *copyOpaquely(IRBuilder<> &builder, Value *value) {
  unsigned words = getWideWords(value->getType());
  Value *zeros = builder.CreateVectorSplat(words, createHiddenZero(builder));
  Value *bits = builder.CreateBitCast(value, zeros->getType());
  return builder.CreateBitCast(builder.CreateXor(bits, zeros),
                               value->getType());
}

static void cutAfter(PHINode *phi) {
  auto uses = to_vector(make_pointer_range(phi->uses()));
  IRBuilder<> builder(phi->getParent(),
                      phi->getParent()->getFirstInsertionPt());
  Value *copy = copyOpaquely(builder, phi);
  for (Use *use : uses)
    use->set(copy);
}

/// The copy for a loop's phi runs once, and not on every trip.
static void cutBefore(PHINode *phi, BasicBlock *preheader) {
  IRBuilder<> builder(preheader->getTerminator());
  phi->setIncomingValueForBlock(
      preheader,
      copyOpaquely(builder, phi->getIncomingValueForBlock(preheader)));
}

static SmallVector<PHINode *> findCuts(Function &function, unsigned maxChain) {
  SmallVector<PHINode *> cuts;
  // What is not yet listed, such as the value on a back edge, counts as 0.
  DenseMap<Value *, unsigned> chains;
  for (BasicBlock *block : ReversePostOrderTraversal<Function *>(&function)) {
    for (Instruction &instruction : *block) {
      unsigned chain = 0;
      for (Value *operand : instruction.operands())
        chain = std::max(chain, chains.lookup(operand));
      auto *phi = dyn_cast<PHINode>(&instruction);
      if (phi && getWideWords(phi->getType()) && ++chain > maxChain)
        cuts.push_back(phi);
      else if (chain)
        chains[&instruction] = chain;
    }
  }
  return cuts;
}

PreservedAnalyses CutPhiChainsPass::run(Function &function,
                                        FunctionAnalysisManager &analyses) {
  if (findCuts(function, kHarmlessChain).empty())
    return PreservedAnalyses::all();

  auto &dominators = analyses.getResult<DominatorTreeAnalysis>(function);
  auto &loops = analyses.getResult<LoopAnalysis>(function);
  for (PHINode *phi : findCuts(function, kMaxChain)) {
    BasicBlock *preheader = nullptr;
    if (loops.isLoopHeader(phi->getParent())) {
      Loop *loop = loops.getLoopFor(phi->getParent());
      preheader = loop->getLoopPreheader();
      if (!preheader)
        preheader =
            InsertPreheaderForLoop(loop, &dominators, &loops, /*MSSAU=*/nullptr,
                                   /*PreserveLCSSA=*/false);
    }
    if (preheader)
      cutBefore(phi, preheader);
    else
      cutAfter(phi);
  }
  return PreservedAnalyses::none();
}

//===----------------------------------------------------------------------===//
// Long blocks
//===----------------------------------------------------------------------===//

/// A block with no more memory accesses than this is left alone.
static constexpr size_t kHarmlessAccesses = 2048;
/// The accesses in each part of a longer one.
static constexpr size_t kAccessesPerPart = 256;

/// Blocks in a row would be merged again, so a branch that is never taken parts
/// them.
static void splitBefore(Instruction *instruction) {
  IRBuilder<> builder(instruction);
  Value *never = builder.CreateIsNotNull(createHiddenZero(builder));
  builder.SetInsertPoint(SplitBlockAndInsertIfThen(
      never, instruction->getIterator(), /*Unreachable=*/false));
  createHiddenZero(builder);
}

PreservedAnalyses SplitLongBlocksPass::run(Function &function,
                                           FunctionAnalysisManager &) {
  SmallVector<Instruction *> splits;
  for (BasicBlock &block : function) {
    auto accesses =
        filter_to_vector(make_pointer_range(block),
                         std::mem_fn(&Instruction::mayReadOrWriteMemory));
    if (accesses.size() > kHarmlessAccesses)
      for (size_t i = kAccessesPerPart; i < accesses.size();
           i += kAccessesPerPart)
        splits.push_back(accesses[i]);
  }
  // From the end, each instruction moves only once.
  for (Instruction *instruction : reverse(splits))
    splitBefore(instruction);
  return splits.empty() ? PreservedAnalyses::all() : PreservedAnalyses::none();
}
