//===- MemoryChecks.h - The checks of pto-verify-memory -------------------===//

#ifndef PTO_LIB_DIALECT_PTO_ANALYSIS_MEMORY_MEMORYCHECKS_H
#define PTO_LIB_DIALECT_PTO_ANALYSIS_MEMORY_MEMORYCHECKS_H

#include "../Dataflow/AnalyzedProgram.h"

namespace mlir::pto::ordering {

/// Emits one diagnostic for each op and tag.
class MemoryReporter {
public:
  explicit MemoryReporter(bool strict) : strict(strict) {}

  /// Null if the op has been reported under this tag.
  std::optional<InFlightDiagnostic>
  report(Operation *op, StringRef tag, bool isCertain, const Twine &message);
  bool hasFailed() const { return failed; }

private:
  bool strict;
  bool failed = false;
  DenseSet<std::pair<Operation *, StringRef>> reported;
};

/// Checks an allocation as far as its own operands tell. This needs no model of
/// the kernel, so it also serves one that cannot be followed.
void checkAllocationOp(Operation *op, TargetArch target,
                       MemoryReporter &reporter);
/// Checks computed addresses, and the tiles that are live at the same time.
void checkOnChipMemory(AnalyzedProgram &program, KernelNode *kernel,
                       MemoryReporter &reporter);
void checkSharedLines(AnalyzedProgram &program, KernelNode *kernel,
                      MemoryReporter &reporter);

} // namespace mlir::pto::ordering

#endif // PTO_LIB_DIALECT_PTO_ANALYSIS_MEMORY_MEMORYCHECKS_H
