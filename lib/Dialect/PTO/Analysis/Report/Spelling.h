//===- Spelling.h - What diagnostics call things --------------------------===//

#ifndef PTO_LIB_DIALECT_PTO_ANALYSIS_REPORT_SPELLING_H
#define PTO_LIB_DIALECT_PTO_ANALYSIS_REPORT_SPELLING_H

#include "../Witness/Replay.h"

namespace mlir::pto::ordering {

/// As in `["PIPE_MTE2", "PIPE_V", "EVENT_ID0"]`.
std::string spellFlag(Pipe src, Pipe dst, const Twine &id);
std::string spellFlag(const ConcreteFlag &flag);
std::string spellId(int64_t number);
/// As in `'pto.tload' on PIPE_MTE2`.
std::string spellOp(const Node *node);
/// As in `arg3 = 2`.
std::string spellInput(const SymbolInfo &input, int64_t value);
std::string spellTrip(int64_t trip);
StringRef spellHazard(bool earlierWrites, bool laterWrites);
StringRef getTag(FaultKind kind);

/// For a node that stands for no op, the location of the one around it.
Location getLocation(const Node *node);

/// The least id that `kernel` does not use between the two pipes.
int64_t findFreeId(const AnalyzedProgram &program, const KernelNode *kernel,
                   Pipe src, Pipe dst);

} // namespace mlir::pto::ordering

#endif // PTO_LIB_DIALECT_PTO_ANALYSIS_REPORT_SPELLING_H
