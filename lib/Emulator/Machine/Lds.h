//===- Lds.h - A workgroup's LDS, checked for races -------------*- C++ -*-===//
//
// An LDS access is *published* once its wave has waited for it and has then
// passed a barrier. Until then, no other wave may make a conflicting access.
//
// There is one exception, which Triton's ping-pong schedule relies on: a direct
// load may overwrite what was read before a barrier without a wait. The read is
// in the LDS's queue by then, and the load's data has yet to come from memory.
//
//===----------------------------------------------------------------------===//

#ifndef PTO_LIB_EMULATOR_MACHINE_LDS_H
#define PTO_LIB_EMULATOR_MACHINE_LDS_H

#include "Machine/Wave.h"

#include "llvm/ADT/ArrayRef.h"

namespace mlir::pto::emu {

void fillWithPoison(llvm::MutableArrayRef<uint8_t> bytes);

class Lds {
public:
  /// The instruction on whose behalf lanes access the LDS.
  struct Access {
    Wave &wave;
    Queue queue;
    Ticket ticket;
    bool isAtomic = false;
  };

  /// `writesBytes` says that the code has writes narrower than a dword.
  void reset(uint32_t size, unsigned waves, bool writesBytes);
  /// To be called for every wave when a barrier opens.
  void publish(const Wave &wave);

  /// These report a fault to the wave, and then leave the data alone.
  void read(const Access &access, uint32_t address, unsigned size, void *data);
  void write(const Access &access, uint32_t address, unsigned size,
             const void *data);

private:
  struct Writer {
    Ticket ticket = 0;
    uint8_t wave = 0;
    Queue queue = kLdsQueue;
    bool isAtomic = false;
    /// Another wave wrote the same bytes at the same time.
    bool isShared = false;
  };

  bool checkBounds(const Access &access, uint32_t address, unsigned size);
  bool isPublished(const Writer &writer) const {
    return writer.ticket <= published[writer.wave][writer.queue];
  }
  /// Whether `access` is ordered after the unpublished write of `cell`.
  bool checkAfterWrite(const Access &access, uint32_t cell, const char *verb);
  bool checkAfterReads(const Access &access, uint32_t first, uint32_t end);
  void reportRace(const Access &access, uint32_t cell, const char *verb,
                  const Writer &other, const char *otherVerb);
  void trackSingleBytes();

  std::vector<uint8_t> bytes;
  unsigned numWaves = 0;
  /// Accesses are tracked in cells of `1 << cellShift` bytes: dwords, as long
  /// as all writes cover whole ones.
  unsigned cellShift = 2;
  std::vector<Writer> writers;
  /// For each wave and cell, the wave's last read.
  std::array<std::vector<Ticket>, kMaxWavesPerWorkgroup> reads;
  std::array<std::array<Ticket, kQueues>, kMaxWavesPerWorkgroup> published;
  /// For each wave, its last read of any cell.
  std::array<Ticket, kMaxWavesPerWorkgroup> lastRead;
  /// For each wave, the last DS instruction that it issued before a barrier.
  std::array<Ticket, kMaxWavesPerWorkgroup> queued;
};

} // namespace mlir::pto::emu

#endif // PTO_LIB_EMULATOR_MACHINE_LDS_H
