# The Python package's library is made of these too.
add_library(PTOCAPIObjects OBJECT
  Compile.cpp
  Kernel.cpp
  Launch.cpp
  Registration.cpp
  Runtime.cpp
  Source.cpp
)
_pto_configure_target(PTOCAPIObjects FALSE)
target_link_libraries(PTOCAPIObjects PRIVATE PTODriver)

# One shared library, so that a C program needs no C++ link step. MLIR ships its
# own C API as an archive whose target would pull in a second, static MLIR; its
# objects go in here, on top of the shared one.
get_target_property(mlir_capi MLIRCAPIIR LOCATION)

add_library(PTOCAPI SHARED $<TARGET_OBJECTS:PTOCAPIObjects>)
add_library(PTO::CAPI ALIAS PTOCAPI)
set_target_properties(PTOCAPI PROPERTIES EXPORT_NAME CAPI
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
  INSTALL_RPATH_USE_LINK_PATH ON)
set_property(GLOBAL APPEND PROPERTY PTO_LIBRARIES PTOCAPI)

if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # The archive hides its copies of MLIR's trait IDs, and the linker would hide
  # ours with them. They would then be found by name, which GCC spells otherwise
  # than clang, and `hasTrait` would be false. So the archive's are made local.
  add_custom_command(OUTPUT MLIRCAPI.o
    COMMAND ${CMAKE_LINKER} -r --force-group-allocation
      --whole-archive ${mlir_capi} -o MLIRCAPI.o
    COMMAND ${CMAKE_OBJCOPY} --localize-hidden MLIRCAPI.o
    DEPENDS ${mlir_capi})
  target_sources(PTOCAPI PRIVATE MLIRCAPI.o)
else()
  target_link_libraries(PTOCAPI PRIVATE $<LINK_LIBRARY:WHOLE_ARCHIVE,${mlir_capi}>)
endif()
target_link_libraries(PTOCAPI PUBLIC PTOHeaders PRIVATE PTODriver)
