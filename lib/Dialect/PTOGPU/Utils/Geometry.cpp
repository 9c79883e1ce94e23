//===- Geometry.cpp - Where a window lies and how it can be accessed ------===//

#include "Geometry.h"

#include "Facts.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

using namespace mlir;
using namespace mlir::ptogpu;

bool ptogpu::hasUnitColumnStride(WindowOp window) {
  return getFacts(window.getStrides()[1]).isWithin(1, 1);
}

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
      strides(toPair(b, window.getStrides())), first(b, window.getOffset()) {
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
  Int offset = first;
  for (unsigned dim : {0, 1})
    offset = offset + coord[dim].cast(b.getIndexType(), /*isSigned=*/false) *
                          strides[dim];
  return offset;
}

Value Geometry::getAddress(Int elementOffset) const {
  Int bytes = elementBits < 8 ? elementOffset.apply<arith::ShRSIOp>(1)
                              : elementOffset * (elementBits / 8);
  return LLVM::GEPOp::create(b, base.getType(), b.getI8Type(), base,
                             ValueRange{bytes.cast(b.getI64Type()).get()});
}

Int Geometry::isRegular(Coord extent) const {
  Int regular = Int::boolean(b, true);
  for (unsigned dim : {0, 1}) {
    regular = regular & (origin[dim] >= 0);
    if (extent[dim] > 1)
      regular = regular & strides[dim].isBelow(
                              kMaxSpanBytes / llvm::PowerOf2Ceil(extent[dim]) /
                              std::max<int64_t>(elementBits / 8, 1));
  }
  return regular;
}

Int Geometry::isAligned(int64_t bytes) const {
  int64_t elements = std::max<int64_t>(bytes * 8 / elementBits, 1);
  Int address(b, LLVM::PtrToIntOp::create(b, b.getI32Type(), base));
  Int aligned = address.isMultipleOf(bytes) & first.isMultipleOf(elements);
  return shape[0] == 1 ? aligned : aligned & strides[0].isMultipleOf(elements);
}

std::optional<CopyPlan> CopyPlan::get(WindowOp window, ViewType view,
                                      const Kernel &kernel) {
  if (!hasUnitColumnStride(window))
    return std::nullopt;
  for (int64_t laneBytes : {int64_t{kernel.chip.directLoadBytes}, int64_t{4}}) {
    int64_t bytes = kWaveSize * laneBytes;
    if (view.getRowBytes() % laneBytes != 0 ||
        view.getSizeInBytes() % bytes != 0 ||
        view.getElementBits() > laneBytes * 8)
      continue;
    int64_t instructions = view.getSizeInBytes() / bytes;
    return CopyPlan{laneBytes, instructions,
                    llvm::divideCeilSigned(instructions, kernel.waves)};
  }
  return std::nullopt;
}

Int CopyPlan::isUsable(const Geometry &geometry, ViewType view, Int viewOffset,
                       const IntPair &bound) const {
  // What misaligned direct loads do is not documented, so we issue none.
  Int usable = geometry.isRegular(view.getShape()) & geometry.isAligned(4);
  usable = usable & viewOffset.isMultipleOf(laneBytes);
  usable = usable & geometry.getEnd(1).isMultipleOf(laneBytes * 8 /
                                                    view.getElementBits());
  for (unsigned dim : {0, 1})
    usable = usable & (bound[dim] >= view.getShape()[dim]);
  return usable;
}
