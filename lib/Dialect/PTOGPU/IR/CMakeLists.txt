pto_add_library(GPUDialect
  Fold.cpp
  Layout.cpp
  PTOGPUDialect.cpp
  PTOGPUOps.cpp
  PTOGPUTypes.cpp

  DEPENDS PTOGPUIncGen
  LINK PTOAMDGPUChip
)
