//===- GlobalOps.cpp - Lower the ops that access GM -----------------------===//

#include "Partition.h"

#include "pto/Dialect/PTO/IR/GlobalOps.h"
#include "pto/Dialect/PTO/IR/QuantOps.h"
#include "pto/Dialect/PTO/IR/TileOps.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::pto;
using ptogpu::WindowOp;

//===----------------------------------------------------------------------===//
// Tiles
//===----------------------------------------------------------------------===//

static void loadInto(Converter &c, WindowOp window, const TileRef &dst,
                     Coord shape) {
  Type element = dst.root.getElementType();
  Value tile = load(c, window, shape, element);
  // Several waves need each element of a factor, so it goes through LDS.
  using enum AddressSpace;
  if (llvm::is_contained({Left, Right, Scaling}, dst.root.getSpace()) &&
      shape[1] * getElementBits(element) % 8 == 0) {
    TileRef stage = c.createStage(element, shape);
    c.write(tile, stage);
    tile = c.read(stage, shape);
  }
  c.write(tile, dst);
}

/// Fills LDS in the order of memory, and reads that in the order of the tile.
static Value loadFolded(Converter &c, const Partition::Folded &folded,
                        Type element) {
  TileRef stage = c.createStage(element, folded.shape);
  c.write(load(c, folded.window, folded.shape, element), stage);
  Type carrier = getCarrierType(element);
  Value view = ptogpu::ViewOp::create(
      c.b, ptogpu::ViewType::get(folded.shape, carrier), stage.buffer,
      stage.offset, c.b.getAttr<ptogpu::FoldAttr>(folded.fold));
  return ptogpu::ReadOp::create(
      c.b, RankedTensorType::get(folded.fold.getShape(), carrier), view,
      ptogpu::toValues(stage.origin), ptogpu::toValues(stage.end));
}

static void lower(Converter &c, TLoadOp op) {
  TileType type = op.getDst().getType();
  Coord shape = getWorkShape(type);
  TileRef dst = c.getTile(op.getDst());
  Partition partition(c, op.getSrc(), type, op.getRowDims());
  if (!partition.isOneMatrix()) {
    if (std::optional<Partition::Folded> folded = partition.fold(dst, shape))
      return c.write(loadFolded(c, *folded, type.getElementType()), dst);
    Type carrier = getCarrierType(type.getElementType());
    c.write(
        c.splat(ptogpu::createConstant(c.b, carrier, c.b.getZeroAttr(carrier)),
                shape),
        dst);
  }
  partition.forEachMatrix(
      dst, shape, [&](WindowOp window, const TileRef &part, Coord shape) {
        loadInto(c, window, part, shape);
      });
}

template <typename OpT>
static void storeFrom(Converter &c, OpT op, Value tile, WindowOp window) {
  Type stored = op.getDst().getType().getElementType();
  if (op.convertsElements())
    tile = convert(c.b, tile, op.getSrc().getType().getElementType(), stored);
  store(c, tile, window,
        op.getAtomic() ? AtomicMode{*op.getAtomic(), stored}
                       : getAtomicMode(op));
}

static void lower(Converter &c, TStoreOp op) {
  TileType type = op.getSrc().getType();
  Partition partition(c, op.getDst(), type, op.getRowDims());
  partition.forEachMatrix(
      c.getTile(op.getSrc()), getWorkShape(type),
      [&](WindowOp window, const TileRef &part, Coord shape) {
        storeFrom(c, op, c.read(part, shape, !partition.isOneMatrix()), window);
      });
}

static void lower(Converter &c, TStoreFpOp op) {
  TileType type = op.getSrc().getType();
  Type f32 = c.b.getF32Type();
  Value scales = convert(c.b, c.read(op.getScales(), {1, type.getCols()}),
                         op.getScales().getType().getElementType(), f32);
  Partition partition(c, op.getDst(), type);
  partition.forEachMatrix(
      c.getTile(op.getSrc()), type.getShape(),
      [&](WindowOp window, const TileRef &part, Coord shape) {
        Value tile = convert(c.b, c.read(part, shape, !partition.isOneMatrix()),
                             type.getElementType(), f32);
        tile =
            apply(c.b, ElementFn::Mul, {tile, c.broadcast(scales, shape)}, f32);
        store(c,
              convert(c.b, tile, f32, op.getDst().getType().getElementType()),
              window, getAtomicMode(op));
      });
}

