//===- SharedAccess.cpp - Lower reads and writes of LDS -------------------===//

#include "Lowering.h"

#include "Dialect/PTOGPU/Analysis/AccessPlans.h"

using namespace mlir;
using namespace mlir::ptogpu;

Int ptogpu::getSwizzle(ViewType view, Int row) {
  // Bits of the row that move by the same distance move together.
  std::map<int, int64_t> bitsByShift;
  for (auto [from, mask] : llvm::enumerate(view.getSwizzle()))
    for (int to = 0; mask >> to != 0; ++to)
      if (mask >> to & 1)
        bitsByShift[to + 4 - static_cast<int>(from)] |= int64_t{1} << from;
  Int swizzle = row.like(0);
  for (auto [shift, bits] : bitsByShift)
    swizzle =
        swizzle ^ (shift < 0 ? (row & bits) >> -shift : (row & bits) << shift);
  return swizzle;
}

namespace {
/// The addresses of one access. Whatever the swizzle leaves alone becomes an
/// immediate offset, so that a few address registers serve many instructions.
class Addresses {
public:
  Addresses(Lowering &l, ViewOp view, ValueRange origin, const AccessPlan &plan,
            const Layout &layout, std::array<bool, 2> isClamped);

  /// For the vector at `coord` from a lane's first: a value and an immediate.
  std::pair<Int, int64_t> get(Coord coord);
  /// The column of that vector.
  Int getColumn(Coord coord) const { return position[1] + coord[1]; }
  int64_t getAlignment() const { return alignment; }

private:
  int64_t toBytes(Coord coord) const {
    return coord[0] * type.getRowBytes() + coord[1] * type.getElementBits() / 8;
  }
  Int toBytes(Int col) const {
    return type.getElementBits() < 8 ? col / 2
                                     : col * (type.getElementBits() / 8);
  }

  ViewType type;
  std::array<bool, 2> isClamped;
  int64_t run, alignment;
  /// After how many rows and columns the pattern of addresses repeats.
  Coord period;
  /// Blocks of so many columns are not swizzled within, and each lane has
  /// `room` up to the end of its own.
  int64_t block = 1, room = 1;
  IntPair position;
  /// What is added after swizzling: at compile time, and at run time.
  int64_t fixedOffset;
  Int offset;
  std::map<Coord, Int> bases;
};
} // namespace

Addresses::Addresses(Lowering &l, ViewOp view, ValueRange origin,
                     const AccessPlan &plan, const Layout &layout,
                     std::array<bool, 2> isClamped)
    : type(view.getType()), isClamped(isClamped),
      run(countIndices(plan.vector)),
      position(l.getPosition(plan.addressLanes, layout.waves)),
      fixedOffset(*view.getAlloc().getAddress()),
      offset(Int(l.b, view.getOffset()).toI32()) {
  int64_t spread = 0;
  for (int64_t mask : type.getSwizzle())
    spread |= mask;
  int64_t bytes =
      spread ? llvm::NextPowerOf2(spread) * ViewType::kChunkBytes : 1;
  period = {int64_t{1} << type.getSwizzle().size(),
            llvm::divideCeilSigned(bytes * 8, type.getElementBits())};
  alignment = getFacts(view.getOffset())
                  .getAlignment(std::max<int64_t>(toBytes({0, run}), 1));

  if (type.getElementBits() >= 8)
    room = block = getFacts(origin[1]).getAlignment(ViewType::kChunkBytes * 8 /
                                                    type.getElementBits());
  for (const Digit &digit :
       llvm::concat<const Digit>(plan.addressLanes, layout.waves))
    room -= (digit.count - 1) * (digit.stride[1] % block);

  for (unsigned dim : {0, 1}) {
    Int start = Int(l.b, origin[dim]).toI32();
    if (isClamped[dim] || !getFacts(origin[dim]).isMultipleOf(period[dim]))
      position[dim] = position[dim] + start;
    else
      offset = offset + (dim ? toBytes(start) : start * type.getRowBytes());
  }
}

