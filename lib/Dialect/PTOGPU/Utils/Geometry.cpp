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
  auto turned =
      WindowOp::create(b, window.getLoc(), window.getBase(), window.getOffset(),
                       flip(window.getShape()), flip(window.getStrides()),
                       flip(window.getOrigin()), flip(window.getExtent()));
  if (window.getIndices())
    turned.pick(window.getIndices(), 1 - window.getAxis(), window.getRun());
  return turned;
}

/// An index that is known, or checked, to be below 2^32. Products of such take
/// two instructions.
static Int narrow(Int value) {
  return value.toI32().cast(value.getType(), /*isSigned=*/false);
}

/// How many of the `most` positions from `first` on are below `size`, as `i32`.
static Int countInside(Int size, Int first, int64_t most) {
  // A difference would need 64 bits.
  if (most == 1 && getFacts(size).fitsI32() && getFacts(first).fitsI32())
    return (first < size).select(size.toI32().like(1), 0);
  return (size - first).clamp(0, most).toI32();
}

Geometry::Geometry(ImplicitLocOpBuilder &b, WindowOp window, Coord shape,
                   int64_t elementBits)
    : b(b), window(window), base(window.getBase()), shape(shape),
      elementBits(elementBits), origin(toPair(b, window.getOrigin())),
      strides(toPair(b, window.getStrides())), offset(b, window.getOffset()),
      first(offset) {
  shape[1] = this->shape[1] += getSkewReach(window, elementBits);
  for (unsigned dim : {0, 1}) {
    Int extent(b, window.getExtent()[dim]);
    if (window.picks(dim)) {
      origin[dim] = Int::index(b, 0);
      end[dim] = extent.clamp(0, shape[dim]).toI32();
      continue;
    }
    Int inside = window.isInside(dim)
                     ? Int::i32(b, shape[dim])
                     : countInside(Int(b, window.getShape()[dim]), origin[dim],
                                   shape[dim]);
    end[dim] = inside.min(extent.clamp(0, shape[dim]).toI32());
    first = first + origin[dim] * strides[dim];
  }
}

Int Geometry::getBegin(unsigned dim) const {
  if (window.isInside(dim))
    return Int::i32(b, 0);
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

Int Geometry::loadElement(IntPair coord, Int exists) const {
  Type type = b.getIntegerType(std::max<int64_t>(elementBits, 8));
  auto load = [&] {
    Int at = getElementOffset(coord);
    Int loaded(b,
               LLVM::LoadOp::create(b, type, getAddress(at), /*alignment=*/1));
    return SmallVector<Value>{
        elementBits < 8 ? loaded >> (at.cast(type) & 1) * 4 & 15 : loaded};
  };
  return {b, buildUpdateIf(b, exists, createInteger(b, type, 0), load).front()};
}

Value Geometry::getRegularOriginAddress() const {
  if (shape[0] == 1 || window.getIndices() || strides[0].getConstant() ||
      getFacts(window.getRows()).max > UINT32_MAX)
    return getOriginAddress();
  return getAddress(narrow(origin[0]) * narrow(strides[0]) +
                    (origin[1] * strides[1] + offset));
}

Int Geometry::isEarly(Int row, int64_t rows, Int byte) const {
  Int address(b, LLVM::PtrToIntOp::create(b, b.getI32Type(), base));
  Int phase = (row + rows % kSkewRows) % kSkewRows;
  Int start = toBytes(first.toI32() + phase * strides[0].toI32());
  Int head = (Int::i32(b, 0) - address - start) & kMaxHeadBytes;
  return byte % *window.getSkew() < head;
}

Int Geometry::isEarly(const IntPair &position, Coord start) const {
  // The registers of one chunk share the answer.
  int64_t byte =
      start[1] * elementBits / 8 % *window.getSkew() & -ViewType::kChunkBytes;
  return isEarly(position[0], start[0], toBytes(position[1]) + byte);
}

IntPair Geometry::getAddressRange() const {
  Int lowest = first, highest = first;
  for (unsigned dim : {0, 1}) {
    Int count =
        window.picks(dim) ? Int(b, window.getShape()[dim]) : end[dim].toIndex();
    Int span = (count - 1) * strides[dim];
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

Int Geometry::checkWholeMatrix(int64_t bytes) const {
  Int objections = Int::i32(b, 0), span = Int::index(b, 0);
  for (unsigned dim : {0, 1}) {
    Int count(b, window.getShape()[dim]);
    objections = objections | checkBelow(count, kMaxSpanBytes);
    objections = objections | checkBelow(strides[dim], kMaxSpanBytes);
    // With room for a run on either side.
    if (window.picks(dim))
      count = count + 2 * int64_t{window.getRun()};
    span = span + (strides[dim].getConstant()
                       ? count * strides[dim]
                       : narrow(count) * narrow(strides[dim]));
  }
  return objections |
         checkBelow(span, bytes / std::max<int64_t>(elementBits / 8, 1));
}

Int Geometry::checkRegular(Coord extent) const {
  Int objections = window.getIndices() ? checkWholeMatrix(2 * kMaxSpanBytes)
                                       : Int::i32(b, 0);
  for (unsigned dim : {0, 1}) {
    if (!window.isInside(dim) && getFacts(origin[dim]).min < 0)
      objections = objections | (origin[dim] >> 63).toI32();
    int64_t limit = kMaxSpanBytes / llvm::PowerOf2Ceil(extent[dim]) /
                    std::max<int64_t>(elementBits / 8, 1);
    if (extent[dim] > 1 && !window.getIndices())
      objections = objections | checkBelow(strides[dim], limit);
  }
  return objections;
}

Int Geometry::checkAligned(int64_t bytes) const {
  int64_t elements = std::max<int64_t>(bytes * 8 / elementBits, 1);
  // Matrices often share their pitch, so that comes first.
  bool isOneRow = shape[0] == 1 && !window.picks(0);
  Int objections =
      isOneRow ? Int::i32(b, 0) : checkMultiple(strides[0], elements);
  // The rows before the window are as aligned as its own.
  Int start = isOneRow ? first : origin[1] + offset;
  objections = objections | checkMultiple(start, elements);
  if (bytes <= getAlignment(base))
    return objections;
  Int address(b, LLVM::PtrToIntOp::create(b, b.getI32Type(), base));
  return objections | checkMultiple(address, bytes);
}

Int Geometry::checkDirect(int64_t granule) const {
  Int objections = checkRegular(shape);
  objections =
      objections |
      checkMultiple(end[1], std::max<int64_t>(granule * 8 / elementBits, 1));
  // The descriptor's bound drops picked rows, unless rows overlap.
  if (window.picks(0))
    objections =
        objections | checkBelow(strides[0] - window.getCols(), kMaxSpanBytes);
  // A direct load may start at any byte. AMD's hipBLASLt relies on that for the
  // main loop of a product with an odd K, on both chips.
  return objections | checkAligned(1);
}
