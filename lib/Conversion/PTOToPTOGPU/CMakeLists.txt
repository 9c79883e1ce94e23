pto_add_library(ToPTOGPU
  Arithmetic.cpp
  BlockScaleOps.cpp
  Conversions.cpp
  Converter.cpp
  GlobalOps.cpp
  HandleClasses.cpp
  PermuteOps.cpp
  PrepareKernels.cpp
  PTOToPTOGPU.cpp
  ScalarFloats.cpp
  TileOps.cpp
  VectorOps.cpp
  ViewOps.cpp

  DEPENDS PTOConversionPassIncGen
  LINK PTODialect PTOGPUUtils
)
