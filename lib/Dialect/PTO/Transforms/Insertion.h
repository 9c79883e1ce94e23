//===- Insertion.h - Adds the synchronization that a module lacks ---------===//

#ifndef PTO_LIB_DIALECT_PTO_TRANSFORMS_INSERTION_H
#define PTO_LIB_DIALECT_PTO_TRANSFORMS_INSERTION_H

#include "../Analysis/Checker.h"
#include "mlir/IR/BuiltinOps.h"

namespace mlir::pto::ordering {

/// Builds the program of a module that a pass is to rewrite. Null, after an
/// error, if it cannot be followed or does not pass `checks`.
std::unique_ptr<AnalyzedProgram>
buildForRewriting(Operation *root, const OrderingOptions &options,
                  const Checks &checks, Verdict *verdict = nullptr);

/// Orders every conflict, except between the pairs of ops in `tolerated`.
LogicalResult insertSync(Operation *root, const OrderingOptions &options,
                         const OpPairs &tolerated = OpPairs());

} // namespace mlir::pto::ordering

#endif // PTO_LIB_DIALECT_PTO_TRANSFORMS_INSERTION_H
