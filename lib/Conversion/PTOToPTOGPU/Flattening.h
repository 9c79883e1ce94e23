//===- Flattening.h - Code without calls or sections ----------------------===//

#ifndef PTO_LIB_CONVERSION_PTOTOPTOGPU_FLATTENING_H
#define PTO_LIB_CONVERSION_PTOTOPTOGPU_FLATTENING_H

#include "pto/Dialect/PTO/IR/PTOAttrs.h"

namespace mlir::pto {

/// Gives the one block of `root` the form that `pto-prepare-kernels` promises.
/// With `core`, calls and sections for the other kind of core are left out.
LogicalResult flatten(Operation *root,
                      std::optional<KernelKind> core = std::nullopt);

} // namespace mlir::pto

#endif // PTO_LIB_CONVERSION_PTOTOPTOGPU_FLATTENING_H
