//===- Workarounds.h - Keeps LLVM's bugs out of kernels ---------*- C++ -*-===//
//
// Everything in this folder is there for a bug in LLVM 22 or in a chip. Numbers
// are those of pull requests to llvm/llvm-project. For each bug, a test in
// test/Target/LLVMBugs shows that `llc` still has it: when one fails after an
// upgrade, its workaround can go.
//
//===----------------------------------------------------------------------===//

#ifndef PTO_LIB_TARGET_AMDGPU_WORKAROUNDS_WORKAROUNDS_H
#define PTO_LIB_TARGET_AMDGPU_WORKAROUNDS_WORKAROUNDS_H

#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/PassManager.h"

namespace llvm {
class MachineFunction;
class TargetMachine;
} // namespace llvm

namespace mlir::pto::amdgpu {

//===----------------------------------------------------------------------===//
// Before the back end
//===----------------------------------------------------------------------===//

/// Turns off the instructions and the DAG combines that give wrong values.
/// The second is a change to `machine`, and to no other in the process.
void restrictSelection(llvm::Function &function, llvm::TargetMachine &machine);

/// Leaves only the integer divisions that LLVM turns into a multiplication or a
/// shift.
struct ExpandDivisionPass : llvm::PassInfoMixin<ExpandDivisionPass> {
  llvm::PreservedAnalyses run(llvm::Function &function,
                              llvm::FunctionAnalysisManager &analyses);
};

/// Keeps `0.0 - x` from being selected as `-x`.
struct HideZeroMinuendsPass : llvm::PassInfoMixin<HideZeroMinuendsPass> {
  llvm::PreservedAnalyses run(llvm::Function &function,
                              llvm::FunctionAnalysisManager &analyses);
};

//===----------------------------------------------------------------------===//
// Within the back end
//===----------------------------------------------------------------------===//

/// Runs the functions below among the back end's passes, as those are added.
class PatchedPassManager : public llvm::legacy::PassManager {
public:
  void add(llvm::Pass *pass) override;
};

// Each returns whether it changed the function.

/// Computes the halves of each 48-bit product of 24-bit factors apart.
bool splitWideMul24(llvm::Function &function);

/// Takes the clobber off inline assembly that does nothing but clobber memory.
bool removeMemoryClobbers(llvm::Function &function);

/// Lets inline assembly without registers read and write memory again.
bool restoreMemoryClobbers(llvm::MachineFunction &function);

/// Moves each `s_lshlN_add_u32` of what vector registers hold to the vector
/// unit.
bool keepShiftedSumsInLanes(llvm::MachineFunction &function);

/// Moves what inline assembly wants in scalar registers there.
bool legalizeScalarAsmOperands(llvm::MachineFunction &function);

/// Replaces `x | -1` by -1, and a wide `or` that joins two words by their pair.
bool foldOrs(llvm::MachineFunction &function);

/// Has each comparison of a masked bit but the first in its block read a copy.
bool separateBitTests(llvm::MachineFunction &function);

/// Computes SCC anew after each `s_and_b64` that may be removed as needless.
bool recomputeSccOfMasks(llvm::MachineFunction &function);

/// Rewrites the form of packed f32 arithmetic that gfx950 can get wrong.
bool commutePackedF32(llvm::MachineFunction &function);

/// Adds the wait states that LLVM's own pass has left out.
bool completeWaitStates(llvm::MachineFunction &function);

} // namespace mlir::pto::amdgpu

#endif // PTO_LIB_TARGET_AMDGPU_WORKAROUNDS_WORKAROUNDS_H
