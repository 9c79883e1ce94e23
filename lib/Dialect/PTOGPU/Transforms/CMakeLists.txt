pto_add_library(GPUTransforms
  Layout/AssignLayouts.cpp
  Layout/ChooseSwizzles.cpp
  Layout/CoalesceEpilogueStores.cpp
  Layout/ExchangeThroughLds.cpp
  Layout/LayoutClasses.cpp
  Memory/AllocateLds.cpp
  Memory/FormCopies.cpp
  Memory/PromoteBuffers.cpp
  Memory/SliceLargeTiles.cpp
  Memory/SplitBuffers.cpp
  Schedule/Hazards.cpp
  Schedule/InsertBarriers.cpp
  Schedule/PeelLastTrip.cpp
  Schedule/PipelineLoops.cpp
  Schedule/SplitLoops.cpp
  Simplify/Simplify.cpp
  Simplify/SimplifyIntegers.cpp
  Simplify/SimplifyLoops.cpp

  DEPENDS PTOGPUPassIncGen
  LINK PTOGPUUtils
)
