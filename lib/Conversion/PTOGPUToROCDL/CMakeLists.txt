pto_add_library(GPUToROCDL
  Atomic.cpp
  CarryAddresses.cpp
  CarryEdgeMasks.cpp
  CarryRemainders.cpp
  Copy.cpp
  CopyEdges.cpp
  CopyRest.cpp
  CrossLane.cpp
  DeferLoads.cpp
  Elementary.cpp
  Elementwise.cpp
  ExpandMath.cpp
  GlobalAccess.cpp
  GlobalTile.cpp
  HoldAcrossTrips.cpp
  IndexedAccess.cpp
  IsolateRarePaths.cpp
  KernelsToLLVM.cpp
  LoopCounters.cpp
  Lowering.cpp
  Mma.cpp
  MxFormats.cpp
  NarrowFloats.cpp
  Picks.cpp
  Registers.cpp
  RunPlan.cpp
  RunScheduler.cpp
  ScalarPatterns.cpp
  ScheduleMfma.cpp
  SharedAccess.cpp
  Softmax.cpp
  Timeline.cpp
  UnpackUnderMfmas.cpp

  DEPENDS PTOConversionPassIncGen
  LINK PTOGPUUtils
)
