pto_add_library(Dialect
  # Generated op definitions compile slowly, so they stand apart and start first.
  Generated/ElementwiseOps.cpp
  Generated/VectorOps.cpp
  Generated/TileOps.cpp
  Generated/ViewOps.cpp
  Generated/CrossCoreOps.cpp
  Generated/MatmulOps.cpp
  Generated/SyncOps.cpp
  Generated/BlockScaleOps.cpp
  Generated/PermuteOps.cpp
  Generated/PrintOps.cpp
  Generated/QuantOps.cpp

  BlockScaleOps.cpp
  Boxes.cpp
  Canonicalize.cpp
  CrossCoreOps.cpp
  Effects.cpp
  ElementwiseOps.cpp
  HandleInterface.cpp
  Kernels.cpp
  MatmulOps.cpp
  PairedVectorOps.cpp
  PermuteOps.cpp
  PrintOps.cpp
  PTOAttrs.cpp
  PTODialect.cpp
  PTOInterfaces.cpp
  PTOTypes.cpp
  QuantOps.cpp
  RegisterOps.cpp
  Spellings.cpp
  Supported.cpp
  SyncOps.cpp
  Syntax.cpp
  TileOps.cpp
  VectorMemoryOps.cpp
  Verification.cpp
  ViewOps.cpp

  DEPENDS
  PTODialectIncGen

  LINK
  PTOSupport
)
