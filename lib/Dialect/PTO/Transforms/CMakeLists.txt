pto_add_library(Transforms
  VerifySync.cpp

  DEPENDS
  PTOTransformsIncGen

  LINK
  PTOAnalysis
)
