pto_add_library(GPUToROCDL
  Atomic.cpp
  Copy.cpp
  CrossLane.cpp
  DeferLoads.cpp
  Elementary.cpp
  Elementwise.cpp
  ExpandMath.cpp
  GlobalAccess.cpp
  GlobalTile.cpp
  HoldAcrossTrips.cpp
  IndexedAccess.cpp
  KernelsToLLVM.cpp
  LoopCounters.cpp
  Lowering.cpp
  Mma.cpp
  MxFormats.cpp
  NarrowFloats.cpp
  Picks.cpp
  Registers.cpp
  ScalarPatterns.cpp
  ScheduleMfma.cpp
  SharedAccess.cpp

  DEPENDS PTOConversionPassIncGen
  LINK PTOGPUUtils
)
