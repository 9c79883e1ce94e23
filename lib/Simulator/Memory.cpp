//===- Memory.cpp - Memories and the patches that ops touch ---------------===//

#include "Memory.h"

#include "llvm/Support/Endian.h"
#include "llvm/Support/MathExtras.h"

#include <cstring>

using namespace mlir;
using namespace mlir::pto::sim;

namespace endian = llvm::support::endian;

int64_t Patch::advance(int64_t base, int64_t index, int64_t stride) {
  if (base >= kFar || base <= -kFar)
    return base;
  int64_t position = 0;
  if (llvm::MulOverflow(index, stride, position) ||
      llvm::AddOverflow(position, base, position))
    return kFar;
  return std::clamp(position, -kFar, kFar);
}

static Bits load(const uint8_t *data, int64_t position, unsigned bits) {
  const uint8_t *address = data + position / 8;
  switch (bits) {
  case 4:
    return *address >> position % 8 & 0xf;
  case 8:
    return *address;
  case 16:
    return endian::read16le(address);
  case 32:
    return endian::read32le(address);
  default:
    return endian::read64le(address);
  }
}

static void store(uint8_t *data, int64_t position, unsigned bits, Bits value) {
  uint8_t *address = data + position / 8;
  switch (bits) {
  case 4:
    *address = (*address & ~(0xf << position % 8)) | (value & 0xf)
                                                         << position % 8;
    return;
  case 8:
    *address = value;
    return;
  case 16:
    return endian::write16le(address, value);
  case 32:
    return endian::write32le(address, value);
  default:
    return endian::write64le(address, value);
  }
}

static Grid loadAll(const Patch &patch, const uint8_t *data) {
  Grid grid(patch.rowStarts.size(), patch.cols);
  for (auto [row, start] : llvm::enumerate(patch.rowStarts))
    if (start != Patch::kNowhere)
      for (int64_t col = patch.firstCol; col < patch.endCol; ++col)
        grid.at(row, col) =
            load(data, start + (col - patch.firstCol) * patch.colStride,
                 patch.elementBits);
  return grid;
}

static void storeAll(const Patch &patch, uint8_t *data, const Grid &grid) {
  for (auto [row, start] : llvm::enumerate(patch.rowStarts))
    if (start != Patch::kNowhere)
      for (int64_t col = patch.firstCol; col < patch.endCol; ++col)
        store(data, start + (col - patch.firstCol) * patch.colStride,
              patch.elementBits, grid.at(row, col));
}

static SmallVector<ByteRange, 8> getRanges(const Patch &patch) {
  SmallVector<ByteRange, 8> ranges;
  patch.getByteRanges(ranges);
  return ranges;
}

Grid Patch::read() const { return loadAll(*this, memory->data); }

void Patch::write(const Grid &grid) const {
  update([&] { storeAll(*this, memory->data, grid); });
}

void Patch::update(function_ref<void()> store) const {
  BlockLog *log = memory->log;
  if (!log)
    return store();
  std::lock_guard<std::mutex> lock(log->storing);
  store();
  for (auto [begin, end] : getRanges(*this))
    log->accesses.write(memory->data + begin, end - begin, memory->data + begin,
                        log->writer);
}

void Patch::combine(const Grid &grid, function_ref<Bits(Bits, Bits)> fn) const {
  static std::mutex combining;
  std::lock_guard<std::mutex> lock(combining);
  Patch column = flattened();
  for (auto [start, bits] : llvm::zip_equal(column.rowStarts, grid.elements))
    if (start != kNowhere)
      store(memory->data, start, elementBits,
            fn(load(memory->data, start, elementBits), bits));
  if (BlockLog *log = memory->log)
    for (auto [begin, end] : getRanges(*this))
      log->accesses.update(memory->data + begin, end - begin, log->writer);
}

Patch Patch::flattened() const {
  Patch column = {memory, elementBits, 1, 0, 1, elementBits};
  for (int64_t start : rowStarts)
    for (int64_t col = 0; col < cols; ++col)
      column.rowStarts.push_back(start != kNowhere && firstCol <= col &&
                                         col < endCol
                                     ? advance(start, col - firstCol, colStride)
                                     : kNowhere);
  return column;
}

bool Patch::hasMarks() const {
  return !memory->marks.empty() &&
         llvm::any_of(getRanges(*this), [&](ByteRange range) {
           // Each byte equals the next if they all equal the first.
           const uint8_t *first = &memory->marks[range.begin];
           return *first != 0 || std::memcmp(first, first + 1,
                                             range.end - range.begin - 1) != 0;
         });
}

Grid Patch::readMarks() const {
  return memory->marks.empty() ? Grid(rowStarts.size(), cols)
                               : loadAll(*this, memory->marks.data());
}

void Patch::writeMarks(const Grid &grid) const {
  storeAll(*this, memory->marks.data(), grid);
}

void Patch::fillMarks(bool marked) const {
  if (!memory->marks.empty())
    for (auto [begin, end] : getRanges(*this))
      std::memset(&memory->marks[begin], marked ? 0xff : 0, end - begin);
}

static ByteRange toBytes(int64_t beginBit, int64_t endBit) {
  return {beginBit >> 3, (endBit + 7) >> 3};
}

std::optional<ByteRange> Patch::getBounds() const {
  if (firstCol >= endCol)
    return std::nullopt;
  int64_t first = kFar, last = kNowhere;
  for (int64_t start : rowStarts) {
    if (start == kNowhere)
      continue;
    int64_t finish = advance(start, endCol - firstCol - 1, colStride);
    first = std::min({first, start, finish});
    last = std::max({last, start, finish});
  }
  if (last == kNowhere)
    return std::nullopt;
  return toBytes(first, last + elementBits);
}

void Patch::getByteRanges(SmallVectorImpl<ByteRange> &ranges) const {
  auto add = [&](int64_t position, int64_t count) {
    ByteRange range = toBytes(position, position + count * elementBits);
    if (!ranges.empty() && ranges.back().end == range.begin)
      ranges.back().end = range.end;
    else
      ranges.push_back(range);
  };
  int64_t numCols = endCol - firstCol;
  for (size_t row = 0, end; numCols > 0 && row < rowStarts.size(); row = end) {
    end = row + 1;
    int64_t start = rowStarts[row];
    if (start == kNowhere)
      continue;
    if (colStride == elementBits) {
      add(start, numCols);
      continue;
    }
    // Transposed, it is the rows of a column that are adjacent.
    while (end < rowStarts.size() &&
           rowStarts[end] == rowStarts[end - 1] + elementBits)
      ++end;
    for (int64_t col = 0; col < numCols; ++col)
      add(start + col * colStride, end - row);
  }
}
