//===- Assumption.h - Conditions given as options -------------------------===//

#ifndef PTO_LIB_DIALECT_PTO_ANALYSIS_MODEL_ASSUMPTION_H
#define PTO_LIB_DIALECT_PTO_ANALYSIS_MODEL_ASSUMPTION_H

#include "../Symbolic/Expr.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

namespace mlir::pto::ordering {

/// `left [% modulus] comparison right`.
struct Assumption {
  struct Operand {
    bool isArgument = false;
    /// The index of an argument, or else a value.
    int64_t number = 0;
  };

  Operand left, right;
  int64_t modulus = 0;
  bool holdsIfLess = false, holdsIfEqual = false, holdsIfGreater = false;

  /// Whether the arguments that it names are integers of `kernel`.
  bool appliesTo(FunctionOpInterface kernel) const;
  /// 0 or 1.
  Expr getCondition(ExprContext &context,
                    function_ref<Expr(unsigned)> getArgument) const;
};

/// Fails, with `error` set, if a text is malformed or applies to no kernel.
FailureOr<SmallVector<Assumption>>
parseAssumptions(ArrayRef<std::string> texts,
                 ArrayRef<FunctionOpInterface> kernels, std::string &error);

} // namespace mlir::pto::ordering

#endif // PTO_LIB_DIALECT_PTO_ANALYSIS_MODEL_ASSUMPTION_H
