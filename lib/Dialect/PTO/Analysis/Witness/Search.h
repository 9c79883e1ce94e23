//===- Search.h - Chooses the launches that may show a fault --------------===//

#ifndef PTO_LIB_DIALECT_PTO_ANALYSIS_WITNESS_SEARCH_H
#define PTO_LIB_DIALECT_PTO_ANALYSIS_WITNESS_SEARCH_H

#include "Replay.h"

namespace mlir::pto::ordering {

/// Runs launches that the alarms suggest. Returns one witness for each
/// distinct fault.
std::vector<Witness> findWitnesses(AnalyzedProgram &program,
                                   HazardFinder &finder, KernelNode *kernel,
                                   ArrayRef<Alarm> alarms);

/// Whether `witness` shows the fault that `alarm` is about.
bool confirms(const AnalyzedProgram &program, const Witness &witness,
              const Alarm &alarm);

} // namespace mlir::pto::ordering

#endif // PTO_LIB_DIALECT_PTO_ANALYSIS_WITNESS_SEARCH_H
