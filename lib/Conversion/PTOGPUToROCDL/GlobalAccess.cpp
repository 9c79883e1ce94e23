//===- GlobalAccess.cpp - Lower loads and stores of register tiles --------===//
//
// Whole vectors go through one buffer descriptor, rebased at the window's
// corner. Its bound drops the rows past the end, and a lane past the last
// column gets an offset that no descriptor reaches. What that leaves out, the
// vector that straddles the edge or all of a window that no descriptor can
// hold, is moved by a loop over a lane's columns with 64-bit addresses.
//
//===----------------------------------------------------------------------===//

#include "Lowering.h"

#include "Dialect/PTOGPU/Analysis/StorePlan.h"
#include "Dialect/PTOGPU/Utils/Geometry.h"

using namespace mlir;
using namespace mlir::ptogpu;

namespace {
/// Adjacent elements that one instruction moves in each lane.
struct Vector {
  /// Where lane 0 of wave 0 has its first element, and what other lanes add.
  Coord coord;
  Digits lanes;
  /// The elements, in pieces of at most 32 bits or of one element.
  SmallVector<Value, 4> words;
};

class Access {
public:
  Access(Lowering &l, WindowOp window, Value tile, int64_t run);

  Value getDescriptor() const { return descriptor; }
  Int getOffset(const Vector &vector);

  /// Calls `move` for each element that the descriptor does not cover, with its
  /// address, its row of vectors and its index among their elements. `move`
  /// returns a value for the row, which is zero where it was not called, and
  /// `finish` folds those into the values that are carried along.
  using Move = function_ref<Value(Value, ArrayRef<Vector>, Int)>;
  using Finish =
      function_ref<SmallVector<Value>(ValueRange, ArrayRef<Value>, Int)>;
  SmallVector<Value> moveRest(ArrayRef<Vector> vectors, ValueRange carried,
                              Move move, Finish finish);

private:
  IntPair getPosition(ArrayRef<Digit> lanes);
  Value moveElement(ArrayRef<Vector> row, Int index, Move move);

  Lowering &l;
  ImplicitLocOpBuilder &b;
  const Layout &layout;
  int64_t elementBytes, run;
  Geometry geometry;
  /// Whether lanes must be masked along each dimension.
  std::array<bool, 2> isMasked;
  IntPair strideBytes;
  /// The columns that the descriptor covers, and whether any are left.
  Int covered, hasRest, isRegular;
  Value descriptor;
  SmallVector<std::pair<Digits, IntPair>> positions;
};
} // namespace

Access::Access(Lowering &l, WindowOp window, Value tile, int64_t run)
    : l(l), b(l.b), layout(*findLayout(tile)),
      elementBytes(getElementBits(tile) / 8), run(run),
      geometry(b, window, getShape(tile), getElementBits(tile)) {
  Coord extent = {layout.getExtent(0), layout.getExtent(1)};
  Int rows = geometry.getEnd(0), cols = geometry.getEnd(1);
  isRegular = geometry.checkRegular(extent).eq(0);
  for (unsigned dim : {0, 1}) {
    strideBytes[dim] = geometry.getStride(dim).toI32() * elementBytes;
    // A dimension that is all there or all missing needs no mask.
    isMasked[dim] = !getFacts(geometry.getEnd(dim)).isMultipleOf(extent[dim]);
  }

  // The descriptor's bound is checked for each dword of a vector.
  bool isRow = extent[0] == 1 && hasUnitColumnStride(window);
  int64_t granule =
      isRow ? std::min(run, std::max<int64_t>(4 / elementBytes, 1)) : run;
  Int isWhole = cols.isMultipleOf(granule);
  covered = isWhole.isTrue() ? cols : cols & -granule;

  Int bytes = l.i32(INT32_MAX);
  std::optional<int64_t> pitch = geometry.getStride(0).getConstant();
  if (isRow) {
    isMasked[1] = false;
    bytes = covered * elementBytes;
  } else if (isMasked[0] && hasUnitColumnStride(window) &&
             pitch.value_or(extent[1]) >= extent[1]) {
    // Rows that overlap would let a row past the end into the bound.
    isMasked[0] = false;
    bytes = rows * strideBytes[0];
    isRegular = isRegular & (geometry.getStride(0).toI32() >= cols);
  }
  Int isUsed = isRegular;
  if (!isMasked[0] && (isRow || bytes.getConstant()))
    isUsed = isUsed & (rows > 0);
  if (!isMasked[1] && !isRow)
    isUsed = isUsed & (cols > 0);
  descriptor =
      l.createDescriptor(geometry.getOriginAddress(), isUsed.select(bytes, 0));
  hasRest = ~(isRegular & isWhole);
}

