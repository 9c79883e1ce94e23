//===- TileOps.cpp - Lower the ops between tiles --------------------------===//

#include "Converter.h"

#include "pto/Dialect/PTO/IR/QuantOps.h"
#include "pto/Dialect/PTO/IR/TileOps.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::pto;

static Type getElement(Value tile) {
  return cast<TileType>(tile.getType()).getElementType();
}

static Value readInput(Converter &c, ElementwiseInput input, Coord shape,
                       Type element) {
  auto read = [&](Coord part) {
    return convert(c.b, c.read(input.value, part), getElement(input.value),
                   element);
  };
  switch (input.broadcast) {
  case Broadcast::None:
    return read(shape);
  case Broadcast::Scalar:
    return c.splat(convertScalar(c.b, input.value, element), shape);
  case Broadcast::PerRow:
    return c.broadcast(read({shape[0], 1}), shape);
  case Broadcast::PerColumn:
    return c.broadcast(read({1, shape[1]}), shape);
  }
  llvm_unreachable("unknown broadcast");
}

static Value readTileOrScalar(Converter &c, Value input, Coord shape,
                              Type element) {
  bool isTile = isa<TileType>(input.getType());
  return readInput(c, {input, isTile ? Broadcast::None : Broadcast::Scalar},
                   shape, element);
}

//===----------------------------------------------------------------------===//
// Arithmetic
//===----------------------------------------------------------------------===//

static void lower(Converter &c, TileElementwiseOpInterface op) {
  Type element = getElement(op.getDst());
  auto inputs =
      llvm::map_to_vector(op.getInputs(), [&](ElementwiseInput input) {
        return readInput(c, input, getWorkShape(op.getDst()), element);
      });
  c.write(apply(c.b, op.getElementFn(), inputs, element),
          c.getTile(op.getDst()));
}

static void lower(Converter &c, TilePartialOpInterface op) {
  Coord shape = getWorkShape(op.getDst());
  auto ifValid = [&](Value tile, Value inside, Value outside) {
    TileRef ref = c.getTile(tile);
    IntPair valid = {ref.getValid(0), ref.getValid(1)};
    return c.b.createOrFold<ptogpu::MergeOp>(inside, outside, valid[0],
                                             valid[1]);
  };
  Value lhs = c.read(op.getLhs(), shape), rhs = c.read(op.getRhs(), shape);
  Value both =
      apply(c.b, op.getElementFn(), {lhs, rhs}, getElement(op.getDst()));
  c.write(ifValid(op.getLhs(), ifValid(op.getRhs(), both, lhs), rhs),
          c.getTile(op.getDst()));
}

/// The first place among `count` along `dim` that holds `extreme` or a NaN.
static Value findExtreme(Converter &c, Value tile, Value extreme, Type element,
                         unsigned dim, Value count) {
  Coord shape = ptogpu::getShape(tile);
  Int isFound(c.b, compare(c.b, CmpMode::EQ, tile, c.broadcast(extreme, shape),
                           element));
  if (!element.isInteger())
    isFound = isFound | compare(c.b, CmpMode::NE, tile, tile, element);
  Int first(c.b, reduce(c.b, ElementFn::Min, c.iota(shape, dim),
                        c.b.getI32Type(), dim, count, isFound));
  return first.eq(INT32_MAX).select(0, first);
}

static void lower(Converter &c, TileReductionOpInterface op) {
  unsigned dim = op.getReducedDim();
  Coord shape = getWorkShape(op.getDst());
  shape[dim] = getWorkShape(op.getSrc())[dim];
  Value source = c.read(op.getSrc(), shape);
  Type element = getElement(op.getSrc());
  Value count = c.getTile(op.getSrc()).getValid(dim);
  Value total = reduce(c.b, op.getElementFn(), source, element, dim, count);
  if (op.givesPosition())
    total = findExtreme(c, source, total, element, dim, count);
  c.write(total, c.getTile(op.getDst()));
}

static void lower(Converter &c, TCvtOp op) {
  Value source = c.read(op.getSrc(), getWorkShape(op.getDst()));
  c.write(convert(c.b, source, getElement(op.getSrc()), getElement(op.getDst()),
                  {op.getRmode(), op.getSatmode()}),
          c.getTile(op.getDst()));
}

static void lower(Converter &c, TQuantOp op) {
  Type f32 = c.b.getF32Type();
  auto read = [&](Value tile, Broadcast broadcast) {
    return readInput(c, {tile, broadcast}, getWorkShape(op.getDst()), f32);
  };
  Value x = apply(c.b, ElementFn::Mul,
                  {read(op.getSrc(), Broadcast::None),
                   read(op.getScale(), Broadcast::PerRow)},
                  f32);
  if (op.getOffset())
    x = apply(c.b, ElementFn::Add, {x, read(op.getOffset(), Broadcast::PerRow)},
              f32);
  c.write(convert(c.b, x, f32, getElement(op.getDst())),
          c.getTile(op.getDst()));
}

