pto_add_library(GPUDialect
  Layout.cpp
  PTOGPUDialect.cpp
  PTOGPUOps.cpp
  PTOGPUTypes.cpp

  DEPENDS PTOGPUIncGen
  LINK PTOAMDGPUChip
)
