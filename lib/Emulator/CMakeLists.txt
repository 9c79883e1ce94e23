pto_add_library(Emulator NO_MLIR
  CodeObject.cpp
  Launch.cpp
  LineTable.cpp
  Isa/ControlOps.cpp
  Isa/ConversionOps.cpp
  Isa/CrossLaneOps.cpp
  Isa/Decoder.cpp
  Isa/Disassembler.cpp
  Isa/FloatOps.cpp
  Isa/Instruction.cpp
  Isa/IntegerOps.cpp
  Isa/LdsOps.cpp
  Isa/MatrixOps.cpp
  Isa/MemoryOps.cpp
  Isa/ScalarMemoryOps.cpp
  Isa/ScalarOps.cpp
  Isa/Spacing.cpp
  Isa/Transfer.cpp
  Isa/VectorAlu.cpp
  Machine/AddressSpace.cpp
  Machine/Dispatch.cpp
  Machine/GlobalMemory.cpp
  Machine/Lds.cpp
  Machine/Scout.cpp
  Machine/WaitCounters.cpp
  Machine/WaitStates.cpp
  Machine/Wave.cpp
  Machine/Workgroup.cpp
  Prediction/Caches.cpp
  Prediction/ChipModel.cpp
  Prediction/Predict.cpp
  Prediction/Sampler.cpp
  Timing/ComputeUnit.cpp
  Timing/MemoryCost.cpp
  Timing/Recorder.cpp

  LINK
  PTODevice
  PTOSupport
)
target_include_directories(PTOEmulator PRIVATE .)

# The loops over lanes must vectorize in every build type, and must round as
# they are written. Only the MFMAs' products are exact, and may be fused.
target_compile_options(PTOEmulator PRIVATE -O2 -fno-math-errno -ffp-contract=off)
set_source_files_properties(Isa/MatrixOps.cpp PROPERTIES
  COMPILE_OPTIONS "-O3;-ffp-contract=fast")
