//===- QueueAlarms.h - The faults of queues that are not ruled out --------===//

#ifndef PTO_LIB_DIALECT_PTO_ANALYSIS_DATAFLOW_QUEUEALARMS_H
#define PTO_LIB_DIALECT_PTO_ANALYSIS_DATAFLOW_QUEUEALARMS_H

#include "Alarms.h"

namespace mlir::pto::ordering {

struct QueueChecks {
  /// Deadlocks, leftovers, and the use of slots: what no flag can mend.
  bool counts = true;
  /// Races between cores.
  bool races = true;
};

/// Possible faults of the kernels that have queues.
SmallVector<Alarm> findQueueAlarms(AnalyzedProgram &program,
                                   QueueChecks checks = {});

/// Erases the dependences that a round trip through another core orders.
void dropRoundTrips(AnalyzedProgram &program,
                    std::vector<Dependence> &dependences);

/// Has `finder` ask, within each core, for the order by which the queues keep
/// the cores from racing.
void requireHandoffs(AnalyzedProgram &program, HazardFinder &finder);

} // namespace mlir::pto::ordering

#endif // PTO_LIB_DIALECT_PTO_ANALYSIS_DATAFLOW_QUEUEALARMS_H
