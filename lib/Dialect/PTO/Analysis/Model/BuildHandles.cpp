//===- BuildHandles.cpp - The symbolic meaning of tiles and views ---------===//

#include "HandleFields.h"
#include "ProgramBuilder.h"
#include "pto/Dialect/PTO/IR/SyncOps.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::pto::ordering {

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

template <typename... Types>
static bool holds(Value value) {
  return value && isa<Types...>(value.getType());
}

/// Whether each of `values` is an integer, or null if `mayBeNull`.
static bool areIntegers(ValueRange values, bool mayBeNull = false) {
  return llvm::all_of(values, [&](Value value) {
    return value ? value.getType().isIntOrIndex() : mayBeNull;
  });
}

static bool hasDynamicValidShape(Type type) {
  auto tile = dyn_cast<TileType>(type);
  return tile && tile.getValidRows() < 0 && tile.getValidCols() < 0;
}

Fields ProgramBuilder::get(Value value) {
  if (validShapesEscape && hasDynamicValidShape(value.getType()))
    forgetValidShape(value);
  if (isa<FloatType>(value.getType()) && !values.contains(value))
    return {getUnmodelled()};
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

/// The tile whose valid shape `op` changes, if any.
static Value getChangedTile(Operation *op) {
  auto handleOp = dyn_cast<HandleOpInterface>(op);
  if (!handleOp)
    return {};
  HandleDefinition definition = handleOp.getHandleDefinition();
  auto *change = std::get_if<handle::ValidShapeChange>(&definition);
  return change && holds<TileType>(change->tile) ? change->tile : Value();
}

void ProgramBuilder::inspectValidShapes(FunctionOpInterface function) {
  auto passesHandleOn = [](Operation *user) {
    return !isa<PipeOpInterface, HandleOpInterface, TSyncOp>(user);
  };
  for (FunctionOpInterface reached : calls.getReachable(function)) {
    reached->walk([&](Operation *op) {
      if (Value tile = getChangedTile(op)) {
        kernelChangesValidShapes = true;
        Operation *maker = tile.getDefiningOp();
        validShapesEscape |= !maker || passesHandleOn(maker) ||
                             llvm::any_of(tile.getUsers(), passesHandleOn);
      }
    });
  }
}

void ProgramBuilder::forgetValidShape(Value tile) {
  if (!values.contains(tile))
    return;
  for (auto [dim, extent] :
       llvm::enumerate(cast<TileType>(tile.getType()).getShape()))
    values[tile][kValidRows + dim] =
        createUnknown(SymbolInfo::Kind::Opaque, {0, extent})->symbol;
}

/// Forgets the valid shapes that an op inside `op` may or may not change.
void ProgramBuilder::forgetValidShapes(Operation *op) {
  if (!kernelChangesValidShapes)
    return;
  op->walk([&](Operation *inner) {
    if (Value tile = getChangedTile(inner);
        tile && !op->isAncestor(tile.getParentBlock()->getParentOp()))
      forgetValidShape(tile);
  });
}

//===----------------------------------------------------------------------===//
// Making handles
//===----------------------------------------------------------------------===//

Fields ProgramBuilder::describeArgument(BlockArgument argument) {
  Type type = argument.getType();
  unsigned index = argument.getArgNumber();
  if (type.isIntOrIndexOrFloat())
    return describeScalarArgument(argument);
  auto describeView = [&](auto view, unsigned fieldsPerDimension) {
    Fields fields = {getBuffer(AddressSpace::GM, argument), constant(0)};
    for (size_t i = 0; i < view.getRank() * fieldsPerDimension; ++i) {
      Expr unknown = createUnknown(SymbolInfo::Kind::Data, {0})->symbol;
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
      .Case<TileType, MultiTileType>(
          [&](Type) { return describe(handle::Allocation(), argument); })
      .Case([&](TensorViewType view) {
        return describeView(view, kNumViewFields);
      })
      .Case([&](PartitionViewType view) {
        return describeView(view, kNumWindowFields);
      })
      .Case([&](EventType) { return Fields{constant(createChannel())}; })
      .Case([&](MaskType) {
        return Fields{createUnknown(SymbolInfo::Kind::Data, {})->symbol};
      })
      .Default([](Type) { return Fields(); });
}

// Each `describe` gives no fields if the types do not fit the definition, which
// may come from another dialect.

Fields ProgramBuilder::describe(const handle::Allocation &allocation,
                                Value result) {
  auto [address, validRows, validCols] = allocation;
  if (!holds<TileType, MultiTileType>(result) ||
      !areIntegers({address, validRows, validCols}, /*mayBeNull=*/true))
    return {};
  auto ring = dyn_cast<MultiTileType>(result.getType());
  TileType type = ring ? ring.getTileType() : cast<TileType>(result.getType());
  auto getValid = [&](int64_t stated, Value operand, int64_t extent) {
    if (stated >= 0 || !operand)
      return constant(stated >= 0 ? stated : extent);
    return clamp(getInteger(operand), 0, extent);
  };
  Expr buffer = getBuffer(type.getSpace(), address ? Value() : result);
  Expr start = address ? getInteger(address) : Expr();
  if (start) {
    program.allocations.push_back({result, list, start});
    require(start, 0, INT64_MAX);
  }
  Expr offset = start ? start * 8 : constant(0);
  auto [rowStride, colStride] = getStrides(type);
  return {buffer,
          offset,
          constant(rowStride),
          constant(colStride),
          getValid(type.getValidRows(), validRows, type.getRows()),
          getValid(type.getValidCols(), validCols, type.getCols()),
          offset,
          offset +
              ((ring ? ring.getCount() : 1) * type.getSizeInBytes() * 8 - 1)};
}

Fields ProgramBuilder::describe(const handle::Address &address, Value result) {
  if (!holds<PtrType>(result) || !areIntegers(address.address))
    return {};
  return {getBuffer(cast<PtrType>(result.getType()).getSpace(), {}),
          getInteger(address.address) * 8};
}

Fields ProgramBuilder::describe(const handle::Offset &offset, Value result) {
  if (!holds<PtrType>(result) ||
      !(offset.elements
            ? holds<PtrType>(offset.source) && areIntegers(offset.elements)
            : holds<PtrType, TileType>(offset.source)))
    return {};
  Fields fields = advance(offset.source, offset.elements);
  fields.truncate(kNumPointerFields);
  return fields;
}

Fields ProgramBuilder::describe(const handle::View &view, Value result) {
  if (!holds<TensorViewType>(result) || !holds<PtrType>(view.pointer) ||
      view.shape.empty() || view.shape.size() != view.strides.size() ||
      !areIntegers(view.shape) || !areIntegers(view.strides))
    return {};
  Fields fields = get(view.pointer);
  for (auto [extent, stride] : llvm::zip(view.shape, view.strides)) {
    assumeAtLeast(getInteger(extent), 0);
    assumeAtLeast(getInteger(stride), 0);
    fields.append({getInteger(extent),
                   getInteger(stride) * getBitsOfPointee(view.pointer)});
  }
  return fields;
}

Fields ProgramBuilder::describe(const handle::Window &window, Value result) {
  if (!holds<PartitionViewType>(result) ||
      !holds<TensorViewType>(window.view) ||
      window.offsets.size() != window.sizes.size() ||
      !areIntegers(window.offsets) || !areIntegers(window.sizes))
    return {};
  Fields source = get(window.view);
  if (source.size() != kNumPointerFields + kNumViewFields * window.sizes.size())
    return {};
  ArrayRef<Expr> rest = source;
  Fields fields = {rest.consume_front(), rest.consume_front()};
  for (auto [start, size] : llvm::zip(window.offsets, window.sizes))
    fields.append({rest.consume_front(), rest.consume_front(),
                   getInteger(start), getInteger(size)});
  return fields;
}

Fields ProgramBuilder::describe(const handle::Slot &slot, Value result) {
  if (!holds<TileType>(result) || !holds<MultiTileType>(slot.ring) ||
      !holds<IndexType>(slot.index))
    return {};
  auto ring = cast<MultiTileType>(slot.ring.getType());
  Expr index =
      remainderUnsigned(getInteger(slot.index), constant(ring.getCount()), 64);
  Fields fields = get(slot.ring);
  fields[kOffset] =
      fields[kOffset] + index * (ring.getTileType().getSizeInBytes() * 8);
  return fields;
}

Fields ProgramBuilder::describe(const handle::Rectangle &rectangle,
                                Value result) {
  Value offsets[] = {rectangle.row, rectangle.col};
  Value stated[] = {rectangle.validRows, rectangle.validCols};
  if (!holds<TileType>(result) || !holds<TileType>(rectangle.tile) ||
      !areIntegers(offsets) || !areIntegers(stated, /*mayBeNull=*/true))
    return {};
  Fields fields = get(rectangle.tile);
  auto type = cast<TileType>(result.getType()),
       whole = cast<TileType>(rectangle.tile.getType());
  for (unsigned dim : {0, 1}) {
    Expr offset = getInteger(offsets[dim]), &valid = fields[kValidRows + dim];
    require(offset, 0, whole.getShape()[dim] - type.getShape()[dim]);
    fields[kOffset] = fields[kOffset] + offset * fields[kRowStride + dim];
    valid = type.getValidShape()[dim] >= 0
                ? constant(type.getValidShape()[dim])
                : clamp(stated[dim] ? getInteger(stated[dim]) : valid - offset,
                        0, type.getShape()[dim]);
  }
  return fields;
}

Fields ProgramBuilder::describe(const handle::Reshape &reshape, Value result) {
  if (!holds<TileType>(result) || !holds<TileType>(reshape.tile) ||
      reshape.validFrom[0] > 1u || reshape.validFrom[1] > 1u)
    return {};
  Fields source = get(reshape.tile), fields = source;
  auto type = cast<TileType>(result.getType());
  for (unsigned dim : {0, 1}) {
    std::optional<unsigned> from = reshape.validFrom[dim];
    int64_t stated = type.getValidShape()[dim];
    fields[kRowStride + dim] = constant(getStrides(type)[dim]);
    fields[kValidRows + dim] = stated >= 0 ? constant(stated)
                               : from      ? source[kValidRows + *from]
                                           : constant(type.getShape()[dim]);
  }
  return fields;
}

Fields ProgramBuilder::describe(const handle::ValidShapeChange &change,
                                Value result) {
  if (result || !holds<TileType>(change.tile) ||
      !hasDynamicValidShape(change.tile.getType()) ||
      !areIntegers({change.validRows, change.validCols}))
    return {};
  auto type = cast<TileType>(change.tile.getType());
  Expr rows = clamp(getInteger(change.validRows), 0, type.getRows());
  Expr cols = clamp(getInteger(change.validCols), 0, type.getCols());
  Fields &fields = values[change.tile];
  fields[kValidRows] = rows;
  fields[kValidCols] = cols;
  return fields;
}

void ProgramBuilder::visitHandle(HandleOpInterface op) {
  Value handle;
  bool fits = true;
  for (OpResult result : op->getResults()) {
    if (isHandle(result.getType()))
      fits &= !std::exchange(handle, result);
    else if (!hasOrder(op) && isa<EventType>(result.getType()))
      fits = false;
    else if (!hasOrder(op))
      defineUnknown(result, SymbolInfo::Kind::Opaque);
  }
  Fields fields = std::visit(
      [&](const auto &definition) { return describe(definition, handle); },
      op.getHandleDefinition());
  if (!fits || fields.empty())
    block(op, "the handle that '" + op->getName().getStringRef() +
                  "' describes does not fit its types");
  else if (handle)
    define(handle, fields);
}

Fields ProgramBuilder::advance(Value pointer, Value elements) {
  Fields fields = get(pointer);
  if (elements)
    fields[kOffset] =
        fields[kOffset] + getInteger(elements) * getBitsOfPointee(pointer);
  return fields;
}

} // namespace mlir::pto::ordering
