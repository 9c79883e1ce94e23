# One shared library, so that a C program needs no C++ link step. MLIR ships its
# own C API as an archive whose target would pull in a second, static MLIR; its
# objects go in here, on top of the shared one.
get_target_property(mlir_capi MLIRCAPIIR LOCATION)

add_library(PTOCAPI SHARED Compile.cpp Registration.cpp Runtime.cpp)
add_library(PTO::CAPI ALIAS PTOCAPI)
set_target_properties(PTOCAPI PROPERTIES EXPORT_NAME CAPI
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
  INSTALL_RPATH_USE_LINK_PATH ON)
set_property(GLOBAL APPEND PROPERTY PTO_LIBRARIES PTOCAPI)
_pto_configure_target(PTOCAPI FALSE)
target_link_libraries(PTOCAPI
  PUBLIC PTOHeaders
  PRIVATE $<LINK_LIBRARY:WHOLE_ARCHIVE,${mlir_capi}> PTOPipelines PTORuntime)
