//===- Swizzles.h - Spread the rows of a view over the banks of LDS -------===//

#ifndef PTO_LIB_DIALECT_PTOGPU_ANALYSIS_SWIZZLES_H
#define PTO_LIB_DIALECT_PTOGPU_ANALYSIS_SWIZZLES_H

#include "Kernel.h"

namespace mlir::ptogpu {

/// The bank conflicts that the reads and writes of `alloc` would meet in
/// `view`. This counts pairs of lanes, in one instruction of each kind.
int64_t countConflicts(AllocOp alloc, ViewType view, const Chip &chip);

/// `view`, with the swizzle under which the reads and writes of `alloc` meet
/// the fewest bank conflicts. It looks at so many low bits of the row.
ViewType swizzleFor(AllocOp alloc, ViewType view, const Chip &chip,
                    size_t rowBits = 6);

} // namespace mlir::ptogpu

#endif // PTO_LIB_DIALECT_PTOGPU_ANALYSIS_SWIZZLES_H
