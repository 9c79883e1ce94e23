# Helpers that give every target of the project the same settings.

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)

# TableGen takes its search path from the directory's include path.
include_directories(${PROJECT_SOURCE_DIR}/include)
include_directories(SYSTEM ${PROJECT_BINARY_DIR}/include ${MLIR_INCLUDE_DIRS}
  ${LLVM_INCLUDE_DIRS})

add_compile_options(-Wall -Wextra -Wno-unused-parameter
  -Wno-missing-field-initializers -fPIC -fvisibility-inlines-hidden)
if(CMAKE_CXX_COMPILER_ID MATCHES "Clang")
  # Without this, ccache cannot reuse what was built on the precompiled header.
  add_compile_options("SHELL:-Xclang -fno-pch-timestamp")
endif()

# The emulator is of little use unoptimised, so that is not the default.
if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CXX_FLAGS MATCHES "-O")
  add_compile_options(-O1)
endif()
if(PTO_SANITIZE)
  # The coverage counters guide the fuzzers, and cost the tests little.
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all
    -fsanitize-coverage=inline-8bit-counters,pc-table -fno-omit-frame-pointer)
  add_link_options(-fsanitize=address,undefined)
endif()

# What a project that links any of the libraries needs to read their headers.
add_library(PTOHeaders INTERFACE)
set_target_properties(PTOHeaders PROPERTIES EXPORT_NAME Headers)
target_compile_features(PTOHeaders INTERFACE cxx_std_17)
target_include_directories(PTOHeaders INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_include_directories(PTOHeaders SYSTEM INTERFACE
  "$<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include;${MLIR_INCLUDE_DIRS};${LLVM_INCLUDE_DIRS}>")
set(PTO_INCLUDE_DIRS ${PROJECT_SOURCE_DIR}/include ${PROJECT_BINARY_DIR}/include
  CACHE INTERNAL "For TableGen in a project that includes this one")

add_library(PTOPrecompiled OBJECT ${PROJECT_SOURCE_DIR}/cmake/Precompiled.cpp)
target_precompile_headers(PTOPrecompiled PRIVATE
  ${PROJECT_SOURCE_DIR}/cmake/Precompiled.h)

function(_pto_configure_target name no_pch)
  if(NOT no_pch)
    target_precompile_headers(${name} REUSE_FROM PTOPrecompiled)
  endif()
  if(PTO_WERROR)
    target_compile_options(${name} PRIVATE -Werror)
  endif()
endfunction()

# pto_tablegen(<target> <file.td> <output> "<flags>" [<output> "<flags>"]...)
function(pto_tablegen target source)
  set(LLVM_TARGET_DEFINITIONS ${source})
  while(ARGN)
    list(POP_FRONT ARGN output flags)
    separate_arguments(flags)
    mlir_tablegen(${output} ${flags})
  endwhile()
  add_custom_target(${target} DEPENDS ${TABLEGEN_OUTPUT})
endfunction()

# pto_add_library(<Name> <source>... [NO_MLIR] [PRIVATE] [DEPENDS <target>...]
#                 [LINK <library>...])
# Defines PTO<Name> and its alias PTO::<Name>. A NO_MLIR library uses LLVM
# alone, and so has no use for the precompiled header. A PRIVATE one is not
# installed.
function(pto_add_library name)
  cmake_parse_arguments(ARG "NO_MLIR;PRIVATE" "" "DEPENDS;LINK" ${ARGN})
  set(target PTO${name})
  add_library(${target} STATIC ${ARG_UNPARSED_ARGUMENTS})
  add_library(PTO::${name} ALIAS ${target})
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name})
  if(NOT ARG_PRIVATE)
    set_property(GLOBAL APPEND PROPERTY PTO_LIBRARIES ${target})
  endif()
  _pto_configure_target(${target} ${ARG_NO_MLIR})
  target_link_libraries(${target} PUBLIC ${ARG_LINK} PTOHeaders LLVM)
  if(NOT ARG_NO_MLIR)
    target_link_libraries(${target} PUBLIC MLIR)
  endif()
  if(ARG_DEPENDS)
    add_dependencies(${target} ${ARG_DEPENDS})
  endif()
endfunction()

# pto_add_tool(<name> <source>... [NO_MLIR] [PRIVATE] [LINK <library>...])
function(pto_add_tool name)
  cmake_parse_arguments(ARG "NO_MLIR;PRIVATE" "" "LINK" ${ARGN})
  add_executable(${name} ${ARG_UNPARSED_ARGUMENTS})
  add_executable(PTO::${name} ALIAS ${name})
  _pto_configure_target(${name} ${ARG_NO_MLIR})
  target_link_libraries(${name} PRIVATE ${ARG_LINK} LLVM)
  if(NOT ARG_NO_MLIR)
    target_link_libraries(${name} PRIVATE MLIR)
  endif()
  if(NOT ARG_PRIVATE)
    set_property(GLOBAL APPEND PROPERTY PTO_TOOLS ${name})
  endif()
endfunction()
