//===- CutMatrices.cpp - End a loop's matrices where its valid shapes do --===//
//
// Authors shorten a loop's last tile, as `min(end - k, step)`. A matrix that
// ends there gives the same tiles from windows that are all of one size, which
// is what the later passes need.
//
//===----------------------------------------------------------------------===//

#include "Dialect/PTOGPU/Transforms/Transforms.h"

#include "Dialect/PTOGPU/Analysis/Coverage.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"

namespace mlir::ptogpu {
#define GEN_PASS_DEF_CUTMATRICES
#include "pto/Dialect/PTOGPU/Transforms/Passes.h.inc"
} // namespace mlir::ptogpu

using namespace mlir;
using namespace mlir::ptogpu;

/// Of the expressions that are looked into.
static constexpr unsigned kMaxDepth = 10;

namespace {
/// A number that each trip takes `move` off. All that counts is where it is
/// between `least` and `most`.
struct Countdown {
  int64_t move, least, most;
};

class MatrixCutter {
public:
  explicit MatrixCutter(scf::ForOp loop) : loop(loop), b(loop.getLoc(), loop) {}

  /// Returns whether anything changed.
  bool run();

private:
  bool isNatural(Value value, Operation *user, unsigned depth = 0);
  Int findStart(Value count, Countdown wanted, unsigned depth = 0);
  Int findStart(Quotient quotient, Operation *op, Countdown wanted,
                unsigned depth);
  std::optional<int64_t> findMove(WindowOp window, unsigned dim);
  void cut(WindowOp window, unsigned dim, Int length);
  bool cutAtExtent(WindowOp window, unsigned dim);
  bool cutAtDepth(MmaOp product, unsigned side);

  scf::ForOp loop;
  /// Stands before the loop.
  ImplicitLocOpBuilder b;
};
} // namespace

/// What is left of the loop's bound is taken not to wrap around.
bool MatrixCutter::isNatural(Value value, Operation *user, unsigned depth) {
  if (auto min = value.getDefiningOp<arith::MinSIOp>();
      min && depth < kMaxDepth)
    return isNatural(min.getLhs(), user, depth + 1) &&
           isNatural(min.getRhs(), user, depth + 1);
  if (auto sum = value.getDefiningOp<arith::AddIOp>();
      sum && depth < kMaxDepth &&
      getFacts(sum.getRhs()).isWithin(0, INT32_MAX) &&
      isNatural(sum.getLhs(), user, depth + 1))
    return true;
  LinearForm beyond = LinearForm::of(value)
                          .add(LinearForm::of(loop.getUpperBound()), -1)
                          .add(LinearForm::of(loop.getInductionVar()), 1);
  return beyond.getConstant().value_or(-1) >= 0 ||
         getFactsAt(value, user).min >= 0;
}

Int MatrixCutter::findStart(Quotient quotient, Operation *op, Countdown wanted,
                            unsigned depth) {
  auto [dividend, divisor, rounding, isUnsigned] = quotient;
  if (wanted.least < 0 || !LinearForm::isSmall(divisor) ||
      (isUnsigned && !isNatural(dividend, op)))
    return {};
  int64_t added = rounding == Quotient::Up ? divisor - 1 : 0;
  Int start = findStart(dividend,
                        {wanted.move * divisor,
                         wanted.least * divisor + (divisor - 1) - added,
                         wanted.most * divisor - added},
                        depth + 1);
  return start.get() ? (start.max(0) + added) / divisor : start;
}

/// Where the countdown starts that is as good as `count`, if there is one.
Int MatrixCutter::findStart(Value count, Countdown wanted, unsigned depth) {
  auto [move, least, most] = wanted;
  if (depth >= kMaxDepth || !count.getType().isIndex() ||
      !llvm::all_of(std::array{move, least, most}, LinearForm::isSmall))
    return {};
  if (getIncrement(count, loop) == -move &&
      isComputableFrom(count, loop, loop.getInductionVar()))
    return {b, recomputeFirst(b, count, loop)};
  Operation *op = count.getDefiningOp();
  if (std::optional<Quotient> quotient = Quotient::match(count))
    return findStart(*quotient, op, wanted, depth);
  if (isa_and_present<arith::MinSIOp, arith::MaxSIOp>(op)) {
    bool isMinimum = isa<arith::MinSIOp>(op);
    for (unsigned i : {0, 1})
      if (Facts limit = getFacts(op->getOperand(i));
          isMinimum ? limit.min >= most : limit.max <= least)
        return findStart(op->getOperand(1 - i), wanted, depth + 1);
    Int lhs = findStart(op->getOperand(0), wanted, depth + 1);
    Int rhs = lhs.get() ? findStart(op->getOperand(1), wanted, depth + 1) : lhs;
    return !rhs.get() ? rhs : isMinimum ? lhs.min(rhs) : lhs.max(rhs);
  }
  LinearForm form = LinearForm::of(count);
  if (form.terms.size() != 1 || !LinearForm::isSmall(form.constant))
    return {};
  auto [term, factor] = form.terms.front();
  if (term == count || factor <= 0 || move % factor != 0)
    return {};
  Int start = findStart(term,
                        {move / factor,
                         llvm::divideFloorSigned(least - form.constant, factor),
                         llvm::divideCeilSigned(most - form.constant, factor)},
                        depth + 1);
  return start.get() ? start * factor + form.constant : start;
}

