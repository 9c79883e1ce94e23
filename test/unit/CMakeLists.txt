find_package(GTest REQUIRED)
include(GoogleTest)

# pto_add_unittest(<name> <source>... [NO_MLIR] [LINK <library>...])
function(pto_add_unittest name)
  cmake_parse_arguments(ARG "NO_MLIR" "" "LINK" ${ARGN})
  add_executable(${name} ${ARG_UNPARSED_ARGUMENTS})
  if(NOT ARG_NO_MLIR)
    target_precompile_headers(${name} REUSE_FROM PTOPrecompiled)
  endif()
  target_link_libraries(${name} PRIVATE ${ARG_LINK} GTest::gmock_main)
  set_target_properties(${name} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES)
endfunction()

pto_add_unittest(RuntimeTests Runtime/ArrayTest.cpp NO_MLIR LINK PTORuntime)

add_subdirectory(Emulator)
pto_add_unittest(GPUTests
  GPU/DependencesTest.cpp
  GPU/IntegersTest.cpp
  GPU/LayoutTest.cpp
  GPU/LdsPlanTest.cpp
  GPU/StorePlanTest.cpp
  LINK PTOGPUAnalysis)
pto_add_unittest(DialectTests Dialect/InterfacesTest.cpp LINK PTODialect)
pto_add_unittest(DeviceTests Runtime/DeviceTest.cpp
  LINK PTOPipelines PTORuntime PTOSimulator)
pto_add_unittest(SimulatorTests Simulator/SimulatorTest.cpp LINK PTOSimulator)
pto_add_unittest(PipelinesTests Pipelines/CompileTest.cpp LINK PTOPipelines)
pto_add_unittest(QueueTests
  Pipelines/QueueProperties.cpp
  Sync/QueuePlan.cpp
  Sync/QueuePrograms.cpp
  LINK PTOPipelines PTORuntime PTOSimulator)

find_path(Z3_INCLUDE_DIR z3++.h REQUIRED)
find_library(Z3_LIBRARY z3 REQUIRED)
pto_add_unittest(SyncTests
  Sync/CorpusTest.cpp
  Sync/Harness.cpp
  Sync/IntegerPrograms.cpp
  Sync/Oracle.cpp
  Sync/OrderingAnalysisTest.cpp
  Sync/Pipelines.cpp
  Sync/QueuePlan.cpp
  Sync/QueuePrograms.cpp
  Sync/QueueProperties.cpp
  Sync/RandomPrograms.cpp
  Sync/RewriteProperties.cpp
  Sync/Rings.cpp
  Sync/SymbolicTest.cpp
  Sync/UpstreamProperties.cpp
  Sync/VerifierProperties.cpp
  LINK PTOSimulator PTOTransforms ${Z3_LIBRARY})
target_include_directories(SyncTests PRIVATE ${PROJECT_SOURCE_DIR}/lib)
target_include_directories(SyncTests SYSTEM PRIVATE ${Z3_INCLUDE_DIR})
set_source_files_properties(Sync/CorpusTest.cpp PROPERTIES
  COMPILE_DEFINITIONS PTO_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