/// The shape of the words of a packed mask that cover `shape`.
static Coord getMaskShape(Value mask, Coord shape) {
  return {shape[0], static_cast<int64_t>(llvm::divideCeil(
                        shape[1], getElementBits(getElement(mask))))};
}

static void lower(Converter &c, TCmpOp op) {
  Type element = getElement(op.getLhs()), word = getElement(op.getDst());
  Coord whole = getWorkShape(op.getDst());
  Coord words =
      getMaskShape(op.getDst(), {whole[0], getWorkShape(op.getLhs())[1]});
  Coord shape = {words[0], words[1] * getElementBits(word)};
  Value lhs = c.read(op.getLhs(), shape);
  Value rhs = readTileOrScalar(c, op.getRhs(), shape, element);
  Int bits(c.b, compare(c.b, op.getCmpMode(), lhs, rhs, element));

  TileRef source = c.getTile(op.getLhs()), dst = c.getTile(op.getDst());
  IntPair valid = {source.getValid(0), source.getValid(1)};
  Value inside =
      c.b.createOrFold<ptogpu::MergeOp>(bits, bits.like(0), valid[0], valid[1]);
  if (whole[1] > words[1])
    c.write(c.splat(c.index(0).cast(getCarrierType(word)), whole), dst);
  c.write(repack(c.b, inside, word), dst);
}

static void lower(Converter &c, TSelOp op) {
  Coord shape = getWorkShape(op.getDst());
  Coord words = getMaskShape(op.getMask(), shape);
  Int mask(c.b, repack(c.b, c.read(op.getMask(), words), c.b.getI1Type()));
  // A row that ends inside a word is computed to the end of that word.
  shape = ptogpu::getShape(mask);
  Value ifTrue = c.read(op.getTrueValue(), shape);
  Value ifFalse =
      readTileOrScalar(c, op.getFalseValue(), shape, getElement(op.getDst()));
  c.write(mask.select(ifTrue, ifFalse), c.getTile(op.getDst()));
}

static void lower(Converter &c, TTriOp op) {
  Coord shape = getWorkShape(op.getDst());
  Type element = getCarrierType(getElement(op.getDst()));
  auto type = RankedTensorType::get(shape, element);
  Value below = ptogpu::createConstant(c.b, type, c.b.getOneAttr(element));
  Value above = ptogpu::createConstant(c.b, type, c.b.getZeroAttr(element));
  Int diagonal = Int(c.b, op.getDiagonal()).toIndex();
  if (op.getUpper()) {
    std::swap(below, above);
    diagonal = diagonal.max(-shape[0]) - 1;
  }
  Int isBelow(c.b, ptogpu::TriangleOp::create(c.b, type.clone(c.b.getI1Type()),
                                              diagonal));
  c.write(isBelow.select(below, above), c.getTile(op.getDst()));
}

static void lower(Converter &c, TCiOp op) {
  Coord shape = getWorkShape(op.getDst());
  Type element = getElement(op.getDst());
  TileRef dst = c.getTile(op.getDst());
  Int rows = c.iota(shape, 0) * c.splat(dst.getValid(1).toI32(), shape);
  Int position = (rows + c.iota(shape, 1)).cast(getCarrierType(element));
  Int start(c.b, c.splat(convertScalar(c.b, op.getStart(), element), shape));
  c.write(op.getDescending() ? start - position : start + position, dst);
}

static void lower(Converter &c, MatmulOpInterface op) {
  Coord shape = op.getDst().getType().getShape();
  Type sum = getElement(op.getDst());
  TileType lhsType = op.getLhs().getType(), rhsType = op.getRhs().getType();
  Value lhs = c.read(op.getLhs(), {shape[0], lhsType.getCols()});
  Value rhs = c.read(op.getRhs(), {rhsType.getRows(), shape[1]});
  Value lhsScale, rhsScale;
  if (op.getLhsScale()) {
    lhsScale = c.read(op.getLhsScale(),
                      {shape[0], op.getLhsScale().getType().getCols()});
    rhsScale = c.read(op.getRhsScale(),
                      {op.getRhsScale().getType().getRows(), shape[1]});
  }

  Value addend;
  if (op.getAcc()) {
    addend = c.read(op.getAcc(), shape);
  } else if (op.getBias()) {
    Value row = c.read(op.getBias(), {1, shape[1]});
    addend =
        c.broadcast(convert(c.b, row, getElement(op.getBias()), sum), shape);
  } else {
    Type carrier = getCarrierType(sum);
    addend = ptogpu::createConstant(c.b, RankedTensorType::get(shape, carrier),
                                    c.b.getZeroAttr(carrier));
  }
  Int depth = c.getTile(op.getLhs()).getValid(1) *
              (isa<F4E2M1x2Type>(lhsType.getElementType()) ? 2 : 1);
  auto product = ptogpu::MmaOp::create(c.b, lhs, rhs, addend, depth, lhsScale,
                                       rhsScale, c.mfmaSize);
  c.write(product, c.getTile(op.getDst()));
}

//===----------------------------------------------------------------------===//
// Moves
//===----------------------------------------------------------------------===//

