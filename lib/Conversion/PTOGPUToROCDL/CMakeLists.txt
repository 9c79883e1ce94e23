pto_add_library(GPUToROCDL
  Copy.cpp
  CrossLane.cpp
  Elementary.cpp
  Elementwise.cpp
  ExpandMath.cpp
  GlobalAccess.cpp
  HoldAcrossTrips.cpp
  IndexedAccess.cpp
  KernelsToLLVM.cpp
  LoopCounters.cpp
  Lowering.cpp
  Mma.cpp
  MxFormats.cpp
  NarrowFloats.cpp
  Registers.cpp
  ScalarPatterns.cpp
  ScheduleMfma.cpp
  SharedAccess.cpp

  DEPENDS PTOConversionPassIncGen
  LINK PTOGPUUtils
)
