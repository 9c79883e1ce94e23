//===- Arrays.h - What a block keeps of its accesses to GM ----------------===//

#ifndef PTO_LIB_SIMULATOR_ARRAYS_H
#define PTO_LIB_SIMULATOR_ARRAYS_H

#include "Device/BlockRaces.h"
#include "Device/Buffers.h"
#include "Shadow.h"
#include "llvm/ADT/DenseSet.h"

namespace mlir::pto::sim {

/// What the blocks of a launch share about its arrays.
struct Arrays {
  /// One for each argument. Those that overlap are one array.
  std::vector<Buffer> joined;
  std::vector<ReadOnlyBytes> readOnly;
  bool checksRaces = false;
  /// Held while a block stores and notes the values that it stored.
  std::mutex storing;
};

/// One block's accesses, to be compared with the others'.
struct BlockLog {
  std::mutex &storing;
  AccessLog accesses;
  /// The op that is completing.
  Operation *writer = nullptr;
};

/// Lets a dry run write to an array. It takes memory only for the pages that
/// are fetched.
class PrivateCopy {
public:
  /// Null if there are no addresses left.
  static std::unique_ptr<PrivateCopy> create(const uint8_t *original,
                                             int64_t size);
  PrivateCopy(const uint8_t *original, uint8_t *data, int64_t size)
      : original(original), data(data), size(size) {}
  PrivateCopy(const PrivateCopy &) = delete;
  ~PrivateCopy();

  uint8_t *getData() const { return data; }
  /// Must precede each access to the copy.
  void fetch(ByteRange range);

private:
  const uint8_t *original;
  uint8_t *data;
  int64_t size;
  DenseSet<int64_t> pages;
};

} // namespace mlir::pto::sim

#endif // PTO_LIB_SIMULATOR_ARRAYS_H
