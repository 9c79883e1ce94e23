pto_add_library(GPUUtils
  Expander.cpp
  Facts.cpp
  Geometry.cpp
  Int.cpp
  Kernel.cpp
  Mfma.cpp
  SharedMemory.cpp
  Variables.cpp

  LINK PTOGPUDialect
)
target_include_directories(PTOGPUUtils
  PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/lib>)
