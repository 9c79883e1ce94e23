pto_add_library(Support NO_MLIR Input.cpp Nearest.cpp TextLimits.cpp)
# The headers are private: they serve the other libraries and are not installed.
target_include_directories(PTOSupport
  PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/lib>)
