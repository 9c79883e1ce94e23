//===- Copy.cpp - Lower copies from global memory to LDS ------------------===//

#include "Lowering.h"

#include "Dialect/PTOGPU/Utils/Geometry.h"

#include <numeric>

using namespace mlir;
using namespace mlir::ptogpu;

namespace {
class CopyLowering {
public:
  CopyLowering(Lowering &l, CopyOp op)
      : l(l), b(l.b), op(op), view(op.getView().getType()),
        bits(view.getElementBits()),
        geometry(b, op.getWindowOp(), view.getShape(), bits),
        bound(toPair(b, op.getBound())) {}

  LogicalResult run();

private:
  Int toBytes(Int elements) const {
    return bits < 8 ? elements / 2 : elements * (bits / 8);
  }
  Int toElements(Int bytes) const {
    return bits < 8 ? bytes * 2 : bytes / (bits / 8);
  }
  Int getViewAddress() {
    ViewOp place = op.getViewOp();
    return Int(b, place.getOffset()).toI32() + *place.getAlloc().getAddress();
  }

  /// A dimension that is all there or all missing needs no masks.
  bool isCut(unsigned dim) const {
    return !getFacts(geometry.getEnd(dim)).isMultipleOf(view.getShape()[dim]);
  }
  Value createDescriptor(const CopyPlan &plan, int64_t slack);
  void copyDirectly(const CopyPlan &plan);
  void copyThroughRegisters();
  void copyChunk(Int row, Int col, Int address, int64_t bytes);
  Int loadElement(Int row, Int col);

  Lowering &l;
  ImplicitLocOpBuilder &b;
  CopyOp op;
  ViewType view;
  int64_t bits;
  Geometry geometry;
  IntPair bound;
};
} // namespace

/// For memory that starts `slack` bytes before the window. Masks do the rest.
/// With objections it is empty, and loads nothing.
Value CopyLowering::createDescriptor(const CopyPlan &plan, int64_t slack) {
  OpBuilder::InsertionGuard guard(b);
  if (op.getDirect())
    b.setInsertionPoint(op.getWindowOp()->getBlock()->findAncestorOpInBlock(
        *b.getInsertionPoint()));
  Geometry geometry(b, op.getWindowOp(), view.getShape(), bits);
  Value base = geometry.getOriginAddress();
  base = LLVM::GEPOp::create(b, base.getType(), b.getI8Type(), base,
                             LLVM::GEPArg(static_cast<int32_t>(-slack)));
  Int isUsed = geometry.checkDirect(plan).eq(0);
  for (unsigned dim : {0, 1})
    if (!isCut(dim))
      isUsed = isUsed & (geometry.getEnd(dim) > 0);
  Value descriptor =
      l.createDescriptor(base, isUsed.select(l.i32(INT32_MAX), 0));
  // LLVM would keep the words that descriptors share just once, and move them
  // into place on every trip.
  return op.getDirect() ? hide(b, descriptor, "=s,0") : descriptor;
}

/// An instruction fills adjacent bytes of LDS, so the swizzle is applied to the
/// source: each lane fetches what belongs at its place. A masked lane writes
/// zeros.
void CopyLowering::copyDirectly(const CopyPlan &plan) {
  constexpr int64_t kMaxImmediate = 4095;
  int64_t stepBytes = plan.getInstructionBytes(), rowBytes = view.getRowBytes();
  bool usesSink = plan.instructions % l.kernel.waves != 0;
  // The immediate moves both addresses. Taking it back from the source's lets
  // several instructions share the LDS address register.
  int64_t group =
      usesSink ? 1 : std::min(plan.perWave, kMaxImmediate / stepBytes + 1);
  int64_t slack = (group - 1) * stepBytes;
  Value descriptor = createDescriptor(plan, slack);
  Int pitch = toBytes(geometry.getStride(0).toI32());

  Int waveStart = l.getWave() * (plan.perWave * stepBytes);
  Int start = waveStart + l.getLane() * plan.laneBytes;
  Int destination = waveStart + getViewAddress();
  bool cutsRows = usesSink || isCut(0), cutsCols = isCut(1);
  // After this many bytes of LDS, a lane is at the same place of another row.
  int64_t period = std::lcm(stepBytes, rowBytes << view.getSwizzle().size());

  for (int64_t i = 0; i < plan.perWave; ++i) {
    // Instructions a period apart share all but their last few operations.
    int64_t phase = i * stepBytes % period;
    int64_t rows = (i * stepBytes - phase) / rowBytes;
    Int row = (start + phase) / rowBytes;
    Int byte = (start + phase) % rowBytes ^ getSwizzle(view, row);
    Int room = cutsRows ? geometry.getEnd(0) - row : l.i32(INT32_MAX);
    if (cutsCols)
      room = (byte < toBytes(geometry.getEnd(1))).select(room, 0);
    int64_t immediate = i % group * stepBytes;
    Int offset = row * pitch + byte;
    offset = offset + (pitch * rows + (slack - immediate));
    offset = (room > rows).select(offset, kMaskedOffset);
    Int address = destination + (i * stepBytes - immediate);
    if (usesSink)
      address = (waveStart < view.getSizeInBytes() - i * stepBytes)
                    .select(address, l.getSink());
    ROCDL::RawPtrBufferLoadLdsOp::create(
        b, descriptor, l.getLdsPointer(address), l.i32(plan.laneBytes), offset,
        op.getDirect() ? op.getDirect() : l.i32(0).get(), l.i32(immediate),
        /*aux=*/l.i32(0), l.directLoadScope, /*noalias_scopes=*/nullptr,
        /*tbaa=*/nullptr);
  }
}