/// How far each trip takes `window` on through one matrix.
std::optional<int64_t> MatrixCutter::findMove(WindowOp window, unsigned dim) {
  Value origin = window.getOrigin()[dim];
  int64_t move = getIncrement(origin, loop).value_or(0);
  if (move <= 0 || window.picks(dim) || window.getEach() ||
      !isComputableFrom(origin, loop, loop.getInductionVar()) ||
      !loop.isDefinedOutsideOfLoop(window.getShape()[dim]))
    return std::nullopt;
  return move;
}

/// Ends the matrix so far beyond the start of the first trip's window.
void MatrixCutter::cut(WindowOp window, unsigned dim, Int length) {
  Int end = length + recomputeFirst(b, window.getOrigin()[dim], loop);
  (dim ? window.getColsMutable() : window.getRowsMutable())
      .set(end.min(window.getShape()[dim]));
}

bool MatrixCutter::cutAtExtent(WindowOp window, unsigned dim) {
  Value extent = window.getExtent()[dim];
  std::optional<int64_t> move = findMove(window, dim);
  int64_t most = getFacts(extent).max;
  if (!move || most <= 0 || loop.isDefinedOutsideOfLoop(extent))
    return false;
  Int length = findStart(extent, {*move, /*least=*/0, most});
  if (!length.get())
    return false;
  cut(window, dim, length);
  window.getExtentMutable()[dim].set(Int::index(b, most));
  return true;
}

/// Whether all that uses `operand` takes it as such, to this `depth`.
static bool isOnlyTakenTo(ProductOperand operand, Value depth) {
  return llvm::all_of(operand.tile.getUsers(), [&](Operation *user) {
    if (auto transpose = dyn_cast<TransposeOp>(user))
      return isOnlyTakenTo({transpose, 1 - operand.dim, operand.per}, depth);
    if (isCast(user))
      return isOnlyTakenTo({user->getResult(0), operand.dim, operand.per},
                           depth);
    auto product = dyn_cast<MmaOp>(user);
    if (!product || product.getDepth() != depth ||
        product.getAcc() == operand.tile)
      return false;
    return llvm::all_of(
        llvm::concat<const ProductOperand>(ProductOperand::get(product, 0),
                                           ProductOperand::get(product, 1)),
        [&](ProductOperand other) {
          return other.tile != operand.tile ||
                 (other.dim == operand.dim && other.per == operand.per);
        });
  });
}

/// Returns whether that side of `product` now has zeros beyond its depth.
bool MatrixCutter::cutAtDepth(MmaOp product, unsigned side) {
  if (isUnmasked(product, side))
    return false;
  SmallVector<std::pair<FactorSource, Int>, 2> cuts;
  for (ProductOperand operand : ProductOperand::get(product, side)) {
    operand = operand.skipCasts();
    std::optional<FactorSource> source = FactorSource::find(operand, product);
    if (!source || source->getFold() || !findOwnCopy(source->read) ||
        !isOnlyTakenTo(operand, product.getDepth()))
      return false;
    std::optional<int64_t> move = findMove(source->window, source->dim);
    Int length = move ? findStart({product.getDepth(), source->per,
                                   Quotient::Up, /*isUnsigned=*/false},
                                  product, {*move, /*least=*/0, source->length},
                                  /*depth=*/0)
                      : Int();
    if (!length.get())
      return false;
    cuts.emplace_back(*source, length);
  }
  for (auto [source, length] : cuts) {
    auto own = cast<WindowOp>(OpBuilder(source.fill).clone(*source.window));
    source.fill->replaceUsesOfWith(source.window, own);
    cut(own, source.dim, length);
  }
  return true;
}

bool MatrixCutter::run() {
  if (!isNormalized(loop) || loop.getOps<MmaOp>().empty())
    return false;
  bool hasChanged = false;
  for (WindowOp window : loop.getOps<WindowOp>())
    for (unsigned dim : {0, 1})
      hasChanged |= cutAtExtent(window, dim);
  // Products that share a factor are compared by their depths as written.
  SmallVector<std::pair<MmaOp, unsigned>> sides;
  for (MmaOp product : loop.getOps<MmaOp>())
    for (unsigned side : {0, 1})
      if (cutAtDepth(product, side))
        sides.emplace_back(product, side);
  IRRewriter rewriter(loop);
  for (auto [product, side] : sides)
    unmaskSide(rewriter, product, side);
  return hasChanged || !sides.empty();
}

namespace {
struct CutMatricesPass final : ptogpu::impl::CutMatricesBase<CutMatricesPass> {
  void runOnOperation() override {
    auto run = [](Kernel &kernel) {
      auto cut = [](scf::ForOp loop) { return MatrixCutter(loop).run(); };
      return llvm::count_if(kernel.collect<scf::ForOp>(), cut) != 0;
    };
    if (failed(rewriteAndSimplify(getOperation(), run)))
      signalPassFailure();
  }
};
} // namespace
