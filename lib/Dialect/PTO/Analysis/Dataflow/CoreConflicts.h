//===- CoreConflicts.h - Whether queues order two cores' accesses to GM ---===//
//
// An access precedes one on another core by a handoff: it precedes a release on
// its own core, such as push number `i`, whose acquire, pop number `i`,
// precedes the other access. The counts say whether the numbers match, and the
// hazard flow whether the two links within the cores hold.
//
//===----------------------------------------------------------------------===//

#ifndef PTO_LIB_DIALECT_PTO_ANALYSIS_DATAFLOW_CORECONFLICTS_H
#define PTO_LIB_DIALECT_PTO_ANALYSIS_DATAFLOW_CORECONFLICTS_H

#include "Cuts.h"

namespace mlir::pto::ordering {

void findCoreRaces(CutFinder &cuts, SmallVectorImpl<Alarm> &alarms);

/// Erases the dependences within a core that a round trip through another one
/// orders.
void dropRoundTrips(CutFinder &cuts, std::vector<Dependence> &dependences);

/// Adds to `finder.required` the links that the conflicts need, preferring
/// those that hold already.
void requireHandoffs(CutFinder &cuts, HazardFinder &finder);

} // namespace mlir::pto::ordering

#endif // PTO_LIB_DIALECT_PTO_ANALYSIS_DATAFLOW_CORECONFLICTS_H
