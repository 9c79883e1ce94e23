# Finds MLIR 22, which distributions install outside CMake's search path.

find_program(PTO_LLVM_CONFIG NAMES llvm-config-22 llvm-config)
if(PTO_LLVM_CONFIG)
  execute_process(COMMAND ${PTO_LLVM_CONFIG} --prefix
    OUTPUT_VARIABLE PTO_LLVM_PREFIX OUTPUT_STRIP_TRAILING_WHITESPACE)
endif()

find_package(MLIR 22.1 CONFIG HINTS ${PTO_LLVM_PREFIX})
if(NOT MLIR_FOUND)
  message(FATAL_ERROR
    "MLIR 22 was not found. On Debian, install libmlir-22-dev, mlir-22-tools "
    "and llvm-22-dev; elsewhere, set MLIR_DIR to the folder that holds "
    "MLIRConfig.cmake.")
endif()
if(NOT TARGET MLIR OR NOT TARGET LLVM)
  message(FATAL_ERROR
    "The MLIR in ${MLIR_DIR} has no shared libraries. Build it with "
    "-DLLVM_LINK_LLVM_DYLIB=ON.")
endif()
if(NOT "AMDGPU" IN_LIST LLVM_TARGETS_TO_BUILD)
  message(FATAL_ERROR
    "The LLVM in ${LLVM_DIR} lacks AMDGPU in its LLVM_TARGETS_TO_BUILD.")
endif()

list(APPEND CMAKE_MODULE_PATH ${MLIR_CMAKE_DIR} ${LLVM_CMAKE_DIR})
include(TableGen)
include(AddLLVM)
include(AddMLIR)
