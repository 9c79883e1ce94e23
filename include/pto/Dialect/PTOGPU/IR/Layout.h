//===- Layout.h - Where the elements of a tile are held -------------------===//
//
// A layout maps (wave, lane, register) to a coordinate of a tile. Each of the
// three indices is written in a mixed radix, lowest digit first, and each digit
// adds its value times a stride to the coordinate. The accumulator of a 16x16
// MFMA, where register r of lane l is [4 * (l / 16) + r, l % 16], is
//
//   registers = [[1, 0], [2, 0]]
//   lanes     = [[0, 1], [0, 2], [0, 4], [0, 8], [4, 0], [8, 0]]
//
// Digits are bits unless they state a count: `[16, 0, 3]` repeats all of that
// three times, 16 rows apart. A stride of zero makes copies. A "register" holds
// one element; narrow elements are packed into hardware registers in order.
//
//===----------------------------------------------------------------------===//

#ifndef PTO_DIALECT_PTOGPU_IR_LAYOUT_H
#define PTO_DIALECT_PTOGPU_IR_LAYOUT_H

#include "mlir/Support/LLVM.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/Hashing.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVector.h"

#include <array>
#include <optional>

namespace mlir::ptogpu {

constexpr unsigned kLaneBits = 6;
constexpr int64_t kWaveSize = 1 << kLaneBits;

/// A row and a column.
using Coord = std::array<int64_t, 2>;

struct Digit {
  static Digit along(unsigned dim, int64_t stride, int64_t count = 2) {
    return {{dim == 0 ? stride : 0, dim == 1 ? stride : 0}, count};
  }
  bool isAlong(unsigned dim) const { return stride[dim] != 0; }
  bool makesCopies() const { return !isAlong(0) && !isAlong(1); }
  bool operator==(const Digit &other) const {
    return stride == other.stride && count == other.count;
  }
  bool operator!=(const Digit &other) const { return !(*this == other); }

  Coord stride = {0, 0};
  int64_t count = 2;
};

using Digits = SmallVector<Digit, 6>;

/// The number of indices that `digits` can write.
int64_t countIndices(ArrayRef<Digit> digits);

/// What `index` adds to the coordinate.
Coord getCoord(ArrayRef<Digit> digits, int64_t index);

/// The inverse of `getCoord`, if some index adds exactly `coord`.
std::optional<int64_t> findIndex(ArrayRef<Digit> digits, Coord coord);

/// Appends digits that take `count` steps of `stride` along `dim`: bits, and
/// then one odd digit if need be.
void appendSteps(Digits &digits, unsigned dim, int64_t stride, int64_t count);

struct Layout {
  int64_t getNumRegisters() const { return countIndices(registers); }
  int64_t getNumWaves() const { return countIndices(waves); }

  /// One more than the largest coordinate. What lies beyond the shape of a tile
  /// is padding, and holds arbitrary values.
  int64_t getExtent(unsigned dim) const;

  /// How many adjacent elements along `dim` a lane holds, up to `limit`. It is
  /// a power of two, and every run starts at a multiple of it.
  int64_t getRunLength(unsigned dim, int64_t limit) const;

  /// The bit of the lane index that steps by `stride` along `dim`.
  std::optional<unsigned> findLaneBit(unsigned dim, int64_t stride) const;

  Layout transposed() const;

  /// The layout of one row (`dim` 0) or column that every lane can combine with
  /// its part of the whole tile.
  Layout collapsed(unsigned dim) const;

  /// The layout of the same bits in `cols` columns where there were `oldCols`.
  /// To join columns, a lane must hold them.
  std::optional<Layout> repacked(int64_t oldCols, int64_t cols) const;

  /// Whether each lane holds the same elements as in `other`, in any order.
  bool hasSameOwners(const Layout &other) const {
    return lanes == other.lanes && waves == other.waves;
  }

  /// Whether several waves hold the same elements.
  bool hasCopiesAcrossWaves() const {
    return llvm::any_of(waves, [](Digit d) { return d.makesCopies(); });
  }

  /// Whether the digits along `dim` reach each coordinate once.
  bool isDense(unsigned dim) const;

  bool operator==(const Layout &other) const {
    return registers == other.registers && hasSameOwners(other);
  }
  bool operator!=(const Layout &other) const { return !(*this == other); }

  Digits registers, lanes, waves;
};

llvm::hash_code hash_value(const Layout &layout); // NOLINT: found by lookup.

} // namespace mlir::ptogpu

#endif // PTO_DIALECT_PTOGPU_IR_LAYOUT_H
