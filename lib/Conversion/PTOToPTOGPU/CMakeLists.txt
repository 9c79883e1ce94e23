pto_add_library(ToPTOGPU
  Arithmetic.cpp
  AtomicModes.cpp
  BlockScaleOps.cpp
  Conversions.cpp
  Converter.cpp
  DmaCopy.cpp
  GlobalOps.cpp
  HandleClasses.cpp
  Partition.cpp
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
