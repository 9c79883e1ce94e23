pto_add_library(ToPTOGPU
  Arithmetic.cpp
  AtomicModes.cpp
  BlockScaleOps.cpp
  Conversions.cpp
  Converter.cpp
  Cores/Addresses.cpp
  Cores/BypassMat.cpp
  Cores/Divergence.cpp
  Cores/Exchange.cpp
  Cores/Interleaving.cpp
  Cores/Ledger.cpp
  Cores/Lockstep.cpp
  Cores/MergeCores.cpp
  Cores/Predication.cpp
  Cores/Scalars.cpp
  Cores/Stacking.cpp
  Cores/Switching.cpp
  Defaults.cpp
  DmaCopy.cpp
  Flattening.cpp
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
  LINK PTOAnalysis PTODialect PTOGPUUtils
)
