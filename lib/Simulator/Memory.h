//===- Memory.h - Memories and the patches that ops touch -----------------===//

#ifndef PTO_LIB_SIMULATOR_MEMORY_H
#define PTO_LIB_SIMULATOR_MEMORY_H

#include "Arrays.h"
#include "Elements.h"
#include "Shadow.h"

namespace mlir::pto::sim {

/// An array in GM, a tile with bytes of its own, or all the bytes that
/// addresses in one on-chip space name.
struct Memory {
  enum class Kind { Array, Tile, Space };

  Kind kind;
  /// What messages call it.
  std::string name;
  /// Where its argument or tile is defined.
  std::optional<Location> loc;
  uint8_t *data = nullptr;
  int64_t size = 0;
  /// Backs `data` on chip. A space grows as far as its addresses reach.
  std::vector<uint8_t> storage;

  Shadow accesses;
  /// Every access by a tile op, kept as a read, for `pto.tsync` to look up.
  Shadow tileAccesses;

  /// On chip, a bit for each bit of `data`, set while that is uninitialised.
  /// Empty if that is not checked.
  std::vector<uint8_t> marks;
  /// Where the marks that were last stored here started.
  Operation *origin = nullptr;

  /// Of a queue's slot: the op that gave it back, unless it is held.
  Operation *freedBy = nullptr;

  // Of an array.
  uintptr_t hostAddress = 0;
  bool isWritten = false;
  BlockLog *log = nullptr;
  /// If set, it backs `data`.
  std::unique_ptr<PrivateCopy> copy;
};

/// The marks of an element that is wholly uninitialised.
inline constexpr Bits kMarked = ~Bits(0);

/// The elements of a rectangle, row by row.
class Grid {
public:
  Grid(int64_t rows, int64_t cols)
      : rows(rows), cols(cols), elements(rows * cols) {}

  Bits &at(int64_t row, int64_t col) { return elements[row * cols + col]; }
  Bits at(int64_t row, int64_t col) const { return elements[row * cols + col]; }

  int64_t rows, cols;
  std::vector<Bits> elements;
};

/// Where the elements of a rectangle lie in a memory. Some may lie nowhere:
/// those read as zero, and are not written. Positions count bits, so that 4-bit
/// elements need no special case.
struct Patch {
  static constexpr int64_t kNowhere = std::numeric_limits<int64_t>::min();
  /// Beyond any memory, yet far from overflowing.
  static constexpr int64_t kFar = int64_t(1) << 60;

  /// `base + index * stride`, or about `kFar` if that is far or overflows.
  static int64_t advance(int64_t base, int64_t index, int64_t stride);

  Grid read() const;
  void write(const Grid &grid) const;
  /// Calls `store`, which writes the elements by itself.
  void update(function_ref<void()> store) const;
  /// Atomically sets each element in turn to `fn` of it and that of `grid`.
  void combine(const Grid &grid, function_ref<Bits(Bits, Bits)> fn) const;

  /// The same elements, row by row, as one column.
  Patch flattened() const;

  bool hasMarks() const;
  Grid readMarks() const;
  void writeMarks(const Grid &grid) const;
  void fillMarks(bool marked) const;

  /// The bytes from the first that an element lies in to the last, if any.
  std::optional<ByteRange> getBounds() const;
  /// Appends the bytes that elements lie in. The bounds must be in the memory.
  void getByteRanges(SmallVectorImpl<ByteRange> &ranges) const;

  Memory *memory;
  unsigned elementBits;
  int64_t cols;
  /// Only these columns lie anywhere.
  int64_t firstCol, endCol;
  int64_t colStride;
  /// The position of `firstCol` in each row, or `kNowhere`.
  SmallVector<int64_t, 16> rowStarts;
};

} // namespace mlir::pto::sim

#endif // PTO_LIB_SIMULATOR_MEMORY_H
