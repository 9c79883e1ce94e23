# What the command-line tools do. It is private, and is not installed.
pto_add_library(Tools PRIVATE
  Bytecode.cpp
  CodeObjectProgram.cpp
  CompileTool.cpp
  EditorDiagnostics.cpp
  Flags.cpp
  LanguageServer.cpp
  OptTool.cpp
  Outputs.cpp
  Process.cpp
  RunTool.cpp
  SourceFile.cpp
  SourceProgram.cpp

  LINK
  PTODriver
)
set_property(SOURCE Flags.cpp
  PROPERTY COMPILE_DEFINITIONS PTO_VERSION="${PROJECT_VERSION}")
