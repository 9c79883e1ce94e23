//===- Checker.h - Gives a verdict on a program ---------------------------===//
//
// The driver of the ordering analysis, and the one header of it that the sync
// passes include.
//
//===----------------------------------------------------------------------===//

#ifndef PTO_LIB_DIALECT_PTO_ANALYSIS_CHECKER_H
#define PTO_LIB_DIALECT_PTO_ANALYSIS_CHECKER_H

#include "Dataflow/FlagFlow.h"
#include "Dataflow/QueueAlarms.h"

namespace mlir::pto::ordering {

struct Checks {
  bool races = true;
  /// Whether event ids must fit the target.
  bool ids = true;
  bool samePipe = true;
  /// Whether a dependence within a core may be ordered through another core.
  bool roundTrips = true;
  bool warningsAreErrors = false;
};

/// From best to worst. A same-pipe warning leaves a program `Proved`.
enum class Verdict { Proved, Unproven, Faulty };

/// Emits a diagnostic for each fault, and for each doubt that is left.
Verdict checkProgram(AnalyzedProgram &program, const Checks &checks);

/// The pairs of ops that are seen to race as the program stands.
OpPairs findRaces(AnalyzedProgram &program);

/// Emits `[sync-unproven]` as an error.
void reportUnchecked(Location location, const Twine &reason);
/// Emits `[sync-unproven]` as a warning.
void warnUnordered(const AnalyzedProgram &program,
                   const Dependence &dependence);
/// The same for each conflict between cores that the queues may not order.
void warnOfCoreRaces(AnalyzedProgram &program);

} // namespace mlir::pto::ordering

#endif // PTO_LIB_DIALECT_PTO_ANALYSIS_CHECKER_H
