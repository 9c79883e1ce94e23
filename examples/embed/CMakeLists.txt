# A project of its own, which uses pto as a library.
cmake_minimum_required(VERSION 3.25)
project(Embed LANGUAGES C CXX)

set(PTO_GIT_URL "" CACHE STRING "Fetch pto from here instead of finding it")
if(PTO_GIT_URL)
  include(FetchContent)
  FetchContent_Declare(PTO GIT_REPOSITORY ${PTO_GIT_URL} GIT_TAG origin/HEAD)
  FetchContent_MakeAvailable(PTO)
  # MLIR_DIR is known by now, and the toy dialect needs MLIR's TableGen rules.
  find_package(MLIR REQUIRED CONFIG)
else()
  find_package(PTO 0.1 REQUIRED CONFIG)
endif()

# A compiler with a dialect of its own.
list(APPEND CMAKE_MODULE_PATH ${MLIR_CMAKE_DIR} ${LLVM_CMAKE_DIR})
include(TableGen)
include(AddLLVM)
include(AddMLIR)
set(LLVM_TARGET_DEFINITIONS Toy.td)
set(includes EXTRA_INCLUDES ${PTO_INCLUDE_DIRS} ${MLIR_INCLUDE_DIRS})
mlir_tablegen(ToyDialect.h.inc -gen-dialect-decls -dialect=toy ${includes})
mlir_tablegen(ToyDialect.cpp.inc -gen-dialect-defs -dialect=toy ${includes})
mlir_tablegen(ToyOps.h.inc -gen-op-decls ${includes})
mlir_tablegen(ToyOps.cpp.inc -gen-op-defs ${includes})

add_executable(toy toy.cpp ${TABLEGEN_OUTPUT})
target_include_directories(toy SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(toy PRIVATE PTO::Pipelines PTO::Runtime)

# A compiler with its own matrix loop, which takes only the epilogue.
add_executable(coalesce coalesce.cpp)
target_compile_features(coalesce PRIVATE cxx_std_20)
target_link_libraries(coalesce
  PRIVATE PTO::GPUTransforms PTO::GPUToROCDL PTO::TargetAMDGPU PTO::Runtime)

# The C API alone.
add_executable(gemm gemm.c)
target_link_libraries(gemm PRIVATE PTO::CAPI m)
add_executable(devices devices.c)
target_link_libraries(devices PRIVATE PTO::CAPI)
