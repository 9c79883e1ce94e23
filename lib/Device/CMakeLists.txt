pto_add_library(Device NO_MLIR
  BlockRaces.cpp
  Buffers.cpp
  Checks.cpp
  Device.cpp

  LINK
  PTOSupport
)

# The log of accesses is in the emulator's inner loop.
set_source_files_properties(BlockRaces.cpp PROPERTIES COMPILE_OPTIONS -O2)
