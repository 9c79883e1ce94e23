//===- BlockRaces.cpp - Races between the blocks of a launch --------------===//

#include "Device/BlockRaces.h"

#include "llvm/ADT/STLExtras.h"

#include <bit>
#include <cstring>

using namespace llvm;
using namespace mlir::pto;

struct AccessLog::Piece {
  uintptr_t begin;
  size_t size;
  uint64_t mask;
};

template <typename Visit>
void AccessLog::forEachPiece(uintptr_t begin, uintptr_t end, Visit visit) {
  while (begin < end) {
    size_t offset = begin % kLineBytes;
    size_t size = std::min(end - begin, kLineBytes - offset);
    visit(Piece{begin, size, ~uint64_t(0) >> (kLineBytes - size) << offset});
    begin += size;
  }
}

AccessLog::Page &AccessLog::getPage(uintptr_t address) {
  if (uintptr_t number = address / kPageBytes; number != lastNumber) {
    std::unique_ptr<Page> &page = pages[number];
    if (!page)
      page = std::make_unique<Page>();
    lastNumber = number;
    lastPage = page.get();
  }
  return *lastPage;
}

AccessLog::Line &AccessLog::getLine(const Piece &piece) {
  return getPage(piece.begin).lines[piece.begin % kPageBytes / kLineBytes];
}

uint8_t *AccessLog::getValues(const Piece &piece) {
  Page &page = getPage(piece.begin);
  if (!page.values)
    page.values = std::make_unique<std::array<uint8_t, kPageBytes>>();
  return &(*page.values)[piece.begin % kPageBytes];
}

uint64_t AccessLog::findChanges(const Piece &piece, const uint8_t *values) {
  uint64_t written = getLine(piece).written & piece.mask, changes = 0;
  if (!written)
    return 0;
  const uint8_t *old = getValues(piece);
  for (size_t i = 0; i < piece.size; ++i)
    changes |= uint64_t(old[i] != values[i]) << (piece.begin + i) % kLineBytes;
  return changes & written;
}

void AccessLog::append(const BlockAccess &access) {
  BlockAccess *last = accesses.empty() ? nullptr : &accesses.back();
  if (last && last->end == access.begin && last->site == access.site &&
      last->isWrite == access.isWrite && last->isAtomic == access.isAtomic &&
      last->position == access.position)
    last->end = access.end;
  else
    accesses.push_back(access);
}

void AccessLog::read(const uint8_t *address, size_t size, const void *site) {
  auto begin = reinterpret_cast<uintptr_t>(address);
  uint64_t fresh = 0;
  forEachPiece(begin, begin + size, [&](const Piece &piece) {
    Line &line = getLine(piece);
    fresh |= piece.mask & ~(line.readFirst | line.written);
    line.readFirst |= piece.mask & ~line.written;
  });
  if (fresh)
    append({begin, begin + size, site, /*isWrite=*/false});
}

void AccessLog::write(const uint8_t *address, size_t size,
                      const uint8_t *values, const void *site) {
  auto begin = reinterpret_cast<uintptr_t>(address);
  uint64_t fresh = 0;
  forEachPiece(begin, begin + size, [&](const Piece &piece) {
    const uint8_t *own = values + (piece.begin - begin);
    Line &line = getLine(piece);
    line.hadTwoValues |= findChanges(piece, own);
    fresh |= piece.mask & ~line.written;
    line.written |= piece.mask;
    std::memcpy(getValues(piece), own, piece.size);
  });
  if (fresh)
    append({begin, begin + size, site, /*isWrite=*/true});
}

void AccessLog::update(const uint8_t *address, size_t size, const void *site) {
  auto begin = reinterpret_cast<uintptr_t>(address);
  uint64_t fresh = 0;
  forEachPiece(begin, begin + size, [&](const Piece &piece) {
    Line &line = getLine(piece);
    fresh |= piece.mask & ~line.updated;
    line.updated |= piece.mask;
  });
  if (fresh)
    append({begin, begin + size, site, /*isWrite=*/true, /*position=*/0,
            /*isAtomic=*/true});
}

std::optional<BlockRace> RaceDetector::findRace(AccessLog &log) {
  std::optional<BlockRace> race;
  for (BlockAccess later : log.accesses) {
    later.position = next;
    AccessLog::forEachPiece(later.begin, later.end, [&](const auto &piece) {
      AccessLog::Line own = log.getLine(piece), others = all.getLine(piece);
      uint64_t withReads = 0, withWrites = own.readFirst;
      if (later.isWrite) {
        withReads = others.readFirst & piece.mask;
        withWrites = later.isAtomic
                         ? piece.mask
                         : own.hadTwoValues | others.hadTwoValues |
                               all.findChanges(piece, log.getValues(piece));
      }
      withWrites &= others.written & piece.mask;
      bool isWithUpdate = !later.isAtomic && (others.updated & piece.mask);
      if (isWithUpdate)
        withWrites = others.updated & piece.mask;
      if (race || !(withWrites | withReads))
        return;
      uintptr_t address = alignDown(piece.begin, AccessLog::kLineBytes) +
                          std::countr_zero(withWrites ? withWrites : withReads);
      race = {address,
              *find_if(all.accesses,
                       [&](const BlockAccess &earlier) {
                         return earlier.isWrite == bool(withWrites) &&
                                earlier.isAtomic == isWithUpdate &&
                                earlier.begin <= address &&
                                address < earlier.end;
                       }),
              later};
    });
    if (race)
      break;
  }
  return race;
}

void RaceDetector::merge(AccessLog &log) {
  for (BlockAccess access : log.accesses) {
    uint64_t fresh = 0;
    AccessLog::forEachPiece(access.begin, access.end, [&](const auto &piece) {
      AccessLog::Line &own = log.getLine(piece), &line = all.getLine(piece);
      auto kind = access.isAtomic  ? &AccessLog::Line::updated
                  : access.isWrite ? &AccessLog::Line::written
                                   : &AccessLog::Line::readFirst;
      uint64_t mask = piece.mask & own.*kind;
      fresh |= mask & ~(line.*kind);
      line.*kind |= mask;
      line.hadTwoValues |= own.hadTwoValues;
      if (access.isWrite && !access.isAtomic)
        std::memcpy(all.getValues(piece), log.getValues(piece), piece.size);
    });
    access.position = next;
    if (fresh)
      all.append(access);
  }
}

std::optional<BlockRace> RaceDetector::add(uint64_t position, AccessLog log) {
  std::lock_guard<std::mutex> lock(mutex);
  waiting.emplace(position, std::move(log));
  while (auto entry = waiting.extract(next)) {
    // After a race `next` stays, and so nothing more is compared.
    if (std::optional<BlockRace> race = findRace(entry.mapped()))
      return race;
    merge(entry.mapped());
    ++next;
  }
  return std::nullopt;
}
