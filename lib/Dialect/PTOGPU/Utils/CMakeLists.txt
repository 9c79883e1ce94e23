pto_add_library(GPUUtils
  Expander.cpp
  Geometry.cpp
  Int.cpp
  Loops.cpp
  Variables.cpp
  Views.cpp

  LINK PTOGPUAnalysis
)
