//===- Recurrences.h - Closed forms of values that go round a loop --------===//

#ifndef PTO_LIB_DIALECT_PTO_ANALYSIS_MODEL_RECURRENCES_H
#define PTO_LIB_DIALECT_PTO_ANALYSIS_MODEL_RECURRENCES_H

#include "Program.h"

namespace mlir::pto::ordering {

/// One field of a loop's argument: `symbol` is `initial` on the first trip, and
/// then what `next` was on the trip before.
struct CarriedValue {
  Value argument;
  Expr symbol;
  Expr initial;
  Expr next = {};
};

/// Gives a definition in terms of the trip to each symbol that is invariant, a
/// linear or a wrap-around induction variable, or periodic.
void solveRecurrences(Program &program, LoopNode *loop,
                      ArrayRef<CarriedValue> carried);

} // namespace mlir::pto::ordering

#endif // PTO_LIB_DIALECT_PTO_ANALYSIS_MODEL_RECURRENCES_H
