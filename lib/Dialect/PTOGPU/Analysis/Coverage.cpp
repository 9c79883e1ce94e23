//===- Coverage.cpp - Counts that only stop where a matrix does -----------===//

#include "Coverage.h"

#include "Buffers.h"
#include "LinearForm.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace mlir::ptogpu;

/// Larger ones could overflow the coefficients.
static constexpr int64_t kMaxFactor = 1024;

/// The least that `form` can be, if it is a constant but for the remainders of
/// divisions. A matrix whose `size` is negative has no elements to lose.
static std::optional<int64_t> getLeast(const LinearForm &form, Value size) {
  LinearForm least = {.constant = form.constant};
  for (auto [term, coefficient] : form.terms) {
    if (!LinearForm::isSmall(coefficient))
      return std::nullopt;
    std::optional<Quotient> quotient = Quotient::match(term);
    if (!quotient || quotient->divisor > kMaxFactor ||
        coefficient % quotient->divisor != 0 ||
        (term != size && getFacts(quotient->dividend).min < 0)) {
      least.add(LinearForm::of(term), coefficient);
      continue;
    }
    int64_t times = coefficient / quotient->divisor;
    least.add(LinearForm::of(quotient->dividend), times);
    if ((quotient->rounding == Quotient::Up) == (times < 0) &&
        !getFacts(quotient->dividend).isMultipleOf(quotient->divisor))
      least.constant -= std::abs(times) * (quotient->divisor - 1);
  }
  return least.getConstant();
}

/// Whether `factor * count` is at least the lesser of `most` and `room`.
static bool reaches(Value count, int64_t factor, int64_t most,
                    const LinearForm &room, Value size, unsigned depth = 0) {
  constexpr unsigned kMaxDepth = 6;
  if (getFacts(count).min >= llvm::divideCeilSigned(most, factor))
    return true;
  LinearForm form = LinearForm::of(count), excess;
  if (getLeast(excess.add(form, factor).add(room, -1), size).value_or(-1) >= 0)
    return true;
  if (depth == kMaxDepth || form.constant != 0 || form.terms.size() != 1)
    return false;
  auto [term, coefficient] = form.terms.front();
  Operation *op = term.getDefiningOp();
  if (!op || coefficient <= 0 || coefficient > kMaxFactor / factor)
    return false;
  factor *= coefficient;
  auto holdsFor = [&](Value operand) {
    return reaches(operand, factor, most, room, size, depth + 1);
  };
  if (isa<arith::MinSIOp>(op))
    return llvm::all_of(op->getOperands(), holdsFor);
  if (isa<arith::MaxSIOp>(op))
    return llvm::any_of(op->getOperands(), holdsFor);
  return false;
}

bool ptogpu::coversMatrix(Value count, const Stretch &stretch, int64_t length,
                          int64_t per) {
  auto [window, dim, first] = stretch;
  if (window.picks(dim) || window.getEach() || per > kMaxFactor)
    return false;
  // The last position needs just one of its `per`.
  LinearForm room = {.constant = 1 - per - first * per};
  LinearForm size = LinearForm::of(window.getShape()[dim]);
  room.add(size, per).add(LinearForm::of(window.getOrigin()[dim]), -per);
  bool isPlain = size.constant == 0 && size.terms.size() == 1 &&
                 size.terms.front().second > 0;
  return reaches(count, /*factor=*/1, (length - 1) * per + 1, room,
                 isPlain ? size.terms.front().first : nullptr);
}

std::pair<Operation *, WindowOp> ptogpu::findFill(ReadOp read) {
  AllocOp alloc = read.getViewOp().getAlloc();
  auto fills = llvm::filter_to_vector(getAccesses(alloc), std::not_fn(isRead));
  if (fills.size() != 1 || alloc->getBlock() != read->getBlock())
    return {};
  Operation *fill = fills.front(), *source = fill;
  if (auto write = dyn_cast<WriteOp>(fill))
    source = write.getValue().getDefiningOp<LoadOp>();
  if (!source || fill->getBlock() != read->getBlock() ||
      !fill->isBeforeInBlock(read) || !writesWholeView(fill) ||
      !getSlotType(alloc) ||
      int64_t(alloc.getBytes()) != read.getView().getType().getSizeInBytes())
    return {};
  return {fill, getAccessedWindow(source)};
}

CopyOp ptogpu::findOwnCopy(ReadOp read) {
  auto copy = dyn_cast_if_present<CopyOp>(findFill(read).first);
  FoldAttr fold = read.getViewOp().getFoldAttr();
  if (!copy || getAccesses(read.getViewOp().getAlloc()).size() != 2 ||
      !startsAtCorner(read))
    return nullptr;
  Coord whole =
      fold ? fold.getValue().getShape() : copy.getView().getType().getShape();
  return getShape(read) == whole ? copy : nullptr;
}

SmallVector<ProductOperand, 2> ProductOperand::get(MmaOp product,
                                                   unsigned side) {
  SmallVector<ProductOperand, 2> operands = {
      {product.getFactor(side), 1 - side, product.getPacking(side)}};
  if (product.isScaled())
    operands.push_back({product.getScale(side), 1 - side, MmaOp::kScaleBlock});
  return operands;
}

ProductOperand ProductOperand::skipTransposes() const {
  ProductOperand source = *this;
  while (auto transpose = source.tile.getDefiningOp<TransposeOp>())
    source = {transpose.getSource(), 1 - source.dim, per};
  return source;
}

ProductOperand ProductOperand::skipCasts() const {
  ProductOperand source = skipTransposes();
  while (isCast(source.tile.getDefiningOp())) {
    source.tile = source.tile.getDefiningOp()->getOperand(0);
    source = source.skipTransposes();
  }
  return source;
}

std::optional<FactorSource> FactorSource::find(ProductOperand operand,
                                               MmaOp product) {
  auto [tile, dim, per] = operand.skipTransposes();
  auto read = tile.getDefiningOp<ReadOp>();
  if (!read || read->getBlock() != product->getBlock() || read.getOverhang())
    return std::nullopt;
  auto [fill, window] = findFill(read);
  int64_t first = getConstantIntValue(read.getOrigin()[dim]).value_or(-1);
  if (!window || window.picks(dim) || window.getEach() || first < 0)
    return std::nullopt;
  return FactorSource{
      {window, dim, first}, read, fill, getShape(read)[dim], per};
}