std::pair<Int, int64_t> Addresses::get(Coord coord) {
  // A run of one nibble keeps its half of the byte.
  Coord last = {type.getRows() - 1, type.getCols() - run};
  Coord low = coord, high = {0, 0};
  std::array<bool, 2> mayLeave;
  for (unsigned dim : {0, 1}) {
    mayLeave[dim] =
        isClamped[dim] &&
        !getFacts(position[dim]).isWithin(0, last[dim] - coord[dim]);
    if (!mayLeave[dim]) {
      low[dim] = coord[dim] % period[dim];
      if (dim == 1 && low[1] % block < room)
        low[1] -= low[1] % block;
      high[dim] = coord[dim] - low[dim];
    }
  }
  auto [base, isNew] = bases.try_emplace(low);
  if (isNew) {
    Int row = position[0] + low[0], col = position[1] + low[1];
    if (mayLeave[0])
      row = row.apply<arith::MinUIOp>(last[0]);
    if (mayLeave[1])
      col = col.apply<arith::MinUIOp>(last[1]);
    Int inRow = toBytes(col) ^ getSwizzle(type, row);
    base->second = row * type.getRowBytes() + inRow + fixedOffset + offset;
  }
  return {base->second, toBytes(high)};
}

static Value readTransposed(Lowering &l, Value pointer, int64_t elementBits) {
  auto read = [&]<typename OpT>(OpT, Type type) -> Value {
    return OpT::create(l.b, type, pointer, /*alias_scopes=*/nullptr,
                       l.directLoadScope, /*tbaa=*/nullptr);
  };
  if (elementBits == 16)
    return read(ROCDL::ds_read_tr16_b64(),
                VectorType::get(4, l.b.getI16Type()));
  Type words = VectorType::get(2, l.b.getI32Type());
  return elementBits == 8 ? read(ROCDL::ds_read_tr8_b64(), words)
                          : read(ROCDL::ds_read_tr4_b64(), words);
}

/// Where element `coord` of a folded matrix is in its view.
static IntPair unfold(const Fold &fold, IntPair coord) {
  IntPair stored = {coord[0].like(0), coord[0].like(0)};
  for (unsigned dim : {0, 1}) {
    for (const Digit &digit : fold.digits[dim]) {
      for (unsigned each : {0, 1})
        stored[each] =
            stored[each] + coord[dim] % digit.count * digit.stride[each];
      coord[dim] = coord[dim] / digit.count;
    }
  }
  return stored;
}

/// The nibble at `column`, of the byte that holds it.
static Value takeNibble(Lowering &l, Value byte, Int column) {
  Int shift = (column & 1) * 4;
  return (Int(l.b, byte) >> shift.cast(byte.getType())).cast(l.b.getI4Type());
}

/// Right for any fold, layout and origin.
static Registers readSingly(Lowering &l, ReadOp op, const Fold &fold) {
  const Layout &layout = *findLayout(op);
  ViewOp view = op.getViewOp();
  int64_t bits = view.getType().getElementBits();
  Type type = getRawType(op.getContext(), std::max<int64_t>(bits, 8));
  IntPair position = l.getPosition(layout.lanes, layout.waves);
  Int start =
      Int(l.b, view.getOffset()).toI32() + *view.getAlloc().getAddress();
  SmallVector<Value> elements;
  for (int64_t index = 0; index < layout.getNumRegisters(); ++index) {
    IntPair coord;
    for (unsigned dim : {0, 1})
      coord[dim] = position[dim] + Int(l.b, op.getOrigin()[dim]).toI32() +
                   getCoord(layout.registers, index)[dim];
    auto [row, col] = unfold(fold, coord);
    Int inRow = col * bits / 8 ^ getSwizzle(view.getType(), row);
    Value element = l.readLds(
        l.getLdsPointer(row * view.getType().getRowBytes() + inRow + start),
        type, /*alignment=*/1);
    elements.push_back(bits < 8 ? takeNibble(l, element, col) : element);
  }
  return {view.getType().getElementType(), elements};
}

