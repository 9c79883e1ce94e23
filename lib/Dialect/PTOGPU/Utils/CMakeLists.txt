pto_add_library(GPUUtils
  Expander.cpp
  Geometry.cpp
  Int.cpp
  Loops.cpp
  OverlapCheck.cpp
  Recipes.cpp
  Variables.cpp
  Versions.cpp
  Views.cpp

  LINK PTOGPUAnalysis
)
