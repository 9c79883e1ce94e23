//===- StreamLoads.cpp - Lower the loads and takes of streams -------------===//
//
// A stream fills up to half of a wave's registers. So unlike other loads, what
// its descriptor leaves out is fetched a few pieces at a time.
//
//===----------------------------------------------------------------------===//

#include "GlobalTile.h"

#include "Dialect/PTOGPU/Analysis/Facts.h"
#include "Dialect/PTOGPU/Analysis/Streams.h"
#include "Dialect/PTOGPU/Utils/Loops.h"

using namespace mlir;
using namespace mlir::ptogpu;

namespace {
/// A *piece* is the 16 bytes that a lane gets from one instruction.
class StreamLowering {
public:
  StreamLowering(Lowering &l, LoadOp op);
  void run();

private:
  bool picksRows() const { return op.getWindowOp().picks(0); }
  Pick findRow(Int row) const {
    return Picks(l, op.getWindowOp()).findRow(geometry, row, /*isWide=*/true);
  }
  Int findPickedOffset(int64_t row);
  Int getColumn(Coord start) const;
  Int maskUnless(Int exists) const {
    return exists.select(l.i32(0), kMaskedOffset);
  }
  Int maskColumn(Int offset, Coord start, Int columns) const;
  SmallVector<Value> findOffsets(Int columns);
  SmallVector<Value> findDirectOffsets();
  SmallVector<Value> loadRegularly(Int isRegular, Int shift,
                                   ArrayRef<Value> offsets);
  SmallVector<Value> loadAnywhere();
  Value loadPiece(Int offset);
  SmallVector<Value> completeRowEnds(ArrayRef<Value> pieces);
  Value loadAnyPiece(IntPair coord);
  SmallVector<Value> loadSingly(ArrayRef<Value> pieces);

  Lowering &l;
  ImplicitLocOpBuilder &b;
  mutable LoadOp op;
  const Layout &layout;
  int64_t bits, perPiece;
  Type raw, wide;
  Geometry geometry;
  Int rows, cols, pitch;
  /// The columns that fill whole pieces.
  Int covered;
  /// Where a lane's first piece is, and what each of the others adds to that.
  IntPair position;
  SmallVector<Coord> starts;
};
} // namespace

/// A loop of `count` trips, each of which updates what it carries.
static SmallVector<Value>
buildUpdates(ImplicitLocOpBuilder &b, int64_t count, ValueRange carried,
             function_ref<SmallVector<Value>(Int, ValueRange)> update) {
  auto loop = scf::ForOp::create(b, Int::i32(b, 0), Int::i32(b, count),
                                 Int::i32(b, 1), carried);
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(loop.getBody());
  scf::YieldOp::create(
      b, update(Int(b, loop.getInductionVar()), loop.getRegionIterArgs()));
  return loop.getResults();
}

StreamLowering::StreamLowering(Lowering &l, LoadOp op)
    : l(l), b(l.b), op(op), layout(*findLayout(op)), bits(getElementBits(op)),
      perPiece(kPieceBits / bits), raw(getRawType(b.getContext(), kPieceBits)),
      wide(b.getIntegerType(kPieceBits)),
      geometry(b, op.getWindowOp(), getShape(op), bits),
      rows(geometry.getEnd(0)), cols(geometry.getEnd(1)),
      pitch(geometry.toBytes(geometry.getStride(0).toI32())),
      position(l.getPosition(layout.lanes, layout.waves)) {
  Digits order = getMemoryOrder(layout);
  for (int64_t first = 0; first < layout.getNumRegisters(); first += perPiece)
    starts.push_back(getCoord(order, first));
}

/// Of the row that a lane picks for the pieces at `row`.
Int StreamLowering::findPickedOffset(int64_t row) {
  Picks picks(l, op.getWindowOp());
  return picks.findOnce(op.getType(), row, op.getDirect() != nullptr, [&] {
    Int shared = l.getPosition({}, layout.waves)[0] + row,
        own = l.getPosition(layout.lanes, {})[0];
    int64_t span = int64_t(llvm::NextPowerOf2(getFacts(own).max));
    bool areTogether = span <= kWaveSize && getFacts(shared).isMultipleOf(span);
    auto findFirst = [&](Int wave) {
      IntPair first = {l.i32(row), l.i32(0)};
      addDigits(first, wave, layout.waves);
      return first[0];
    };
    return picks.getRowOffset(shared + own,
                              areTogether ? Neighbor(findFirst) : nullptr,
                              geometry.toBytes(geometry.getStride(0).toI32()));
  });
}

/// What a lane adds to the column of the piece at `start`.
Int StreamLowering::getColumn(Coord start) const {
  std::optional<int64_t> skew = op.getWindowOp().getSkew();
  if (!skew)
    return position[1];
  return geometry.isEarly(position, start)
      .select(position[1] + *skew * 8 / bits, position[1]);
}

Int StreamLowering::maskColumn(Int offset, Coord start, Int columns) const {
  Int exists = columns - getColumn(start) > start[1];
  // In a loop, a select saves an instruction where the outcome is open.
  return op.getDirect() && start[1] < getFacts(columns).max
             ? exists.select(offset, kMaskedOffset)
             : offset | maskUnless(exists);
}

