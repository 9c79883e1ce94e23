//===- RareBranches.h - Keep code in rare branches --------------*- C++ -*-===//
//
// The back end hoists what it can out of a loop, also from its rare branches.
// Those values then hold registers on every trip, and others are spilled. It
// heeds the weights of branches only in a function that has a profile, but that
// would also change the order of blocks. So a function has one just for that
// pass.
//
//===----------------------------------------------------------------------===//

#ifndef PTO_LIB_TARGET_AMDGPU_RAREBRANCHES_H
#define PTO_LIB_TARGET_AMDGPU_RAREBRANCHES_H

#include "llvm/CodeGen/MachineFunction.h"
#include "llvm/IR/Function.h"

namespace mlir::pto::amdgpu {

inline bool addProfile(llvm::MachineFunction &function) {
  function.getFunction().setEntryCount(1);
  return false;
}

inline bool dropProfile(llvm::MachineFunction &function) {
  function.getFunction().eraseMetadata(llvm::LLVMContext::MD_prof);
  return false;
}

} // namespace mlir::pto::amdgpu

#endif // PTO_LIB_TARGET_AMDGPU_RAREBRANCHES_H
