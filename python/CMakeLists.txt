# The Python package, laid out in python/pto of the build folder. It has one
# library, with MLIR, LLVM and lld inside it, which shows only our C API and the
# tools' entries. Its objects are those of the rest of the build.

find_library(PTO_LLD_ELF liblldELF.a HINTS ${LLVM_LIBRARY_DIR})
find_library(PTO_LLD_COMMON liblldCommon.a HINTS ${LLVM_LIBRARY_DIR})
find_library(PTO_STATIC_MLIR libMLIRIR.a HINTS ${LLVM_LIBRARY_DIR})
if(NOT PTO_LLD_ELF OR NOT PTO_LLD_COMMON OR NOT PTO_STATIC_MLIR)
  set(severity FATAL_ERROR)
  if(PTO_BUILD_PYTHON STREQUAL "AUTO")
    set(severity STATUS)
  endif()
  message(${severity}
    "The Python package cannot be built without the static libraries of MLIR "
    "and lld. On Debian, run utils/install-dependencies, or install "
    "liblld-22-dev.")
  return()
endif()
find_program(PTO_PYTHON NAMES python3 HINTS /usr/bin REQUIRED)

set(package ${CMAKE_CURRENT_BINARY_DIR}/pto)
set(native ${package}/_native)

#===------------------------------------------------------------------------===#
# The library and the tools
#===------------------------------------------------------------------------===#

add_library(PTOBundle SHARED native/LeftOut.cpp $<TARGET_OBJECTS:PTOCAPIObjects>)
_pto_configure_target(PTOBundle FALSE)
target_include_directories(PTOBundle PRIVATE ${PROJECT_SOURCE_DIR}/lib)
set_target_properties(PTOBundle PROPERTIES OUTPUT_NAME pto
  LIBRARY_OUTPUT_DIRECTORY ${native}
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/native/exports.map)

# A tool's `main` goes into the library under another name, and its program only
# calls that.
function(pto_bundle_tool name source)
  string(MAKE_C_IDENTIFIER ${name}_main entry)
  target_sources(PTOBundle PRIVATE ${source})
  set_property(SOURCE ${source} PROPERTY COMPILE_DEFINITIONS main=${entry})
  add_executable(bundled-${name} native/Launcher.cpp)
  _pto_configure_target(bundled-${name} TRUE)
  target_compile_definitions(bundled-${name} PRIVATE PTO_ENTRY=${entry})
  target_link_libraries(bundled-${name} PRIVATE PTOBundle)
  set_target_properties(bundled-${name} PROPERTIES OUTPUT_NAME ${name}
    RUNTIME_OUTPUT_DIRECTORY ${native}
    BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH $ORIGIN)
  set(programs ${programs} bundled-${name} PARENT_SCOPE)
endfunction()

get_property(tools GLOBAL PROPERTY PTO_TOOLS)
foreach(tool IN LISTS tools)
  pto_bundle_tool(${tool} ${PROJECT_SOURCE_DIR}/tools/${tool}/${tool}.cpp)
endforeach()
pto_bundle_tool(pto-lld native/Linker.cpp)

# Targets would bring the shared MLIR and LLVM with them, so files are linked.
get_property(libraries GLOBAL PROPERTY PTO_LIBRARIES)
list(REMOVE_ITEM libraries PTOCAPI)
list(APPEND libraries PTODriver PTOTools)
add_dependencies(PTOBundle ${libraries})
list(TRANSFORM libraries REPLACE .+ "$<TARGET_FILE:\\0>")
set_property(TARGET PTOBundle APPEND PROPERTY LINK_DEPENDS ${libraries})
file(GLOB upstream ${LLVM_LIBRARY_DIR}/libLLVM*.a ${LLVM_LIBRARY_DIR}/libMLIR*.a)

# lld and MLIR register every back end of LLVM, and we need one.
set(other_targets ${LLVM_TARGETS_TO_BUILD})
list(REMOVE_ITEM other_targets AMDGPU)
foreach(target IN LISTS other_targets)
  foreach(part AsmParser AsmPrinter Disassembler Target TargetInfo TargetMC)
    target_link_options(PTOBundle PRIVATE
      LINKER:--defsym=LLVMInitialize${target}${part}=ptoLeaveTargetOut)
  endforeach()
  list(FILTER upstream EXCLUDE REGEX "libLLVM${target}(AsmParser|Disassembler)")
endforeach()

# LLVM's compression needs these, which every system has.
find_library(PTO_ZLIB NAMES libz.so.1 z REQUIRED)
find_library(PTO_ZSTD NAMES libzstd.so.1 zstd REQUIRED)
target_link_libraries(PTOBundle PRIVATE -Wl,--start-group ${libraries}
  ${PTO_LLD_ELF} ${PTO_LLD_COMMON} ${upstream} -Wl,--end-group
  ${PTO_ZLIB} ${PTO_ZSTD} ${CMAKE_DL_LIBS} pthread)
target_link_options(PTOBundle PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/native/exports.map
  LINKER:--gc-sections,--no-undefined,--strip-all,-Bsymbolic)
include(CheckLinkerFlag)
check_linker_flag(CXX -fuse-ld=lld PTO_CAN_USE_LLD)
if(PTO_CAN_USE_LLD)
  target_link_options(PTOBundle PRIVATE -fuse-ld=lld)
endif()

# The cache of compiled kernels tells builds apart by this.
add_custom_command(TARGET PTOBundle POST_BUILD
  COMMAND ${CMAKE_COMMAND} -E sha256sum libpto.so > build-id
  WORKING_DIRECTORY ${native} BYPRODUCTS ${native}/build-id)

#===------------------------------------------------------------------------===#
# The modules
#===------------------------------------------------------------------------===#

file(GLOB_RECURSE modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/pto
  pto/*.py pto/py.typed)
file(MAKE_DIRECTORY ${package}/_language)
foreach(module IN LISTS modules)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/pto/${module} ${package}/${module}
    SYMBOLIC)
endforeach()

set(generator ${PROJECT_SOURCE_DIR}/utils/generate_python_ops.py)
file(GLOB definitions CONFIGURE_DEPENDS
  ${PROJECT_SOURCE_DIR}/include/pto/Dialect/PTO/IR/*.td)
add_custom_command(OUTPUT ${package}/ops.py
  COMMAND ${CMAKE_COMMAND} -E env
    --modify PATH=path_list_prepend:${LLVM_TOOLS_BINARY_DIR}
    ${PTO_PYTHON} -B ${generator} ${package}/ops.py
  DEPENDS ${definitions} ${generator}
    ${PROJECT_SOURCE_DIR}/utils/generate_op_reference.py
  VERBATIM)
add_custom_target(PTOPython ALL DEPENDS ${package}/ops.py ${programs})

# Only the wheel asks for this component. It takes the other modules from here.
install(TARGETS PTOBundle ${programs} DESTINATION pto/_native
  COMPONENT python EXCLUDE_FROM_ALL)
install(FILES ${native}/build-id DESTINATION pto/_native
  COMPONENT python EXCLUDE_FROM_ALL)
install(FILES ${package}/ops.py DESTINATION pto COMPONENT python EXCLUDE_FROM_ALL)
