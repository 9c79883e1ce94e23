# Each group uses only those above it.
pto_add_library(Analysis
  Symbolic/CaseSearch.cpp
  Symbolic/Evaluate.cpp
  Symbolic/Expr.cpp
  Symbolic/Footprint.cpp
  Symbolic/Integers.cpp
  Symbolic/LocalSearch.cpp
  Symbolic/Logic.cpp
  Symbolic/Solver.cpp
  Symbolic/Sums.cpp

  Model/Assumption.cpp
  Model/BuildAccesses.cpp
  Model/BuildAffine.cpp
  Model/BuildHandles.cpp
  Model/BuildIntegers.cpp
  Model/BuildLoops.cpp
  Model/BuildOps.cpp
  Model/BuildQueues.cpp
  Model/BuildUnknowns.cpp
  Model/CallGraph.cpp
  Model/Cases.cpp
  Model/Program.cpp
  Model/ProgramBuilder.cpp
  Model/Recurrences.cpp
  Model/Slice.cpp
  Model/Variables.cpp

  Dataflow/Alarms.cpp
  Dataflow/AnalyzedProgram.cpp
  Dataflow/Conflicts.cpp
  Dataflow/CoreConflicts.cpp
  Dataflow/Cuts.cpp
  Dataflow/FlagFlow.cpp
  Dataflow/Flow.cpp
  Dataflow/HazardFlow.cpp
  Dataflow/LoopAbstraction.cpp
  Dataflow/QueueAlarms.cpp
  Dataflow/QueueCounts.cpp
  Dataflow/Renaming.cpp

  Witness/Causes.cpp
  Witness/Cursor.cpp
  Witness/QueueReplay.cpp
  Witness/Replay.cpp
  Witness/Search.cpp
  Witness/Valuation.cpp

  Report/Faults.cpp
  Report/Precondition.cpp
  Report/Profile.cpp
  Report/QueueFaults.cpp
  Report/Spelling.cpp
  Report/Warnings.cpp

  Memory/Memory.cpp
  Memory/OnChip.cpp
  Memory/SharedLines.cpp

  Checker.cpp
  Ordering.cpp

  LINK
  PTODialect
)
