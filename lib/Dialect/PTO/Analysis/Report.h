//===- Report.h - Words the diagnostics of the ordering rules -------------===//

#ifndef PTO_LIB_DIALECT_PTO_ANALYSIS_REPORT_H
#define PTO_LIB_DIALECT_PTO_ANALYSIS_REPORT_H

#include "Checker.h"

namespace mlir::pto::ordering {

/// As in `["PIPE_MTE2", "PIPE_V", "EVENT_ID0"]`.
std::string spellFlag(Pipe src, Pipe dst, const Twine &id);
std::string spellId(int64_t number);

/// The least id that `kernel` does not use between the two pipes.
int64_t findFreeId(const Program &program, const KernelNode *kernel, Pipe src,
                   Pipe dst);

/// Emits one error for each root cause among `witnesses`.
void reportWitnesses(Program &program, ArrayRef<Witness> witnesses,
                     ArrayRef<Suspicion> suspicions);

void reportUnproven(const Program &program, const Suspicion &suspicion,
                    bool isError);
void reportUnproven(Location location, const Twine &reason, bool isError);
void reportSamePipe(const Dependence &dependence, bool isError);

} // namespace mlir::pto::ordering

#endif // PTO_LIB_DIALECT_PTO_ANALYSIS_REPORT_H
