//===- CopyEdges.cpp - Keep direct copies within their edges --------------===//

#include "Copy.h"

using namespace mlir;
using namespace mlir::ptogpu;

SmallVector<Value>
Lowering::maskAtEdge(Value isCut, ArrayRef<Value> offsets,
                     function_ref<SmallVector<Value>()> mask) {
  if (Int(b, isCut).isFalse())
    return SmallVector<Value>(offsets);
  auto branch = scf::IfOp::create(b, ValueRange(offsets).getTypes(),
                                  expectFalse(Int(b, isCut)),
                                  /*withElseRegion=*/true);
  kernel.getDialect().getEdgeAttrHelper().setAttr(branch, b.getUnitAttr());
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(branch.elseBlock());
  scf::YieldOp::create(b, offsets);
  b.setInsertionPointToStart(branch.thenBlock());
  scf::YieldOp::create(b, mask());
  return branch.getResults();
}

/// How much of its last lane a row at the edge leaves empty.
Int CopyLowering::countMissingBytes() {
  Int cols(b, op.getEdge()[1]);
  if (isSkewed() || getFacts(cols).isMultipleOf(plan->laneBytes * 8 / bits))
    return l.i32(0);
  return toBytes(l.i32(0) - cols) & (plan->laneBytes - 1);
}

/// Shifts the last bytes of each row from the end of their lane to its start.
void CopyLowering::alignRowEnds() {
  Int cols(b, op.getEdge()[1]), missing = countMissingBytes();
  // The older wave of each SIMD gets here first, and has time to spare.
  int64_t waves = std::min<int64_t>(l.kernel.waves, l.kernel.chip.simds);
  Int shifts = cols.isBelow(view.getCols());
  if (waves < l.kernel.waves)
    shifts = shifts & (l.getWave() < waves);
  // A row that fills its last lane is shifted by nothing.
  buildIf(b, shifts, [&] {
    Int byte = toBytes(cols) & -plan->laneBytes;
    Type lane = getRawType(b.getContext(), plan->laneBytes * 8);
    Type wide = b.getIntegerType(plan->laneBytes * 8);
    int64_t threads = kWaveSize * waves;
    // Adjacent shifts take different waves, and so run at once.
    Int thread(b, hide(b, l.getThread(), kInVgprs));
    if (l.shiftedRows != 0)
      thread = (thread + (threads - l.shiftedRows)) % threads;
    int64_t rows = view.getRows() * countBands();
    l.shiftedRows = (l.shiftedRows + llvm::alignTo(rows, kWaveSize)) % threads;
    for (int64_t first = 0; first < rows; first += threads) {
      Int row = thread + first;
      buildIf(b, row < Int(b, op.getEdge()[0]).min(rows), [&] {
        Value place =
            l.getLdsPointer(getViewAddress() + row * view.getRowBytes() +
                            (byte ^ getSwizzle(view, row)));
        Value last = bitcast(b, l.readLds(place, lane, plan->laneBytes), wide);
        Value shift = (missing * 8).cast(wide, /*isSigned=*/false);
        last = arith::ShRUIOp::create(b, last, shift);
        l.writeLds(bitcast(b, last, lane), place, plan->laneBytes);
      });
    }
  });
}

SmallVector<Value> CopyLowering::maskAtEdge(ArrayRef<Value> offsets) {
  IntPair edge = toPair(b, op.getEdge());
  if (countBands() > 1)
    return maskPiece(offsets);
  if (Int(b, op.getIsCut()).isTrue() && !isa<scf::ForOp>(op->getParentOp()))
    return maskLanes(offsets, l.getLane());
  Coord whole = view.getShape();
  whole[1] += getSkewReach(op.getWindowOp(), bits);
  // Instructions share their columns, so few registers hold those in a loop.
  // Rows would take more of them, and a comparison each.
  bool keepsPlaces = getFacts(edge[0]).min >= whole[0] &&
                     !getFacts(edge[1]).isMultipleOf(whole[1]);
  auto getLane = [&] {
    return keepsPlaces ? l.getLane()
                       : Int(b, hide(b, l.getThread(), kInVgprs)) % kWaveSize;
  };
  return l.maskAtEdge(op.getIsCut(), offsets, [&] {
    // On most of these trips, a copy is still whole or is already empty.
    Int isPartial = Int::boolean(b, false), ifEmpty = l.i32(0);
    for (unsigned dim : {0, 1}) {
      Facts facts = getFacts(edge[dim]);
      if (facts.min >= whole[dim])
        continue;
      ifEmpty = ifEmpty | ((edge[dim] - 1) & kMaskedOffset);
      if (!facts.isMultipleOf(whole[dim]))
        isPartial = isPartial | (edge[dim] - 1).isBelow(whole[dim] - 1);
    }
    // A branch would cost a single offset more than its mask.
    if (offsets.size() == 1 && !isPartial.isFalse())
      return maskLanes(offsets, getLane());
    SmallVector<Value> masked = llvm::map_to_vector(
        offsets, [&](Value offset) -> Value { return ifEmpty | offset; });
    return buildUpdateIf(b, l.expectFalse(isPartial), masked,
                         [&] { return maskLanes(masked, getLane()); });
  });
}

/// As `maskLanes`, in few enough instructions for every trip.
SmallVector<Value> CopyLowering::maskPiece(ArrayRef<Value> offsets) {
  Int end = toBytes(Int(b, op.getEdge()[1]));
  SmallVector<Value> masked;
  for (auto [instruction, offset] : llvm::enumerate(offsets)) {
    Int last = end + (findPlace(l.getLane(), int64_t(instruction)).byte ^ -1);
    Int moved = last.min(plan->laneBytes - 1) +
                (Int(b, offset) - (plan->laneBytes - 1));
    masked.push_back(moved | (last & kMaskedOffset));
  }
  return masked;
}

SmallVector<Value> CopyLowering::maskLanes(ArrayRef<Value> offsets, Int lane) {
  IntPair edge = toPair(b, op.getEdge());
  SmallVector<Value> masked;
  for (auto [instruction, offset] : llvm::enumerate(offsets)) {
    auto [row, rows, byte] = findPlace(lane, int64_t(instruction));
    Int exists = toElements(byte) < edge[1];
    if (getFacts(edge[0]).min < view.getRows())
      exists = exists & (row < edge[0] - rows);
    masked.push_back(exists.select(offset, kMaskedOffset));
  }
  // The lane in which a row ends takes the row's last bytes.
  Int missing = countMissingBytes();
  auto reachBack = [&] {
    SmallVector<Value> moved;
    for (auto [instruction, offset] : llvm::enumerate(masked)) {
      Int end = findPlace(lane, int64_t(instruction)).byte + plan->laneBytes;
      Int isLast = (toElements(end) > edge[1]) &
                   Int(b, offset).isBelow(getBound(geometry, getReach()));
      moved.push_back(isLast.select(Int(b, offset) - missing, offset));
    }
    return moved;
  };
  if (offsets.size() == 1 && !missing.getConstant())
    return reachBack();
  return buildUpdateIf(b, l.expectFalse(missing.ne(0)), masked, [&] {
    // Keeps LLVM from making selects of the branch.
    ROCDL::SchedBarrier::create(b, 0);
    return reachBack();
  });
}
