//===- Optimize.cpp - The LLVM IR pipeline --------------------------------===//

#include "Optimize.h"

#include "llvm/Passes/PassBuilder.h"
#include "llvm/Target/TargetMachine.h"

/// The lowering has already unrolled, vectorized and scheduled, so O3 would
/// spend its time on nothing, or on undoing that. Even hoisting is left out: it
/// would take the code for edges out of its branches. The attributor finds the
/// implicit arguments and the AGPRs that a kernel does without.
static constexpr const char *kPipeline =
    "function(lower-expect,early-cse,simplifycfg,loop(loop-rotate),early-cse,"
    "simplifycfg,adce),amdgpu-attributor";

void mlir::pto::amdgpu::optimize(llvm::Module &module,
                                 llvm::TargetMachine &machine) {
  llvm::LoopAnalysisManager loops;
  llvm::FunctionAnalysisManager functions;
  llvm::CGSCCAnalysisManager callGraph;
  llvm::ModuleAnalysisManager modules;

  llvm::PassBuilder builder(&machine);
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(callGraph);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, callGraph, modules);

  llvm::ModulePassManager passes;
  cantFail(builder.parsePassPipeline(passes, kPipeline));
  passes.run(module, modules);
}
