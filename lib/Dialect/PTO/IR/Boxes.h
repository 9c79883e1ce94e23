//===- Boxes.h - Where a boxed layout would show --------------------------===//
//
// Ascend stores some tiles and tensors in boxes of 16 lines of 32 bytes. We
// store them in whole rows or columns. That gives the same results until bytes
// that were written in one arrangement are read in another.
//
//===----------------------------------------------------------------------===//

#ifndef PTO_LIB_DIALECT_PTO_IR_BOXES_H
#define PTO_LIB_DIALECT_PTO_IR_BOXES_H

#include "mlir/IR/Operation.h"

#include <string>

namespace mlir::pto {

/// Why `op` would see other bytes if boxes were modelled, or nothing.
std::string checkBoxes(Operation *op);

/// An op of `function` whose tile or pointer can have got its data only under
/// another name for its address, with another arrangement; and why. Or null.
std::pair<Operation *, std::string> checkBoxedAliases(Operation *function);

} // namespace mlir::pto

#endif // PTO_LIB_DIALECT_PTO_IR_BOXES_H
