//===- Report.h - Words the diagnostics of the ordering rules -------------===//

#ifndef PTO_LIB_DIALECT_PTO_ANALYSIS_REPORT_REPORT_H
#define PTO_LIB_DIALECT_PTO_ANALYSIS_REPORT_REPORT_H

#include "../Witness/Search.h"

namespace mlir::pto::ordering {

/// Reports the pipes, and with `ids` the constant ids, that the target lacks.
LogicalResult checkProfile(AnalyzedProgram &program, KernelNode *kernel,
                           bool ids);

/// Emits one error for each root cause among `witnesses`.
void reportWitnesses(AnalyzedProgram &program, ArrayRef<Witness> witnesses,
                     ArrayRef<Alarm> alarms);

/// The same for witnesses of `FaultKind::Queue`, which `reportWitnesses` does
/// not take.
void reportQueueWitnesses(AnalyzedProgram &program, ArrayRef<Witness> witnesses,
                          ArrayRef<Alarm> alarms);

/// Notes the trips, branches, calls and arguments that lead to a fault.
void notePath(AnalyzedProgram &program, const Witness &witness,
              Diagnostic &diagnostic);
/// Notes the other access of a race, and the bytes.
void noteRace(const AnalyzedProgram &program, const Witness &witness,
              Diagnostic &diagnostic);

/// Appends what is not proved of a queue.
void describeQueueDoubt(const Alarm &alarm, InFlightDiagnostic &diagnostic);
void reportUnproven(const AnalyzedProgram &program, const Alarm &alarm,
                    bool isError);
void reportUnproven(Location location, const Twine &reason, bool isError);
void reportSamePipe(const Dependence &dependence, bool isError);

} // namespace mlir::pto::ordering

#endif // PTO_LIB_DIALECT_PTO_ANALYSIS_REPORT_REPORT_H
