//===- ExchangeThroughLds.cpp - Pass values between lanes and waves -------===//

#include "Dialect/PTOGPU/Transforms/Transforms.h"

using namespace mlir;
using namespace mlir::ptogpu;

static RankedTensorType getTileType(Coord shape, Value like,
                                    const Layout &layout) {
  return RankedTensorType::get(
      shape, cast<ShapedType>(like.getType()).getElementType(),
      LayoutAttr::get(like.getContext(), layout));
}

static void splitReduction(ReduceOp reduce) {
  unsigned dim = reduce.getDim();
  const Layout &source = *findLayout(reduce.getSource());
  Layout gathered = source.collapsed(dim), partial = gathered;
  Coord shape = getShape(reduce);
  if (shape[dim] != 1)
    return;
  for (auto [digit, own] : llvm::zip_equal(source.waves, partial.waves)) {
    if (digit.isAlong(dim)) {
      own = Digit::along(dim, shape[dim]);
      shape[dim] *= 2;
    }
  }
  if (shape[dim] == 1)
    return;
  appendSteps(gathered.registers, dim, 1, shape[dim]);

  ImplicitLocOpBuilder b(reduce.getLoc(), reduce);
  Value value =
      ReduceOp::create(b, getTileType(shape, reduce, partial), reduce.getKind(),
                       reduce.getSource(), dim, reduce.getCount());
  value =
      ConvertLayoutOp::create(b, getTileType(shape, reduce, gathered), value);
  reduce.getSourceMutable().set(value);
  reduce.getCountMutable().set(Int::index(b, shape[dim]));
}

static Value exchange(ImplicitLocOpBuilder &b, Value source, Layout to) {
  const Layout &from = *findLayout(source);
  Coord shape = getShape(source);
  int64_t bits = getElementBits(source);
  if (bits == 1) {
    Value bytes = Int(b, source).cast(b.getI8Type());
    return Int(b, exchange(b, bytes, to)).cast(b.getI1Type());
  }
  // Rows of the buffer run the way that allows the widest accesses.
  auto getWidth = [&](unsigned dim) {
    return from.getRunLength(dim, 128 / bits) *
           to.getRunLength(dim, 128 / bits);
  };
  if (getWidth(0) > getWidth(1))
    return TransposeOp::create(
        b, exchange(b, TransposeOp::create(b, source), to.transposed()));

  auto type =
      ViewType::get({shape[0], shape[1] + (shape[1] * bits % 8 != 0)},
                    cast<ShapedType>(source.getType()).getElementType());
  Value zero = Int::index(b, 0);
  SmallVector<Value, 2> origin = {zero, zero};
  auto bound = toValues({Int::index(b, shape[0]), Int::index(b, shape[1])});
  Value view =
      ViewOp::create(b, type, AllocOp::create(b, type.getSizeInBytes()), zero);
  WriteOp::create(b, source, view, origin, bound, /*mask=*/nullptr);
  return ReadOp::create(b, getTileType(shape, source, to), view, origin, bound);
}

static LogicalResult exchangeThroughLds(Kernel &kernel, bool remarks) {
  for (ReduceOp reduce : kernel.collect<ReduceOp>())
    splitReduction(reduce);
  for (ConvertLayoutOp convert : kernel.collect<ConvertLayoutOp>()) {
    const Layout &to = *findLayout(convert);
    if (findLayout(convert.getSource())->hasSameOwners(to))
      continue;
    if (remarks)
      emitRemark(convert.getLoc(), "this tile goes through LDS: ")
          << (convert.getSource().getDefiningOp<ReduceOp>()
                  ? "a reduction's results have to reach other lanes or waves"
                  : "its use needs its elements in other lanes than hold them");
    ImplicitLocOpBuilder b(convert.getLoc(), convert);
    convert.replaceAllUsesWith(exchange(b, convert.getSource(), to));
    convert.erase();
  }
  return success();
}

namespace mlir::ptogpu {
#define GEN_PASS_DEF_EXCHANGETHROUGHLDS
#include "pto/Dialect/PTOGPU/Transforms/Passes.h.inc"
} // namespace mlir::ptogpu

namespace {
struct ExchangeThroughLdsPass final
    : ptogpu::impl::ExchangeThroughLdsBase<ExchangeThroughLdsPass> {
  using Base::Base;

  void runOnOperation() override {
    auto run = [&](Kernel &kernel) {
      return exchangeThroughLds(kernel, remarks);
    };
    if (failed(forEachKernel(getOperation(), Needs::Layouts, run)))
      signalPassFailure();
  }
};
} // namespace
