//===- Traffic.h - What a wave asks of global memory ------------*- C++ -*-===//

#ifndef PTO_LIB_EMULATOR_TIMING_TRAFFIC_H
#define PTO_LIB_EMULATOR_TIMING_TRAFFIC_H

#include "Machine/AddressSpace.h"
#include "Timing/Parameters.h"

#include "llvm/ADT/ArrayRef.h"

namespace mlir::pto::emu {

/// A number for each region of the address space.
using RegionCounts = std::array<double, AddressSpace::kMaxRegions + 1>;

struct Traffic {
  /// Scratch memory is left out.
  void addLoad(llvm::ArrayRef<uint64_t> segments) {
    uint64_t last = 0;
    for (uint64_t segment : segments) {
      uint64_t address = segment * timing::kSegmentBytes;
      uint64_t line = address / timing::kLineBytes;
      uint64_t region = AddressSpace::getRegion(address);
      if (std::exchange(last, line) == line || region >= loadedLines.size())
        continue;
      ++loadedLines[region];
      if (lines.size() < lineLimit)
        lines.push_back(line);
    }
  }

  RegionCounts loadedLines = {};
  uint64_t storedBytes = 0, atomicBytes = 0;
  /// The first cache lines that were loaded, in order.
  std::vector<uint64_t> lines;
  size_t lineLimit = 0;
};

} // namespace mlir::pto::emu

#endif // PTO_LIB_EMULATOR_TIMING_TRAFFIC_H
