pto_add_library(GPUTransforms
  Layout/AssignLayouts.cpp
  Layout/ChooseSwizzles.cpp
  Layout/CoalesceEpilogueStores.cpp
  Layout/ExchangeThroughLds.cpp
  Layout/LayoutClasses.cpp
  Loops/NormalizeLoops.cpp
  Loops/RaisePipelines.cpp
  Loops/RerollFirstTrip.cpp
  Loops/UnrollInnerLoops.cpp
  Memory/AllocateLds.cpp
  Memory/ExplainLoads.cpp
  Memory/FormCopies.cpp
  Memory/PromoteBuffers.cpp
  Memory/SliceLargeTiles.cpp
  Memory/SplitBuffers.cpp
  Schedule/AssignStages.cpp
  Schedule/Hazards.cpp
  Schedule/InsertBarriers.cpp
  Schedule/PeelLastTrip.cpp
  Schedule/PipelineLoops.cpp
  Schedule/SplitLoops.cpp
  Simplify/FoldChoices.cpp
  Simplify/MergeProducts.cpp
  Simplify/Simplify.cpp
  Simplify/SimplifyIntegers.cpp
  Simplify/SimplifyLoops.cpp
  Simplify/UpstreamPatterns.cpp

  DEPENDS PTOGPUPassIncGen
  LINK PTOGPUUtils
)
