//===- QueueForms.h - Which spellings of queue ops have a meaning ---------===//

#ifndef PTO_LIB_DIALECT_PTO_IR_QUEUEFORMS_H
#define PTO_LIB_DIALECT_PTO_IR_QUEUEFORMS_H

#include "mlir/IR/Operation.h"

#include <string>

namespace mlir::pto {

/// The attributes that a cross-core op may keep in its dictionary.
SmallVector<StringRef> getQueueAttributeNames(Operation *op);

/// What is wrong with the operands or attributes of a cross-core op, taken by
/// itself. Empty if nothing is, and for any other op.
std::string checkQueueForm(Operation *op);

/// The value of an integer attribute of an op that passes `checkQueueForm`.
int64_t getQueueAttribute(Operation *op, StringRef name, int64_t otherwise = 0);

} // namespace mlir::pto

#endif // PTO_LIB_DIALECT_PTO_IR_QUEUEFORMS_H
