//===- Predication.h - Take exchanges out of branches ---------------------===//

#ifndef PTO_LIB_CONVERSION_PTOTOPTOGPU_CORES_PREDICATION_H
#define PTO_LIB_CONVERSION_PTOTOPTOGPU_CORES_PREDICATION_H

#include "Exchange.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::pto {

/// Cuts a branch around its exchanges, and around the loops that hold some.
/// Those must be its own ops, and not within further branches.
///
///     if %c {                 if %c { a }
///       a; push; b      =>    push if %c
///     }                       if %c { b }
///
/// Fails, leaving the IR fit only to be erased, if a value that crosses a cut
/// has no placeholder.
LogicalResult predicate(scf::IfOp branch);

/// Leaves exchanges only in `block` and in nests of signed `scf.for` over
/// `index`. Returns the op that this fails for, if any.
Operation *predicateAll(Block &block);

} // namespace mlir::pto

#endif // PTO_LIB_CONVERSION_PTOTOPTOGPU_CORES_PREDICATION_H