/// The element, or zero; a 4-bit one in the low half of a byte.
Int CopyLowering::loadElement(Int row, Int col) {
  Type type = b.getIntegerType(std::max<int64_t>(bits, 8));
  Int exists = Int::boolean(b, true);
  for (auto [dim, position] : {std::pair(0, row), std::pair(1, col)}) {
    exists = exists & (position >= geometry.getBegin(dim));
    exists = exists & (position < geometry.getEnd(dim));
  }
  return {b, buildUpdateIf(b, exists, createInteger(b, type, 0), [&] {
               Int offset = geometry.getElementOffset({row, col});
               Int value(b, LLVM::LoadOp::create(b, type,
                                                 geometry.getAddress(offset),
                                                 /*alignment=*/1));
               if (bits < 8)
                 value = value >> (offset.cast(type) & 1) * 4 & 15;
               return SmallVector<Value>{value};
             }).front()};
}

void CopyLowering::copyChunk(Int row, Int col, Int address, int64_t bytes) {
  int64_t count = bytes * 8 / bits, unitBytes = std::max<int64_t>(bits / 8, 1);
  int64_t alignment = getFacts(op.getViewOp().getOffset()).getAlignment(bytes);
  Int limit = bound[1].clamp(0, view.getCols()).toI32();
  Int offset = geometry.getElementOffset({row, col});

  Int isWhole = Int::boolean(b, hasUnitColumnStride(op.getWindowOp()));
  isWhole = isWhole & (row >= geometry.getBegin(0));
  isWhole = isWhole & (row < geometry.getEnd(0));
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

/// Right for any window, and small, since it is a loop.
void CopyLowering::copyThroughRegisters() {
  int64_t rowBytes = view.getRowBytes();
  int64_t chunkBytes = std::gcd(rowBytes, ViewType::kChunkBytes);
  Int end = bound[0].clamp(0, view.getRows()).toI32() * rowBytes;
  buildFor(b, l.getThread() * chunkBytes, end,
           l.kernel.waves * kWaveSize * chunkBytes, [&](Int position) {
             Int row = position / rowBytes;
             Int byte = position % rowBytes ^ getSwizzle(view, row);
             copyChunk(row, toElements(byte), getViewAddress() + position,
                       chunkBytes);
           });
}

LogicalResult CopyLowering::run() {
  std::optional<CopyPlan> plan =
      CopyPlan::get(op.getWindowOp(), view, l.kernel);
  if (!plan && op.getDirect())
    return op.emitOpError("is marked direct, but its types do not allow that");
  if (!plan) {
    copyThroughRegisters();
    return success();
  }
  if (l.waitsAtCopies())
    l.waitForLds();
  if (op.getDirect()) {
    copyDirectly(*plan);
    return success();
  }

  Int isUsable = geometry.checkDirect(*plan).eq(0);
  Int isWhole =
      Int(b, op.getViewOp().getOffset()).isMultipleOf(plan->laneBytes);
  for (unsigned dim : {0, 1})
    isWhole = isWhole & (bound[dim] >= view.getShape()[dim]);
  // Loading regardless keeps the usual path free of branches, and lets a loop
  // share its addresses with the copy before it.
  buildIf(b, isWhole, [&] { copyDirectly(*plan); });
  buildIf(b, l.expectFalse(~(isUsable & isWhole)), [&] {
    // Any zeros must land first. Barriers also count on this wait.
    l.createBarrier(/*leaving=*/0);
    copyThroughRegisters();
  });
  return success();
}

LogicalResult ptogpu::lowerOp(Lowering &l, CopyOp op) {
  return CopyLowering(l, op).run();
}
