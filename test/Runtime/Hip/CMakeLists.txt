# Only HIP's headers are needed. Without them, these tests are skipped.
find_path(PTO_HIP_INCLUDE_DIR hip/hip_runtime_api.h PATHS /opt/rocm/include)
if(NOT PTO_HIP_INCLUDE_DIR)
  return()
endif()

add_library(PTOFakeHip SHARED FakeHip.cpp)
target_include_directories(PTOFakeHip PRIVATE ${PROJECT_SOURCE_DIR}/lib)
target_include_directories(PTOFakeHip SYSTEM PUBLIC ${PTO_HIP_INCLUDE_DIR})
target_compile_definitions(PTOFakeHip PUBLIC __HIP_PLATFORM_AMD__)
# Releases of HIP differ in which pointers they declare const.
if(PTO_SANITIZE)
  target_compile_options(PTOFakeHip PRIVATE -fno-sanitize=function)
endif()
target_link_libraries(PTOFakeHip PRIVATE PTOEmulator)

add_executable(pto-hip-example ${PROJECT_SOURCE_DIR}/examples/hip/launch.cpp)
target_link_libraries(pto-hip-example PRIVATE PTOFakeHip)

set_target_properties(PTOFakeHip pto-hip-example PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
set_target_properties(PTOFakeHip PROPERTIES OUTPUT_NAME amdhip64)
