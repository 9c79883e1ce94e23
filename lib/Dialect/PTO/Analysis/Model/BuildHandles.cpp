//===- BuildHandles.cpp - The symbolic meaning of tiles and views ---------===//

#include "ProgramBuilder.h"

#include "pto/Dialect/PTO/IR/PTODialect.h"
#include "pto/Dialect/PTO/IR/VectorOps.h"
#include "pto/Dialect/PTO/IR/ViewOps.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::pto::ordering {

/// Every handle starts with these two fields. Offsets and strides count bits.
enum HandleField { kBuffer, kOffset, kNumPointerFields };

/// The fields of a tile, and of a ring's first slot.
enum TileField {
  kRowStride = kNumPointerFields,
  kColStride,
  kValidRows,
  kValidCols,
  /// The ends of the allocation.
  kFirstBit,
  kLastBit,
};

/// A view has a run of these for each dimension; a window has all four.
enum ViewField {
  kExtent,
  kStride,
  kNumViewFields,
  kStart = kNumViewFields,
  kSize,
  kNumWindowFields
};

bool ProgramBuilder::isHandle(Type type) {
  return isa<PtrType, TensorViewType, PartitionViewType, TileType,
             MultiTileType>(type);
}

static int64_t getBitsOfPointee(Value pointer) {
  return getElementBits(cast<PtrType>(pointer.getType()).getElementType());
}

static std::array<int64_t, 2> getStrides(TileType type) {
  int64_t bits = getElementBits(type.getElementType());
  if (type.isRowMajor())
    return {type.getCols() * bits, bits};
  return {bits, type.getRows() * bits};
}

static bool hasDynamicValidShape(Type type) {
  auto tile = dyn_cast<TileType>(type);
  return tile && tile.getValidRows() < 0 && tile.getValidCols() < 0;
}

Fields ProgramBuilder::get(Value value) {
  if (validShapesEscape && hasDynamicValidShape(value.getType()))
    forgetValidShape(value);
  return values.lookup(value);
}

Expr ProgramBuilder::getBuffer(AddressSpace space, Value owner) {
  if (Expr known = owner ? Expr() : addressedBuffers.lookup(space))
    return known;
  program.buffers.push_back({space, owner});
  Expr buffer = constant(program.buffers.size() - 1);
  if (!owner)
    addressedBuffers[space] = buffer;
  return buffer;
}

//===----------------------------------------------------------------------===//
// Valid shapes that change
//===----------------------------------------------------------------------===//

void ProgramBuilder::inspectValidShapes(func::FuncOp function) {
  auto passesHandleOn = [](Operation *user) {
    return !isa<PipeOpInterface>(user) &&
           !isa_and_nonnull<PTODialect>(user->getDialect());
  };
  llvm::SetVector<Operation *> seen;
  seen.insert(function);
  for (size_t i = 0; i < seen.size(); ++i) {
    seen[i]->walk([&](Operation *op) {
      if (auto call = dyn_cast<func::CallOp>(op))
        if (func::FuncOp callee = getCallee(call))
          seen.insert(callee);
      if (auto change = dyn_cast<SetValidShapeOp>(op)) {
        kernelChangesValidShapes = true;
        Operation *maker = change.getTile().getDefiningOp();
        validShapesEscape |=
            !maker || passesHandleOn(maker) ||
            llvm::any_of(change.getTile().getUsers(), passesHandleOn);
      }
    });
  }
}

void ProgramBuilder::forgetValidShape(Value tile) {
  if (!values.contains(tile))
    return;
  for (auto [dim, extent] :
       llvm::enumerate(cast<TileType>(tile.getType()).getShape())) {
    Expr unknown = createUnknown(tile, SymbolInfo::Kind::Opaque);
    program.logic.exprs.getSymbol(unknown.getAtom()->parameter).range = {
        0, extent};
    values[tile][kValidRows + dim] = unknown;
  }
}

/// Forgets the valid shapes that an op inside `op` may or may not change.
void ProgramBuilder::forgetValidShapes(Operation *op) {
  if (!kernelChangesValidShapes)
    return;
  op->walk([&](SetValidShapeOp change) {
    if (!op->isAncestor(change.getTile().getParentBlock()->getParentOp()))
      forgetValidShape(change.getTile());
  });
}

