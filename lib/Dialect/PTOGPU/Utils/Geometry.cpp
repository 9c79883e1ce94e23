//===- Geometry.cpp - Where a window lies and how it can be accessed ------===//

#include "Geometry.h"

#include "Dialect/PTOGPU/Analysis/Facts.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

using namespace mlir;
using namespace mlir::ptogpu;

WindowOp ptogpu::createTransposed(OpBuilder &b, WindowOp window) {
  auto flip = [](ValueRange pair) {
    return SmallVector<Value, 2>{pair[1], pair[0]};
  };
  return WindowOp::create(b, window.getLoc(), window.getBase(),
                          window.getOffset(), flip(window.getShape()),
                          flip(window.getStrides()), flip(window.getOrigin()),
                          flip(window.getExtent()));
}

Geometry::Geometry(ImplicitLocOpBuilder &b, WindowOp window, Coord shape,
                   int64_t elementBits)
    : b(b), base(window.getBase()), shape(shape), elementBits(elementBits),
      origin(toPair(b, window.getOrigin())),
      strides(toPair(b, window.getStrides())), offset(b, window.getOffset()),
      first(offset) {
  for (unsigned dim : {0, 1}) {
    Int room = Int(b, window.getShape()[dim]) - origin[dim];
    Int extent(b, window.getExtent()[dim]);
    Int inside = room.clamp(0, shape[dim]).toI32();
    end[dim] = inside.min(extent.clamp(0, shape[dim]).toI32());
    first = first + origin[dim] * strides[dim];
  }
}

Int Geometry::getBegin(unsigned dim) const {
  return (Int::index(b, 0) - origin[dim]).clamp(0, shape[dim]).toI32();
}

Int Geometry::getElementOffset(const IntPair &coord) const {
  Int sum = first;
  for (unsigned dim : {0, 1})
    sum = sum +
          coord[dim].cast(b.getIndexType(), /*isSigned=*/false) * strides[dim];
  return sum;
}

Value Geometry::getAddress(Int elementOffset) const {
  Int bytes = elementBits < 8 ? elementOffset.apply<arith::ShRSIOp>(1)
                              : elementOffset * (elementBits / 8);
  return LLVM::GEPOp::create(b, base.getType(), b.getI8Type(), base,
                             ValueRange{bytes.cast(b.getI64Type()).get()});
}

IntPair Geometry::getAddressRange() const {
  Int lowest = first, highest = first;
  for (unsigned dim : {0, 1}) {
    Int span = (end[dim] - 1).toIndex() * strides[dim];
    lowest = lowest + span.min(0);
    highest = highest + span.max(0);
  }
  auto toInteger = [&](Int offset) {
    return Int(b,
               LLVM::PtrToIntOp::create(b, b.getI64Type(), getAddress(offset)));
  };
  Int last = toInteger(highest) + llvm::divideCeil(elementBits, 8);
  return {toInteger(lowest), (end[0].min(end[1]) > 0).select(last, 0)};
}

Int ptogpu::checkMultiple(Int value, int64_t n) {
  return getFacts(value).isMultipleOf(n) ? value.like(0).toI32()
                                         : value.toI32() & (n - 1);
}

Int ptogpu::checkBelow(Int value, int64_t limit) {
  Facts facts = getFacts(value);
  if (facts.isWithin(0, limit - 1))
    return value.like(0).toI32();
  Int excess = value.toI32() & -limit;
  return facts.isWithin(INT32_MIN, UINT32_MAX) ? excess
                                               : excess | (value >> 32).toI32();
}

Int Geometry::checkRegular(Coord extent) const {
  Int objections = Int::i32(b, 0);
  for (unsigned dim : {0, 1}) {
    if (getFacts(origin[dim]).min < 0)
      objections = objections | (origin[dim] >> 63).toI32();
    int64_t limit = kMaxSpanBytes / llvm::PowerOf2Ceil(extent[dim]) /
                    std::max<int64_t>(elementBits / 8, 1);
    if (extent[dim] > 1)
      objections = objections | checkBelow(strides[dim], limit);
  }
  return objections;
}

Int Geometry::checkAligned(int64_t bytes) const {
  int64_t elements = std::max<int64_t>(bytes * 8 / elementBits, 1);
  // Matrices often share their pitch, so that comes first.
  Int objections =
      shape[0] == 1 ? Int::i32(b, 0) : checkMultiple(strides[0], elements);
  // The rows before the window are as aligned as its own.
  Int start = shape[0] == 1 ? first : origin[1] + offset;
  objections = objections | checkMultiple(start, elements);
  // The launch ABI has pointer arguments aligned to 4 bytes.
  if (bytes <= 4 && isa<BlockArgument>(base) &&
      isa<FunctionOpInterface>(
          cast<BlockArgument>(base).getOwner()->getParentOp()))
    return objections;
  Int address(b, LLVM::PtrToIntOp::create(b, b.getI32Type(), base));
  return objections | checkMultiple(address, bytes);
}

Int Geometry::checkDirect(const CopyPlan &plan) const {
  Int objections = checkRegular(shape);
  objections =
      objections | checkMultiple(end[1], plan.laneBytes * 8 / elementBits);
  // What misaligned direct loads do is not documented, so we issue none.
  return objections | checkAligned(4);
}
