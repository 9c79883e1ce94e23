//===- Optimize.cpp - The LLVM IR pipeline --------------------------------===//

#include "Optimize.h"

#include "Hiding.h"
#include "LongKernels.h"
#include "Workarounds/Workarounds.h"

#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/InstructionSimplify.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicsAMDGPU.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/Transforms/Utils/LoopRotationUtils.h"

using namespace llvm;
using mlir::pto::amdgpu::kInSgprs;

namespace {
/// `loop-rotate` without its upkeep of scalar evolution. Nothing here asks for
/// that, and it walks a whole nest again for each loop in it.
struct RotateLoopsPass : PassInfoMixin<RotateLoopsPass> {
  PreservedAnalyses run(Function &function, FunctionAnalysisManager &analyses) {
    constexpr unsigned kMaxHeaderSize = 16;
    auto &loops = analyses.getResult<LoopAnalysis>(function);
    auto &costs = analyses.getResult<TargetIRAnalysis>(function);
    auto &assumptions = analyses.getResult<AssumptionAnalysis>(function);
    auto &dominators = analyses.getResult<DominatorTreeAnalysis>(function);
    SimplifyQuery query(function.getDataLayout(), &dominators, &assumptions);
    SmallVector<Loop *, 4> outerFirst =
        loops.getLoopsInReverseSiblingPreorder();
    for (Loop *loop : reverse(outerFirst))
      LoopRotation(loop, &loops, &costs, &assumptions, &dominators,
                   /*SE=*/nullptr, /*MSSAU=*/nullptr, query,
                   /*RotationOnly=*/false, kMaxHeaderSize,
                   /*IsUtilMode=*/false);
    return PreservedAnalyses::none();
  }
};

/// Instruction selection sees one block at a time. So it can put a constant in
/// a buffer access's immediate offset only if the addition is in that block.
struct SinkOffsetsPass : PassInfoMixin<SinkOffsetsPass> {
  PreservedAnalyses run(Function &function, FunctionAnalysisManager &analyses) {
    using namespace PatternMatch;
    auto &loops = analyses.getResult<LoopAnalysis>(function);
    for (Instruction &access : instructions(function)) {
      bool isStore =
          match(&access, m_Intrinsic<Intrinsic::amdgcn_raw_ptr_buffer_store>());
      if (!isStore &&
          !match(&access, m_Intrinsic<Intrinsic::amdgcn_raw_ptr_buffer_load>()))
        continue;
      Use &offset = access.getOperandUse(isStore ? 2 : 1);
      auto *sum = dyn_cast<Instruction>(offset.get());
      const APInt *constant = nullptr;
      if (!sum || sum->getParent() == access.getParent() ||
          !match(sum, m_Add(m_Value(), m_APInt(constant))))
        continue;
      // What exceeds the immediate still takes an instruction.
      constexpr uint64_t kMaxImmediate = 4095;
      if (constant->ugt(kMaxImmediate) &&
          loops.getLoopFor(sum->getParent()) !=
              loops.getLoopFor(access.getParent()))
        continue;
      Instruction *copy = sum->clone();
      copy->insertBefore(access.getIterator());
      offset.set(copy);
    }
    return PreservedAnalyses::none();
  }
};

/// A rare path hides the arguments that it uses, so as to share nothing with
/// the usual one. If it loads them anew, they need no registers until then.
struct ReloadArgumentsPass : PassInfoMixin<ReloadArgumentsPass> {
  PreservedAnalyses run(Function &function, FunctionAnalysisManager &) {
    if (function.getCallingConv() != CallingConv::AMDGPU_KERNEL ||
        any_of(function.args(),
               [](Argument &argument) { return argument.hasByRefAttr(); }))
      return PreservedAnalyses::all();
    const DataLayout &layout = function.getDataLayout();
    SmallVector<uint64_t> offsets;
    uint64_t end = 0;
    for (Argument &argument : function.args()) {
      offsets.push_back(
          alignTo(end, layout.getABITypeAlign(argument.getType())));
      end = offsets.back() + layout.getTypeAllocSize(argument.getType());
    }
    for (BasicBlock &block : function) {
      // Those of a block load together, and so take one latency.
      Instruction *segment = nullptr;
      for (Instruction &op : make_early_inc_range(block)) {
        Argument *argument = getHiddenArgument(op);
        if (!argument)
          continue;
        if (!segment)
          segment = hideSegment(op);
        IRBuilder<> b(segment->getNextNode());
        op.replaceAllUsesWith(
            b.CreateLoad(argument->getType(),
                         b.CreateConstGEP1_64(b.getInt8Ty(), segment,
                                              offsets[argument->getArgNo()])));
        op.eraseFromParent();
      }
    }
    return PreservedAnalyses::none();
  }

private:
  static Argument *getHiddenArgument(Instruction &op) {
    auto *call = dyn_cast<CallInst>(&op);
    auto *hiding =
        call ? dyn_cast<InlineAsm>(call->getCalledOperand()) : nullptr;
    return hiding && hiding->getAsmString().empty() &&
                   hiding->getConstraintString() == kInSgprs
               ? dyn_cast<Argument>(call->getArgOperand(0))
               : nullptr;
  }

  /// The address of the arguments, with no loads in common with earlier ones.
  static Instruction *hideSegment(Instruction &before) {
    IRBuilder<> b(&before);
    Value *segment =
        b.CreateIntrinsic(Intrinsic::amdgcn_kernarg_segment_ptr, {});
    Type *pointer = segment->getType();
    return b.CreateCall(
        InlineAsm::get(FunctionType::get(pointer, pointer, /*isVarArg=*/false),
                       "", kInSgprs, /*hasSideEffects=*/true),
        segment);
  }
};
} // namespace

/// The lowering has already unrolled, vectorized and scheduled, so O3 would
/// spend its time on nothing, or on undoing that. Even hoisting is left out: it
/// would take the code for edges out of its branches.
static ModulePassManager buildPipeline(PassBuilder &builder) {
  FunctionPassManager passes;
  passes.addPass(ReloadArgumentsPass());
  cantFail(builder.parsePassPipeline(
      passes, "lower-expect,early-cse,simplifycfg,loop-simplify,lcssa"));
  passes.addPass(RotateLoopsPass());
  cantFail(builder.parsePassPipeline(passes, "early-cse,simplifycfg"));
  passes.addPass(mlir::pto::amdgpu::ExpandDivisionPass());
  passes.addPass(mlir::pto::amdgpu::HideZeroMinuendsPass());
  cantFail(builder.parsePassPipeline(passes, "early-cse"));
  passes.addPass(SinkOffsetsPass());
  cantFail(builder.parsePassPipeline(passes, "adce"));
  passes.addPass(mlir::pto::amdgpu::CutPhiChainsPass());
  passes.addPass(mlir::pto::amdgpu::SplitLongBlocksPass());

  ModulePassManager pipeline;
  pipeline.addPass(createModuleToFunctionPassAdaptor(std::move(passes)));
  // This finds the implicit arguments and the AGPRs that a kernel does without.
  cantFail(builder.parsePassPipeline(pipeline, "amdgpu-attributor"));
  return pipeline;
}

void mlir::pto::amdgpu::optimize(Module &module, TargetMachine &machine) {
  LoopAnalysisManager loops;
  FunctionAnalysisManager functions;
  CGSCCAnalysisManager callGraph;
  llvm::ModuleAnalysisManager modules;

  PassBuilder builder(&machine);
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(callGraph);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, callGraph, modules);
  buildPipeline(builder).run(module, modules);
}