//===----------------------------------------------------------------------===//
// Making handles
//===----------------------------------------------------------------------===//

Fields ProgramBuilder::describeAllocation(Value result, TileType type,
                                          int64_t count, Value address,
                                          Value validRows, Value validCols) {
  auto getValid = [&](int64_t stated, Value operand, int64_t extent) {
    if (stated >= 0 || !operand)
      return constant(stated >= 0 ? stated : extent);
    return clamp(getInteger(operand), 0, extent);
  };
  Expr offset = address ? getInteger(address) * 8 : constant(0);
  auto [rowStride, colStride] = getStrides(type);
  return {getBuffer(type.getSpace(), address ? Value() : result),
          offset,
          constant(rowStride),
          constant(colStride),
          getValid(type.getValidRows(), validRows, type.getRows()),
          getValid(type.getValidCols(), validCols, type.getCols()),
          offset,
          offset + (count * type.getSizeInBytes() * 8 - 1)};
}

Fields ProgramBuilder::describeArgument(BlockArgument argument) {
  Type type = argument.getType();
  unsigned index = argument.getArgNumber();
  if (type.isIntOrIndex()) {
    bool isBit = type.isInteger(1);
    if (auto known = options.knownArguments.find(index);
        known != options.knownArguments.end())
      return {constant(isBit ? known->second & 1 : known->second)};
    Expr input = createInput("arg" + std::to_string(index),
                             isBit ? Range{0, 1} : Range());
    program.getInfo(input.getAtom()).argument = index;
    return {input};
  }
  auto describeView = [&](auto view, unsigned fieldsPerDimension) {
    Fields fields = {getBuffer(AddressSpace::GM, argument), constant(0)};
    for (size_t i = 0; i < view.getRank() * fieldsPerDimension; ++i) {
      Expr unknown = createUnknown(argument, SymbolInfo::Kind::Data);
      program.logic.exprs.getSymbol(unknown.getAtom()->parameter).range.lo = 0;
      bool isStride = i % fieldsPerDimension == kStride;
      fields.push_back(unknown *
                       (isStride ? getElementBits(view.getElementType()) : 1));
    }
    return fields;
  };
  return TypeSwitch<Type, Fields>(type)
      .Case([&](PtrType pointer) {
        if (auto alias = options.aliasedArguments.find(index);
            alias != options.aliasedArguments.end() && alias->second < index)
          if (Value first = argument.getOwner()->getArgument(alias->second);
              isa<PtrType>(first.getType()))
            return get(first);
        return Fields{getBuffer(pointer.getSpace(), argument), constant(0)};
      })
      .Case([&](TileType tile) {
        return describeAllocation(argument, tile, 1, {}, {}, {});
      })
      .Case([&](MultiTileType ring) {
        return describeAllocation(argument, ring.getTileType(), ring.getCount(),
                                  {}, {}, {});
      })
      .Case([&](TensorViewType view) {
        return describeView(view, kNumViewFields);
      })
      .Case([&](PartitionViewType view) {
        return describeView(view, kNumWindowFields);
      })
      .Case([&](EventType) { return Fields{constant(createChannel())}; })
      .Case([&](MaskType) {
        return Fields{createUnknown(argument, SymbolInfo::Kind::Data)};
      })
      .Default([](Type) { return Fields(); });
}

