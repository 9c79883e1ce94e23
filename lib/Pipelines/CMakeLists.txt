pto_add_library(Pipelines
  Parse.cpp
  Registration.cpp

  LINK
  PTODialect
  PTOSupport
  PTOTargetAMDGPU
)
