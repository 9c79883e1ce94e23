//===- BlockScaleOps.cpp - Lower the ops of block-scaled formats ----------===//

#include "Converter.h"

#include "pto/Dialect/PTO/IR/BlockScaleOps.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::pto;

static Type getCarrier(TileValue tile) {
  return getCarrierType(tile.getType().getElementType());
}

static Value createZeros(Converter &c, Coord shape, Type element) {
  return ptogpu::createConstant(c.b, RankedTensorType::get(shape, element),
                                c.b.getZeroAttr(element));
}

/// Where the valid region goes on beyond `value`, it gets zeros.
static void writePadded(Converter &c, Value value, TileValue dst) {
  TileRef ref = c.getTile(dst);
  if (ptogpu::getFacts(ref.getValid(1)).max > ptogpu::getShape(value)[1])
    c.write(createZeros(c, getWorkShape(dst.getType()), getCarrier(dst)), ref);
  c.write(value, ref);
}

static void lower(Converter &c, TQuantMxOp op) {
  TileValue src = op.getSrc(), elements = op.getElements();
  Coord shape = {std::max(getWorkShape(elements.getType())[0],
                          getWorkShape(op.getScales().getType())[0]),
                 src.getType().getCols()};
  Value values = c.read(src, shape);
  values = c.b.createOrFold<ptogpu::MergeOp>(
      values, createZeros(c, shape, getCarrier(src)), c.index(shape[0]),
      c.getTile(src).getValid(1));
  auto getType = [&](TileValue tile, int64_t group) {
    return RankedTensorType::get({shape[0], shape[1] / group},
                                 getCarrier(tile));
  };
  auto quantized = ptogpu::QuantizeOp::create(
      c.b, getType(elements, getPacking(elements.getType())),
      getType(op.getScales(), kMxBlock), values);
  writePadded(c, quantized.getElements(), elements);
  writePadded(c, quantized.getScales(), op.getScales());
}

static void lower(Converter &c, TDequantMxOp op) {
  TileType type = op.getDst().getType();
  unsigned dim = op.getBlockDim();
  Coord shape = getWorkShape(type);
  shape[dim] = type.getShape()[dim];
  auto turn = [&](Value tile) {
    return dim == 0 ? c.b.createOrFold<ptogpu::TransposeOp>(tile) : tile;
  };
  auto readGroups = [&](Value tile, int64_t group) {
    Coord groups = shape;
    groups[dim] /= group;
    return turn(c.read(tile, groups));
  };
  Value elements =
      readGroups(op.getElements(), getPacking(op.getElements().getType()));
  Value scales = readGroups(op.getScales(), kMxBlock);
  Value values = ptogpu::DequantizeOp::create(
      c.b,
      RankedTensorType::get({shape[1 - dim], shape[dim]},
                            type.getElementType()),
      elements, scales);
  c.write(turn(values), c.getTile(op.getDst()));
}

static void lower(Converter &c, TRowExpandFmaOp op) {
  Coord shape = getWorkShape(op.getDst().getType());
  Type element = op.getDst().getType().getElementType(), f32 = c.b.getF32Type();
  auto read = [&](Value tile, Coord shape) {
    return convert(c.b, c.read(tile, shape), element, f32);
  };
  Value source = read(op.getSrc(), shape);
  Value factors = c.b.createOrFold<ptogpu::BroadcastOp>(
      source.getType(), read(op.getFactors(), {shape[0], 1}));
  Value sum =
      math::FmaOp::create(c.b, source, factors, read(op.getAddend(), shape));
  c.write(convert(c.b, sum, f32, element), c.getTile(op.getDst()));
}

std::optional<LogicalResult> pto::lowerBlockScaleOp(Converter &c,
                                                    Operation *op) {
  std::optional<LogicalResult> result = success();
  TypeSwitch<Operation *>(op)
      .Case<TQuantMxOp, TDequantMxOp, TRowExpandFmaOp>(
          [&](auto op) { lower(c, op); })
      .Default([&](Operation *) { result.reset(); });
  return result;
}
