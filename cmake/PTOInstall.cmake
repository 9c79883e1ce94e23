# The install rules, the CMake package and the Debian package.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)
set(doc_dir ${CMAKE_INSTALL_DATAROOTDIR}/doc/pto)

get_property(libraries GLOBAL PROPERTY PTO_LIBRARIES)
get_property(tools GLOBAL PROPERTY PTO_TOOLS)
install(TARGETS PTOHeaders ${libraries} ${tools} EXPORT PTOTargets
  INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(TARGETS PTOPlugin LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
# MLIR's libraries are outside the loader's path, and are not ours to relocate.
set_target_properties(${tools} PTOPlugin PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)

install(DIRECTORY include/ ${PROJECT_BINARY_DIR}/include/
  DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}
  FILES_MATCHING PATTERN *.h PATTERN *.td PATTERN *.h.inc
  PATTERN CMakeFiles EXCLUDE)
install(FILES README.md DESTINATION ${doc_dir})
install(DIRECTORY docs examples DESTINATION ${doc_dir}
  USE_SOURCE_PERMISSIONS PATTERN __pycache__ EXCLUDE PATTERN build EXCLUDE)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/PTO)
install(EXPORT PTOTargets NAMESPACE PTO:: DESTINATION ${package_dir})
configure_package_config_file(cmake/PTOConfig.cmake.in package/PTOConfig.cmake
  INSTALL_DESTINATION ${package_dir} PATH_VARS CMAKE_INSTALL_INCLUDEDIR)
write_basic_package_version_file(package/PTOConfigVersion.cmake
  COMPATIBILITY SameMinorVersion)
install(DIRECTORY ${PROJECT_BINARY_DIR}/package/ DESTINATION ${package_dir})

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB)
  set(CPACK_PACKAGE_NAME pto)
  set(CPACK_PACKAGE_CONTACT "The pto developers")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION devel)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_DEPENDS lld-22)
  # Only projects that link the libraries need these.
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS
    "libmlir-22-dev, llvm-22-dev, mlir-22-tools")
  include(CPack)
endif()
