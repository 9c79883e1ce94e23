//===- CopyRest.cpp - Copy through registers what direct loads cannot -----===//

#include "Copy.h"

#include "Dialect/PTOGPU/Analysis/Bands.h"
#include "Dialect/PTOGPU/Utils/Loops.h"

#include <numeric>

using namespace mlir;
using namespace mlir::ptogpu;

/// What is left of a row is less than one lane of a direct load. It is loaded
/// in a piece for each bit of its length, of so many bytes.
SmallVector<int64_t> CopyLowering::getEndPieces() const {
  SmallVector<int64_t> sizes;
  for (int64_t bytes = getFacts(getEndInBytes()).getAlignment(plan->laneBytes);
       bytes < plan->laneBytes; bytes *= 2)
    sizes.push_back(bytes);
  return sizes;
}

/// The pieces of each of a lane's rows in turn.
SmallVector<Value> CopyLowering::loadRowEnds(Int thread) {
  Value descriptor = createDescriptor(/*slack=*/0);
  Int end = getEndInBytes(), pitch = toBytes(geometry.getStride(0).toI32());
  // Each piece would take two scalar registers, of which a rare path has few.
  if (!end.getConstant())
    end = Int(b, hide(b, end, kInVgprs));
  SmallVector<Value> pieces;
  for (int64_t first = 0; first < view.getRows();
       first += kWaveSize * l.kernel.waves) {
    Pick source = findRow(thread + first);
    Int start = source.exists.select(source.coordinate * pitch, kMaskedOffset);
    for (int64_t bytes : getEndPieces()) {
      Int offset =
          (start + (end & -2 * bytes)) | (((end & bytes) - 1) & kMaskedOffset);
      pieces.push_back(ROCDL::RawPtrBufferLoadOp::create(
          b, getRawType(b.getContext(), bytes * 8), descriptor, offset,
          /*soffset=*/l.i32(0), /*aux=*/l.i32(0), nullptr, nullptr, nullptr));
    }
  }
  return pieces;
}

void CopyLowering::writeRowEnds(Int thread, ArrayRef<Value> pieces) {
  Int end = getEndInBytes();
  Type lane = b.getIntegerType(plan->laneBytes * 8);
  SmallVector<int64_t> sizes = getEndPieces();
  for (int64_t first = 0; first < view.getRows();
       first += kWaveSize * l.kernel.waves) {
    Int row = thread + first;
    buildIf(b, row < view.getRows(), [&] {
      // A piece that is not there is zero, and shifts the others by nothing.
      Value joined = arith::ConstantOp::create(b, b.getZeroAttr(lane));
      for (auto [bytes, piece] : llvm::zip_first(sizes, pieces)) {
        Int low(b, bitcast(b, piece, b.getIntegerType(bytes * 8)));
        joined = arith::ShLIOp::create(
            b, joined, ((end & bytes) * 8).cast(lane, /*isSigned=*/false));
        joined =
            arith::OrIOp::create(b, joined, low.cast(lane, /*isSigned=*/false));
      }
      l.writeLds(
          bitcast(b, joined, getRawType(b.getContext(), plan->laneBytes * 8)),
          l.getLdsPointer(getViewAddress() + row * view.getRowBytes() +
                          ((end & -plan->laneBytes) ^ getSwizzle(view, row))),
          plan->laneBytes);
    });
    pieces = pieces.drop_front(sizes.size());
  }
}

/// The element, or zero; a 4-bit one in the low half of a byte.
Int CopyLowering::loadElement(Pick row, Int col) {
  Int exists = row.exists & (col >= geometry.getBegin(1));
  return geometry.loadElement({row.coordinate, col},
                              exists & (col < geometry.getEnd(1)));
}

void CopyLowering::copyChunk(Pick row, Int col, Int address, int64_t bytes) {
  int64_t count = bytes * 8 / bits, unitBytes = std::max<int64_t>(bits / 8, 1);
  int64_t alignment = getFacts(op.getViewOp().getOffset()).getAlignment(bytes);
  Int limit = bound[1].clamp(0, view.getCols()).toI32();
  Int offset = geometry.getElementOffset({row.coordinate, col});

  Int isWhole = Int::boolean(b, hasUnitColumnStride(op.getWindowOp()));
  isWhole = isWhole & row.exists;
  isWhole = isWhole & (col >= geometry.getBegin(1));
  isWhole = isWhole & (col + count <= geometry.getEnd(1).min(limit));
  if (bits < 8)
    isWhole = isWhole & offset.isMultipleOf(2);
  auto copyWhole = [&] {
    Value chunk = LLVM::LoadOp::create(b, getRawType(b.getContext(), bytes * 8),
                                       geometry.getAddress(offset),
                                       /*alignment=*/1);
    l.writeLds(chunk, l.getLdsPointer(address), alignment);
  };

  auto copyUnit = [&](Int step) {
    Value pointer = l.getLdsPointer(address + toBytes(step));
    Int value = loadElement(row, col + step);
    if (bits < 8) {
      Int high = loadElement(row, col + step + 1) << 4;
      if (!limit.isMultipleOf(2).isTrue())
        high = (col + step + 1 < limit)
                   .select(high,
                           Int(b, l.readLds(pointer, b.getI8Type(), 1)) & 0xF0);
      value = value | high;
    }
    l.writeLds(value, pointer, std::min(alignment, unitBytes));
  };
  buildIf(b, isWhole, copyWhole, [&] {
    Int end = getFacts(limit).min == view.getCols() ? l.i32(count)
                                                    : (limit - col).min(count);
    buildFor(b, l.i32(0), end, unitBytes * 8 / bits, copyUnit);
  });
}

