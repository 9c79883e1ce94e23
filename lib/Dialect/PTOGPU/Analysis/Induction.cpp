//===- Induction.cpp - How integers change from trip to trip --------------===//

#include "Induction.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace mlir::ptogpu;

static constexpr unsigned kBudget = 256;

static bool isSmall(int64_t n) { return -INT32_MAX <= n && n <= INT32_MAX; }

static unsigned getWidth(Type type) {
  return type.isInteger() ? std::min(type.getIntOrFloatBitWidth(), 64U) : 64;
}

static bool isIndexCast(Operation *op) {
  auto isWide = [](Value value) { return getWidth(value.getType()) >= 32; };
  return isa<arith::IndexCastOp, arith::ExtSIOp, arith::TruncIOp>(op) &&
         isWide(op->getResult(0));
}

static void addTerms(Value value, int64_t factor, LinearForm &form,
                     unsigned &budget) {
  std::optional<int64_t> constant = getConstantIntValue(value);
  if (constant && isSmall(*constant) && isSmall(form.constant)) {
    form.constant += factor * *constant;
    return;
  }
  Operation *op = value.getDefiningOp();
  if (op && budget > 0 && getWidth(value.getType()) >= 32) {
    --budget;
    if (isIndexCast(op))
      return addTerms(op->getOperand(0), factor, form, budget);
    if (isa<arith::AddIOp, arith::SubIOp>(op)) {
      addTerms(op->getOperand(0), factor, form, budget);
      return addTerms(op->getOperand(1),
                      isa<arith::SubIOp>(op) ? -factor : factor, form, budget);
    }
    if (isa<arith::MulIOp>(op))
      for (unsigned i : {0, 1})
        if (auto scale = getConstantIntValue(op->getOperand(i));
            scale && isSmall(*scale) && isSmall(*scale * factor))
          return addTerms(op->getOperand(1 - i), *scale * factor, form, budget);
  }
  if ((form.terms[value] += factor) == 0)
    form.terms.erase(value);
}

LinearForm LinearForm::of(Value value) {
  LinearForm form;
  unsigned budget = kBudget;
  addTerms(value, 1, form, budget);
  return form;
}

LinearForm &LinearForm::add(const LinearForm &other, int64_t factor) {
  constant += other.constant * factor;
  for (auto [value, coefficient] : other.terms)
    if ((terms[value] += coefficient * factor) == 0)
      terms.erase(value);
  return *this;
}

std::optional<int64_t> ptogpu::getDifference(Value lhs, Value rhs) {
  LinearForm form = LinearForm::of(lhs).add(LinearForm::of(rhs), -1);
  return form.terms.empty() ? std::optional(form.constant) : std::nullopt;
}

static std::optional<int64_t> getTermIncrement(Value value, scf::ForOp loop,
                                               unsigned &budget);

static std::optional<int64_t> sumIncrements(Value value, scf::ForOp loop,
                                            unsigned &budget) {
  int64_t sum = 0;
  for (auto [term, coefficient] : LinearForm::of(value).terms) {
    std::optional<int64_t> increment = getTermIncrement(term, loop, budget);
    if (!increment || !isSmall(*increment) || !isSmall(coefficient) ||
        !isSmall(sum += *increment * coefficient))
      return std::nullopt;
  }
  return sum;
}

static std::optional<int64_t> getTermIncrement(Value value, scf::ForOp loop,
                                               unsigned &budget) {
  if (loop.isDefinedOutsideOfLoop(value))
    return 0;
  if (value == loop.getInductionVar())
    return getConstantIntValue(loop.getStep());
  Operation *op = value.getDefiningOp();
  if (!op) {
    OpOperand *next = loop.getTiedLoopYieldedValue(cast<BlockArgument>(value));
    if (!next || getWidth(value.getType()) < 32)
      return std::nullopt;
    return getDifference(next->get(), value);
  }
  if (budget == 0 || op->getNumRegions() != 0 || !isMemoryEffectFree(op))
    return std::nullopt;
  --budget;

  SmallVector<int64_t, 2> increments;
  for (Value operand : op->getOperands()) {
    std::optional<int64_t> increment = sumIncrements(operand, loop, budget);
    if (!increment)
      return std::nullopt;
    increments.push_back(*increment);
  }
  if (llvm::all_of(increments, [](int64_t n) { return n == 0; }))
    return 0;
  if (!isa<arith::DivUIOp, arith::DivSIOp, arith::FloorDivSIOp,
           arith::IndexCastUIOp, arith::ExtUIOp>(op) ||
      getFacts(op->getOperand(0)).min < 0)
    return std::nullopt;
  std::optional<int64_t> divisor =
      increments.size() == 1 ? 1 : getConstantIntValue(op->getOperand(1));
  if (!divisor || *divisor <= 0 || increments[0] % *divisor != 0)
    return std::nullopt;
  return increments[0] / *divisor;
}

std::optional<int64_t> ptogpu::getIncrement(Value value, scf::ForOp loop) {
  unsigned budget = kBudget;
  return sumIncrements(value, loop, budget);
}

static bool isInside(Value value, Operation *loop) {
  return loop->isAncestor(value.getParentBlock()->getParentOp());
}

bool ptogpu::isComputableFrom(Value value, Operation *loop, ValueRange roots) {
  // The limit bounds the recursion of `recompute`.
  constexpr size_t kMaxValues = 1024;
  llvm::SmallSetVector<Value, 16> seen;
  seen.insert(value);
  for (unsigned i = 0; i < seen.size(); ++i) {
    if (!isInside(seen[i], loop) || llvm::is_contained(roots, seen[i]))
      continue;
    Operation *op = seen[i].getDefiningOp();
    if (!op || op->getNumRegions() != 0 || !isPure(op) ||
        seen.size() > kMaxValues)
      return false;
    seen.insert_range(op->getOperands());
  }
  return true;
}
