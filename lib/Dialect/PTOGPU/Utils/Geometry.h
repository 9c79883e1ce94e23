//===- Geometry.h - Where a window lies and how it can be accessed --------===//

#ifndef PTO_LIB_DIALECT_PTOGPU_UTILS_GEOMETRY_H
#define PTO_LIB_DIALECT_PTOGPU_UTILS_GEOMETRY_H

#include "Int.h"
#include "Kernel.h"

namespace mlir::ptogpu {

/// Whether a window's columns are known to be adjacent in memory.
bool hasUnitColumnStride(WindowOp window);

/// The same window, for the transposed tile.
WindowOp createTransposed(OpBuilder &b, WindowOp window);

/// The scalars that describe a window under a tile of some shape.
class Geometry {
public:
  /// Offsets within a window stay below this along each dimension, so that
  /// their sum is less than the offset that masks a lane.
  static constexpr int64_t kMaxSpanBytes = 1 << 30;

  Geometry(ImplicitLocOpBuilder &b, WindowOp window, Coord shape,
           int64_t elementBits);

  /// The rows or columns of the tile that exist are [begin, end), as i32.
  Int getBegin(unsigned dim) const;
  Int getEnd(unsigned dim) const { return end[dim]; }
  Int getStride(unsigned dim) const { return strides[dim]; }

  /// The offset of an element from the window's base, in elements.
  Int getElementOffset(const IntPair &coord) const;
  Value getAddress(Int elementOffset) const;
  /// The address of element [0, 0], whether or not that exists.
  Value getOriginAddress() const { return getAddress(first); }

  /// Whether no element before [0, 0] is cut off, and offsets up to `extent`
  /// fit a buffer descriptor. Other windows take 64-bit addresses.
  Int isRegular(Coord extent) const;

  /// Whether every row starts at a multiple of `bytes`.
  Int isAligned(int64_t bytes) const;

private:
  ImplicitLocOpBuilder &b;
  Value base;
  Coord shape;
  int64_t elementBits;
  IntPair origin, strides, end;
  Int first;
};

/// How the direct-to-LDS loads of a copy are shared among the waves. One
/// instruction fills `kWaveSize * laneBytes` adjacent bytes of LDS.
struct CopyPlan {
  /// None, if the types or the strides rule such loads out.
  static std::optional<CopyPlan> get(WindowOp window, ViewType view,
                                     const Kernel &kernel);

  int64_t getInstructionBytes() const { return kWaveSize * laneBytes; }

  /// Whether a copy can use the plan, given its run-time values.
  Int isUsable(const Geometry &geometry, ViewType view, Int viewOffset,
               const IntPair &bound) const;

  int64_t laneBytes;
  int64_t instructions;
  /// Every wave issues this many. Those beyond `instructions` fill the sink.
  int64_t perWave;
};

} // namespace mlir::ptogpu

#endif // PTO_LIB_DIALECT_PTOGPU_UTILS_GEOMETRY_H
