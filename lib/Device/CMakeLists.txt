pto_add_library(Device NO_MLIR
  Checks.cpp

  LINK
  PTOSupport
)
