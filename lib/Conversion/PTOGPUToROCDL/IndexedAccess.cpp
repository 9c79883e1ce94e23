//===- IndexedAccess.cpp - Accesses with a place for each element ---------===//

#include "Lowering.h"

#include "Dialect/PTOGPU/Analysis/Buffers.h"

using namespace mlir;
using namespace mlir::ptogpu;

/// For each register, whether it holds an element of `tile` and not padding.
static SmallVector<Int> findElements(Lowering &l, Value tile) {
  const Layout &layout = *findLayout(tile);
  IntPair position = l.getPosition(layout.lanes, layout.waves);
  SmallVector<Int> isElement(layout.getNumRegisters(), Int::boolean(l.b, true));
  for (unsigned dim : {0, 1})
    if (int64_t extent = getShape(tile)[dim]; layout.getExtent(dim) > extent)
      for (auto [index, holds] : llvm::enumerate(isElement))
        holds = holds & (position[dim] <
                         extent - getCoord(layout.registers, index)[dim]);
  return isElement;
}

namespace {
/// A view as a list of elements.
struct Table {
  Table(Lowering &l, ViewOp view)
      : size(view.getType().getRows() * view.getType().getCols()),
        elementBytes(view.getType().getElementBits() / 8),
        alignment(getFacts(view.getOffset()).getAlignment(elementBytes)),
        start(Int(l.b, view.getOffset()).toI32() +
              *view.getAlloc().getAddress()) {}

  Int getAddress(Int position) const { return position * elementBytes + start; }

  int64_t size, elementBytes, alignment;
  Int start;
};
} // namespace

LogicalResult ptogpu::lowerOp(Lowering &l, ReadAtOp op) {
  Table table(l, getAccessedView(op));
  Type bits = l.b.getIntegerType(getElementBits(op));
  SmallVector<Value> read;
  for (Value position : l.get(op.getPositions()).getAll(l.b)) {
    Int inside = Int(l.b, position).apply<arith::MinUIOp>(table.size - 1);
    read.push_back(l.readLds(l.getLdsPointer(table.getAddress(inside)), bits,
                             table.alignment));
  }
  l.set(op, {op.getType().getElementType(), read});
  return success();
}

LogicalResult ptogpu::lowerOp(Lowering &l, WriteAtOp op) {
  ImplicitLocOpBuilder &b = l.b;
  Table table(l, getAccessedView(op));
  const Layout &layout = *findLayout(op.getValue());
  SmallVector<Value> values =
      l.get(op.getValue())
          .getRuns(b, 1, b.getIntegerType(getElementBits(op.getValue())));
  SmallVector<Value> pointers;
  for (auto [index, isElement] :
       llvm::enumerate(findElements(l, op.getValue()))) {
    Int position(b, l.get(op.getPositions()).get(b, index));
    Int isWritten = isElement & position.isBelow(table.size);
    pointers.push_back(l.getLdsPointer(
        isWritten.select(table.getAddress(position), l.getWriteSink())));
  }
  auto writeIf = [&](Int condition) {
    buildIf(b, condition, [&] {
      for (auto [value, pointer] : llvm::zip_equal(values, pointers))
        l.writeLds(value, pointer, table.alignment);
    });
  };

  Int isFirstCopy = l.isFirstCopy(l.getWave(), layout.waves);
  int64_t lastWave = 0;
  for (auto [bit, digit] : llvm::enumerate(layout.waves))
    lastWave |= int64_t{!digit.makesCopies()} << bit;
  if (lastWave == 0) {
    writeIf(isFirstCopy);
    return success();
  }
  // Waves with equal positions would race, so they take turns.
  buildFor(b, l.i32(0), l.i32(lastWave + 1), 1, [&](Int turn) {
    writeIf(isFirstCopy & turn.eq(l.getWave()));
    l.createBarrier(/*leaving=*/std::nullopt);
  });
  return success();
}