LogicalResult ptogpu::lowerOp(Lowering &l, ReadOp op) {
  FoldAttr fold = op.getViewOp().getFoldAttr();
  std::optional<Layout> stored = getStoredLayout(op);
  if (!stored) {
    l.set(op, readSingly(l, op, fold.getValue()));
    return success();
  }
  const Layout &layout = *stored;
  AccessPlan plan = AccessPlan::get(op, l.kernel.chip);
  ViewType view = op.getView().getType();
  IntPair origin = toPair(l.b, op.getOrigin());
  if (fold)
    origin = unfold(fold.getValue(), origin);
  // Padding, which holds nothing, must not be read from another buffer.
  std::array<bool, 2> isClamped = {false, false};
  for (unsigned dim = 0; dim < 2 && !fold; ++dim) {
    int64_t room = view.getShape()[dim] - layout.getExtent(dim);
    bool mayLeave =
        op.getOverhang() || layout.getExtent(dim) > getShape(op)[dim];
    isClamped[dim] =
        room < 0 ||
        (mayLeave && !getFacts(op.getOrigin()[dim]).isWithin(0, room));
  }
  Addresses addresses(l, op.getViewOp(), toValues(origin), plan, layout,
                      isClamped);

  Digits order = moveToFront(layout.registers, plan.vector);
  int64_t run = countIndices(plan.vector), bits = run * view.getElementBits();
  Type type = getRawType(op.getContext(), std::max<int64_t>(bits, 8));
  SmallVector<Value> pieces;
  for (int64_t first = 0; first < layout.getNumRegisters(); first += run) {
    Coord coord = getCoord(order, first);
    auto [address, immediate] = addresses.get(coord);
    Value pointer = l.getLdsPointer(address, immediate);
    Value piece = plan.isTransposing
                      ? readTransposed(l, pointer, view.getElementBits())
                      : l.readLds(pointer, type, addresses.getAlignment());
    if (bits < 8)
      piece = takeNibble(l, piece, addresses.getColumn(coord));
    pieces.push_back(piece);
  }
  l.set(op, Registers(view.getElementType(), pieces)
                .reorder(l.b, order, layout.registers));
  return success();
}

LogicalResult ptogpu::lowerOp(Lowering &l, WriteOp op) {
  const Layout &layout = *findLayout(op.getValue());
  AccessPlan plan = AccessPlan::get(op, l.kernel.chip);
  int64_t run = countIndices(plan.vector);
  int64_t bits = run * getElementBits(op.getValue());
  if (bits < 8)
    return emitError(op.getLoc(), "cannot write single 4-bit elements to LDS; "
                                  "fill such a tile with one tload, and do not "
                                  "give its bytes another name");
  Addresses addresses(l, op.getViewOp(), op.getOrigin(), plan, layout,
                      /*isClamped=*/{false, false});

  IntPair position = l.getPosition(layout.lanes, layout.waves);
  std::array<std::optional<Int>, 2> room;
  for (unsigned dim : {0, 1}) {
    Int extent = (Int(l.b, op.getBound()[dim]) - op.getOrigin()[dim])
                     .clamp(0, getShape(op.getValue())[dim]);
    if (getFacts(extent).min < layout.getExtent(dim))
      room[dim] = extent.toI32() - position[dim];
  }
  Int isFirstWave = l.isFirstCopy(l.getWave(), layout.waves);

  Digits order = moveToFront(layout.registers, plan.vector);
  SmallVector<Value> pieces =
      l.get(op.getValue())
          .reorder(l.b, layout.registers, order)
          .getRuns(l.b, run, getRawType(op.getContext(), bits));
  for (auto [index, piece] : llvm::enumerate(pieces)) {
    Coord coord = getCoord(order, index * run);
    Int isWritten = isFirstWave;
    for (unsigned dim : {0, 1})
      if (room[dim])
        isWritten = isWritten & (*room[dim] > coord[dim]);
    if (op.getMask())
      isWritten = isWritten & l.get(op.getMask()).get(l.b, index);
    auto [address, immediate] = addresses.get(coord);
    Value pointer = isWritten.isTrue()
                        ? l.getLdsPointer(address, immediate)
                        : l.getLdsPointer(isWritten.select(address + immediate,
                                                           l.getWriteSink()));
    l.writeLds(piece, pointer, addresses.getAlignment());
  }
  return success();
}
