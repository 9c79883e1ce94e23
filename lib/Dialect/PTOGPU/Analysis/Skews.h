//===- Skews.h - Rows that are fetched in whole segments ------------------===//
//
// A step of a row that starts inside a segment of memory touches one segment
// more than it fills. With a skew, each step fetches the whole segments from
// there on instead. So it gets the head of the next step, in place of its own:
//
//   segments  |       |       |       |       |       |
//   steps           |    step 0     |    step 1     |
//   fetches         |h|    fetch 0    |    fetch 1    |
//
// The heads pass from trip to trip in registers.
//
//===----------------------------------------------------------------------===//

#ifndef PTO_LIB_DIALECT_PTOGPU_ANALYSIS_SKEWS_H
#define PTO_LIB_DIALECT_PTOGPU_ANALYSIS_SKEWS_H

#include "pto/Dialect/PTOGPU/IR/PTOGPU.h"

namespace mlir::ptogpu {

/// Also the mask of a head's length, which is in whole lanes.
inline constexpr int64_t kMaxHeadBytes =
    WindowOp::kSegmentBytes - ViewType::kChunkBytes;
/// After so many rows, the lengths of heads repeat.
inline constexpr int64_t kSkewRows =
    WindowOp::kSegmentBytes / ViewType::kChunkBytes;

inline int64_t getSegmentElements(int64_t elementBits) {
  return WindowOp::kSegmentBytes * 8 / elementBits;
}

/// The columns beyond its tile that `window` may reach.
inline int64_t getSkewReach(WindowOp window, int64_t elementBits) {
  return window.getSkew() ? getSegmentElements(elementBits) : 0;
}

/// The first segment of each row of a tile. Null unless each other segment is
/// in the same lanes as that.
RankedTensorType getHeadsType(RankedTensorType tile);

} // namespace mlir::ptogpu

#endif // PTO_LIB_DIALECT_PTOGPU_ANALYSIS_SKEWS_H
