//===- SkewedRows.cpp - Load the heads of rows, and put them in place -----===//

#include "GlobalTile.h"

using namespace mlir;
using namespace mlir::ptogpu;

namespace {
/// Where a lane is among the rows of a skewed window.
class SkewedTile {
public:
  SkewedTile(Lowering &l, WindowOp window, Value tile)
      : layout(*findLayout(tile)), order(getMemoryOrder(layout)),
        bits(getElementBits(tile)), skew(*window.getSkew()),
        geometry(l.b, window, getShape(tile), bits),
        position(l.getPosition(layout.lanes, layout.waves)) {}

  /// Whether any lane may have an early byte in the register at `start`.
  bool mayBeEarly(Coord start) const {
    return start[1] * bits / 8 % skew < kMaxHeadBytes;
  }
  Int isEarly(Coord start) const { return geometry.isEarly(position, start); }

  const Layout &layout;
  Digits order;
  int64_t bits, skew;
  Geometry geometry;
  IntPair position;
};
} // namespace

LogicalResult ptogpu::lowerOp(Lowering &l, HeadsOp op) {
  if (getHeadsType(op.getType()) != op.getType())
    return emitLayoutMismatch(op);
  SkewedTile heads(l, op.getWindowOp(), op);
  const Geometry &geometry = heads.geometry;
  int64_t run =
      heads.layout.getRunLength(1, ViewType::kChunkBytes * 8 / heads.bits);
  Type raw = getRawType(op.getContext(), run * heads.bits);
  Value descriptor =
      l.createDescriptor(geometry.getRegularOriginAddress(), l.i32(INT32_MAX));
  Int pitch = geometry.toBytes(geometry.getStride(0).toI32());
  Int first = heads.position[0] * pitch + geometry.toBytes(heads.position[1]);
  SmallVector<Value> runs;
  for (int64_t i = 0; i < heads.layout.getNumRegisters(); i += run) {
    Coord start = getCoord(heads.order, i);
    Int exists = heads.isEarly(start) &
                 (geometry.getEnd(0) - heads.position[0] > start[0]) &
                 (geometry.getEnd(1) - heads.position[1] > start[1]);
    Int offset = exists.select(first + pitch * start[0], kMaskedOffset);
    runs.push_back(ROCDL::RawPtrBufferLoadOp::create(
        l.b, raw, descriptor, offset + start[1] * heads.bits / 8, l.i32(0),
        /*aux=*/l.i32(0), nullptr, nullptr, nullptr));
  }
  l.set(op, Registers(op.getType().getElementType(), runs)
                .reorder(l.b, heads.order, heads.layout.registers));
  return success();
}

LogicalResult ptogpu::lowerOp(Lowering &l, UnskewOp op) {
  RankedTensorType type = op.getSource().getType();
  if (getHeadsType(type) != op.getHeads().getType())
    return emitLayoutMismatch(op);
  SkewedTile tile(l, op.getWindowOp(), op.getSource());
  const Layout &headLayout = *findLayout(op.getHeads());
  Digits headOrder = getMemoryOrder(headLayout);
  int64_t perWord = 32 / tile.bits, skew = tile.skew * 8 / tile.bits;
  // As floats, they are spread under the MFMAs like other arithmetic.
  auto getWords = [&](Value value, ArrayRef<Digit> order) {
    return l.get(value)
        .reorder(l.b, findLayout(value)->registers, order)
        .getRuns(l.b, perWord, l.b.getF32Type());
  };
  SmallVector<Value> words = getWords(op.getSource(), tile.order),
                     heads = getWords(op.getHeads(), headOrder), whole, next;
  auto findWord = [&](ArrayRef<Digit> order, Coord start) {
    return *findIndex(order, start) / perWord;
  };
  for (auto [index, word] : llvm::enumerate(words)) {
    Coord start = getCoord(tile.order, int64_t(index) * perWord);
    if (!tile.mayBeEarly(start)) {
      whole.push_back(word);
      continue;
    }
    Value earlier =
        start[1] < skew
            ? heads[findWord(headOrder, start)]
            : words[findWord(tile.order, {start[0], start[1] - skew})];
    whole.push_back(
        arith::SelectOp::create(l.b, tile.isEarly(start), earlier, word));
  }
  for (int64_t i = 0; i < headLayout.getNumRegisters(); i += perWord) {
    Coord start = getCoord(headOrder, i);
    start[1] += type.getDimSize(1) - skew;
    Value word = words[findWord(tile.order, start)];
    // A stream's own registers are about to be refilled.
    if (op.getSource().getDefiningOp<TakeOp>())
      word = arith::SelectOp::create(l.b, tile.isEarly(start), word,
                                     createFloat(l.b, word.getType(), 0));
    next.push_back(word);
  }
  Type element = type.getElementType();
  l.set(op.getResult(), Registers(element, whole)
                            .reorder(l.b, tile.order, tile.layout.registers));
  l.set(op.getNextHeads(),
        Registers(element, next).reorder(l.b, headOrder, headLayout.registers));
  return success();
}
