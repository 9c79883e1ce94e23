pto_add_library(Runtime NO_MLIR
  Arguments.cpp
  Array.cpp
  ElementType.cpp
  EmulatorDevice.cpp
  HipDevice.cpp
  HipLibrary.cpp
  LaunchFile.cpp
  Npy.cpp

  LINK
  PTOEmulator
  PTOSupport
  ${CMAKE_DL_LIBS}
)
