//===- VectorOps.cpp - Lower the ops on vector registers ------------------===//
//
// A register is a tile of one row, so it shares the arithmetic of tiles. Its
// 256 bytes come to lie in one hardware register, four bytes to a lane.
//
//===----------------------------------------------------------------------===//

#include "Converter.h"

#include "pto/Dialect/PTO/IR/VectorOps.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::pto;

static constexpr int64_t kRegisterBits = VRegType::kBytes * 8;

static Type getElement(Value vreg) {
  return cast<VRegType>(vreg.getType()).getElementType();
}

static Coord getLaneShape(int64_t laneBits) {
  return {1, kRegisterBits / laneBits};
}

static Coord getLaneShape(Type element) {
  return getLaneShape(getElementBits(element));
}

/// A register, or a scalar in every lane.
static Value getInput(Converter &c, Value input, Type element) {
  if (isa<VRegType>(input.getType()))
    return c.getOnlyPart(input);
  return c.splat(convertScalar(c.b, input, element), getLaneShape(element));
}

/// Lane 0 of a tile, as a 1x1 tile.
static Value getFirstLane(Converter &c, Value tile) {
  Type bits = c.b.getIntegerType(ptogpu::getElementBits(tile));
  Value first = reduce(c.b, ElementFn::Or, reinterpret(c.b, tile, bits), bits,
                       /*dim=*/1, c.index(1));
  return reinterpret(c.b, first, getElementTypeOrSelf(tile));
}

/// Makes `tile` every `factor`th column from `phase` on, and the others zero.
static Value spreadColumns(Converter &c, Value tile, unsigned factor,
                           unsigned phase) {
  int64_t bits = ptogpu::getElementBits(tile);
  Int narrow(c.b, reinterpret(c.b, tile, c.b.getIntegerType(bits)));
  Int wide = narrow.cast(c.b.getIntegerType(bits * factor), /*isSigned=*/false);
  return repack(c.b, wide << (phase * bits), getElementTypeOrSelf(tile));
}

//===----------------------------------------------------------------------===//
// Masks
//===----------------------------------------------------------------------===//

/// One `i1` for each lane of that width, or null if all are active.
static Value getActiveLanes(Converter &c, Value mask, int64_t laneBits) {
  if (!mask)
    return nullptr;
  Value bytes = c.getOnlyPart(mask);
  auto packed = bytes.getDefiningOp<ptogpu::RepackOp>();
  if (matchPattern(packed ? packed.getSource() : bytes, m_Constant()) &&
      !matchPattern(packed ? packed.getSource() : bytes, m_Zero()))
    return nullptr;
  return Int(c.b, repack(c.b, bytes, c.b.getIntegerType(laneBits)))
      .cast(c.b.getI1Type());
}

static void setMask(Converter &c, Value mask, Int active) {
  Type lane = c.b.getIntegerType(kRegisterBits / ptogpu::getShape(active)[1]);
  c.setParts(mask, repack(c.b, active.cast(lane), c.b.getI8Type()));
}

static Value zeroInactive(Converter &c, Value tile, Value mask) {
  Value active =
      getActiveLanes(c, mask, kRegisterBits / ptogpu::getShape(tile)[1]);
  if (!active)
    return tile;
  TypedAttr zero = c.b.getZeroAttr(getElementTypeOrSelf(tile));
  return Int(c.b, active)
      .select(tile, ptogpu::createConstant(c.b, tile.getType(), zero));
}

static void lower(Converter &c, PrefixMaskOpInterface op) {
  Coord shape = getLaneShape(op.getLaneBits());
  OpFoldResult lanes = op.getActiveLanes();
  Int count = isa<Value>(lanes) ? Int(c.b, cast<Value>(lanes))
                                : c.index(*getConstantIntValue(lanes));
  Int wide = count.toIndex(), position = c.iota(shape, 1);
  Int active = position < c.splat(wide.clamp(0, shape[1]).toI32(), shape);
  setMask(c, op->getResult(0),
          (wide >= shape[1]).isTrue() ? active.like(1) : active);
  if (op->getNumResults() == 2)
    op->getResult(1).replaceAllUsesWith(
        (wide.max(shape[1]) - shape[1]).cast(op->getResult(1).getType()));
}

static void lower(Converter &c, VCmpOp op) {
  Type element = getElement(op.getLhs());
  Value rhs = getInput(c, op.getRhs(), element);
  Value holds =
      compare(c.b, op.getPredicate(), c.getOnlyPart(op.getLhs()), rhs, element);
  setMask(c, op.getResult(), Int(c.b, zeroInactive(c, holds, op.getMask())));
}

static void lower(Converter &c, VSelOp op) {
  Value result = c.getOnlyPart(op.getTrueValue());
  if (Value active =
          getActiveLanes(c, op.getMask(), ptogpu::getElementBits(result)))
    result = Int(c.b, active).select(result, c.getOnlyPart(op.getFalseValue()));
  c.setParts(op.getResult(), result);
}

//===----------------------------------------------------------------------===//
// Arithmetic
//===----------------------------------------------------------------------===//

