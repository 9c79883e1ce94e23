//===- MachineCode.h - Instructions by name ---------------------*- C++ -*-===//
//
// The back end's opcodes are not in LLVM's public headers, but their names are.
//
//===----------------------------------------------------------------------===//

#ifndef PTO_LIB_TARGET_AMDGPU_WORKAROUNDS_MACHINECODE_H
#define PTO_LIB_TARGET_AMDGPU_WORKAROUNDS_MACHINECODE_H

#include "llvm/CodeGen/MachineFunction.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"

namespace mlir::pto::amdgpu {

inline llvm::StringRef getOpcodeName(const llvm::MachineInstr &inst) {
  return inst.getMF()->getSubtarget().getInstrInfo()->getName(inst.getOpcode());
}

/// Searches all opcodes, so callers keep the result.
inline unsigned findOpcode(const llvm::TargetInstrInfo &info,
                           llvm::StringRef name) {
  for (unsigned opcode = 0; opcode < info.getNumOpcodes(); ++opcode)
    if (info.getName(opcode) == name)
      return opcode;
  llvm_unreachable("the back end has renamed an opcode");
}

} // namespace mlir::pto::amdgpu

#endif // PTO_LIB_TARGET_AMDGPU_WORKAROUNDS_MACHINECODE_H
