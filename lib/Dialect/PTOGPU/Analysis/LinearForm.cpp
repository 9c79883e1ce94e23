//===- LinearForm.cpp - An integer as a sum of multiples of others --------===//

#include "LinearForm.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace mlir::ptogpu;

SmallVector<std::pair<Value, int64_t>, 2> ptogpu::getSummands(Operation *op) {
  using namespace arith;
  if (!isa<AddIOp, SubIOp, MulIOp, ShLIOp, IndexCastOp, ExtSIOp, TruncIOp,
           IndexCastUIOp, ExtUIOp>(op) ||
      !isTrackedInteger(op->getOperand(0).getType()) ||
      !isTrackedInteger(op->getResult(0).getType()))
    return {};
  Value lhs = op->getOperand(0);
  if (op->getNumOperands() == 1) {
    bool fillsWithZeros = isa<IndexCastUIOp, ExtUIOp>(op) &&
                          getIntegerWidth(lhs.getType()) <
                              getIntegerWidth(op->getResult(0).getType());
    if (fillsWithZeros && getFacts(lhs).min < 0)
      return {};
    return {{lhs, 1}};
  }
  Value rhs = op->getOperand(1);
  if (isa<AddIOp, SubIOp>(op))
    return {{lhs, 1}, {rhs, isa<AddIOp>(op) ? 1 : -1}};
  if (isa<MulIOp>(op) && getConstantIntValue(lhs))
    std::swap(lhs, rhs);
  std::optional<int64_t> factor = getConstantIntValue(rhs);
  if (factor && isa<ShLIOp>(op))
    factor = 0 <= *factor && *factor < 31 ? std::optional(1 << *factor)
                                          : std::nullopt;
  if (!factor || !LinearForm::isSmall(*factor))
    return {};
  return {{lhs, *factor}};
}

static void addTerms(Value value, int64_t factor, LinearForm &form,
                     unsigned &budget) {
  if (isTrackedInteger(value.getType())) {
    std::optional<int64_t> constant = getConstantIntValue(value);
    if (constant && LinearForm::isSmall(*constant)) {
      form.add({.constant = *constant}, factor);
      return;
    }
  }
  if (Operation *op = value.getDefiningOp(); op && budget > 0) {
    --budget;
    SmallVector<std::pair<Value, int64_t>, 2> summands = getSummands(op);
    if (!summands.empty() && LinearForm::isSmall(summands[0].second * factor) &&
        (getIntegerWidth(value.getType()) == 64 || !mayWrap(op))) {
      for (auto [operand, coefficient] : summands)
        addTerms(operand, coefficient * factor, form, budget);
      return;
    }
  }
  if ((form.terms[value] += factor) == 0)
    form.terms.erase(value);
}

LinearForm LinearForm::of(Value value) {
  LinearForm form;
  // The ops that it looks through.
  unsigned budget = 256;
  addTerms(value, 1, form, budget);
  return form;
}

LinearForm &LinearForm::add(const LinearForm &other, int64_t factor) {
  auto accumulate = [&](int64_t &sum, uint64_t n) {
    return sum = static_cast<int64_t>(sum + n * factor);
  };
  accumulate(constant, other.constant);
  for (auto [value, coefficient] : other.terms)
    if (accumulate(terms[value], coefficient) == 0)
      terms.erase(value);
  return *this;
}

std::optional<Quotient> Quotient::match(Value value) {
  using namespace arith;
  Operation *op = value.getDefiningOp();
  if (!isa_and_present<DivUIOp, DivSIOp, FloorDivSIOp, CeilDivUIOp, CeilDivSIOp,
                       ShRUIOp, ShRSIOp>(op) ||
      !isTrackedInteger(value.getType()))
    return std::nullopt;
  int64_t divisor = getConstantIntValue(op->getOperand(1)).value_or(-1);
  if (isa<ShRUIOp, ShRSIOp>(op))
    divisor = 0 <= divisor && divisor < 62 ? int64_t{1} << divisor : -1;
  if (divisor <= 0)
    return std::nullopt;
  return Quotient{op->getOperand(0), divisor,
                  isa<CeilDivUIOp, CeilDivSIOp>(op) ? Up
                  : isa<DivSIOp>(op)                ? TowardZero
                                                    : Down,
                  isa<DivUIOp, CeilDivUIOp, ShRUIOp>(op)};
}

std::optional<int64_t> ptogpu::getDifference(Value lhs, Value rhs) {
  return LinearForm::of(lhs).add(LinearForm::of(rhs), -1).getConstant();
}

bool ptogpu::haveSameForm(Operation *a, Operation *b) {
  return a && b && a->getName() == b->getName() && a->getNumRegions() == 0 &&
         a->getNumResults() <= 1 &&
         a->getResultTypes() == b->getResultTypes() &&
         a->getNumOperands() == b->getNumOperands() &&
         a->getAttrDictionary() == b->getAttrDictionary();
}

bool ptogpu::areEquivalent(Value first, Value second, unsigned &budget) {
  if (first.getType() != second.getType() || budget == 0)
    return false;
  if (getDifference(first, second) == 0)
    return true;
  --budget;
  Operation *ours = first.getDefiningOp(), *theirs = second.getDefiningOp();
  return haveSameForm(ours, theirs) && isMemoryEffectFree(ours) &&
         llvm::equal(
             ours->getOperands(), theirs->getOperands(),
             [&](Value x, Value y) { return areEquivalent(x, y, budget); });
}
