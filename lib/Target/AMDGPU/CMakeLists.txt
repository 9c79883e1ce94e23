pto_add_library(AMDGPUChip Chip.cpp NO_MLIR)

pto_add_library(TargetAMDGPU
  Accumulators.cpp
  ArgumentLoads.cpp
  CodeGen.cpp
  LineScopes.cpp
  Link.cpp
  LongKernels.cpp
  Optimize.cpp
  SignedBytes.cpp
  SpareVgprs.cpp
  Workarounds/Division.cpp
  Workarounds/FoldOr.cpp
  Workarounds/Operands.cpp
  Workarounds/MemoryClobbers.cpp
  Workarounds/PassManager.cpp
  Workarounds/Selection.cpp
  Workarounds/ShiftedSums.cpp
  Workarounds/WaitStates.cpp

  LINK
  PTOAMDGPUChip
  PTOSupport
)
set_property(SOURCE Link.cpp
  PROPERTY COMPILE_DEFINITIONS PTO_LLVM_TOOLS_DIR="${LLVM_TOOLS_BINARY_DIR}")
