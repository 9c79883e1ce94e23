//===- AddressSpace.h - The global memory of a launch -----------*- C++ -*-===//

#ifndef PTO_LIB_EMULATOR_MACHINE_ADDRESSSPACE_H
#define PTO_LIB_EMULATOR_MACHINE_ADDRESSSPACE_H

#include "llvm/ADT/DenseMap.h"

#include <array>
#include <atomic>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

namespace mlir::pto::emu {

/// Maps device addresses to host memory. Regions lie a terabyte apart, so a
/// stray access misses them all, and its address tells which one it meant.
class AddressSpace {
public:
  static constexpr unsigned kMaxRegions = 255;
  static constexpr uint64_t kMaxRegionBytes = uint64_t(1) << 39;

  /// Returns the device address of `data`. Reports call the region `name`.
  uint64_t map(std::string name, void *data, uint64_t size);

  /// The host address of `size` bytes, or null unless one region has them all.
  uint8_t *translate(uint64_t address, unsigned size) const {
    uint64_t index = address >> kRegionShift;
    if (index >= regions.size())
      return nullptr;
    const Region &region = regions[index];
    uint64_t offset = address - getBase(index);
    return offset < region.size && size <= region.size - offset
               ? region.data + offset
               : nullptr;
  }

  static uint64_t getRegion(uint64_t address) {
    return address >> kRegionShift;
  }
  uint64_t getSize(uint64_t region) const {
    return region < regions.size() ? regions[region].size : 0;
  }

  /// Says where `address` is, as in "offset -4 of argument 1 (256 bytes)".
  std::string describe(uint64_t address) const;

private:
  static constexpr unsigned kRegionShift = 40;

  /// A page below a multiple of 4 GiB, so that dropping the carry out of an
  /// address's low half shows even in small buffers.
  static uint64_t getBase(uint64_t index) {
    return (index << kRegionShift) + (kMaxRegionBytes / 2 - 4096);
  }

  struct Region {
    uint8_t *data = nullptr;
    uint64_t size = 0;
    std::string name;
  };
  /// The first is empty: it is where null points.
  std::vector<Region> regions = {Region()};
};

/// Host memory is tracked in lines, with a bit for each byte.
inline constexpr unsigned kTrackedLineBytes = 64;

/// Calls `function(line, byteMask)` for the lines that hold `size` bytes, at
/// most a line's worth, at `data`.
template <typename Function>
void forEachTrackedLine(const uint8_t *data, unsigned size, Function function) {
  auto address = reinterpret_cast<uintptr_t>(data);
  unsigned offset = address % kTrackedLineBytes;
  uint64_t mask = ~uint64_t(0) >> (kTrackedLineBytes - size);
  function(address / kTrackedLineBytes, mask << offset);
  if (offset + size > kTrackedLineBytes)
    function(address / kTrackedLineBytes + 1,
             mask >> (kTrackedLineBytes - offset));
}

/// The bytes that a launch has stored to. Threads share it through cursors.
class StoredBytes {
  static constexpr unsigned kLinesPerPage = 512;
  using Page = std::array<std::atomic<uint64_t>, kLinesPerPage>;

public:
  class Cursor {
  public:
    explicit Cursor(StoredBytes &stored) : stored(stored) {}
    /// Marks `size` bytes, and returns how many of them were marked before.
    unsigned mark(const uint8_t *data, unsigned size);

  private:
    StoredBytes &stored;
    llvm::DenseMap<uint64_t, Page *> knownPages;
  };

private:
  Page &getPage(uint64_t number);

  std::mutex mutex;
  llvm::DenseMap<uint64_t, std::unique_ptr<Page>> pages;
};

} // namespace mlir::pto::emu

#endif // PTO_LIB_EMULATOR_MACHINE_ADDRESSSPACE_H