IntPair Access::getPosition(ArrayRef<Digit> lanes) {
  for (auto &[digits, position] : positions)
    if (ArrayRef(digits) == lanes)
      return position;
  return positions
      .emplace_back(Digits(lanes), l.getPosition(lanes, layout.waves))
      .second;
}

Int Access::getOffset(const Vector &vector) {
  // Written so that vectors of one column share all but the last addition.
  IntPair position = getPosition(vector.lanes);
  Int offset = position[0] * strideBytes[0];
  offset = offset + position[1] * strideBytes[1];
  Int exists = vector.words.empty() ? Int::boolean(b, true)
                                    : l.isFirstCopy(l.getLane(), vector.lanes);
  if (isMasked[1])
    exists = exists & (covered - position[1] > vector.coord[1]);
  if (isMasked[0])
    exists = exists & (geometry.getEnd(0) - position[0] > vector.coord[0]);
  offset = exists.select(offset, kMaskedOffset);
  offset = offset + strideBytes[0] * vector.coord[0];
  return offset + strideBytes[1] * vector.coord[1];
}

Value Access::moveElement(ArrayRef<Vector> row, Int index, Move move) {
  auto starts = llvm::map_to_vector(
      row, [&](const Vector &vector) { return l.i32(vector.coord[1]).get(); });
  IntPair coord = getPosition(row.front().lanes);
  Int step = index % run;
  coord = {coord[0] + row.front().coord[0],
           coord[1] + (step + choose(index / run, starts))};

  Int isLeft = index < row.size() * run;
  isLeft =
      isLeft & (coord[1] >= isRegular.select(covered, geometry.getBegin(1)));
  isLeft = isLeft & (coord[1] < geometry.getEnd(1));
  isLeft = isLeft & (coord[0] >= geometry.getBegin(0));
  isLeft = isLeft & (coord[0] < geometry.getEnd(0));
  if (!row.front().words.empty())
    isLeft = isLeft & l.isFirstCopy(l.getLane(), row.front().lanes);
  Value none = createInteger(b, b.getIntegerType(elementBytes * 8), 0);
  return buildUpdateIf(b, isLeft, none,
                       [&]() -> SmallVector<Value> {
                         Value address = geometry.getAddress(
                             geometry.getElementOffset(coord));
                         Value moved = move(address, row, index);
                         return {moved ? moved : none};
                       })
      .front();
}

/// Runs of vectors that differ only in their column.
static SmallVector<ArrayRef<Vector>> getRows(ArrayRef<Vector> vectors) {
  SmallVector<ArrayRef<Vector>> rows;
  while (!vectors.empty()) {
    rows.push_back(vectors.take_while([&](const Vector &vector) {
      return vector.coord[0] == vectors[0].coord[0] &&
             vector.lanes == vectors[0].lanes;
    }));
    vectors = vectors.drop_front(rows.back().size());
  }
  return rows;
}