/// The part of `partition` that the indices of `op` pick for `tile`.
template <typename OpT>
static WindowOp pick(Converter &c, OpT op, Value partition, TileValue tile) {
  TileRef data = c.getTile(tile), at = c.getTile(op.getIndices());
  TileType type = op.getIndices().getType();
  IntPair valid = {data.getValid(0), data.getValid(1)};
  auto readIndices = [&](Coord shape) {
    return Int(c.b, c.read(op.getIndices(), shape))
        .cast(c.b.getI64Type(), !type.getElementType().isUnsignedInteger());
  };
  Partition source(c, partition, tile.getType());
  if (!op.getAxis())
    return source.pickElements(readIndices(getWorkShape(tile.getType())),
                               valid);

  Coord shape = getWorkShape(type);
  unsigned along = shape[0] == 1;
  Value indices = readIndices(shape) * op.getRun();
  if (along == 0)
    indices = c.b.createOrFold<ptogpu::TransposeOp>(indices);
  Int count = at.getValid(along) * at.getValid(1 - along);
  Int &length = valid[*op.getAxis()];
  length = length.min(count * op.getRun());
  WindowOp window = source.getWindow(valid);
  window.pick(indices, *op.getAxis(), op.getRun());
  return window;
}

static void lower(Converter &c, MGatherOp op) {
  loadInto(c, pick(c, op, op.getSrc(), op.getDst()), c.getTile(op.getDst()),
           getWorkShape(op.getDst().getType()));
}

static void lower(Converter &c, MScatterOp op) {
  WindowOp window = pick(c, op, op.getDst(), op.getSrc());
  storeFrom(c, op, c.read(op.getSrc(), getWorkShape(op.getSrc().getType())),
            window);
}

//===----------------------------------------------------------------------===//
// Scalars
//===----------------------------------------------------------------------===//

/// The first `count` of the elements from `offset` on.
static WindowOp createRow(Converter &c, Value base, Int offset, Int count) {
  return createWindow(c, base, offset, Axis::getUnit(c),
                      {count, c.index(1), c.index(0), count});
}

template <typename OpT>
static WindowOp getScalarWindow(Converter &c, OpT op) {
  SmallVector<Value> parts = c.getParts(op.getPtr());
  return createRow(c, parts[0], Int(c.b, parts[1]) + op.getOffset(),
                   c.index(1));
}

template <typename OpT>
static TileRef getScalarTile(Converter &c, OpT op) {
  Type element = op.getPtr().getType().getElementType();
  Int bytes = toBytes(Int(c.b, op.getOffset()), element);
  return c.getRow(op.getPtr(), bytes, element, 1);
}

static void lower(Converter &c, LoadScalarOp op) {
  Value tile = isGlobalPointer(op.getPtr().getType())
                   ? load(c, getScalarWindow(c, op), {1, 1},
                          op.getPtr().getType().getElementType())
                   : c.read(getScalarTile(c, op), {1, 1});
  op.getValue().replaceAllUsesWith(ptogpu::ExtractOp::create(c.b, tile));
}

static void lower(Converter &c, StoreScalarOp op) {
  Value tile = c.splat(
      convertScalar(c.b, op.getValue(), op.getPtr().getType().getElementType()),
      {1, 1});
  if (isGlobalPointer(op.getPtr().getType()))
    store(c, tile, getScalarWindow(c, op));
  else
    c.write(tile, getScalarTile(c, op));
}

static void lower(Converter &c, CopyOpInterface op) { lowerDmaCopy(c, op); }

std::optional<LogicalResult> pto::lowerGlobalOp(Converter &c, Operation *op) {
  std::optional<LogicalResult> result = success();
  TypeSwitch<Operation *>(op)
      .Case<TLoadOp, TStoreOp, TStoreFpOp, MGatherOp, MScatterOp, LoadScalarOp,
            StoreScalarOp, CopyOpInterface>([&](auto op) { lower(c, op); })
      .Default([&](Operation *) { result.reset(); });
  return result;
}