bool ProgramBuilder::visitTileHandle(Operation *op) {
  if (auto change = dyn_cast<SetValidShapeOp>(op)) {
    TileType type = change.getTile().getType();
    Expr rows = clamp(getInteger(change.getValidRow()), 0, type.getRows());
    Expr cols = clamp(getInteger(change.getValidCol()), 0, type.getCols());
    values[change.getTile()][kValidRows] = rows;
    values[change.getTile()][kValidCols] = cols;
    return true;
  }

  Fields fields;
  if (auto alloc = dyn_cast<AllocTileOp>(op)) {
    fields = describeAllocation(alloc, alloc.getType(), 1, alloc.getAddr(),
                                alloc.getValidRow(), alloc.getValidCol());
  } else if (auto alloc = dyn_cast<AllocMultiTileOp>(op)) {
    MultiTileType ring = alloc.getType();
    fields = describeAllocation(alloc, ring.getTileType(), ring.getCount(),
                                alloc.getAddr(), alloc.getValidRow(),
                                alloc.getValidCol());
  } else if (auto slot = dyn_cast<MultiTileGetOp>(op)) {
    MultiTileType ring = slot.getSource().getType();
    Expr index = getInteger(slot.getSlot());
    int64_t wrap = APInt::getOneBitSet(65, 64).urem(ring.getCount());
    index = select(index, floorMod(index, ring.getCount()),
                   floorMod(index + wrap, ring.getCount()));
    fields = get(slot.getSource());
    fields[kOffset] =
        fields[kOffset] + index * (ring.getTileType().getSizeInBytes() * 8);
  } else if (auto subview = dyn_cast<SubviewOp>(op)) {
    fields = get(subview.getSource());
    TileType type = subview.getType();
    Value offsets[] = {subview.getRow(), subview.getCol()};
    Value stated[] = {subview.getValidRow(), subview.getValidCol()};
    for (unsigned dim : {0, 1}) {
      Expr offset = getInteger(offsets[dim]), &valid = fields[kValidRows + dim];
      fields[kOffset] = fields[kOffset] + offset * fields[kRowStride + dim];
      valid =
          type.getValidShape()[dim] >= 0
              ? constant(type.getValidShape()[dim])
              : clamp(stated[dim] ? getInteger(stated[dim]) : valid - offset, 0,
                      type.getShape()[dim]);
    }
  } else if (auto reshape = dyn_cast<TReshapeOp>(op)) {
    Fields source = fields = get(reshape.getSource());
    TileType type = reshape.getType();
    for (unsigned dim : {0, 1}) {
      std::optional<unsigned> from = reshape.getValidSourceDim(dim);
      int64_t stated = type.getValidShape()[dim];
      fields[kRowStride + dim] = constant(getStrides(type)[dim]);
      fields[kValidRows + dim] = stated >= 0 ? constant(stated)
                                 : from      ? source[kValidRows + *from]
                                             : constant(type.getShape()[dim]);
    }
  } else {
    return false;
  }
  define(op->getResult(0), fields);
  return true;
}

bool ProgramBuilder::visitHandle(Operation *op) {
  Fields fields;
  if (auto add = dyn_cast<AddPtrOp>(op)) {
    fields = advance(add.getPtr(), add.getOffset());
  } else if (auto cast = dyn_cast<CastPtrOp>(op)) {
    fields = get(cast.getSource());
    if (!isa<PtrType>(cast.getSource().getType()))
      fields = {getBuffer(cast.getType().getSpace(), {}), fields[0] * 8};
  } else if (auto address = dyn_cast<TileBufAddrOp>(op)) {
    fields = get(address.getSource());
    fields.truncate(kNumPointerFields);
  } else if (auto view = dyn_cast<MakeTensorViewOp>(op)) {
    fields = get(view.getPtr());
    for (auto [extent, stride] :
         llvm::zip(view.getShape(), view.getStrides())) {
      boundInput(getInteger(extent), 0);
      boundInput(getInteger(stride), 0);
      fields.append({getInteger(extent),
                     getInteger(stride) * getBitsOfPointee(view.getPtr())});
    }
  } else if (auto window = dyn_cast<PartitionViewOp>(op)) {
    Fields source = get(window.getSource());
    ArrayRef<Expr> rest = source;
    fields = {rest.consume_front(), rest.consume_front()};
    for (auto [start, size] : llvm::zip(window.getOffsets(), window.getSizes()))
      fields.append({rest.consume_front(), rest.consume_front(),
                     getInteger(start), getInteger(size)});
  } else {
    return visitTileHandle(op);
  }
  define(op->getResult(0), fields);
  return true;
}

