//===- AnchorWindows.cpp - Move the origin of a window, not its pointer ---===//
//
// Some front ends add a tile's place to the pointer, and make a view of just
// that tile. The later passes need to see the matrix that a loop goes through.
//
//===----------------------------------------------------------------------===//

#include "Dialect/PTOGPU/Transforms/Transforms.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"

namespace mlir::ptogpu {
#define GEN_PASS_DEF_ANCHORWINDOWS
#include "pto/Dialect/PTOGPU/Transforms/Passes.h.inc"
} // namespace mlir::ptogpu

using namespace mlir;
using namespace mlir::ptogpu;

/// What each trip adds to `offset`, in terms of values from outside the loop.
static std::optional<LinearForm> findAdvance(Value offset, scf::ForOp loop) {
  LinearForm advance;
  for (auto [term, coefficient] : LinearForm::of(offset).terms) {
    LinearForm unit = {.constant = 1};
    if (auto product = term.getDefiningOp<arith::MulIOp>();
        product &&
        (getIntegerWidth(term.getType()) == 64 || !mayWrap(product))) {
      unsigned fixed = loop.isDefinedOutsideOfLoop(product.getRhs());
      if (loop.isDefinedOutsideOfLoop(product->getOperand(fixed))) {
        unit = LinearForm::of(product->getOperand(fixed));
        term = product->getOperand(1 - fixed);
      }
    }
    std::optional<int64_t> increment = getIncrement(term, loop);
    if (!increment || !LinearForm::isSmall(coefficient) ||
        !LinearForm::isSmall(*increment * coefficient))
      return std::nullopt;
    advance.add(unit, *increment * coefficient);
  }
  return advance;
}

/// What is left of a matrix, if `shape` is that from 0 to `length`.
static Value findRest(Value shape, int64_t length, scf::ForOp loop) {
  if (auto min = shape.getDefiningOp<arith::MinSIOp>();
      min && getConstantIntValue(min.getRhs()) >= length)
    return findRest(min.getLhs(), length, loop);
  if (auto max = shape.getDefiningOp<arith::MaxSIOp>();
      max && isZeroInteger(max.getRhs()))
    return findRest(max.getLhs(), length, loop);
  return getIncrement(shape, loop) == -length &&
                 isComputableFrom(shape, loop, loop.getInductionVar())
             ? shape
             : nullptr;
}

/// Anchors `window` if it moves on by its own length along `dim`.
static LogicalResult anchor(WindowOp window, unsigned dim, LinearForm advance,
                            scf::ForOp loop) {
  Value stride = window.getStrides()[dim], shape = window.getShape()[dim];
  int64_t length = getFacts(window.getExtent()[dim]).max;
  if (length <= 1 || !LinearForm::isSmall(length) ||
      !isZeroInteger(window.getOrigin()[dim]) ||
      !loop.isDefinedOutsideOfLoop(stride) ||
      advance.add(LinearForm::of(stride), -length).getConstant() != 0)
    return failure();
  Value rest = findRest(shape, length, loop);
  if (!rest && getFacts(shape).min < length)
    return failure();

  ImplicitLocOpBuilder b(window.getLoc(), loop);
  window.getOffsetMutable().set(recomputeFirst(b, window.getOffset(), loop));
  (dim ? window.getColsMutable() : window.getRowsMutable())
      .set(rest ? recomputeFirst(b, rest, loop)
                : (createTripCount(b, loop) * length).get());
  window.getOriginMutable()[dim].set(createTripNumber(b, loop) * length);
  return success();
}

/// A quotient of the counter, as the place of a step's scales is, jumps where
/// that passes zero. Before then, an unsigned one is far beyond the matrix, and
/// may as well be just before it.
static LogicalResult straightenOrigin(WindowOp window, unsigned dim,
                                      scf::ForOp loop) {
  Value origin = window.getOrigin()[dim];
  std::optional<Quotient> quotient = Quotient::match(origin);
  if (!quotient || quotient->rounding == Quotient::Up ||
      quotient->divisor == 1 || getIncrement(origin, loop) ||
      !isComputableFrom(origin, loop, loop.getInductionVar()))
    return failure();
  auto [dividend, divisor, rounding, isUnsigned] = *quotient;
  int64_t increment = getIncrement(dividend, loop).value_or(0),
          move = increment / divisor;
  bool isNatural = getFactsAt(dividend, window).min >= 0;
  if (move <= 0 || increment % divisor != 0 ||
      (!isNatural && (!isUnsigned || window.picks(dim) ||
                      getFacts(window.getExtent()[dim]).max > move)))
    return failure();

  ImplicitLocOpBuilder b(window.getLoc(), loop);
  Int first(b, recomputeFirst(b, dividend, loop));
  Int start = first.apply<arith::FloorDivSIOp>(divisor);
  if (isNatural) {
    start = first.max(0) / divisor;
  } else if (!getFacts(first).isMultipleOf(increment)) {
    // The matrix has to begin with the first window that is not before it.
    Int skipped = (first < 0).select(
        start - start.apply<arith::FloorDivSIOp>(move) * move, 0);
    start = start - skipped;
    b.setInsertionPoint(window);
    window.getOffsetMutable().set(Int(b, window.getStrides()[dim]) * skipped +
                                  window.getOffset());
    (dim ? window.getColsMutable() : window.getRowsMutable())
        .set(Int(b, window.getShape()[dim]) - skipped);
  }
  Value moved = createTripNumber(b, loop) * move + start;
  window.getOriginMutable()[dim].set(moved);
  return success();
}

/// Returns whether anything changed.
static bool anchorWindows(scf::ForOp loop) {
  if (!isNormalized(loop) || !contains<MmaOp>(loop))
    return false;
  bool hasChanged = false;
  for (WindowOp window : loop.getOps<WindowOp>()) {
    for (unsigned dim : {0, 1})
      hasChanged |= succeeded(straightenOrigin(window, dim, loop));
    Value offset = window.getOffset();
    std::optional<LinearForm> advance = findAdvance(offset, loop);
    if (!advance || advance->getConstant() == 0 || window.getIndices() ||
        !isComputableFrom(offset, loop, loop.getInductionVar()))
      continue;
    hasChanged |= succeeded(anchor(window, 1, *advance, loop)) ||
                  succeeded(anchor(window, 0, *advance, loop));
  }
  return hasChanged;
}

namespace {
struct AnchorWindowsPass final
    : ptogpu::impl::AnchorWindowsBase<AnchorWindowsPass> {
  void runOnOperation() override {
    auto run = [](Kernel &kernel) {
      return llvm::count_if(kernel.collect<scf::ForOp>(), anchorWindows) != 0;
    };
    if (failed(rewriteAndSimplify(getOperation(), run)))
      signalPassFailure();
  }
};
} // namespace