template <typename OpT>
static void move(Converter &c, OpT op, Value tile, const TileRef &dst) {
  Type from = getElement(op.getSrc()), to = getElement(op.getDst());
  c.write(op.convertsElements() ? convert(c.b, tile, from, to)
                                : reinterpret(c.b, tile, to),
          dst);
}

template <typename OpT>
static IntPair getCorner(Converter &c, OpT op) {
  return {Int(c.b, op.getRow()), Int(c.b, op.getCol())};
}

static void lower(Converter &c, TMovOp op) {
  Value tile = c.read(op.getSrc(), getWorkShape(op.getDst()));
  move(c, op, tile, c.getTile(op.getDst()));
}

static void lower(Converter &c, TExtractOp op) {
  Coord shape = getWorkShape(op.getDst());
  // Only the valid region has to lie inside the source.
  bool overhangs = op.getDst().getType().getValidShape() != shape;
  Value tile =
      c.read(c.getTile(op.getSrc()).from(getCorner(c, op)), shape, overhangs);
  move(c, op, tile, c.getTile(op.getDst()));
}

static void lower(Converter &c, TInsertOp op) {
  TileRef source = c.getTile(op.getSrc());
  Value tile = c.read(op.getSrc(), getWorkShape(op.getSrc()));
  move(c, op, tile,
       c.getTile(op.getDst())
           .from(getCorner(c, op))
           .withValid({source.getValid(0), source.getValid(1)}));
}

static void lower(Converter &c, TReshapeCopyOp op) {
  TileType type = op.getDst().getType();
  IntPair whole = c.indices(type.getShape());
  TileRef source = c.getTile(op.getSrc());
  source = {source.buffer, type, source.getStart(), c.indices({0, 0}), whole};
  Value tile = c.read(source, type.getShape());
  c.write(tile, c.getTile(op.getDst()).withValid(whole));
}

static void lower(Converter &c, TTransOp op) {
  Coord shape = getWorkShape(op.getDst());
  Value tile = c.read(op.getSrc(), {shape[1], shape[0]});
  c.write(c.b.createOrFold<ptogpu::TransposeOp>(tile), c.getTile(op.getDst()));
}

static void lower(Converter &c, TGatherOp op) {
  Coord shape = getWorkShape(op.getDst());
  Value tile = c.read(op.getSrc(), {shape[0], shape[1] * op.getPeriod()});
  c.write(takeColumns(c.b, tile, op.getPeriod(), op.getPhase()),
          c.getTile(op.getDst()));
}

static void lower(Converter &c, TFillPadOp op) {
  Coord shape = op.getDst().getType().getShape();
  APInt bits = op.getPadBits();
  Value pad = arith::ConstantOp::create(
      c.b, c.b.getIntegerAttr(c.b.getIntegerType(bits.getBitWidth()), bits));
  pad = c.splat(reinterpret(c.b, pad, getElement(op.getDst())), shape);
  TileRef source = c.getTile(op.getSrc());
  IntPair valid = {source.getValid(0), source.getValid(1)};
  Value tile = c.b.createOrFold<ptogpu::MergeOp>(c.read(op.getSrc(), shape),
                                                 pad, valid[0], valid[1]);
  c.write(tile, c.getTile(op.getDst()).withValid(c.indices(shape)));
}

/// The element of a tile at an index in the order of its layout.
static TileRef getElementAt(Converter &c, TileValue tile, Value index) {
  unsigned inner = tile.getType().isRowMajor() ? 1 : 0;
  IntPair position;
  position[inner] = Int(c.b, index) % tile.getType().getShape()[inner];
  position[1 - inner] = Int(c.b, index) / tile.getType().getShape()[inner];
  return c.getTile(tile).from(position).withValid(c.indices({1, 1}));
}

static void lower(Converter &c, TGetValOp op) {
  Value tile = c.read(getElementAt(c, op.getSrc(), op.getIndex()), {1, 1});
  op.getValue().replaceAllUsesWith(ptogpu::ExtractOp::create(c.b, tile));
}

static void lower(Converter &c, TSetValOp op) {
  Value value = convertScalar(c.b, op.getValue(), getElement(op.getDst()));
  Value tile = c.splat(value, {1, 1});
  c.write(tile, getElementAt(c, op.getDst(), op.getIndex()));
}

std::optional<LogicalResult> pto::lowerTileOp(Converter &c, Operation *op) {
  std::optional<LogicalResult> result = success();
  TypeSwitch<Operation *>(op)
      .Case<TileElementwiseOpInterface, TilePartialOpInterface,
            TileReductionOpInterface, MatmulOpInterface, TCvtOp, TQuantOp,
            TCmpOp, TSelOp, TTriOp, TCiOp, TMovOp, TExtractOp, TInsertOp,
            TReshapeCopyOp, TTransOp, TGatherOp, TFillPadOp, TGetValOp,
            TSetValOp>([&](auto op) { lower(c, op); })
      .Default([&](Operation *) { result.reset(); });
  return result;
}
