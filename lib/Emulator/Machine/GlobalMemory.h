//===- GlobalMemory.h - A workgroup's checked view of memory ----*- C++ -*-===//
//
// The waves of a workgroup share one vector cache, which serves them in order.
// So a barrier orders their global accesses, and no wait is needed before it.
//
//===----------------------------------------------------------------------===//

#ifndef PTO_LIB_EMULATOR_MACHINE_GLOBALMEMORY_H
#define PTO_LIB_EMULATOR_MACHINE_GLOBALMEMORY_H

#include "Device/BlockRaces.h"
#include "Device/Buffers.h"
#include "Machine/AddressSpace.h"
#include "Machine/Wave.h"

namespace mlir::pto::emu {

class GlobalMemory {
public:
  /// With `stored`, bytes that are stored again are counted.
  GlobalMemory(const AddressSpace &space, StoredBytes *stored, bool checkRaces);

  /// Orders all accesses so far before all that follow.
  void passBarrier();

  /// These report a fault to the wave, and then leave the data alone.
  void read(Wave &wave, uint64_t address, unsigned size, void *data);
  void write(Wave &wave, uint64_t address, unsigned size, const void *data);
  /// The host address for an atomic update, or null after a fault.
  uint8_t *update(Wave &wave, uint64_t address, unsigned size);

  uint64_t bytesStored = 0, bytesStoredAgain = 0;

  /// If set, receives reads and writes, for comparison with other workgroups'.
  std::optional<AccessLog> log;
  llvm::ArrayRef<ReadOnlyBytes> readOnly;
  /// Describes the first write to those.
  std::string forbiddenWrite;

private:
  enum Kind { kRead, kWrite, kAtomic, kKinds };

  /// The accesses to one line since the last barrier. Between barriers, waves
  /// run one after another, so it is enough to tell the latest from the rest.
  struct Line {
    struct Accesses {
      uint64_t bytes = 0;
      uint32_t instruction = 0;
      uint32_t wave = 0;
    };
    unsigned latestWave = 0;
    std::array<Accesses, kKinds> latest, earlier;
  };

  uint8_t *access(Wave &wave, Kind kind, uint64_t address, unsigned size,
                  const void *written);
  Line &getLine(uint64_t number, unsigned wave);

  const AddressSpace &space;
  std::optional<StoredBytes::Cursor> stored;
  bool checkRaces;
  llvm::DenseMap<uint64_t, unsigned> lineIndices;
  std::vector<Line> lines;
  /// Neighbouring lanes mostly share a line.
  std::optional<std::pair<uint64_t, unsigned>> lastLine;
};

} // namespace mlir::pto::emu

#endif // PTO_LIB_EMULATOR_MACHINE_GLOBALMEMORY_H