/// The field of a mask is the number of leading bytes that may be active.
void ProgramBuilder::defineRegisterResults(Operation *op,
                                           const IssueNode *node) {
  if (auto prefix = dyn_cast<PrefixMaskOpInterface>(op)) {
    int64_t laneBytes = prefix.getLaneBits() / 8;
    Expr lanes = getFolded(prefix.getActiveLanes());
    define(op->getResult(0), {lanes * laneBytes});
    if (op->getNumResults() > 1)
      define(op->getResult(1),
             {max(lanes - VRegType::kBytes / laneBytes, constant(0))});
    return;
  }
  for (Value result : op->getResults()) {
    Type type = result.getType();
    if (type.isIntOrIndex() || isa<MaskType>(type)) {
      bool isLoad = node->uses.size() == 1 && !node->uses[0].isWrite;
      define(result, {createUnknown(result, SymbolInfo::Kind::Data,
                                    isLoad ? node : nullptr)});
    } else if (auto advancing = dyn_cast<VLdsOp>(op);
               advancing && isa<PtrType>(type)) {
      define(result, advance(advancing.getPtr(), advancing.getOffset()));
    } else if (auto advancing = dyn_cast<VStsOp>(op);
               advancing && isa<PtrType>(type)) {
      define(result, advance(advancing.getPtr(), advancing.getOffset()));
    } else if (isHandle(type) ||
               (isa<EventType>(type) && result != op->getResults().back())) {
      block(op, "the bytes that a result of '" + op->getName().getStringRef() +
                    "' names are not known");
    }
  }
}

Fields ProgramBuilder::advance(Value pointer, Value elements) {
  Fields fields = get(pointer);
  if (elements)
    fields[kOffset] =
        fields[kOffset] + getInteger(elements) * getBitsOfPointee(pointer);
  return fields;
}

//===----------------------------------------------------------------------===//
// Accesses
//===----------------------------------------------------------------------===//

MemoryUse ProgramBuilder::describeTileAccess(const Access &access) {
  Fields tile = get(access.getValue());
  auto type = cast<TileType>(access.getValue().getType());
  auto getBox = [&](Expr offset, Expr rows, Expr cols) {
    return Footprint{tile[kOffset] + offset,
                     {{constant(0), rows, tile[kRowStride]},
                      {constant(0), cols, tile[kColStride]}},
                     getElementBits(type.getElementType())};
  };
  auto getOffset = [&](Expr row, Expr col) {
    return row * tile[kRowStride] + col * tile[kColStride];
  };

  MemoryUse use;
  use.buffer = tile[kBuffer];
  use.firstBit = tile[kFirstBit];
  use.lastBit = tile[kLastBit];
  use.wholeTile = use.footprint =
      getBox(constant(0), constant(type.getRows()), constant(type.getCols()));
  if (access.part == Access::Part::ValidRegion) {
    use.footprint = getBox(constant(0), tile[kValidRows], tile[kValidCols]);
  } else if (access.part == Access::Part::Rectangle) {
    Fields shape = get(access.shapeOf);
    use.footprint =
        getBox(getOffset(getInteger(access.row), getInteger(access.col)),
               shape[kValidRows], shape[kValidCols]);
  } else if (access.part == Access::Part::Element) {
    Expr index = access.offset ? getInteger(access.offset) : constant(0);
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
  Expr rows = tile[kValidRows], cols = tile[kValidCols];
  if (rank == 1 && tileType.getCols() == 1 && tileType.getRows() > 1)
    std::swap(rows, cols);

  MemoryUse use;
  use.buffer = window[kBuffer];
  use.isView = true;
  use.footprint = {
      window[kOffset], SmallVector<Span, 2>(rank),
      getElementBits(cast<PartitionViewType>(access.getValue().getType())
                         .getElementType())};
  // Rows fill the leading dimensions from the inside. If they end within one
  // step of an outer dimension, the box holds more than is touched.
  Expr rowsPerStep = constant(1);
  bool spansSeveral = false;
  for (size_t dim : llvm::reverse(llvm::seq(rank))) {
    Expr size = field(dim, kSize), used = cols;
    if (dim + 1 < rank) {
      spansSeveral |= !rowsPerStep.is(1) && !size.is(1);
      used = rowsPerStep.getConstant() > 0
                 ? floorDiv(rows + rowsPerStep - 1, rowsPerStep)
                 : select(rows - 1, size, constant(0));
      rowsPerStep = rowsPerStep * size;
    } else if (rank == 1) {
      used = select(rows - 1, cols, constant(0));
    }
    Expr start = field(dim, kStart);
    use.footprint.spans[dim] = {
        max(start, constant(0)),
        min(start + min(size, used), field(dim, kExtent)), field(dim, kStride)};
  }
  if (spansSeveral)
    use.isExact = rows - rowsPerStep;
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
  case Access::Part::Window:
    return isa<PartitionViewType>(value.getType()) && isTile(access.shapeOf);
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
  if (!use.isExact)
    use.isExact = constant(0);
  return use;
}

} // namespace mlir::pto::ordering
