//===- Picks.cpp - The coordinates that a window picks --------------------===//

#include "Picks.h"

using namespace mlir;
using namespace mlir::ptogpu;

LogicalResult Picks::check(Lowering &l, WindowOp window) {
  Value indices = window.getIndices();
  if (indices && !window.getEach() &&
      *findLayout(indices) !=
          getIndexLayout(getShape(indices)[1], l.kernel.waves))
    return emitLayoutMismatch(window);
  return success();
}

/// The first coordinate of a run. One that is cut short stays outside the
/// matrix, with all of its run.
Int Picks::getStart(Int index, bool isWide) const {
  Int start = index.toIndex() + window.getOrigin()[window.getAxis()];
  if (isWide)
    return start;
  return start
      .clamp(-int64_t{window.getRun()}, window.getShape()[window.getAxis()])
      .toI32();
}

Pick Picks::finish(Int coordinate) const {
  Int count = Int(l.b, window.getShape()[window.getAxis()]).max(0);
  return {coordinate, coordinate.isBelow(count.cast(coordinate.getType()))};
}

Pick Picks::fromIndex(Int index, bool isWide) const {
  return finish(getStart(index, isWide));
}

Int Picks::fetch(Int position, const Neighbor &neighbor,
                 function_ref<Int(Int)> transform) const {
  ImplicitLocOpBuilder &b = l.b;
  const Registers &indices = l.get(window.getIndices());
  Int number = position / window.getRun();
  auto fromLane = [&](Int word) {
    // The instruction takes the lane's number modulo the size of a wave.
    return Int(
        b, ROCDL::DsBpermuteOp::create(b, word.getType(), number * 4, word));
  };
  auto exchange = [&](Int value) {
    if (!value.getType().isIndex())
      return fromLane(value);
    Int low =
        fromLane(value.toI32()).cast(b.getIndexType(), /*isSigned=*/false);
    return fromLane((value >> 32).toI32()).toIndex() << 32 | low;
  };
  auto chooseRegister = [&](Int by, function_ref<Int(Int)> finish) {
    Facts range = getFacts(by);
    auto toRegister = [&](int64_t bound) {
      return std::clamp<int64_t>(bound / kWaveSize, 0, indices.size() - 1);
    };
    Int found = finish(Int(b, indices.get(b, toRegister(range.min))));
    for (int64_t reg = toRegister(range.min) + 1; reg <= toRegister(range.max);
         ++reg)
      found = (by >= reg * kWaveSize)
                  .select(finish(Int(b, indices.get(b, reg))), found);
    return found;
  };
  if (!neighbor)
    return chooseRegister(
        number, [&](Int index) { return exchange(transform(index)); });
  auto findRegister = [&](int64_t wave) {
    return (neighbor(l.i32(wave)) / (kWaveSize * window.getRun()))
        .getConstant();
  };
  if (!findRegister(0))
    return exchange(
        chooseRegister(neighbor(l.getWave()) / window.getRun(), transform));
  // All exchanges then share their comparisons.
  Int found;
  for (int64_t wave = 0; wave < l.kernel.waves; ++wave) {
    if (wave != 0 && findRegister(wave) == findRegister(wave - 1))
      continue;
    Int own = chooseRegister(l.i32(*findRegister(wave) * kWaveSize), transform);
    found = wave == 0 ? own : (l.getWave() >= wave).select(own, found);
  }
  return exchange(found);
}

Pick Picks::get(Int position, bool isWide) const {
  Int start = fetch(position, nullptr,
                    [&](Int index) { return getStart(index, isWide); });
  return finish(start + (position % window.getRun()).cast(start.getType()));
}

Pick Picks::findRow(const Geometry &geometry, Int row, bool isWide) const {
  Pick found = window.picks(0) ? get(row, isWide)
                               : Pick{row, row >= geometry.getBegin(0)};
  found.exists = found.exists & (row < geometry.getEnd(0));
  return found;
}

Int Picks::getRunOffset(Int position, const Neighbor &neighbor,
                        Int strideBytes) const {
  return fetch(position, neighbor, [&](Int index) {
    return getStart(index, /*isWide=*/false) * strideBytes;
  });
}

Int Picks::getRowOffset(Int position, const Neighbor &neighbor,
                        Int strideBytes) const {
  auto toOffset = [&](Int row) {
    Pick pick = finish(row);
    return pick.exists.select(pick.coordinate * strideBytes, kMaskedOffset);
  };
  auto getFirst = [&](Int index) { return getStart(index, /*isWide=*/false); };
  if (window.getRun() != 1)
    return toOffset(fetch(position, neighbor, getFirst) +
                    position % window.getRun());
  // All exchanges then share the arithmetic.
  return fetch(position, neighbor,
               [&](Int index) { return toOffset(getFirst(index)); });
}

Int Picks::findOnce(Type type, int64_t instruction, bool isDirect,
                    function_ref<Int()> find) const {
  OpBuilder::InsertionGuard guard(l.b);
  if (isDirect)
    l.leaveLoop(window.getResult());
  // A loop's window differs from its prologue's only in its columns.
  Value &known = l.pickedOffsets[{
      window.getIndices(), window.getFirstRow(), window.getRows(),
      window.getHeight(), window.getRowStride(), window->getAttrDictionary(),
      type, instruction}];
  if (!known || !known.getParentRegion()->isAncestor(
                    l.b.getInsertionBlock()->getParent()))
    known = find();
  return {l.b, known};
}
