pto_add_library(Transforms
  AssignEventIds.cpp
  Editor.cpp
  EventsToFlags.cpp
  IdAssignment.cpp
  Insertion.cpp
  InsertSync.cpp
  Materializer.cpp
  Pruner.cpp
  RemoveRedundantSync.cpp
  SlotPlacement.cpp
  VerifyMemory.cpp
  VerifySync.cpp

  DEPENDS
  PTOTransformsIncGen

  LINK
  PTOAnalysis
)
