pto_add_library(GPUToROCDL
  Atomic.cpp
  CarryEdgeMasks.cpp
  CarryRemainders.cpp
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
  IssueCosts.cpp
  KernelsToLLVM.cpp
  LoopCounters.cpp
  Lowering.cpp
  Mma.cpp
  MxFormats.cpp
  NarrowFloats.cpp
  Picks.cpp
  Registers.cpp
  RunScheduler.cpp
  ScalarPatterns.cpp
  ScheduleMfma.cpp
  SharedAccess.cpp
  Softmax.cpp

  DEPENDS PTOConversionPassIncGen
  LINK PTOGPUUtils
)
