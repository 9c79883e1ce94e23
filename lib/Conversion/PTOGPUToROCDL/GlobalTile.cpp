//===- GlobalTile.cpp - Where a tile of registers lies in global memory ---===//

#include "GlobalTile.h"

using namespace mlir;
using namespace mlir::ptogpu;

GlobalTile::GlobalTile(Lowering &l, WindowOp window, Value tile, int64_t run,
                       std::optional<int64_t> alignment)
    : l(l), b(l.b), window(window), layout(*findLayout(tile)),
      elementBytes(getElementBits(tile) / 8), run(run),
      geometry(b, window, getShape(tile), getElementBits(tile)) {
  Coord extent = {layout.getExtent(0), layout.getExtent(1)};
  Int rows = geometry.getEnd(0), cols = geometry.getEnd(1);
  isRegular =
      alignment ? geometry.checkRegular(extent).eq(0) : Int::boolean(b, false);
  if (alignment > elementBytes)
    isRegular = isRegular & geometry.checkAligned(*alignment).eq(0);
  for (unsigned dim : {0, 1}) {
    strideBytes[dim] = geometry.getStride(dim).toI32() * elementBytes;
    // A dimension that is all there or all missing needs no mask.
    isMasked[dim] = !getFacts(geometry.getEnd(dim)).isMultipleOf(extent[dim]);
  }

  // The descriptor's bound is checked for each dword of a vector.
  bool hasRows = hasUnitColumnStride(window) && !window.picks(0);
  bool isRow = extent[0] == 1 && hasRows;
  int64_t granule =
      isRow ? std::min(run, std::max<int64_t>(4 / elementBytes, 1)) : run;
  Int isWhole = cols.isMultipleOf(granule);
  covered = isWhole.isTrue() ? cols : cols & -granule;

  Int bytes = l.i32(INT32_MAX);
  std::optional<int64_t> pitch = geometry.getStride(0).getConstant();
  if (isRow) {
    isMasked[1] = false;
    bytes = covered * elementBytes;
  } else if (isMasked[0] && hasRows && pitch.value_or(extent[1]) >= extent[1]) {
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
  descriptor = l.createDescriptor(geometry.getRegularOriginAddress(),
                                  isUsed.select(bytes, 0));
  hasRest = ~(isRegular & isWhole);
}

IntPair GlobalTile::getPosition(ArrayRef<Digit> lanes) {
  for (auto &[digits, position] : positions)
    if (ArrayRef(digits) == lanes)
      return position;
  return positions
      .emplace_back(Digits(lanes), l.getPosition(lanes, layout.waves))
      .second;
}

Int GlobalTile::getOwnIndex(const Vector &vector) {
  return {b, l.get(window.getIndices())
                 .get(b, *findIndex(layout.registers, vector.coord))};
}

Pick GlobalTile::getPick(const Vector &vector) {
  if (window.getEach())
    return Picks(l, window).fromIndex(getOwnIndex(vector));
  Int first = getPosition(vector.lanes)[window.getAxis()];
  int64_t step = vector.coord[window.getAxis()];
  auto [entry, isNew] = picks.try_emplace({first.get(), step});
  if (isNew)
    entry->second = Picks(l, window).get(first + step);
  return entry->second;
}

Int GlobalTile::getOffset(const Vector &vector) {
  // Written so that vectors of one column share all but the last addition.
  IntPair position = getPosition(vector.lanes), start = position;
  Coord steps = vector.coord;
  Int exists = vector.words.empty() ? Int::boolean(b, true)
                                    : l.isFirstCopy(l.getLane(), vector.lanes);
  if (window.getIndices()) {
    Pick pick = getPick(vector);
    start[window.getAxis()] = pick.coordinate;
    steps[window.getAxis()] = 0;
    exists = exists & pick.exists;
  }
  Int offset = start[0] * strideBytes[0];
  offset = offset + start[1] * strideBytes[1];
  if (isMasked[1])
    exists = exists & (covered - position[1] > vector.coord[1]);
  if (isMasked[0])
    exists = exists & (geometry.getEnd(0) - position[0] > vector.coord[0]);
  offset = exists.select(offset, kMaskedOffset);
  offset = offset + strideBytes[0] * steps[0];
  return offset + strideBytes[1] * steps[1];
}

Value GlobalTile::moveElement(ArrayRef<Vector> row, Int index, Move move) {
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
  if (window.getIndices()) {
    Picks source(l, window);
    Int &position = coord[window.getAxis()];
    auto getOwn = [&](const Vector &vector) {
      return getOwnIndex(vector).get();
    };
    Pick pick =
        window.getEach()
            ? source.fromIndex(
                  Int(b, choose(index, llvm::map_to_vector(row, getOwn))),
                  /*isWide=*/true)
            : source.get(position, /*isWide=*/true);
    position = pick.coordinate;
    isLeft = isLeft & pick.exists;
  }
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

/// The index in `row` at which a lane's rest starts. Of a regular window, that
/// is just the vector which straddles the edge.
Int GlobalTile::findFirstLeft(ArrayRef<Vector> row) {
  Int first = l.i32(0), cols = geometry.getEnd(1);
  if (isRegular.isFalse() || cols.isMultipleOf(run).isTrue())
    return first;
  Int straddling = (cols & -run) - getPosition(row.front().lanes)[1];
  for (auto [number, vector] : llvm::drop_begin(llvm::enumerate(row)))
    first = straddling.eq(vector.coord[1]).select(int64_t(number) * run, first);
  return isRegular.select(first, 0);
}

SmallVector<ArrayRef<Vector>> ptogpu::getRows(ArrayRef<Vector> vectors) {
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

SmallVector<Value> GlobalTile::moveRest(ArrayRef<Vector> vectors,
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
        auto firsts = llvm::map_to_vector(
            rows, [&](ArrayRef<Vector> row) { return findFirstLeft(row); });
        // Of a straddling vector, only the first few elements exist.
        Int count =
            isRegular.select(geometry.getEnd(1) % run, l.i32(longest * run));
        auto loop = scf::ForOp::create(b, l.i32(0), count, l.i32(1), carried);
        OpBuilder::InsertionGuard guard(b);
        loop.getBody()->clear();
        b.setInsertionPointToStart(loop.getBody());
        Int step(b, loop.getInductionVar());
        SmallVector<Value> moved;
        for (auto [row, first] : llvm::zip_equal(rows, firsts))
          moved.push_back(moveElement(row, step + first, move));
        scf::YieldOp::create(b, finish ? finish(loop.getRegionIterArgs(), moved,
                                                step + firsts.front())
                                       : SmallVector<Value>());
        return loop.getResults();
      });
}

Digits ptogpu::getMemoryOrder(const Layout &layout) {
  Digits order = layout.registers;
  llvm::sort(order, [](Digit a, Digit b) { return a.stride < b.stride; });
  return order;
}

Type ptogpu::getWordType(Lowering &l, int64_t elementBits, int64_t run) {
  return l.b.getIntegerType(
      std::max(elementBits, std::min<int64_t>(elementBits * run, 32)));
}

SmallVector<Vector> ptogpu::getVectors(Lowering &l, Value tile, int64_t run) {
  const Layout &layout = *findLayout(tile);
  Type word = getWordType(l, getElementBits(tile), run);
  int64_t perWord = getBits(word) / getElementBits(tile);
  Digits order = getMemoryOrder(layout);
  SmallVector<Value> words = l.get(tile)
                                 .reorder(l.b, layout.registers, order)
                                 .getRuns(l.b, perWord, word);
  SmallVector<Vector> vectors;
  for (int64_t first = 0; first < layout.getNumRegisters(); first += run)
    vectors.push_back({getCoord(order, first), layout.lanes,
                       SmallVector<Value, 4>(ArrayRef(words).slice(
                           first / perWord, run / perWord))});
  return vectors;
}

Int ptogpu::chooseElement(Lowering &l, ArrayRef<Vector> row, Int index,
                          int64_t bits) {
  SmallVector<Value> words;
  for (const Vector &vector : row)
    words.append(vector.words);
  Type type = words.front().getType();
  int64_t perWord = getBits(type) / bits;
  Int word(l.b, choose(index / perWord, words));
  return (word >> (index % perWord * bits).cast(type))
      .cast(l.b.getIntegerType(bits));
}
