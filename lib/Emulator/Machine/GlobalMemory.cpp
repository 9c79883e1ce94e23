//===- GlobalMemory.cpp - A workgroup's checked view of memory ------------===//

#include "Machine/Workgroup.h"

#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace mlir::pto::emu;

GlobalMemory::GlobalMemory(const AddressSpace &space, StoredBytes *stored,
                           bool checkRaces)
    : space(space), checkRaces(checkRaces) {
  if (stored)
    this->stored.emplace(*stored);
}

void GlobalMemory::passBarrier() {
  lineIndices.clear();
  lines.clear();
  lastLine.reset();
}

GlobalMemory::Line &GlobalMemory::getLine(uint64_t number, unsigned wave) {
  // Forgetting can hide a race but not invent one, and bounds the memory.
  constexpr size_t kMaxLines = 1 << 20;
  if (lines.size() == kMaxLines)
    passBarrier();
  if (!lastLine || lastLine->first != number) {
    auto [entry, isNew] = lineIndices.try_emplace(number, lines.size());
    if (isNew)
      lines.push_back({wave});
    lastLine = *entry;
  }
  Line &line = lines[lastLine->second];
  if (line.latestWave != wave) {
    for (auto [latest, earlier] : zip(line.latest, line.earlier)) {
      if (latest.bytes)
        earlier = {earlier.bytes | latest.bytes, latest.instruction,
                   latest.wave};
      latest.bytes = 0;
    }
    line.latestWave = wave;
  }
  return line;
}

/// The bytes of `line` that writing `size` bytes at `target` leaves unchanged.
static uint64_t getUnchangedBytes(uint64_t line, const uint8_t *target,
                                  const void *written, unsigned size) {
  uint64_t unchanged = 0;
  for (unsigned i = 0; i < size; ++i) {
    auto address = reinterpret_cast<uintptr_t>(target + i);
    if (address / kTrackedLineBytes == line &&
        target[i] == static_cast<const uint8_t *>(written)[i])
      unchanged |= uint64_t(1) << address % kTrackedLineBytes;
  }
  return unchanged;
}

static const Instruction *getInstruction(const Wave &wave) {
  return &wave.workgroup.dispatch.program.instructions[wave.step.instruction];
}

uint8_t *GlobalMemory::access(Wave &wave, Kind kind, uint64_t address,
                              unsigned size, const void *written) {
  static constexpr std::array<const char *, kKinds> kVerbs = {"reads", "writes",
                                                              "updates"};
  uint8_t *host = space.translate(address, size);
  if (!host) {
    wave.fail(Fault::OutOfBounds, formatv("{0} {1} bytes at {2}", kVerbs[kind],
                                          size, space.describe(address)));
    return nullptr;
  }
  if (!checkRaces)
    return host;

  forEachTrackedLine(host, size, [&](uint64_t number, uint64_t mask) {
    Line &line = getLine(number, wave.index);
    // Waves that write the same bytes may do so in any order.
    if (kind == kWrite && (mask & line.earlier[kWrite].bytes)) {
      uint64_t same = line.earlier[kWrite].bytes &
                      getUnchangedBytes(number, host, written, size);
      line.latest[kWrite].bytes |= same;
      mask &= ~same;
    }
    for (Kind other : {kWrite, kAtomic, kRead}) {
      const Line::Accesses &earlier = line.earlier[other];
      uint64_t conflict = mask & earlier.bytes;
      if (other == kWrite && kind == kRead)
        conflict &= ~line.latest[kWrite].bytes;
      if (LLVM_LIKELY(!conflict) || (other == kind && kind != kWrite))
        continue;
      const Program &program = wave.workgroup.dispatch.program;
      // LLVM's memory model makes a store with `sc0` a relaxed atomic of the
      // workgroup.
      if (other == kind && getInstruction(wave)->modifiers.glc &&
          program.instructions[earlier.instruction].modifiers.glc)
        continue;
      wave.fail(Fault::GlobalRace,
                formatv("{0} {1}, which wave {2} {3} by {4}, with no barrier "
                        "between",
                        kVerbs[kind], space.describe(address), earlier.wave,
                        kVerbs[other],
                        describe(&program.instructions[earlier.instruction])));
    }
    line.latest[kind] = {line.latest[kind].bytes | mask, wave.step.instruction,
                         wave.index};
  });
  return wave.state == Wave::State::Faulted ? nullptr : host;
}

void GlobalMemory::read(Wave &wave, uint64_t address, unsigned size,
                        void *data) {
  const uint8_t *host = access(wave, kRead, address, size, nullptr);
  if (!host)
    return;
  std::memcpy(data, host, size);
  if (log)
    log->read(host, size, getInstruction(wave));
}

void GlobalMemory::write(Wave &wave, uint64_t address, unsigned size,
                         const void *data) {
  uint8_t *host = access(wave, kWrite, address, size, data);
  if (!host)
    return;
  std::memcpy(host, data, size);
  bytesStored += size;
  if (stored)
    bytesStoredAgain += stored->mark(host, size);
  if (log)
    log->write(host, size, static_cast<const uint8_t *>(data),
               getInstruction(wave));
  auto begin = reinterpret_cast<uintptr_t>(host);
  for (const ReadOnlyBytes &bytes : readOnly)
    if (begin < bytes.end && begin + size > bytes.begin &&
        forbiddenWrite.empty())
      forbiddenWrite =
          describe(getInstruction(wave)) + ": " + bytes.describeWrite();
}

uint8_t *GlobalMemory::update(Wave &wave, uint64_t address, unsigned size) {
  return access(wave, kAtomic, address, size, nullptr);
}
