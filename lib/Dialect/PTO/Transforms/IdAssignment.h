//===- IdAssignment.h - Gives flags ids by liveness -----------------------===//

#ifndef PTO_LIB_DIALECT_PTO_TRANSFORMS_IDASSIGNMENT_H
#define PTO_LIB_DIALECT_PTO_TRANSFORMS_IDASSIGNMENT_H

#include "Editor.h"

namespace mlir::pto::ordering {

enum class Renumber {
  /// The program's own flags stay as they are.
  AddedFlags,
  /// Also symbolic and large ids, and if they leave no room, the rest.
  AllFlags,
};

/// Plans an id for each flag. Where the target has too few, it merges flags in
/// the program and emits a remark. Fails after a diagnostic.
FailureOr<SmallVector<FlagPlan>> assignIds(AnalyzedProgram &program,
                                           Renumber scope);

} // namespace mlir::pto::ordering

#endif // PTO_LIB_DIALECT_PTO_TRANSFORMS_IDASSIGNMENT_H
