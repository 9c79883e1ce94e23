pto_add_library(Runtime NO_MLIR
  Arguments.cpp
  Array.cpp
  ElementType.cpp
  EmulatorDevice.cpp
  LaunchFile.cpp
  Npy.cpp

  LINK
  PTOSupport
)
