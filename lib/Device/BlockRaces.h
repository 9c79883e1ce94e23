//===- BlockRaces.h - Races between the blocks of a launch ------*- C++ -*-===//
//
// Nothing orders blocks, so two of them race if one writes a byte that the
// other reads or writes. That is harmless, and allowed, if all values written
// to the byte are equal and a block reads it only after writing it. Atomic
// updates race with reads and writes, but not with one another.
//
// Each block notes its accesses by itself. They are compared in the order of
// the grid, so the race that is reported does not depend on the host's threads.
//
//===----------------------------------------------------------------------===//

#ifndef PTO_LIB_DEVICE_BLOCKRACES_H
#define PTO_LIB_DEVICE_BLOCKRACES_H

#include "llvm/ADT/DenseMap.h"

#include <array>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

namespace mlir::pto {

struct BlockAccess {
  /// Host addresses.
  uintptr_t begin, end;
  /// The op or instruction.
  const void *site;
  bool isWrite;
  /// The block's place among those that run.
  uint64_t position = 0;
  bool isAtomic = false;
};

/// What one block, or all blocks so far, did to global memory.
class AccessLog {
public:
  void read(const uint8_t *address, size_t size, const void *site);
  void write(const uint8_t *address, size_t size, const uint8_t *values,
             const void *site);
  void update(const uint8_t *address, size_t size, const void *site);

private:
  friend class RaceDetector;

  static constexpr size_t kLineBytes = 64, kPageBytes = 1024;

  /// A bit for each byte.
  struct Line {
    uint64_t readFirst = 0, written = 0, hadTwoValues = 0, updated = 0;
  };
  struct Page {
    std::array<Line, kPageBytes / kLineBytes> lines;
    std::unique_ptr<std::array<uint8_t, kPageBytes>> values;
  };
  /// The bytes of a range that lie in one line.
  struct Piece;

  template <typename Visit>
  static void forEachPiece(uintptr_t begin, uintptr_t end, Visit visit);
  Line &getLine(const Piece &piece);
  uint8_t *getValues(const Piece &piece);
  Page &getPage(uintptr_t address);
  /// The bytes of `piece` that were written with other values than these.
  uint64_t findChanges(const Piece &piece, const uint8_t *values);
  void append(const BlockAccess &access);

  llvm::DenseMap<uintptr_t, std::unique_ptr<Page>> pages;
  uintptr_t lastNumber = UINTPTR_MAX;
  Page *lastPage = nullptr;
  /// Those that were the first of their kind to touch some byte.
  std::vector<BlockAccess> accesses;
};

struct BlockRace {
  uintptr_t address;
  BlockAccess earlier, later;
};

class RaceDetector {
public:
  /// Takes the log of the block at `position`, from any thread. Returns the
  /// first race of the launch, once, when all blocks up to it have been added.
  std::optional<BlockRace> add(uint64_t position, AccessLog log);

private:
  std::optional<BlockRace> findRace(AccessLog &log);
  void merge(AccessLog &log);

  std::mutex mutex;
  std::map<uint64_t, AccessLog> waiting;
  uint64_t next = 0;
  AccessLog all;
};

} // namespace mlir::pto

#endif // PTO_LIB_DEVICE_BLOCKRACES_H
