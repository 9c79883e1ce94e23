pto_add_library(Pipelines
  Compile.cpp
  Parse.cpp
  Registration.cpp

  LINK
  PTODialect
  PTOSupport
  PTOTargetAMDGPU
  PTOTransforms
)
