//===- PermuteOps.cpp - Lower gathers, scatters and sorts -----------------===//
//
// Both sorts work by rank: each record counts those that come before it, which
// it finds in LDS, and is then scattered to that place.
//
//===----------------------------------------------------------------------===//

#include "Converter.h"

#include "pto/Dialect/PTO/IR/PermuteOps.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::pto;

/// The position of an element that is not to be written.
static constexpr int64_t kNowhere = -1;

static Int splat(Converter &c, Int scalar, Coord shape) {
  return {c.b, c.splat(scalar.toI32(), shape)};
}

/// `inside` within `valid`, and `outside` elsewhere.
static Int merge(Converter &c, Int inside, int64_t outside, IntPair valid) {
  return {c.b, c.b.createOrFold<ptogpu::MergeOp>(inside, inside.like(outside),
                                                 valid[0], valid[1])};
}

static IntPair getValid(const TileRef &ref) {
  return {ref.getValid(0), ref.getValid(1)};
}

/// `ref` with no more than `cols` valid columns.
static TileRef limitColumns(const TileRef &ref, Int cols) {
  return ref.withValid({ref.getValid(0), ref.getValid(1).min(cols)});
}

//===----------------------------------------------------------------------===//
// Gathers and scatters
//===----------------------------------------------------------------------===//

/// Where the elements of `table` that `indices` names lie in its whole tile. An
/// index outside `table` gives `outside`, or else names its first element.
static Int findPositions(Converter &c, TileValue table, TileValue indices,
                         Coord shape, std::optional<int64_t> outside) {
  TileType type = table.getType();
  Type indexType = indices.getType().getElementType();
  Int index(c.b, c.read(indices, shape));
  if (getElementBits(indexType) < 32)
    index = index.cast(c.b.getI32Type(), !indexType.isUnsignedInteger());
  Int isInside = index.isBelow(type.getNumElements());
  Int position = outside ? index.toI32() : isInside.select(index.toI32(), 0);

  TileRef ref = c.getTile(table);
  Coord strides = {ref.root.getCols(), 1};
  if (!ref.root.isRowMajor())
    strides = {1, ref.root.getRows()};
  if (type.getRows() == 1 || type.getCols() == 1) {
    position = position * strides[type.getRows() == 1];
  } else if (strides != Coord{type.getCols(), 1}) {
    Int row = position / type.getCols() * strides[0];
    position = row + position % type.getCols() * strides[1];
  }
  Int start = ref.origin[0] * strides[0];
  position = position + splat(c, start + ref.origin[1] * strides[1], shape);
  return outside ? isInside.select(position, *outside) : position;
}

static void lower(Converter &c, TGatherIndexOp op) {
  Int positions = findPositions(c, op.getSrc(), op.getIndices(),
                                getWorkShape(op.getDst()), std::nullopt);
  Value picked = c.readAt(c.getTile(op.getSrc()), positions);
  c.write(picked, c.getTile(op.getDst()));
}

static void lower(Converter &c, TScatterOp op) {
  Coord shape = getWorkShape(op.getSrc());
  Int positions =
      findPositions(c, op.getDst(), op.getIndices(), shape, kNowhere);
  positions = merge(c, positions, kNowhere, getValid(c.getTile(op.getSrc())));
  c.writeAt(c.read(op.getSrc(), shape), c.getTile(op.getDst()), positions);
}

static void lower(Converter &c, TConcatOp op) {
  auto read = [&](Value tile) {
    return c.read(tile, {getWorkShape(op.getDst())[0], getWorkShape(tile)[1]});
  };
  Value lhs = read(op.getLhs()), rhs = read(op.getRhs());
  TileRef dst = c.getTile(op.getDst());
  Int seam = c.getTile(op.getLhs()).getValid(1).min(dst.getValid(1));
  c.write(lhs, limitColumns(dst, seam));
  c.write(rhs, limitColumns(dst.from({c.index(0), seam}),
                            c.getTile(op.getRhs()).getValid(1)));
}

//===----------------------------------------------------------------------===//
// Sorts
//===----------------------------------------------------------------------===//

/// Integers in the order of the scores, which are in the low bits of `words`.
/// Both zeros have one key. NaN is below all numbers, and above `INT32_MIN`.
static Int getKeys(Int words, Type element) {
  unsigned bits = getElementBits(element);
  APInt infinity = APFloat::getInf(cast<FloatType>(element).getFloatSemantics())
                       .bitcastToAPInt();
  Int magnitude = words & llvm::maxIntN(bits);
  Int isNegative = (words << (32 - bits)) < 0;
  Int key = isNegative.select(magnitude.like(0) - magnitude, magnitude);
  return (magnitude > infinity.getSExtValue()).select(INT32_MIN + 1, key);
}

static TileRef share(Converter &c, Int keys) {
  TileRef shared = c.createScratch(c.b.getI32Type(), ptogpu::getShape(keys));
  c.write(keys, shared);
  return shared;
}

/// Carries `values` through `count` steps.
static SmallVector<Value>
repeat(Converter &c, Int count, ValueRange values,
       function_ref<SmallVector<Value>(Int step, ValueRange)> body) {
  auto loop = scf::ForOp::create(c.b, c.index(0), count, c.index(1), values);
  OpBuilder::InsertionGuard guard(c.b);
  c.b.setInsertionPointToStart(loop.getBody());
  scf::YieldOp::create(
      c.b, body(Int(c.b, loop.getInductionVar()), loop.getRegionIterArgs()));
  return loop.getResults();
}