static void lower(Converter &c, VectorElementwiseOpInterface op) {
  Type element = getElement(op->getResult(0));
  auto inputs = llvm::map_to_vector(
      op.getInputs(), [&](Value input) { return getInput(c, input, element); });
  Value result = apply(c.b, op.getElementFn(), inputs, element);
  c.setParts(op->getResult(0), zeroInactive(c, result, op.getMask()));
}

static void lower(Converter &c, VectorReductionOpInterface op) {
  Type element = getElement(op.getSrc());
  Coord shape = getLaneShape(element);
  Value active = getActiveLanes(c, op.getMask(), getElementBits(element));
  Value total = reduce(c.b, op.getElementFn(), c.getOnlyPart(op.getSrc()),
                       element, /*dim=*/1, c.index(shape[1]), active);
  Value all = c.broadcast(total, shape);
  Value zero = ptogpu::createConstant(c.b, all.getType(),
                                      c.b.getZeroAttr(getCarrierType(element)));
  c.setParts(op->getResult(0), c.iota(shape, 1).eq(0).select(all, zero).get());
}

static void lower(Converter &c, VDupOp op) {
  Type element = getElement(op.getResult());
  Value result = getInput(c, op.getSrc(), element);
  if (isa<VRegType>(op.getSrc().getType()))
    result = c.broadcast(getFirstLane(c, result), getLaneShape(element));
  c.setParts(op.getResult(), zeroInactive(c, result, op.getMask()));
}

static void lower(Converter &c, VCiOp op) {
  Type element = getElement(op.getResult());
  Value start = getInput(c, op.getStart(), element);
  // An 8-bit float does not hold every lane's number.
  Type wide = element.isInteger() ? element : c.b.getF32Type();
  Value position =
      convert(c.b, c.iota(getLaneShape(element), 1), c.b.getI32Type(), wide,
              {.saturation = SaturationMode::Off});
  Value sum = apply(c.b, op.isDescending() ? ElementFn::Sub : ElementFn::Add,
                    {convert(c.b, start, element, wide), position}, wide);
  c.setParts(op.getResult(), convert(c.b, sum, wide, element));
}

static void lower(Converter &c, VCvtOp op) {
  Type from = getElement(op.getSrc()), to = getElement(op.getResult());
  unsigned fromBits = getElementBits(from), toBits = getElementBits(to);
  // Zero converts to zero, so the mask can apply to the source.
  Value tile = zeroInactive(c, c.getOnlyPart(op.getSrc()), op.getMask());
  if (toBits > fromBits)
    tile = takeColumns(c.b, tile, toBits / fromBits, op.getPartIndex());
  tile =
      convert(c.b, tile, from, to, {op.getRoundMode(), op.getSaturationMode()});
  if (toBits < fromBits)
    tile = spreadColumns(c, tile, fromBits / toBits, op.getPartIndex());
  c.setParts(op.getResult(), tile);
}

static void lower(Converter &c, VBitcastOp op) {
  c.setParts(op.getResult(), repack(c.b, c.getOnlyPart(op.getSrc()),
                                    getElement(op.getResult())));
}

//===----------------------------------------------------------------------===//
// Loads and stores
//===----------------------------------------------------------------------===//

/// The bytes after its pointer where an access starts.
template <typename OpT>
static Int takeAddress(Converter &c, OpT op) {
  Int bytes =
      toBytes(Int(c.b, op.getOffset()), op.getPtr().getType().getElementType());
  if (!op.getNext())
    return bytes;
  c.setParts(op.getNext(),
             (Int(c.b, c.getOnlyPart(op.getPtr())) + bytes).get());
  return c.index(0);
}

static Value loadUnits(Converter &c, VLdsOp op) {
  using Kind = Distribution::Kind;
  Distribution dist = op.getDistribution();
  Int address = takeAddress(c, op);
  int64_t unitBytes = std::min(dist.unitBytes, 8U);
  Type unit = c.b.getIntegerType(unitBytes * 8);
  Coord shape = getLaneShape(unitBytes * 8);
  auto read = [&](Type element, int64_t first, int64_t count) {
    return c.read(c.getRow(op.getPtr(), address + first, element, count),
                  {1, count});
  };
  // Fills each lane with the unit that `choice` names, of the first `count`.
  auto choose = [&](int64_t count, Int choice) {
    Value result;
    for (int64_t i = 0; i < count; ++i) {
      Value one = c.broadcast(read(unit, i * unitBytes, 1), shape);
      result = result ? choice.eq(i).select(one, result).get() : one;
    }
    return result;
  };

  int64_t units = dist.getMemoryBytes() / unitBytes;
  if (dist.kind == Kind::Broadcast)
    return choose(units, c.iota(shape, 1) % units);
  if (dist.kind == Kind::Skip)
    return takeColumns(c.b, read(unit, 0, units), dist.factor, 0);
  if (dist.kind == Kind::Spread)
    return spreadColumns(c, read(unit, 0, units), dist.factor, 0);
  if (dist.kind == Kind::Repeat && (dist.factor > 2 || unitBytes == 8))
    return choose(units, c.iota(shape, 1) / dist.factor);
  if (dist.kind == Kind::Repeat) {
    Value row = read(unit, 0, units);
    Int even(c.b, spreadColumns(c, row, 2, 0));
    return even | spreadColumns(c, row, 2, 1);
  }
  Type element = getElement(op.getResult());
  return read(element, 0, getLaneShape(element)[1]);
}

