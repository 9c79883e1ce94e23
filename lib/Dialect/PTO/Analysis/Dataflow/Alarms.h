//===- Alarms.h - The faults that the flows cannot rule out ---------------===//

#ifndef PTO_LIB_DIALECT_PTO_ANALYSIS_DATAFLOW_ALARMS_H
#define PTO_LIB_DIALECT_PTO_ANALYSIS_DATAFLOW_ALARMS_H

#include "HazardFlow.h"

namespace mlir::pto::ordering {

enum class FaultKind {
  Race,
  Deadlock,
  DoubleSet,
  Unpaired,
  BadId,
  TooManyIds,
  Queue
};

/// The faults of `FaultKind::Queue`. Each may be the cause of those after it.
enum class QueueFault {
  None,
  NoSlotHeld,
  SlotHeld,
  TileLeft,
  Deadlock,
  WrongShape,
  UseAfterFree,
  /// Between two cores, in GM.
  Race,
};

/// A way to a fault that the solver has not ruled out.
struct Doubt {
  Constraints condition;
  /// One case of the condition.
  Constraints example;
};

/// A possible fault. The flows over-approximate, so it may be a false alarm.
struct Alarm {
  FaultKind kind;
  Node *node;
  Guard guard = {};
  std::optional<FlagId> flag = {};
  /// Set for a race.
  const Dependence *dependence = nullptr;

  QueueFault queueFault = QueueFault::None;
  /// For a fault of queues, these stand in place of the guard.
  SmallVector<Doubt, 0> doubts = {};
  /// For a race between cores, the access on the other.
  const Touch *other = nullptr;
};

/// The dependences of all kernels, ordered by `getRank`.
std::vector<Dependence> findDependences(HazardFinder &finder,
                                        const HazardQuery &query = {});

/// Possible misuses of flags. With `ids`, also ids that may not fit the target.
SmallVector<Alarm> findFlagAlarms(AnalyzedProgram &program, bool ids);

} // namespace mlir::pto::ordering

#endif // PTO_LIB_DIALECT_PTO_ANALYSIS_DATAFLOW_ALARMS_H
