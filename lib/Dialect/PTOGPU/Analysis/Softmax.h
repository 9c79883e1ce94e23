//===- Softmax.h - The steps of a softmax between two products ------------===//

#ifndef PTO_LIB_DIALECT_PTOGPU_ANALYSIS_SOFTMAX_H
#define PTO_LIB_DIALECT_PTOGPU_ANALYSIS_SOFTMAX_H

#include "Kernel.h"

namespace mlir::ptogpu {

/// `tile * scale` or `tile / scale`, where that is one number; or just a tile.
struct Scaled {
  static Scaled match(Value value);

  Value tile, scale;
  bool divides = false;
};

/// `exp(scores - broadcast(maximum))`, on its way to be a narrow factor. The
/// difference may be scaled first.
struct Weights {
  static std::optional<Weights> match(Operation *op);

  Value scores;
  BroadcastOp maximum;
  Scaled exponent;
};

/// Whether `factor` is a broadcast of `exp(x - max(x, y))`, by which the sums
/// of earlier trips shrink. It is 1 unless y is the larger.
bool isShrink(Value factor);

/// Whether a trip of `loop` makes such weights.
bool hasSoftmax(scf::ForOp loop);

} // namespace mlir::ptogpu

#endif // PTO_LIB_DIALECT_PTOGPU_ANALYSIS_SOFTMAX_H
