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

/// A condition that holds on all `faulty` paths, but not of all launches.
std::optional<Precondition> findPrecondition(AnalyzedProgram &program,
                                             KernelNode *kernel,
                                             ArrayRef<Cube> faulty);

} // namespace mlir::pto::ordering

#endif // PTO_LIB_DIALECT_PTO_ANALYSIS_REPORT_PRECONDITION_H
