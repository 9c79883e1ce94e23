# What the command-line tools do. It is private, and is not installed.
pto_add_library(Tools PRIVATE
  OptTool.cpp
  Outputs.cpp
  Process.cpp
  Source.cpp
  Statistics.cpp

  LINK
  PTOPipelines
  PTORuntime
  PTOSupport
)
set_property(SOURCE Flags.cpp
  PROPERTY COMPILE_DEFINITIONS PTO_VERSION="${PROJECT_VERSION}")