SmallVector<Value> Access::moveRest(ArrayRef<Vector> vectors,
                                    ValueRange carried, Move move,
                                    Finish finish) {
  if (hasRest.isFalse())
    return carried;
  SmallVector<ArrayRef<Vector>> rows = getRows(vectors);
  size_t longest = 0;
  for (ArrayRef<Vector> row : rows)
    longest = std::max(longest, row.size());

  return buildUpdateIf(
      b, l.expectFalse(hasRest), carried, [&]() -> SmallVector<Value> {
        auto loop = scf::ForOp::create(b, l.i32(0), l.i32(longest * run),
                                       l.i32(1), carried);
        OpBuilder::InsertionGuard guard(b);
        loop.getBody()->clear();
        b.setInsertionPointToStart(loop.getBody());
        Int index(b, loop.getInductionVar());
        ValueRange values = loop.getRegionIterArgs();
        // Of a straddling vector, only the first few elements exist.
        Int isNeeded = ~isRegular | (index % run < geometry.getEnd(1) % run);
        scf::YieldOp::create(b, buildUpdateIf(b, isNeeded, values, [&] {
                               auto moved = llvm::map_to_vector(
                                   rows, [&](ArrayRef<Vector> row) {
                                     return moveElement(row, index, move);
                                   });
                               return finish ? finish(values, moved, index)
                                             : SmallVector<Value>();
                             }));
        return loop.getResults();
      });
}

/// The register digits in the order of memory: a vector, columns, rows.
static Digits getMemoryOrder(const Layout &layout) {
  Digits order = layout.registers;
  llvm::sort(order, [](Digit a, Digit b) { return a.stride < b.stride; });
  return order;
}

static Type getWordType(Lowering &l, int64_t elementBits, int64_t run) {
  return l.b.getIntegerType(
      std::max(elementBits, std::min<int64_t>(elementBits * run, 32)));
}

static LogicalResult checkElements(Operation *op, Value tile) {
  if (getElementBits(tile) >= 8)
    return success();
  return emitError(op->getLoc(), "elements of less than a byte can be loaded "
                                 "only as a whole mat, left or right tile, and "
                                 "cannot be stored; move them as pairs");
}

//===----------------------------------------------------------------------===//
// Loads
//===----------------------------------------------------------------------===//

LogicalResult ptogpu::lowerOp(Lowering &l, LoadOp op) {
  if (failed(checkElements(op, op)))
    return failure();
  ImplicitLocOpBuilder &b = l.b;
  const Layout &layout = *findLayout(op);
  int64_t bits = getElementBits(op),
          run = getGlobalRunLength(op, op.getWindowOp());
  Access access(l, op.getWindowOp(), op, run);
  Digits order = getMemoryOrder(layout);

  Type type = getRawType(b.getContext(), run * bits);
  SmallVector<Vector> vectors;
  SmallVector<Value> loaded;
  for (int64_t first = 0; first < layout.getNumRegisters(); first += run) {
    vectors.push_back({getCoord(order, first), layout.lanes});
    loaded.push_back(ROCDL::RawPtrBufferLoadOp::create(
        b, type, access.getDescriptor(), access.getOffset(vectors.back()),
        /*soffset=*/l.i32(0), /*aux=*/l.i32(0), nullptr, nullptr, nullptr));
  }

  auto load = [&](Value address, ArrayRef<Vector>, Int) -> Value {
    return LLVM::LoadOp::create(b, b.getIntegerType(bits), address,
                                /*alignment=*/1);
  };
  // What the descriptor dropped is zero, so OR puts an element in its place.
  auto insert = [&](ValueRange old, ArrayRef<Value> elements, Int index) {
    Type word = getWordType(l, bits, run);
    int64_t perWord = getBits(word) / bits;
    SmallVector<Value> words =
        Registers(b.getIntegerType(bits), SmallVector<Value>(old))
            .getRuns(b, perWord, word);
    size_t perRow = words.size() / elements.size();
    Int shift = (index % perWord * bits).cast(word), target = index / perWord;
    for (auto [row, element] : llvm::enumerate(elements)) {
      Int placed = Int(b, element).cast(word, /*isSigned=*/false) << shift;
      for (auto [i, value] :
           llvm::enumerate(MutableArrayRef(words).slice(row * perRow, perRow)))
        value = target.eq(i).select(placed, 0) | value;
    }
    return Registers(b.getIntegerType(bits), words).getRuns(b, run, type);
  };
  loaded = access.moveRest(vectors, loaded, load, insert);
  l.set(op, Registers(op.getType().getElementType(), loaded)
                .reorder(b, order, layout.registers));
  return success();
}

