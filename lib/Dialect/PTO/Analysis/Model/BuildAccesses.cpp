//===- BuildAccesses.cpp - The footprints of reads and writes -------------===//

#include "HandleFields.h"
#include "ProgramBuilder.h"

namespace mlir::pto::ordering {

static Footprint getTileBox(ArrayRef<Expr> tile, TileType type, Expr offset,
                            Expr rows, Expr cols) {
  Expr zero = offset.getContext().getConstant(0);
  return {tile[kOffset] + offset,
          {{zero, rows, tile[kRowStride]}, {zero, cols, tile[kColStride]}},
          getElementBits(type.getElementType())};
}

MemoryUse ProgramBuilder::describeWholeTile(Value tile) {
  Fields fields = values.lookup(tile);
  auto type = cast<TileType>(tile.getType());
  MemoryUse use;
  use.value = tile;
  use.buffer = fields[kBuffer];
  use.firstBit = fields[kFirstBit];
  use.lastBit = fields[kLastBit];
  use.isExact = constant(0);
  use.wholeTile = use.footprint =
      getTileBox(fields, type, constant(0), constant(type.getRows()),
                 constant(type.getCols()));
  return use;
}

MemoryUse ProgramBuilder::describeTileAccess(const Access &access) {
  Fields tile = get(access.getValue());
  auto type = cast<TileType>(access.getValue().getType());
  auto getBox = [&](Expr offset, Expr rows, Expr cols) {
    return getTileBox(tile, type, offset, rows, cols);
  };
  auto getOffset = [&](Expr row, Expr col) {
    return row * tile[kRowStride] + col * tile[kColStride];
  };

  MemoryUse use = describeWholeTile(access.getValue());
  if (access.part == Access::Part::ValidRegion) {
    use.footprint = getBox(constant(0), tile[kValidRows], tile[kValidCols]);
  } else if (access.part == Access::Part::Rectangle) {
    Fields shape = get(access.shapeOf);
    use.footprint =
        getBox(getOffset(getInteger(access.row), getInteger(access.col)),
               shape[kValidRows], shape[kValidCols]);
  } else if (access.part == Access::Part::Element) {
    Expr index = access.offset ? getInteger(access.offset) : constant(0);
    require(index, 0, type.getNumElements() - 1);
    int64_t run = type.isRowMajor() ? type.getCols() : type.getRows();
    Expr major = floorDiv(index, run), minor = index - major * run;
    use.footprint = getBox(type.isRowMajor() ? getOffset(major, minor)
                                             : getOffset(minor, major),
                           constant(1), constant(1));
  }
  return use;
}

MemoryUse ProgramBuilder::describeWindowAccess(const Access &access) {
  Fields window = get(access.getValue()), tile = get(access.shapeOf);
  auto tileType = cast<TileType>(access.shapeOf.getType());
  size_t rank = (window.size() - kNumPointerFields) / kNumWindowFields;
  auto field = [&](size_t dim, ViewField which) {
    return window[kNumPointerFields + dim * kNumWindowFields + which];
  };
  bool isColumn =
      rank == 1 && tileType.getCols() == 1 && tileType.getRows() > 1;
  size_t rowDims = access.rowDims.value_or(isColumn ? 1 : rank - 1);

  MemoryUse use;
  use.buffer = window[kBuffer];
  for (size_t dim : llvm::seq(rank))
    use.viewShape.push_back(field(dim, kExtent));
  use.footprint = {
      window[kOffset], SmallVector<Span, 2>(rank),
      getElementBits(cast<PartitionViewType>(access.getValue().getType())
                         .getElementType())};
  auto setSpan = [&](size_t dim, Expr used) {
    Expr start = field(dim, kStart);
    use.footprint.spans[dim] = {
        max(start, constant(0)),
        min(start + min(field(dim, kSize), used), field(dim, kExtent)),
        field(dim, kStride)};
  };
  // Rows, or columns, fill their dimensions from the inside. If they end within
  // one step of an outer dimension, the box holds more than is touched.
  auto fill = [&](size_t begin, size_t end, Expr count) {
    Expr perStep = constant(1);
    bool spansSeveral = false;
    for (size_t dim : llvm::reverse(llvm::seq(begin, end))) {
      Expr size = field(dim, kSize);
      spansSeveral |= !perStep.is(1) && !size.is(1);
      setSpan(dim, perStep.getConstant() > 0
                       ? floorDiv(count + perStep - 1, perStep)
                       : select(count - 1, size, constant(0)));
      perStep = perStep * size;
    }
    if (spansSeveral)
      use.isExact =
          use.isExact ? min(use.isExact, count - perStep) : count - perStep;
  };
  // A group without dimensions is one row or column, if the tile has any.
  Expr rows = tile[kValidRows], cols = tile[kValidCols];
  fill(0, rowDims,
       rowDims == rank ? select(cols - 1, rows, constant(0)) : rows);
  fill(rowDims, rank,
       rowDims == 0 ? select(rows - 1, cols, constant(0)) : cols);

  // Indices are data, and may pick anything within their reach.
  if (access.indices) {
    use.isExact = constant(-1);
    if (std::optional<unsigned> axis = access.axis)
      use.footprint.spans[*axis] = {constant(0), field(*axis, kExtent),
                                    field(*axis, kStride)};
    else
      for (size_t dim : llvm::seq(rank))
        setSpan(dim, field(dim, kSize));
  }
  return use;
}

MemoryUse ProgramBuilder::describeByteAccess(const Access &access) {
  Fields pointer = advance(access.getValue(), access.offset);
  Expr bytes = getFolded(access.bytes);
  if (access.mask && access.maskStride)
    bytes =
        min(bytes, floorDiv(getInteger(access.mask) + (access.maskStride - 1),
                            access.maskStride) *
                       access.unitBytes);
  MemoryUse use;
  use.buffer = pointer[kBuffer];
  use.footprint = {pointer[kOffset], {}, 8};
  if (access.burstCount)
    use.footprint.spans.push_back({constant(0), getInteger(access.burstCount),
                                   getInteger(access.burstStride) * 8});
  use.footprint.spans.push_back({constant(0), bytes, constant(8)});
  return use;
}

/// Whether the operands are of the kinds that `access.part` is about.
static bool isWellFormed(const Access &access) {
  auto isTile = [](Value value) {
    return value && isa<TileType>(value.getType());
  };
  auto isInteger = [](Value value) {
    return value && value.getType().isIntOrIndex();
  };
  Value value = access.getValue();
  if (access.offset && !isInteger(access.offset))
    return false;
  switch (access.part) {
  case Access::Part::Window: {
    auto window = dyn_cast<PartitionViewType>(value.getType());
    return window && isTile(access.shapeOf) &&
           access.rowDims.value_or(0) <= window.getShape().size() &&
           access.axis.value_or(0) < window.getShape().size();
  }
  case Access::Part::Bytes:
    return isa<PtrType>(value.getType()) && access.bytes &&
           (!access.burstCount ||
            (isInteger(access.burstCount) && isInteger(access.burstStride)));
  case Access::Part::Rectangle:
    return isTile(value) && isTile(access.shapeOf) && isInteger(access.row) &&
           isInteger(access.col);
  default:
    return isTile(value);
  }
}

MemoryUse ProgramBuilder::describeAccess(const Access &access) {
  MemoryUse use;
  if (!isWellFormed(access)) {
    Operation *op = access.operand->getOwner();
    block(op, "the footprint of '" + op->getName().getStringRef() +
                  "' does not fit the types of its operands");
  } else if (access.part == Access::Part::Window) {
    use = describeWindowAccess(access);
  } else if (access.part == Access::Part::Bytes) {
    use = describeByteAccess(access);
  } else {
    use = describeTileAccess(access);
  }
  use.value = access.getValue();
  use.isWrite = access.isWrite();
  use.isAtomicAdd = access.isAtomicAdd;
  if (!use.isExact)
    use.isExact = constant(0);
  return use;
}

} // namespace mlir::pto::ordering
