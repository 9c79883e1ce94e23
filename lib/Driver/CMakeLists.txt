# What the tools and the C API share. It is private, and is not installed.
pto_add_library(Driver PRIVATE
  ArgumentUses.cpp
  Quoting.cpp
  Requests.cpp
  Source.cpp
  SourceLaunch.cpp
  Statistics.cpp
  Summary.cpp

  LINK
  PTOPipelines
  PTORuntime
  PTOSimulator
  PTOSupport
)
