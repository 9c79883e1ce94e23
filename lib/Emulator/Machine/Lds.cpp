//===- Lds.cpp - A workgroup's LDS, checked for races ---------------------===//

#include "Machine/Workgroup.h"

#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace mlir::pto::emu;

void mlir::pto::emu::fillWithPoison(MutableArrayRef<uint8_t> bytes) {
  for (size_t i = 0; i < bytes.size(); ++i)
    bytes[i] = uint8_t(i % 2 ? kPoison >> 8 : kPoison);
}

void Lds::reset(uint32_t size, unsigned waves, bool writesBytes) {
  bytes.resize(size);
  fillWithPoison(bytes);
  numWaves = waves;
  cellShift = writesBytes ? 0 : 2;
  size_t cells = alignTo(size, 4) >> cellShift;
  writers.assign(cells, Writer());
  for (unsigned wave = 0; wave < waves; ++wave)
    reads[wave].assign(cells, 0);
  published = {};
  queued = lastRead = {};
}

void Lds::publish(const Wave &wave) {
  for (Queue queue : {kVectorMemoryQueue, kLdsQueue})
    published[wave.index][queue] = wave.counters.getRetired(queue);
  queued[wave.index] = wave.counters.getIssued(kLdsQueue);
}

void Lds::trackSingleBytes() {
  auto split = [](auto &cells) {
    cells.resize(4 * cells.size());
    for (size_t i = cells.size(); i--;)
      cells[i] = cells[i / 4];
  };
  split(writers);
  for (unsigned wave = 0; wave < numWaves; ++wave)
    split(reads[wave]);
  cellShift = 0;
}

bool Lds::checkBounds(const Access &access, uint32_t address, unsigned size) {
  if (LLVM_LIKELY(uint64_t(address) + size <= bytes.size()))
    return true;
  access.wave.fail(Fault::OutOfBounds,
                   formatv("accesses {0} bytes at LDS address {1}, but the "
                           "workgroup has {2} bytes of LDS",
                           size, address, bytes.size()));
  return false;
}

void Lds::reportRace(const Access &access, uint32_t cell, const char *verb,
                     const Writer &other, const char *otherVerb) {
  const WaitCounters &counters =
      access.wave.workgroup.getWave(other.wave).counters;
  access.wave.fail(
      Fault::LdsRace,
      formatv("{0} LDS address {1}, which wave {2} {3} by {4}; that wave must "
              "wait for its access, and then both must pass a barrier",
              verb, cell << cellShift, unsigned(other.wave), otherVerb,
              describe(counters.getIssuer(other.queue, other.ticket))));
}

bool Lds::checkAfterWrite(const Access &access, uint32_t cell,
                          const char *verb) {
  const Writer &writer = writers[cell];
  if (writer.isAtomic && access.isAtomic)
    return true;
  if (writer.wave != access.wave.index) {
    reportRace(access, cell, verb, writer, "writes");
    return false;
  }
  const WaitCounters &counters = access.wave.counters;
  if (writer.queue == kLdsQueue || access.queue == kVectorMemoryQueue ||
      writer.ticket <= counters.getRetired(writer.queue))
    return true;
  access.wave.fail(
      Fault::MissingWait,
      formatv("{0} LDS address {1} while {2} may still be loading it; "
              "'s_waitcnt {3}' is missing",
              verb, cell << cellShift,
              describe(counters.getIssuer(writer.queue, writer.ticket)),
              counters.describeWait(writer.queue, writer.ticket)));
  return false;
}

bool Lds::checkAfterReads(const Access &access, uint32_t first, uint32_t end) {
  for (unsigned wave = 0; wave < numWaves; ++wave) {
    Ticket ordered =
        access.queue == kLdsQueue ? published[wave][kLdsQueue] : queued[wave];
    if (lastRead[wave] <= ordered || wave == access.wave.index)
      continue;
    const Ticket *tickets = reads[wave].data();
    for (uint32_t cell = first; cell < end; ++cell) {
      if (LLVM_UNLIKELY(tickets[cell] > ordered && !writers[cell].isShared)) {
        reportRace(access, cell, "writes", {tickets[cell], uint8_t(wave)},
                   "reads");
        return false;
      }
    }
  }
  return true;
}

void Lds::read(const Access &access, uint32_t address, unsigned size,
               void *data) {
  if (!checkBounds(access, address, size))
    return;
  Ticket *ownReads = reads[access.wave.index].data();
  lastRead[access.wave.index] = access.ticket;
  uint32_t last = (address + size - 1) >> cellShift;
  for (uint32_t cell = address >> cellShift; cell <= last; ++cell) {
    if (LLVM_UNLIKELY(!isPublished(writers[cell])) &&
        !checkAfterWrite(access, cell, "reads"))
      return;
    if (!access.isAtomic)
      ownReads[cell] = access.ticket;
  }
  std::memcpy(data, &bytes[address], size);
}

void Lds::write(const Access &access, uint32_t address, unsigned size,
                const void *data) {
  if (!checkBounds(access, address, size))
    return;
  if (cellShift && (address | size) % 4)
    trackSingleBytes();

  const auto *source = static_cast<const uint8_t *>(data);
  unsigned cellBytes = 1 << cellShift;
  for (unsigned offset = 0; offset < size; offset += cellBytes) {
    uint32_t cell = (address + offset) >> cellShift;
    Writer &writer = writers[cell];
    bool isShared = false;
    if (!isPublished(writer)) {
      // Waves that write the same bytes may do so in any order.
      bool isConcurrent = writer.wave != access.wave.index || writer.isShared;
      isShared =
          isConcurrent && !access.isAtomic &&
          !std::memcmp(&bytes[address + offset], source + offset, cellBytes);
      if (!isShared && !checkAfterWrite(access, cell, "writes"))
        return;
      if (!isShared && writer.isShared)
        return access.wave.fail(
            Fault::LdsRace,
            formatv("writes LDS address {0}, which other waves write too, with "
                    "no barrier between",
                    cell << cellShift));
    }

    writer = {access.ticket, uint8_t(access.wave.index), access.queue,
              access.isAtomic, isShared};
  }
  if (checkAfterReads(access, address >> cellShift,
                      (address + size) >> cellShift))
    std::memcpy(&bytes[address], data, size);
}
