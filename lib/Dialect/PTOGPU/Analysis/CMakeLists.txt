pto_add_library(GPUAnalysis
  AccessPlans.cpp
  Bands.cpp
  Buffers.cpp
  Coverage.cpp
  Dependences.cpp
  Facts.cpp
  HandPipelines.cpp
  Induction.cpp
  Kernel.cpp
  Launch.cpp
  LdsPlan.cpp
  LinearForm.cpp
  Mfma.cpp
  MxLayouts.cpp
  Recipe.cpp
  Skews.cpp
  Softmax.cpp
  Stages.cpp
  StorePlan.cpp
  Streams.cpp
  Swizzles.cpp
  TripCost.cpp

  LINK PTOGPUDialect
)
target_include_directories(PTOGPUAnalysis
  PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/lib>)
