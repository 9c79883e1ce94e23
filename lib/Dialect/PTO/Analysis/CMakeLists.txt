# Each group uses only those above it.
pto_add_library(Analysis
  Symbolic/Expr.cpp
  Symbolic/Footprint.cpp
  Symbolic/Logic.cpp
  Symbolic/Solver.cpp

  Model/Assumption.cpp
  Model/BuildHandles.cpp
  Model/BuildIntegers.cpp
  Model/BuildLoops.cpp
  Model/Cases.cpp
  Model/Program.cpp
  Model/ProgramBuilder.cpp

  Dataflow/Alarms.cpp
  Dataflow/AnalyzedProgram.cpp
  Dataflow/Conflicts.cpp
  Dataflow/FlagFlow.cpp
  Dataflow/Flow.cpp
  Dataflow/HazardFlow.cpp
  Dataflow/LoopAbstraction.cpp

  Witness/Replay.cpp
  Witness/Search.cpp

  Report/Faults.cpp
  Report/Precondition.cpp
  Report/Profile.cpp
  Report/Spelling.cpp
  Report/Warnings.cpp

  Checker.cpp
  Ordering.cpp

  LINK
  PTODialect
)
