//===- PassManager.cpp - Where in the back end each workaround runs -------===//

#include "Workarounds.h"

#include "Target/AMDGPU/Accumulators.h"
#include "Target/AMDGPU/ArgumentLoads.h"
#include "Target/AMDGPU/RareBranches.h"
#include "Target/AMDGPU/SignedBytes.h"

#include "llvm/CodeGen/MachineFunctionPass.h"
#include "llvm/PassInfo.h"

using namespace llvm;
using namespace mlir::pto::amdgpu;

namespace {
/// A pass that calls `Run`, which changes no control flow.
template <bool (*Run)(Function &)>
struct IRWorkaround final : FunctionPass {
  IRWorkaround() : FunctionPass(id) {}
  StringRef getPassName() const override { return "PTO IR workaround"; }
  void getAnalysisUsage(AnalysisUsage &usage) const override {
    usage.setPreservesCFG();
  }
  bool runOnFunction(Function &function) override { return Run(function); }

  static inline char id;
};

template <bool (*Run)(MachineFunction &)>
struct MachineWorkaround final : MachineFunctionPass {
  MachineWorkaround() : MachineFunctionPass(id) {}
  StringRef getPassName() const override { return "PTO machine workaround"; }
  void getAnalysisUsage(AnalysisUsage &usage) const override {
    usage.setPreservesCFG();
    MachineFunctionPass::getAnalysisUsage(usage);
  }
  bool runOnMachineFunction(MachineFunction &function) override {
    return Run(function);
  }

  static inline char id;
};
} // namespace

void PatchedPassManager::add(llvm::Pass *pass) {
  const llvm::PassInfo *info = llvm::Pass::lookupPassInfo(pass->getPassID());
  StringRef name = info ? info->getPassArgument() : "";
  // Our line tables have no variables for this slow pass to track.
  if (name == "livedebugvalues") {
    delete pass;
    return;
  }
  if (name == "amdgpu-unify-divergent-exit-nodes")
    PassManager::add(new IRWorkaround<removeMemoryClobbers>);
  else if (name == "si-fix-sgpr-copies")
    PassManager::add(new MachineWorkaround<keepShiftedSumsInLanes>);
  else if (name == "si-fold-operands")
    PassManager::add(new MachineWorkaround<foldOrs>);
  else if (name == "peephole-opt")
    PassManager::add(new MachineWorkaround<separateBitTests>);
  else if (name == "early-machinelicm")
    PassManager::add(new MachineWorkaround<addProfile>);
  else if (name == "amdgpu-prepare-agpr-alloc")
    PassManager::add(new MachineWorkaround<selectSignedBytes>);
  else if (name == "detect-dead-lanes")
    PassManager::add(new MachineWorkaround<pinAccumulators>);
  else if (name == "amdgpu-mark-last-scratch-load")
    PassManager::add(new MachineWorkaround<moveSumsToSpareVgprs>);
  else if (name == "si-pre-emit-peephole")
    PassManager::add(new MachineWorkaround<recomputeSccOfMasks>);

  PassManager::add(pass);

  if (name == "amdgpu-codegenprepare") {
    PassManager::add(new IRWorkaround<splitWideMul24>);
  } else if (name == "finalize-isel") {
    PassManager::add(new MachineWorkaround<restoreMemoryClobbers>);
    PassManager::add(new MachineWorkaround<legalizeScalarAsmOperands>);
  } else if (name == "early-machinelicm") {
    PassManager::add(new MachineWorkaround<dropProfile>);
  } else if (name == "machine-sink") {
    PassManager::add(new MachineWorkaround<hoistArgumentLoads>);
  } else if (name == "post-RA-hazard-rec") {
    PassManager::add(new MachineWorkaround<commutePackedF32>);
    PassManager::add(new MachineWorkaround<completeWaitStates>);
  }
}