/// Of each piece from the origin of a window with so many `columns`, or masked.
SmallVector<Value> StreamLowering::findOffsets(Int columns) {
  // Waits count these loads, so LLVM must not find that two are the same. It
  // could if it knew that rows overlap, or if two rows were masked alike.
  Int step = pitch;
  if (pitch.getConstant().value_or(INT32_MAX) < layout.getExtent(1) * bits / 8)
    step = Int(b, hide(b, pitch, kInSgprs));
  // LLVM starts at most two exchanges before it waits for one.
  if (picksRows() && !op.getDirect()) {
    for (Coord start : starts)
      findPickedOffset(start[0]);
    ROCDL::SchedBarrier::create(b, 0);
  }
  return llvm::map_to_vector(starts, [&](Coord start) -> Value {
    Int column = geometry.toBytes(getColumn(start));
    Int offset = picksRows() ? findPickedOffset(start[0]) + column
                             : position[0] * step + column + step * start[0];
    offset = offset | maskUnless(rows - position[0] > start[0]);
    return maskColumn(offset, start, columns) + start[1] * bits / 8;
  });
}

/// Loads the pieces of a window that `isRegular`, and otherwise zeros. The
/// window is `shift` columns further on.
SmallVector<Value> StreamLowering::loadRegularly(Int isRegular, Int shift,
                                                 ArrayRef<Value> offsets) {
  Value descriptor = l.createDescriptor(geometry.getRegularOriginAddress(),
                                        isRegular.select(l.i32(INT32_MAX), 0));
  // A loop of one trip may have vanished.
  bool isRefill = llvm::none_of(op->getUsers(), llvm::IsaPred<TakeOp>);
  SmallVector<Value> pieces;
  for (auto [index, offset] : llvm::enumerate(offsets)) {
    auto load = ROCDL::RawPtrBufferLoadOp::create(
        b, raw, descriptor, offset, geometry.toBytes(shift), /*aux=*/l.i32(0),
        nullptr, nullptr, nullptr);
    if (isRefill)
      l.kernel.getDialect().getPieceAttrHelper().setAttr(
          load, b.getI64IntegerAttr(index));
    pieces.push_back(load);
  }
  return pieces;
}

/// Few pieces keep an offset each, which only the trips at the edge mask. Many
/// would take too many registers, and are masked on every trip.
SmallVector<Value> StreamLowering::findDirectOffsets() {
  constexpr size_t kFewPieces = 8;
  WindowOp window = op.getWindowOp();
  int64_t most = getShape(op)[1] + getSkewReach(window, bits);
  Int width = Int(b, window.getWidth()).clamp(0, most).toI32();
  if (!op.getIsCut())
    return findOffsets(width);
  Int left(b, op.getEdge()[1]);
  if (starts.size() > kFewPieces)
    return findOffsets(left.min(width));
  SmallVector<Value> offsets = findOffsets(width);
  return l.maskAtEdge(op.getIsCut(), offsets, [&] {
    SmallVector<Value> masked;
    for (auto [start, offset] : llvm::zip_equal(starts, offsets))
      masked.push_back(maskColumn(Int(b, offset), start, left));
    return masked;
  });
}

Value StreamLowering::loadPiece(Int offset) {
  return bitcast(b,
                 LLVM::LoadOp::create(b, raw, geometry.getAddress(offset),
                                      /*alignment=*/1),
                 wide);
}

/// Loads the last 16 bytes of each row, and shifts the piece that the row ends
/// in out of those.
SmallVector<Value> StreamLowering::completeRowEnds(ArrayRef<Value> pieces) {
  // More rows at once would crowd the registers.
  constexpr size_t kRowsAtOnce = 4;
  Int end = bits < 8 ? (cols + 1) & -2 : cols;
  auto toBits = [&](Int count) {
    return (count * bits).cast(wide, /*isSigned=*/false);
  };
  SmallVector<Value> completed;
  Value last;
  Pick source;
  size_t loads = 0;
  for (auto [index, start] : llvm::enumerate(starts)) {
    Int row = position[0] + start[0];
    if (index == 0 || start[0] != starts[index - 1][0]) {
      if (loads++ % kRowsAtOnce == 0)
        ROCDL::SchedBarrier::create(b, 0);
      source = findRow(row);
      // Any row that exists will do for one that does not.
      last = loadPiece(geometry.getElementOffset(
                           {source.exists.select(source.coordinate, 0), end}) -
                       perPiece);
      if (bits < 8)
        last = arith::ShLIOp::create(b, last, toBits(end - cols));
      last = arith::ShRUIOp::create(b, last, toBits(covered + perPiece - cols));
      last = bitcast(b, last, raw);
    }
    Int isLast = (position[1] + start[1]).eq(covered) & source.exists;
    completed.push_back(
        arith::SelectOp::create(b, isLast, last, pieces[index]));
  }
  return completed;
}

