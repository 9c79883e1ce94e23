add_library(PTOPlugin MODULE Plugin.cpp)
_pto_configure_target(PTOPlugin FALSE)
target_link_libraries(PTOPlugin PRIVATE PTOPipelines)
target_compile_definitions(PTOPlugin PRIVATE PTO_VERSION="${PROJECT_VERSION}")
