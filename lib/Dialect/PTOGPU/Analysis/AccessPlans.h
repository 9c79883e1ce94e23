//===- AccessPlans.h - The instructions that an access is made of ---------===//

#ifndef PTO_LIB_DIALECT_PTOGPU_ANALYSIS_ACCESSPLANS_H
#define PTO_LIB_DIALECT_PTOGPU_ANALYSIS_ACCESSPLANS_H

#include "Kernel.h"

namespace mlir::ptogpu {

/// Whether a window's columns are known to be adjacent in memory.
bool hasUnitColumnStride(WindowOp window);

/// Into how many bands copies divide the rows of a window. See `Bands.h`.
int64_t getBands(WindowOp window);

/// What a pointer is known to be a multiple of. The launch ABI aligns
/// arguments.
int64_t getAlignment(Value pointer);

/// Lanes access adjacent columns, so those should be what memory has adjacent.
bool prefersTransposed(WindowOp window, Coord shape);

/// The adjacent elements that one instruction of a load or store moves in each
/// lane, before any swaps.
int64_t getGlobalRunLength(Value tile, WindowOp window);

/// The layout of the `count` indices by which a window picks. Each wave holds
/// them all, so that any lane can get any of them from another.
Layout getIndexLayout(int64_t count, int64_t waves);

/// How the direct-to-LDS loads of a copy are shared among the waves. One
/// instruction fills `kWaveSize * laneBytes` adjacent bytes of LDS.
struct CopyPlan {
  /// None, if the types or the strides rule such loads out.
  static std::optional<CopyPlan> get(WindowOp window, ViewType view,
                                     const Kernel &kernel) {
    return get(window, view, kernel, getBands(window));
  }
  /// For a view whose rows hold the columns of so many trips.
  static std::optional<CopyPlan> get(WindowOp window, ViewType view,
                                     const Kernel &kernel, int64_t bands);

  int64_t getInstructionBytes() const { return kWaveSize * laneBytes; }
  /// For how long the loads of all waves hold the memory path.
  int64_t countCycles(const Kernel &kernel) const;

  int64_t laneBytes;
  int64_t instructions;
  /// Every wave issues this many. Those beyond `instructions` fill the sink.
  int64_t perWave;
  /// The segments of memory that one touches, if rows are aligned and apart.
  int64_t segments;
};

/// A view of `shape`, with as many more rows as it takes to hold whole direct
/// loads. A single row gets more columns instead.
ViewType padToDirectLoads(Coord shape, Type element);

/// The layout of a read or a write, in coordinates of its view. None if a fold
/// leaves each element an address of its own to compute.
std::optional<Layout> getStoredLayout(Operation *op);

/// The instructions that move a tile between registers and a view.
struct AccessPlan {
  /// For a read or a write with a layout.
  static AccessPlan get(Operation *op, const Chip &chip);

  /// The register digits that one instruction covers.
  Digits vector;
  /// What each bit of the lane index adds to the address that the lane gives.
  Digits addressLanes;
  bool isTransposing = false;
};

/// What a swizzle does to the byte offsets within a row.
int64_t getSwizzleBytes(ArrayRef<int64_t> swizzle, int64_t row);

} // namespace mlir::ptogpu

#endif // PTO_LIB_DIALECT_PTOGPU_ANALYSIS_ACCESSPLANS_H