//===----------------------------------------------------------------------===//
// Stores
//===----------------------------------------------------------------------===//

/// Sets `run` to the elements in each of the vectors.
static SmallVector<Vector> formVectors(Lowering &l, StoreOp op, int64_t &run) {
  const Layout &layout = *findLayout(op.getValue());
  int64_t bits = getElementBits(op.getValue());
  ArrayRef<int32_t> swaps = op.getSwaps();
  if (!hasUnitColumnStride(op.getWindowOp()))
    swaps = {};
  run = getGlobalRunLength(op.getValue(), op.getWindowOp());
  Type word = getWordType(l, bits, run);
  int64_t perWord = getBits(word) / bits, held = run;
  for (size_t swapped = 0; !swaps.empty() && run * bits < 128; run *= 2) {
    if (llvm::is_contained(layout.registers, Digit::along(1, run)))
      held *= 2;
    else if (swapped++ == swaps.size())
      break;
  }

  Digits order = getMemoryOrder(layout);
  SmallVector<Value> words = l.get(op.getValue())
                                 .reorder(l.b, layout.registers, order)
                                 .getRuns(l.b, perWord, word);
  SmallVector<Coord> starts;
  for (int64_t first = 0; first < layout.getNumRegisters(); first += held)
    starts.push_back(getCoord(order, first));
  StorePlan plan(layout.lanes, starts, held, perWord, swaps,
                 StorePlan::Leftovers::SwapWithThemselves);
  for (StorePlan::Swap swap : plan.getSwaps()) {
    auto [first, second] = swapLanes(l, words[swap.x], words[swap.y], swap.bit);
    words.append({first, second});
  }
  SmallVector<Vector> vectors;
  for (const StorePlan::Store &store : plan.getStores())
    vectors.push_back({store.coord, store.lanes,
                       llvm::map_to_vector<4>(
                           store.words, [&](unsigned i) { return words[i]; })});
  return vectors;
}

static void storeTile(Lowering &l, StoreOp op) {
  ImplicitLocOpBuilder &b = l.b;
  int64_t bits = getElementBits(op.getValue()), run = 0;
  SmallVector<Vector> vectors = formVectors(l, op, run);
  Access access(l, op.getWindowOp(), op.getValue(), run);
  // With soffset in a register, LLVM 22 misses a hazard after a wide store.
  for (const Vector &vector : vectors)
    ROCDL::RawPtrBufferStoreOp::create(
        b,
        bitcast(b, concatenate(b, vector.words),
                getRawType(b.getContext(), run * bits)),
        access.getDescriptor(), access.getOffset(vector), /*soffset=*/l.i32(0),
        /*aux=*/l.i32(0), nullptr, nullptr, nullptr);

  auto store = [&](Value address, ArrayRef<Vector> row, Int index) -> Value {
    SmallVector<Value> words;
    for (const Vector &vector : row)
      words.append(vector.words);
    Type type = words.front().getType();
    int64_t perWord = getBits(type) / bits;
    Int word(b, choose(index / perWord, words));
    Int element = word >> (index % perWord * bits).cast(type);
    LLVM::StoreOp::create(b, element.cast(b.getIntegerType(bits)), address,
                          /*alignment=*/1);
    return nullptr;
  };
  access.moveRest(vectors, {}, store, /*finish=*/nullptr);
}

LogicalResult ptogpu::lowerOp(Lowering &l, StoreOp op) {
  if (failed(checkElements(op, op.getValue())))
    return failure();
  buildIf(l.b, l.isFirstCopy(l.getWave(), findLayout(op.getValue())->waves),
          [&] { storeTile(l, op); });
  return success();
}
