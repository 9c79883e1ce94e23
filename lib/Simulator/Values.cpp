//===- Values.cpp - What SSA values hold at run time ----------------------===//

#include "Values.h"

using namespace mlir;
using namespace mlir::pto;
using namespace mlir::pto::sim;

Pointer Pointer::advance(int64_t elements) const {
  return {memory, Patch::advance(position, elements, elementBits), elementBits};
}

Patch Pointer::getBytes(int64_t bytes, int64_t rows, int64_t stride) const {
  bytes = std::max<int64_t>(bytes, 0);
  Patch patch = {memory, 8, bytes, 0, bytes, 8};
  for (int64_t row = 0; row < rows; ++row)
    patch.rowStarts.push_back(Patch::advance(position, stride, row * 8));
  return patch;
}

//===----------------------------------------------------------------------===//
// Tiles
//===----------------------------------------------------------------------===//

Tile::Tile(TileType type, Memory *memory, int64_t position)
    : type(type), memory(memory), position(position),
      valid(type.getValidShape()) {
  int64_t bits = getElementBits(type.getElementType());
  if (type.isRowMajor())
    strides = {type.getCols() * bits, bits};
  else
    strides = {bits, type.getRows() * bits};
  setValid(0, type.getRows());
  setValid(1, type.getCols());
}

void Tile::setValid(unsigned dim, int64_t extent) {
  if (ShapedType::isDynamic(type.getValidShape()[dim]))
    valid[dim] = std::clamp<int64_t>(extent, 0, type.getShape()[dim]);
}

Patch Tile::getPatch(int64_t rows, int64_t cols, int64_t row,
                     int64_t col) const {
  Patch patch = {memory, getElementBits(type.getElementType()), cols,
                 0,      std::min(cols, type.getCols() - col),  strides[1]};
  for (int64_t r = row; r < row + rows; ++r)
    patch.rowStarts.push_back(r < type.getRows()
                                  ? position + r * strides[0] + col * strides[1]
                                  : Patch::kNowhere);
  return patch;
}

Patch Tile::getElement(int64_t index) const {
  if (type.isRowMajor())
    return getPatch(1, 1, index / type.getCols(), index % type.getCols());
  return getPatch(1, 1, index % type.getRows(), index / type.getRows());
}

bool Tile::isContiguous() const {
  int64_t bits = getElementBits(type.getElementType());
  return (type.getRows() - 1) * strides[0] +
             (type.getCols() - 1) * strides[1] ==
         (type.getNumElements() - 1) * bits;
}

//===----------------------------------------------------------------------===//
// Views
//===----------------------------------------------------------------------===//

/// The indices below `count` that lie inside both the window and the view.
static std::pair<int64_t, int64_t> clip(View::Dim dim, int64_t count) {
  int64_t offset = std::clamp(dim.offset, -Patch::kFar, Patch::kFar);
  int64_t extent = std::clamp<int64_t>(dim.extent, 0, Patch::kFar);
  return {std::max<int64_t>(-offset, 0),
          std::min({count, dim.size, extent - offset})};
}

std::optional<ByteRange> View::getBounds() const {
  int64_t first = base.position, last = base.position;
  for (Dim dim : dims) {
    if (dim.extent <= 0)
      return std::nullopt;
    int64_t &side = dim.stride < 0 ? first : last;
    side = Patch::advance(side, dim.extent - 1,
                          Patch::advance(0, dim.stride, base.elementBits));
  }
  return ByteRange{first >> 3, (last + base.elementBits + 7) >> 3};
}

Patch View::getPatch(const Tile &tile) const {
  SmallVector<Dim, 2> rowDims(dims);
  Dim colDim = {/*extent=*/1, /*stride=*/1, /*offset=*/0, /*size=*/1};
  if (dims.size() > 1 || tile.type.getCols() > 1 || tile.type.getRows() == 1)
    colDim = rowDims.pop_back_val();

  auto toBits = [&](Dim dim) {
    return Patch::advance(0, dim.stride, base.elementBits);
  };
  auto [firstCol, endCol] = clip(colDim, tile.valid[1]);
  Patch patch = {base.memory, base.elementBits, tile.valid[1],
                 firstCol,    endCol,           toBits(colDim)};
  patch.rowStarts.assign(tile.valid[0], Patch::kNowhere);
  if (firstCol >= endCol)
    return patch;

  auto findRow = [&, firstCol = firstCol](int64_t row) {
    int64_t start = Patch::advance(base.position, colDim.offset + firstCol,
                                   patch.colStride);
    for (Dim dim : llvm::reverse(rowDims)) {
      auto [first, end] = clip(dim, dim.size);
      if (first >= end || row % dim.size < first || row % dim.size >= end)
        return Patch::kNowhere;
      start = Patch::advance(start, dim.offset + row % dim.size, toBits(dim));
      row /= dim.size;
    }
    return row == 0 ? start : Patch::kNowhere;
  };
  for (auto [row, start] : llvm::enumerate(patch.rowStarts))
    start = findRow(row);
  return patch;
}

//===----------------------------------------------------------------------===//
// Registers
//===----------------------------------------------------------------------===//

Bits Register::getLane(unsigned lane, unsigned laneBytes) const {
  Bits value = 0;
  for (unsigned i = 0; i < laneBytes; ++i)
    value |= Bits(bytes[lane * laneBytes + i]) << 8 * i;
  return value;
}

void Register::setLane(unsigned lane, unsigned laneBytes, Bits value) {
  for (unsigned i = 0; i < laneBytes; ++i)
    bytes[lane * laneBytes + i] = value >> 8 * i;
}