void CopyLowering::copyElement(Pick row, Int col, Int address) {
  Int limit = bound[1].clamp(0, view.getCols()).toI32();
  Int isWritten = limit.getConstant() == view.getCols() ? Int::boolean(b, true)
                                                        : col < limit;
  buildIf(b, isWritten, [&] {
    l.writeLds(loadElement(row, col), l.getLdsPointer(address),
               /*alignment=*/1);
  });
}

/// Right for any window, and small, since it is a loop.
void CopyLowering::copyThroughRegisters(Int thread) {
  int64_t rowBytes = view.getRowBytes();
  int64_t chunkBytes = std::gcd(rowBytes, ViewType::kChunkBytes);
  // Where this is only the rare path, one of many, it copies single elements.
  bool isFrugal = l.hasManyCopies && plan && bits >= 8;
  if (isFrugal)
    chunkBytes = bits / 8;
  Int end = bound[0].clamp(0, view.getRows()).toI32() * rowBytes;
  int64_t step = l.kernel.waves * kWaveSize * chunkBytes;
  // All lanes take each trip, as finding a row needs them all.
  buildFor(b, l.i32(0), end, step, [&](Int first) {
    Int position = first + thread * chunkBytes;
    Int row = position / rowBytes;
    Pick source = findRow(row, /*isWide=*/true);
    buildIf(b, position < end, [&] {
      Int byte = position % rowBytes ^ getSwizzle(view, row);
      if (isFrugal)
        return copyElement(source, toElements(byte),
                           getViewAddress() + position);
      copyChunk(source, toElements(byte), getViewAddress() + position,
                chunkBytes);
    });
  });
}

/// Fetches what the direct loads of `ops` have left out.
void CopyLowering::finish(Lowering &l, ArrayRef<CopyOp> ops) {
  ImplicitLocOpBuilder &b = l.b;
  SmallVector<CopyLowering, 4> copies;
  SmallVector<Int> areIndirect, areRagged;
  SmallVector<SmallVector<Value>> ends;
  // The direct loads that follow the last copy with anything left.
  int64_t followers = 0;
  // One comparison for all takes a fraction of the instructions.
  Int anyLeft = l.i32(0), allFill = Int::boolean(b, true);
  for (CopyOp op : ops) {
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPoint(op);
    CopyLowering &copy = copies.emplace_back(l, op);
    Int objections = copy.checkUsable(copy.geometry), fills = copy.fillsView();
    Int leftOut = copy.splitsRows() ? copy.countLeftOut() : l.i32(0);
    Int isIndirect = objections.ne(0) | ~fills, isRagged = leftOut.ne(0);
    anyLeft = anyLeft | objections | leftOut;
    allFill = allFill & fills;
    bool isWhole = isIndirect.isFalse() && isRagged.isFalse();
    followers = isWhole ? followers + countFewestLoads(op, l.kernel) : 0;
    // Ends that are sure to be there need not queue behind the later copies.
    ends.push_back(isRagged.isTrue() ? copy.loadRowEnds(l.getThread())
                                     : SmallVector<Value>());
    areIndirect.push_back(isIndirect);
    areRagged.push_back(isRagged);
  }
  Int isLeft = anyLeft.ne(0) | ~allFill;
  auto isolate = [&](Int condition) {
    if (!l.hasManyCopies)
      markRare(b, condition);
  };
  buildIf(b, l.expectFalse(isLeft), [&] {
    isolate(isLeft);
    // Addresses that were hoisted out of a loop would hold registers in it.
    Int thread =
        Int(b, hide(b, l.getThread(), kInVgprs)) % (kWaveSize * l.kernel.waves);
    bool loadsHere = false;
    for (auto [copy, isRagged, own] :
         llvm::zip_equal(copies, areRagged, ends)) {
      if (isRagged.getConstant())
        continue;
      loadsHere = true;
      for (int64_t first = 0; first < copy.view.getRows();
           first += kWaveSize * l.kernel.waves)
        for (int64_t bytes : copy.getEndPieces())
          own.push_back(
              LLVM::PoisonOp::create(b, getRawType(b.getContext(), bytes * 8)));
      own = buildUpdateIf(b, isRagged, own, [&] {
        isolate(isRagged);
        return copy.loadRowEnds(thread);
      });
    }
    // Any zeros must land first. Barriers also count on this wait.
    l.createBarrier(
        loadsHere ? 0 : std::min(followers, l.kernel.chip.waits.maxMemory));
    for (size_t i = 0; i < copies.size(); ++i) {
      b.setLoc(copies[i].op.getLoc());
      Int hasEnds = areRagged[i] & ~areIndirect[i];
      buildIf(b, hasEnds, [&] {
        isolate(hasEnds);
        copies[i].writeRowEnds(thread, ends[i]);
      });
      buildIf(b, areIndirect[i], [&] {
        isolate(areIndirect[i]);
        copies[i].copyThroughRegisters(thread);
        // If a load might be left in flight, LLVM would wait on the usual path.
        l.waitForLds(/*leaving=*/0);
      });
    }
  });
}