/// Moves the first `count` records of each row to their positions, and those to
/// the destination.
template <typename OpT>
static void placeRecords(Converter &c, OpT op, Int records, Int positions,
                         Int count) {
  Coord shape = ptogpu::getShape(records);
  TileRef sorted = c.createScratch(c.b.getI64Type(), shape);
  c.writeAt(records, sorted,
            merge(c, positions, kNowhere, {c.index(shape[0]), count}));
  sorted.root =
      TileType::get(AddressSpace::Vec, op.getDst().getType().getElementType(),
                    shape[0], shape[1] * op.getRecordLength());
  sorted.end = c.indices(sorted.root.getShape());
  c.write(c.read(sorted, getWorkShape(op.getDst()), /*overhangs=*/true),
          limitColumns(c.getTile(op.getDst()), count * op.getRecordLength()));
}

static void lower(Converter &c, TSort32Op op) {
  constexpr int64_t kGroup = TSort32Op::kGroup;
  Type element = op.getSrc().getType().getElementType();
  Type i32 = c.b.getI32Type(), i64 = c.b.getI64Type();
  Coord shape = {getWorkShape(op.getDst())[0],
                 static_cast<int64_t>(
                     llvm::alignTo(getWorkShape(op.getSrc())[1], kGroup))};
  Int count = c.getTile(op.getSrc()).getValid(1);
  Int scores(c.b, reinterpret(c.b, c.read(op.getSrc(), shape),
                              c.b.getIntegerType(getElementBits(element))));
  scores = scores.cast(i32, /*isSigned=*/false);
  Int tags(c.b, c.broadcast(c.read(op.getTags(),
                                   {op.sharesTags() ? 1 : shape[0], shape[1]}),
                            shape));
  Int keys =
      merge(c, getKeys(scores, element), INT32_MIN, {c.index(shape[0]), count});
  TileRef shared = share(c, keys);

  Int col = c.iota(shape, 1), group = c.iota(shape, 0) * shape[1];
  group = group + (col & -kGroup);
  auto countOne = [&](Int step, ValueRange position) -> SmallVector<Value> {
    Int other = splat(c, step, shape);
    Int key(c.b, c.readAt(shared, group + other));
    // One more makes an earlier score win a tie.
    key = key + (other < col % kGroup).cast(i32, /*isSigned=*/false);
    return {(key > keys).cast(i32, /*isSigned=*/false) + position[0]};
  };
  Int positions(c.b, repeat(c, c.index(kGroup), group.get(), countOne).front());
  Int records = scores.cast(i64, /*isSigned=*/false);
  records = records | tags.cast(i64, /*isSigned=*/false) << 32;
  placeRecords(c, op, records, positions, count);
}

static void lower(Converter &c, TMrgSortOp op) {
  constexpr int64_t kWays = TMrgSortOp::kWays;
  int64_t recordLength = op.getRecordLength();
  Coord shape = {
      getWorkShape(op.getDst())[0],
      llvm::divideCeilSigned(op.getSrc().getType().getCols(), recordLength)};
  Int records(
      c.b, repack(c.b, c.read(op.getSrc(), {shape[0], shape[1] * recordLength}),
                  c.b.getI64Type()));
  Int keys = getKeys(records.toI32(), op.getSrc().getType().getElementType());
  TileRef shared = share(c, keys);

  Int count = c.getTile(op.getSrc()).getValid(1) / recordLength;
  Int runLength =
      (Int(c.b, op.getLength()).toIndex() / recordLength).clamp(1, shape[1]);
  Int length = splat(c, runLength, shape), end = splat(c, count, shape);
  Int col = c.iota(shape, 1), row = c.iota(shape, 0) * shape[1];
  Int run = col / length, ownWay = run % kWays;
  Int group = (run - ownWay) * length;
  Int positions = row + group;
  positions = positions + (col - run * length);

  // A binary search in each other run counts its records that come first.
  int64_t steps = llvm::Log2_64(ptogpu::getFacts(runLength).max) + 1;
  auto search = [&](Int step, ValueRange found) {
    Int stride = splat(c, c.index(int64_t{1} << (steps - 1)) >> step, shape);
    SmallVector<Value> next;
    for (auto [index, known] : llvm::enumerate(found)) {
      Int way = (ownWay + (index + 1)) % kWays, trial = stride + known;
      Int last = group + way * length + trial - 1;
      Int key(c.b, c.readAt(shared, row + last));
      key = key + (way < ownWay).cast(c.b.getI32Type(), /*isSigned=*/false);
      Int comesFirst = key > keys;
      comesFirst = comesFirst & (trial <= length);
      comesFirst = comesFirst & (last < end);
      next.push_back(comesFirst.select(trial, known));
    }
    return next;
  };
  SmallVector<Value> none(kWays - 1, col.like(0));
  for (Value before : repeat(c, c.index(steps), none, search))
    positions = positions + before;
  placeRecords(c, op, records, positions, count);
}

std::optional<LogicalResult> pto::lowerPermuteOp(Converter &c, Operation *op) {
  std::optional<LogicalResult> result = success();
  TypeSwitch<Operation *>(op)
      .Case<TGatherIndexOp, TScatterOp, TConcatOp, TSort32Op, TMrgSortOp>(
          [&](auto op) { lower(c, op); })
      .Default([&](Operation *) { result.reset(); });
  return result;
}
