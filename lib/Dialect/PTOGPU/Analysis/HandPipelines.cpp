//===- HandPipelines.cpp - Match the slots and guards that authors write --===//

#include "HandPipelines.h"

#include "LinearForm.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace mlir::ptogpu;

std::optional<Remainder> ptogpu::matchRemainder(Value value, unsigned depth) {
  constexpr unsigned kMaxDepth = 4;
  constexpr int64_t kMaxSlots = 64;
  Operation *op = value.getDefiningOp();
  if (!isa_and_present<arith::RemUIOp, arith::AndIOp, arith::XOrIOp>(op) ||
      !isTrackedInteger(value.getType()) || depth == kMaxDepth)
    return std::nullopt;
  Value dividend = op->getOperand(0);
  int64_t count = getConstantIntValue(op->getOperand(1)).value_or(0);
  if (isa<arith::XOrIOp>(op)) {
    std::optional<Remainder> inner = matchRemainder(dividend, depth + 1);
    if (!inner || inner->count != 2 || count != 1)
      return std::nullopt;
    return Remainder{inner->position, 1 - inner->phase, 2};
  }
  if (count <= 0 || count > kMaxSlots)
    return std::nullopt;
  count += isa<arith::AndIOp>(op);
  // A negative number wraps around as it should for a power of two only.
  if (!llvm::isPowerOf2_64(count) &&
      (isa<arith::AndIOp>(op) || getFacts(dividend).min < 0))
    return std::nullopt;

  // As in `(slot + 1) % 2`.
  LinearForm form = LinearForm::of(dividend);
  if (form.terms.size() == 1 &&
      llvm::mod(form.terms.front().second, count) == 1)
    if (auto inner = matchRemainder(form.terms.front().first, depth + 1);
        inner && inner->count == count)
      return Remainder{inner->position,
                       (inner->phase + llvm::mod(form.constant, count)) % count,
                       count};
  return Remainder{dividend, 0, count};
}

std::optional<Slot> ptogpu::matchSlot(ViewOp view) {
  LinearForm offset = LinearForm::of(view.getOffset());
  if (offset.terms.size() != 1 || !LinearForm::isSmall(offset.constant))
    return std::nullopt;
  auto [term, bytes] = offset.terms.front();
  std::optional<Remainder> slot = matchRemainder(term);
  // As in `1 - slot`.
  if (slot && slot->count == 2 && bytes < 0) {
    offset.constant += std::exchange(bytes, -bytes);
    slot->phase = 1 - slot->phase;
  }
  if (!slot || bytes < view.getType().getSizeInBytes() || offset.constant < 0 ||
      !LinearForm::isSmall(bytes))
    return std::nullopt;
  return Slot{*slot, bytes, offset.constant};
}

std::optional<int64_t> ptogpu::matchGuardDistance(Value condition,
                                                  scf::ForOp loop) {
  using P = arith::CmpIPredicate;
  auto cmp = condition.getDefiningOp<arith::CmpIOp>();
  if (!cmp || !isTrackedInteger(cmp.getLhs().getType()) ||
      !llvm::is_contained({P::slt, P::sle, P::sgt, P::sge}, cmp.getPredicate()))
    return std::nullopt;
  bool isMirrored = cmp.getPredicate() >= P::sgt;
  Value lesser = cmp->getOperand(isMirrored);
  Value greater = cmp->getOperand(!isMirrored);
  LinearForm excess = LinearForm::of(lesser);
  excess.add(LinearForm::of(greater), -1)
      .add(LinearForm::of(loop.getInductionVar()), -1)
      .add(LinearForm::of(loop.getUpperBound()), 1);
  bool mayBeEqual = llvm::is_contained({P::sle, P::sge}, cmp.getPredicate());
  int64_t distance = excess.getConstant().value_or(0);
  if (!LinearForm::isSmall(distance))
    return std::nullopt;
  distance -= mayBeEqual;
  // The forms are equal only modulo 2^64.
  bool isExact = getFacts(lesser).isModerate() &&
                 getFacts(loop.getInductionVar()).isModerate() &&
                 (getDifference(greater, loop.getUpperBound()) == 0 ||
                  (getFacts(greater).isModerate() &&
                   getFacts(loop.getUpperBound()).isModerate()));
  return isExact && distance > 0 ? std::optional(distance) : std::nullopt;
}

std::optional<int64_t> ptogpu::matchTripGuard(Value condition,
                                              scf::ForOp loop) {
  int64_t step = getConstantIntValue(loop.getStep()).value_or(0);
  std::optional<int64_t> distance = matchGuardDistance(condition, loop);
  if (step <= 0 || !distance || *distance % step != 0 ||
      *distance / step > PTOGPUDialect::kMaxStages)
    return std::nullopt;
  return *distance / step;
}
