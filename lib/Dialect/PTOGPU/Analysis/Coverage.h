//===- Coverage.h - Counts that only stop where a matrix does -------------===//
//
// Authors shorten a tile at the edge of its matrix, as `min(k - start, step)`.
// A window has no elements beyond that edge anyway.
//
//===----------------------------------------------------------------------===//

#ifndef PTO_LIB_DIALECT_PTOGPU_ANALYSIS_COVERAGE_H
#define PTO_LIB_DIALECT_PTOGPU_ANALYSIS_COVERAGE_H

#include "Kernel.h"

namespace mlir::ptogpu {

/// The positions of a window along one dimension, from `first` on.
struct Stretch {
  WindowOp window;
  unsigned dim;
  int64_t first = 0;
};

/// Whether `count` reaches into each of the next `length` positions that is
/// inside the matrix, if it takes `per` for each.
bool coversMatrix(Value count, const Stretch &stretch, int64_t length,
                  int64_t per = 1);

} // namespace mlir::ptogpu

#endif // PTO_LIB_DIALECT_PTOGPU_ANALYSIS_COVERAGE_H