static void lower(Converter &c, VLdsOp op) {
  c.allowOverhang(op.getPtr(), op.getDistribution().getMemoryBytes());
  c.setParts(op.getResult(),
             repack(c.b, loadUnits(c, op), getElement(op.getResult())));
}

static void lower(Converter &c, VStsOp op) {
  Distribution dist = op.getDistribution();
  Int address = takeAddress(c, op);
  Value tile = c.getOnlyPart(op.getValue());
  Value active =
      getActiveLanes(c, op.getMask(), 8 * dist.unitBytes * dist.factor);
  if (ptogpu::getElementBits(tile) != 8 * dist.unitBytes)
    tile = repack(c.b, tile, c.b.getIntegerType(8 * dist.unitBytes));
  if (dist.kind == Distribution::Kind::Spread) {
    tile = takeColumns(c.b, tile, dist.factor, 0);
  } else if (dist.kind == Distribution::Kind::OnePoint) {
    tile = getFirstLane(c, tile);
    if (active)
      active = Int(c.b, getFirstLane(c, Int(c.b, active).toI32())).ne(0);
  }
  c.write(tile,
          c.getRow(op.getPtr(), address, getElementTypeOrSelf(tile),
                   ptogpu::getShape(tile)[1]),
          active);
}

//===----------------------------------------------------------------------===//
// Pairs of registers
//===----------------------------------------------------------------------===//

/// The bytes of a paired access, with each two units as one element.
template <typename OpT>
static TileRef getPairs(Converter &c, OpT op) {
  Int bytes =
      toBytes(Int(c.b, op.getOffset()), op.getPtr().getType().getElementType());
  return c.getRow(op.getPtr(), bytes,
                  c.b.getIntegerType(16 * op.getUnitBytes()),
                  VRegType::kBytes / op.getUnitBytes());
}

static void lower(Converter &c, VLdsx2Op op) {
  int64_t bits = 8 * op.getUnitBytes();
  c.allowOverhang(op.getPtr(), 2 * VRegType::kBytes);
  Int pairs(c.b, c.read(getPairs(c, op), getLaneShape(bits)));
  for (auto [half, result] : llvm::enumerate(op.getResults())) {
    Int units = (pairs >> (half * bits)).cast(c.b.getIntegerType(bits));
    c.setParts(result, repack(c.b, units, getElement(result)));
  }
}

static void lower(Converter &c, VStsx2Op op) {
  int64_t bits = 8 * op.getUnitBytes();
  auto widen = [&](Value reg) {
    return Int(c.b, repack(c.b, c.getOnlyPart(reg), c.b.getIntegerType(bits)))
        .cast(c.b.getIntegerType(2 * bits), /*isSigned=*/false);
  };
  Int pairs = widen(op.getEven());
  pairs = pairs | widen(op.getOdd()) << bits;
  Value active = getActiveLanes(c, op.getMask(), bits);
  c.write(pairs, getPairs(c, op), active);
}

/// Gives each lane of the two results the lane `getSource(lane)` of the two
/// operands. Both pairs count their lanes end to end.
static void shuffle(Converter &c, Operation *op,
                    function_ref<Int(Int lane, int64_t lanes)> getSource) {
  Type element = getElement(op->getResult(0));
  Coord shape = getLaneShape(element);
  TileRef both = c.createScratch(element, {2, shape[1]});
  for (auto [row, operand] : llvm::enumerate(op->getOperands()))
    c.write(c.getOnlyPart(operand), both.from({c.index(row), c.index(0)}));
  for (auto [row, result] : llvm::enumerate(op->getResults()))
    c.setParts(
        result,
        c.readAt(both, getSource(c.iota(shape, 1) + row * shape[1], shape[1])));
}

static void lower(Converter &c, VDintlvOp op) {
  shuffle(c, op, [](Int lane, int64_t lanes) {
    Int pair = lane % lanes * 2;
    return pair + lane / lanes;
  });
}

static void lower(Converter &c, VIntlvOp op) {
  shuffle(c, op, [](Int lane, int64_t lanes) {
    Int start = lane % 2 * lanes;
    return start + lane / 2;
  });
}

std::optional<LogicalResult> pto::lowerVectorOp(Converter &c, Operation *op) {
  std::optional<LogicalResult> result = success();
  TypeSwitch<Operation *>(op)
      .Case<PrefixMaskOpInterface, VectorElementwiseOpInterface,
            VectorReductionOpInterface, VCmpOp, VSelOp, VDupOp, VCiOp, VCvtOp,
            VBitcastOp, VLdsOp, VStsOp, VLdsx2Op, VStsx2Op, VDintlvOp,
            VIntlvOp>([&](auto op) { lower(c, op); })
      .Default([&](Operation *) { result.reset(); });
  return result;
}
