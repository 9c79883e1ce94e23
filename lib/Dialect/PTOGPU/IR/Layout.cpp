//===- Layout.cpp - Where the elements of a tile are held -----------------===//

#include "pto/Dialect/PTOGPU/IR/Layout.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

using namespace mlir;
using namespace mlir::ptogpu;

static auto getAllDigits(const Layout &layout) {
  return llvm::concat<const Digit>(layout.registers, layout.lanes,
                                   layout.waves);
}

int64_t ptogpu::countIndices(ArrayRef<Digit> digits) {
  int64_t count = 1;
  for (const Digit &digit : digits)
    count *= digit.count;
  return count;
}

Coord ptogpu::getCoord(ArrayRef<Digit> digits, int64_t index) {
  Coord coord = {0, 0};
  for (const Digit &digit : digits) {
    for (unsigned dim : {0, 1})
      coord[dim] += index % digit.count * digit.stride[dim];
    index /= digit.count;
  }
  return coord;
}

std::optional<int64_t> ptogpu::findIndex(ArrayRef<Digit> digits, Coord coord) {
  // Digits belong to a mixed radix, so each can be read off on its own.
  int64_t index = 0, weight = 1;
  for (const Digit &digit : digits) {
    for (unsigned dim : {0, 1})
      if (digit.isAlong(dim))
        index += coord[dim] / digit.stride[dim] % digit.count * weight;
    weight *= digit.count;
  }
  if (getCoord(digits, index) != coord)
    return std::nullopt;
  return index;
}

void ptogpu::appendSteps(Digits &digits, unsigned dim, int64_t stride,
                         int64_t count) {
  for (; count % 2 == 0; count /= 2, stride *= 2)
    digits.push_back(Digit::along(dim, stride));
  if (count > 1)
    digits.push_back(Digit::along(dim, stride, count));
}

int64_t Layout::getExtent(unsigned dim) const {
  int64_t extent = 1;
  for (const Digit &digit : getAllDigits(*this))
    extent += (digit.count - 1) * digit.stride[dim];
  return extent;
}

int64_t Layout::getRunLength(unsigned dim, int64_t limit) const {
  int64_t run = 1;
  while (run * 2 <= limit &&
         llvm::is_contained(registers, Digit::along(dim, run)))
    run *= 2;
  return run;
}

std::optional<unsigned> Layout::findLaneBit(unsigned dim,
                                            int64_t stride) const {
  const Digit *found = llvm::find(lanes, Digit::along(dim, stride));
  if (found == lanes.end())
    return std::nullopt;
  return found - lanes.begin();
}

Layout Layout::transposed() const {
  Layout result = *this;
  for (Digit &digit :
       llvm::concat<Digit>(result.registers, result.lanes, result.waves))
    std::swap(digit.stride[0], digit.stride[1]);
  return result;
}

Layout Layout::collapsed(unsigned dim) const {
  Layout result = *this;
  llvm::erase_if(result.registers,
                 [&](const Digit &digit) { return digit.isAlong(dim); });
  for (Digit &digit : llvm::concat<Digit>(result.lanes, result.waves))
    digit.stride[dim] = 0;
  return result;
}

std::optional<Layout> Layout::repacked(int64_t oldCols, int64_t cols) const {
  int64_t joined = std::max<int64_t>(oldCols / cols, 1);
  int64_t split = std::max<int64_t>(cols / oldCols, 1);
  if (getRunLength(1, joined) != joined)
    return std::nullopt;
  Layout result = *this;
  llvm::erase_if(result.registers, [&](const Digit &digit) {
    return digit.isAlong(1) && digit.stride[1] < joined;
  });
  for (Digit &digit :
       llvm::concat<Digit>(result.registers, result.lanes, result.waves))
    digit.stride[1] = digit.stride[1] * split / joined;
  Digits parts;
  appendSteps(parts, 1, 1, split);
  result.registers.insert(result.registers.begin(), parts.begin(), parts.end());
  return result;
}

bool Layout::isDense(unsigned dim) const {
  SmallVector<std::pair<int64_t, int64_t>> steps;
  for (const Digit &digit : getAllDigits(*this))
    if (digit.isAlong(dim))
      steps.emplace_back(digit.stride[dim], digit.count);
  llvm::sort(steps);
  int64_t next = 1;
  for (auto [stride, count] : steps)
    if (stride != next || llvm::MulOverflow(stride, count, next))
      return false;
  return true;
}

llvm::hash_code ptogpu::hash_value(const Layout &layout) {
  llvm::hash_code hash = llvm::hash_value(layout.registers.size());
  for (const Digit &digit : getAllDigits(layout))
    hash =
        llvm::hash_combine(hash, digit.stride[0], digit.stride[1], digit.count);
  return hash;
}
