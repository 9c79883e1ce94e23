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
  Value base = geometry.getOriginAddress();
  base = LLVM::GEPOp::create(b, base.getType(), b.getI8Type(), base,
                             LLVM::GEPArg(static_cast<int32_t>(-slack)));
  Value descriptor = l.createDescriptor(base, l.i32(INT32_MAX));
  Int pitch = toBytes(geometry.getStride(0).toI32());

  Int waveStart = l.getWave() * (plan.perWave * stepBytes);
  Int start = waveStart + l.getLane() * plan.laneBytes;
  Int firstRow = start / rowBytes, firstByte = start % rowBytes;
  Int firstRowOffset = firstRow * pitch;
  std::array<bool, 2> isCut;
  for (unsigned dim : {0, 1})
    isCut[dim] = getFacts(geometry.getEnd(dim)).min < view.getShape()[dim];
  Int endByte = toBytes(geometry.getEnd(1));
  Int destination = waveStart + getViewAddress();

  for (int64_t i = 0; i < plan.perWave; ++i) {
    Int row, byte, rowOffset;
    if (int64_t rows = i * stepBytes / rowBytes; stepBytes % rowBytes == 0) {
      row = firstRow + rows;
      byte = firstByte;
      rowOffset = firstRowOffset + pitch * rows;
    } else {
      row = (start + i * stepBytes) / rowBytes;
      byte = (start + i * stepBytes) % rowBytes;
      rowOffset = row * pitch;
    }
    byte = byte ^ getSwizzle(view, row);

    Int exists = Int::boolean(b, true);
    if (isCut[0] || usesSink)
      exists = row < geometry.getEnd(0);
    if (isCut[1])
      exists = exists & (byte < endByte);
    int64_t immediate = i % group * stepBytes;
    Int offset =
        exists.select(rowOffset + byte + (slack - immediate), kMaskedOffset);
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
  // Barriers count on this copy's instructions coming after all earlier ones.
  l.wait(/*leaving=*/0);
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
  Int isDirect = Int::boolean(b, plan.has_value());
  if (plan && !op.getDirect())
    isDirect = plan->isUsable(geometry, view,
                              Int(b, op.getViewOp().getOffset()), bound);
  buildIf(
      b, isDirect, [&] { copyDirectly(*plan); },
      [&] { copyThroughRegisters(); });
  return success();
}

LogicalResult ptogpu::lowerOp(Lowering &l, CopyOp op) {
  return CopyLowering(l, op).run();
}
