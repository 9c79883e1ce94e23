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

static int64_t step(const View &view, int64_t start, View::Dim dim,
                    int64_t coordinate) {
  return Patch::advance(start, coordinate,
                        Patch::advance(0, dim.stride, view.base.elementBits));
}

/// Steps from `start` to element `number` of `dims`, counted row by row.
static int64_t find(const View &view, int64_t start, ArrayRef<View::Dim> dims,
                    int64_t number) {
  if (start == Patch::kNowhere || number < 0)
    return Patch::kNowhere;
  for (View::Dim dim : llvm::reverse(dims)) {
    auto [first, end] = clip(dim, dim.size);
    if (first >= end || number % dim.size < first || number % dim.size >= end)
      return Patch::kNowhere;
    start = step(view, start, dim, dim.offset + number % dim.size);
    number /= dim.size;
  }
  return number == 0 ? start : Patch::kNowhere;
}

/// Rows that run along `colDim`. `findRow` steps from the first element of row
/// zero to that of another.
static Patch getRows(const View &view, const Tile &tile, View::Dim colDim,
                     function_ref<int64_t(int64_t, int64_t)> findRow) {
  auto [firstCol, endCol] = clip(colDim, tile.valid[1]);
  Patch patch = {view.base.memory, view.base.elementBits,
                 tile.valid[1],    firstCol,
                 endCol,           step(view, 0, colDim, 1)};
  patch.rowStarts.assign(tile.valid[0], Patch::kNowhere);
  if (firstCol >= endCol)
    return patch;
  int64_t first =
      step(view, view.base.position, colDim, colDim.offset + firstCol);
  for (auto [row, start] : llvm::enumerate(patch.rowStarts))
    start = findRow(first, row);
  return patch;
}

static Patch getColumn(const View &view, int64_t count,
                       function_ref<int64_t(int64_t)> findElement) {
  unsigned bits = view.base.elementBits;
  Patch patch = {view.base.memory, bits, 1, 0, 1, bits};
  for (int64_t number = 0; number < count; ++number)
    patch.rowStarts.push_back(findElement(number));
  return patch;
}

Patch View::getPatch(const Tile &tile, std::optional<unsigned> rowDims) const {
  bool isColumn =
      dims.size() == 1 && tile.type.getCols() == 1 && tile.type.getRows() > 1;
  size_t count = rowDims.value_or(isColumn ? 1 : dims.size() - 1);
  ArrayRef<Dim> down = ArrayRef(dims).take_front(count),
                across = ArrayRef(dims).drop_front(count);
  auto findRow = [&](int64_t start, int64_t row) {
    return find(*this, start, down, row);
  };
  if (across.size() <= 1) {
    Dim unit = {/*extent=*/1, /*stride=*/1, /*offset=*/0, /*size=*/1};
    return getRows(*this, tile, across.empty() ? unit : across[0], findRow);
  }
  int64_t cols = tile.valid[1];
  return getColumn(*this, tile.valid[0] * cols, [&](int64_t number) {
    return find(*this, findRow(base.position, number / cols), across,
                number % cols);
  });
}

Patch View::pickAlong(unsigned axis, const Tile &tile,
                      ArrayRef<int64_t> indices, int64_t run) const {
  Dim dim = dims[axis];
  auto findPicked = [&](int64_t start, int64_t position) {
    if (start == Patch::kNowhere || position >= dim.size ||
        position / run >= std::ssize(indices))
      return Patch::kNowhere;
    int64_t coordinate = std::clamp(dim.offset, -Patch::kFar, Patch::kFar) +
                         indices[position / run] * run + position % run;
    return coordinate < 0 || coordinate >= dim.extent
               ? Patch::kNowhere
               : step(*this, start, dim, coordinate);
  };
  if (axis == 0)
    return getRows(*this, tile, dims[1], findPicked);
  int64_t cols = tile.valid[1];
  return getColumn(*this, tile.valid[0] * cols, [&](int64_t number) {
    return findPicked(find(*this, base.position, dims[0], number / cols),
                      number % cols);
  });
}

Patch View::pickElements(ArrayRef<int64_t> numbers) const {
  return getColumn(*this, std::ssize(numbers), [&](int64_t position) {
    return find(*this, base.position, dims, numbers[position]);
  });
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
