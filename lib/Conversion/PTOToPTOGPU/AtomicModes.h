//===- AtomicModes.h - The atomic mode in which each store runs -----------===//

#ifndef PTO_LIB_CONVERSION_PTOTOPTOGPU_ATOMICMODES_H
#define PTO_LIB_CONVERSION_PTOTOPTOGPU_ATOMICMODES_H

#include "pto/Dialect/PTO/IR/PTOInterfaces.h"

namespace mlir::pto {

struct AtomicMode {
  AtomicKind kind;
  Type type;
};

/// Replaces the ops that set a mode by a note on each store. A store that may
/// run in several modes gets a branch for each.
LogicalResult resolveAtomicModes(Block &body);

/// What that noted on a store.
std::optional<AtomicMode> getAtomicMode(Operation *store);

} // namespace mlir::pto

#endif // PTO_LIB_CONVERSION_PTOTOPTOGPU_ATOMICMODES_H
