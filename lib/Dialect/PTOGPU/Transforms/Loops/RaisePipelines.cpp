//===- RaisePipelines.cpp - Name the slots and guards that authors wrote --===//

#include "Dialect/PTOGPU/Transforms/Transforms.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace mlir::ptogpu;

namespace {
/// `(position + phase) % count`.
struct Remainder {
  Value position;
  int64_t phase, count;
};
} // namespace

static std::optional<Remainder> matchRemainder(Value value,
                                               unsigned depth = 0) {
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

static void raiseSlot(ViewOp view) {
  LinearForm offset = LinearForm::of(view.getOffset());
  if (offset.terms.size() != 1 || !LinearForm::isSmall(offset.constant))
    return;
  auto [term, bytes] = offset.terms.front();
  std::optional<Remainder> slot = matchRemainder(term);
  // As in `1 - slot`.
  if (slot && slot->count == 2 && bytes < 0) {
    offset.constant += std::exchange(bytes, -bytes);
    slot->phase = 1 - slot->phase;
  }
  if (!slot || bytes < view.getType().getSizeInBytes() || offset.constant < 0 ||
      !LinearForm::isSmall(bytes))
    return;
  ImplicitLocOpBuilder b(view.getLoc(), view);
  view.getOffsetMutable().set(
      SlotOp::create(b, Int(b, slot->position).toIndex() + slot->phase,
                     slot->count, bytes, offset.constant));
}

/// Recognizes `counter + n * step < upper`, however its terms are arranged.
static void raiseGuard(scf::IfOp branch, scf::ForOp loop) {
  using P = arith::CmpIPredicate;
  auto cmp = branch.getCondition().getDefiningOp<arith::CmpIOp>();
  int64_t step = getConstantIntValue(loop.getStep()).value_or(0);
  if (!cmp || !isTrackedInteger(cmp.getLhs().getType()) || step <= 0 ||
      !llvm::is_contained({P::slt, P::sle, P::sgt, P::sge}, cmp.getPredicate()))
    return;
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
    return;
  distance -= mayBeEqual;
  // The forms are equal only modulo 2^64.
  bool isExact = getFacts(lesser).isModerate() &&
                 getFacts(loop.getInductionVar()).isModerate() &&
                 (getDifference(greater, loop.getUpperBound()) == 0 ||
                  (getFacts(greater).isModerate() &&
                   getFacts(loop.getUpperBound()).isModerate()));
  if (!isExact || distance <= 0 || distance % step != 0 ||
      distance / step > PTOGPUDialect::kMaxStages)
    return;
  ImplicitLocOpBuilder b(cmp.getLoc(), branch);
  branch.getConditionMutable().set(
      createHasTrip(b, loop, loop.getInductionVar(), distance / step));
}

static LogicalResult raisePipelines(Kernel &kernel) {
  for (ViewOp view : kernel.collect<ViewOp>())
    if (view->getParentOfType<LoopLikeOpInterface>())
      raiseSlot(view);
  for (scf::IfOp branch : kernel.collect<scf::IfOp>())
    if (auto loop = branch->getParentOfType<scf::ForOp>();
        loop && isNormalized(loop) && contains<CopyOp>(branch))
      raiseGuard(branch, loop);
  return success();
}

namespace mlir::ptogpu {
#define GEN_PASS_DEF_RAISEPIPELINES
#include "pto/Dialect/PTOGPU/Transforms/Passes.h.inc"
} // namespace mlir::ptogpu

namespace {
struct RaisePipelinesPass final
    : ptogpu::impl::RaisePipelinesBase<RaisePipelinesPass> {
  void runOnOperation() override {
    if (failed(forEachKernel(getOperation(), Needs::Structure, raisePipelines)))
      signalPassFailure();
  }
};
} // namespace
