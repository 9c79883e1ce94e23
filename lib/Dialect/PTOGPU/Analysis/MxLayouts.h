//===- MxLayouts.h - Where MX elements and scales are held ----------------===//

#ifndef PTO_LIB_DIALECT_PTOGPU_ANALYSIS_MXLAYOUTS_H
#define PTO_LIB_DIALECT_PTOGPU_ANALYSIS_MXLAYOUTS_H

#include "Kernel.h"

namespace mlir::ptogpu {

/// The tiles of a `ptogpu.quantize` or `ptogpu.dequantize`.
struct MxTiles {
  /// None for any other op.
  static std::optional<MxTiles> get(Operation *op);

  /// The values in one element.
  int64_t getPacking() const {
    return getShape(values)[1] / getShape(elements)[1];
  }

  Value values, elements, scales;
};

/// Each lane has the elements and the scales of the values that it holds.
struct MxLayouts {
  /// None unless a lane holds whole pairs of `values`, and a wave whole blocks.
  static std::optional<MxLayouts> get(const Layout &values, int64_t packing);

  Layout values, elements, scales;
};

} // namespace mlir::ptogpu

#endif // PTO_LIB_DIALECT_PTOGPU_ANALYSIS_MXLAYOUTS_H
