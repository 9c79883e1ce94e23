pto_add_library(GPUTransforms
  AllocateLds.cpp
  AssignLayouts.cpp
  ChooseSwizzles.cpp
  CoalesceEpilogueStores.cpp
  ExchangeThroughLds.cpp
  FormCopies.cpp
  InsertBarriers.cpp
  LayoutClasses.cpp
  MemoryAccess.cpp
  PeelLastTrip.cpp
  PipelineLoops.cpp
  PromoteBuffers.cpp
  Simplify.cpp
  SimplifyIntegers.cpp
  SimplifyLoops.cpp
  SliceLargeTiles.cpp
  SplitBuffers.cpp
  SplitLoops.cpp

  DEPENDS PTOGPUPassIncGen
  LINK PTOGPUUtils
)
