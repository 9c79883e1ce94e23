//===- Precondition.h - Which arguments a fault needs ---------------------===//

#ifndef PTO_LIB_DIALECT_PTO_ANALYSIS_REPORT_PRECONDITION_H
#define PTO_LIB_DIALECT_PTO_ANALYSIS_REPORT_PRECONDITION_H

#include "../Dataflow/AnalyzedProgram.h"

namespace mlir::pto::ordering {

/// A simple condition on one argument that a fault needs.
struct Precondition {
  std::string needed;
  /// In the syntax of the `assume` option.
  std::string excluding;
};

/// A condition that holds on all `faulty` paths, but not of all launches. With
/// `mayBeLowerBound`, that may be that an argument is large.
std::optional<Precondition> findPrecondition(AnalyzedProgram &program,
                                             KernelNode *kernel,
                                             ArrayRef<Constraints> faulty,
                                             bool mayBeLowerBound = false);

SmallVector<Constraints> getPaths(ArrayRef<Cube> guard);

/// Says how to exclude the launches that meet `precondition`.
void noteAssumption(const KernelNode *kernel, const Precondition &precondition,
                    Diagnostic &diagnostic);

} // namespace mlir::pto::ordering

#endif // PTO_LIB_DIALECT_PTO_ANALYSIS_REPORT_PRECONDITION_H
