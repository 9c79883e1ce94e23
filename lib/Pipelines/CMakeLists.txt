pto_add_library(Pipelines
  Compile.cpp
  LowerToAMDGPU.cpp
  Parse.cpp
  Registration.cpp

  LINK
  PTODialect
  PTOGPUToROCDL
  PTOGPUTransforms
  PTOSupport
  PTOTargetAMDGPU
  PTOToPTOGPU
  PTOTransforms
)
