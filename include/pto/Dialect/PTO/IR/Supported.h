//===- Supported.h - IR that opens, but has no meaning here ---------------===//
//
// Some IR is valid, so that it can be read, printed and transformed, and yet
// would compute something other than what its author meant. Verifying its
// ordering, compiling it and running it all refuse it, by these functions.
//
//===----------------------------------------------------------------------===//

#ifndef PTO_DIALECT_PTO_IR_SUPPORTED_H
#define PTO_DIALECT_PTO_IR_SUPPORTED_H

#include "mlir/IR/Operation.h"

#include <optional>
#include <string>

namespace mlir::pto {

struct Unsupported {
  Operation *op;
  /// The rest of a sentence that starts with the op's name.
  std::string reason;
};

/// The first op in or around `root` that is a queue op of no supported form,
/// has an unknown attribute with no dialect prefix, depends on where a boxed
/// layout puts its bytes, or is a `math` op on a type that it is not
/// implemented for.
std::optional<Unsupported> findUnsupported(Operation *root);

/// Reports that op as an error.
LogicalResult rejectUnsupported(Operation *root);

} // namespace mlir::pto

#endif // PTO_DIALECT_PTO_IR_SUPPORTED_H
