cmake_minimum_required(VERSION 3.25)
# LLVM's package runs C checks, so C is enabled although only tests use it.
project(PTO VERSION 0.1.0 LANGUAGES C CXX
  DESCRIPTION "An MLIR dialect for tile programs, and its compiler for AMD GPUs")

option(PTO_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(PTO_INSTALL "Generate the install rules" ${PROJECT_IS_TOP_LEVEL})
option(PTO_WERROR "Treat warnings in the libraries and tools as errors" OFF)
option(PTO_SANITIZE "Use ASan and UBSan, and build the fuzzers (needs clang)" OFF)
if(PROJECT_IS_TOP_LEVEL)
  set(PTO_BUILD_PYTHON AUTO CACHE STRING "Build the Python package: ON, OFF or AUTO")
endif()

list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)
include(PTOFindMLIR)
include(AddPTO)

add_subdirectory(include/pto)
add_subdirectory(lib)
add_subdirectory(tools)

# AUTO builds it where lld's libraries are. The sanitizers cannot join a Python.
if(PTO_BUILD_PYTHON AND NOT PTO_SANITIZE)
  add_subdirectory(python)
endif()

if(PTO_INSTALL)
  include(PTOInstall)
endif()

if(PTO_BUILD_TESTS)
  enable_testing()
  add_subdirectory(test)
endif()