/// Right for any window.
Value StreamLowering::loadAnyPiece(IntPair coord) {
  Pick row = findRow(coord[0]);
  coord[0] = row.coordinate;
  Int offset = geometry.getElementOffset(coord), hasRow = row.exists;
  Int isWhole = hasRow & (coord[1] >= geometry.getBegin(1)) &
                (coord[1] + perPiece <= cols);
  if (bits < 8)
    isWhole = isWhole & offset.isMultipleOf(2);
  auto makeWide = [&](int64_t value) -> Value {
    return arith::ConstantOp::create(b, b.getIntegerAttr(wide, value));
  };
  Value piece = buildUpdateIf(b, isWhole, makeWide(0), [&] {
                  return SmallVector<Value>{loadPiece(offset)};
                }).front();

  auto addElement = [&](Int index, ValueRange earlier) {
    Int col = coord[1] + index;
    Int exists = hasRow & (col >= geometry.getBegin(1)) & (col < cols);
    Value element = geometry.loadElement({coord[0], col}, exists);
    element = arith::ShLIOp::create(b, arith::ExtUIOp::create(b, wide, element),
                                    makeWide(kPieceBits - bits));
    return SmallVector<Value>{arith::OrIOp::create(
        b, element, arith::ShRUIOp::create(b, earlier[0], makeWide(bits)))};
  };
  return buildUpdateIf(
             b, ~isWhole, piece,
             [&] { return buildUpdates(b, perPiece, piece, addElement); })
      .front();
}

/// A loop over the pieces, which keeps the code short.
SmallVector<Value> StreamLowering::loadSingly(ArrayRef<Value> pieces) {
  auto loadOne = [&](Int number, ValueRange carried) {
    IntPair coord = position;
    Int rest = number * perPiece;
    for (const Digit &digit : getMemoryOrder(layout)) {
      for (unsigned dim : {0, 1})
        coord[dim] = coord[dim] + rest % digit.count * digit.stride[dim];
      rest = rest / digit.count;
    }
    Value piece = bitcast(b, loadAnyPiece(coord), raw);
    SmallVector<Value> next;
    for (auto [index, old] : llvm::enumerate(carried))
      next.push_back(
          arith::SelectOp::create(b, number.eq(int64_t(index)), piece, old));
    return next;
  };
  return buildUpdates(b, std::ssize(pieces), pieces, loadOne);
}

SmallVector<Value> StreamLowering::loadAnywhere() {
  if (op.getWindowOp().getSkew())
    return loadRegularly(Int::boolean(b, true), l.i32(0), findOffsets(cols));
  Int isRegular = geometry.checkStream(layout).eq(0);
  covered = cols & -perPiece;
  SmallVector<Value> pieces =
      loadRegularly(isRegular, l.i32(0), findOffsets(covered));
  auto updateRarely = [&](Int condition, auto update) {
    pieces = buildUpdateIf(b, l.expectFalse(condition), pieces, [&] {
      markRare(b, condition);
      return (this->*update)(pieces);
    });
  };
  Int isRagged = ~cols.isMultipleOf(perPiece) & (rows > 0);
  if (picksRows())
    isRagged = isRagged & (Int(b, op.getWindowOp().getRows()) > 0);
  Int isLong = cols.toIndex() + op.getWindowOp().getFirstCol() >= perPiece;
  updateRarely(isRegular & isRagged & isLong, &StreamLowering::completeRowEnds);
  updateRarely(~isRegular | (isRagged & ~isLong), &StreamLowering::loadSingly);
  return pieces;
}

void StreamLowering::run() {
  SmallVector<Value> pieces =
      op.getDirect()
          ? loadRegularly(Int::boolean(b, true), Int(b, op.getDirect()),
                          findDirectOffsets())
          : loadAnywhere();
  l.set(op, Registers(op.getType().getElementType(), pieces)
                .reorder(b, getMemoryOrder(layout), layout.registers));
}

void ptogpu::lowerStream(Lowering &l, LoadOp op) {
  StreamLowering(l, op).run();
}

LogicalResult ptogpu::lowerOp(Lowering &l, TakeOp op) {
  const Layout &loaded = *findLayout(op.getSource());
  std::optional<Layout> stored = *findLayout(op);
  if (op.getFold())
    stored = op.getFold()->getValue().apply(*stored, /*alignment=*/{0, 0});
  int64_t bits = getElementBits(op), perPiece = kPieceBits / bits;
  if (stored != loaded || !canStream(loaded, bits, l.kernel.chip))
    return emitLayoutMismatch(op);
  SmallVector<Value> pieces =
      l.get(op.getSource())
          .getRuns(l.b, perPiece, getRawType(op.getContext(), kPieceBits));
  Digits order = getMemoryOrder(loaded);
  for (auto [index, piece] : llvm::enumerate(pieces)) {
    Coord start = getCoord(loaded.registers, int64_t(index) * perPiece);
    l.kernel.getDialect().getPieceAttrHelper().setAttr(
        createEmptyAssembly(l.b, piece, "v"),
        l.b.getI64IntegerAttr(*findIndex(order, start) / perPiece));
  }
  l.set(op, {op.getType().getElementType(), pieces});
  return success();
}
