//===- ScheduleMfma.cpp - Spread other instructions between MFMAs ---------===//
//
// Lowering leaves all loads, then all reads, then all MFMAs. That would fill
// the memory queues while the matrix pipe idles, and hold every factor in
// registers at once.
//
//===----------------------------------------------------------------------===//

#include "RunScheduler.h"

#include "pto/Conversion/Passes.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Iterators.h"

namespace mlir::pto {
#define GEN_PASS_DEF_SCHEDULEMFMA
#include "pto/Conversion/Passes.h.inc"
} // namespace mlir::pto

using namespace mlir;
using namespace mlir::ptogpu;

/// `load` and the ops that repack its result, if that then only leaves the
/// block. Otherwise nothing.
static SmallVector<Operation *> findPassingOn(Operation *load) {
  llvm::SetVector<Operation *> ops;
  ops.insert(load);
  for (size_t i = 0; i < ops.size(); ++i) {
    for (Operation *user : ops[i]->getUsers()) {
      if (user == &load->getBlock()->back() || isRefill(load))
        continue;
      if (!isa<LLVM::BitcastOp, LLVM::ExtractElementOp, LLVM::InsertElementOp,
               LLVM::ShuffleVectorOp, LLVM::InlineAsmOp,
               ROCDL::ReadfirstlaneOp>(user))
        return {};
      ops.insert(user);
    }
  }
  return ops.takeVector();
}

namespace {
/// Cuts a block into runs, and has each scheduled.
class BlockScheduler {
public:
  explicit BlockScheduler(const CostModel &model)
      : model(model), kernel(model.kernel) {}

  void schedule(Block &block) {
    for (Operation *op : llvm::to_vector(llvm::make_pointer_range(block))) {
      if (admits(op))
        run.ops.push_back(op);
      else
        endRun(op);
    }
  }

private:
  bool startsRelease(Operation *op) const;
  bool admits(Operation *op);
  SmallVector<Operation *> passOn(Operation *branch, size_t products);
  void endRun(Operation *end);

  const CostModel &model;
  const Kernel &kernel;
  Run run;
  /// Loads into registers for a later trip, and what repacks them.
  DenseSet<Operation *> ahead;
  bool hasLoads = false, hasStores = false, isInRelease = false;
};
} // namespace

/// Whether `op` starts a barrier that only frees slots, within a run that began
/// at another. Reads that have to wait in registers for their MFMAs anyway can
/// then be spread out around it, as it shows them nothing new.
bool BlockScheduler::startsRelease(Operation *op) const {
  auto wait = dyn_cast<ROCDL::SWaitcntOp>(op);
  if (!wait || getLeaving(wait, kernel.chip) || !run.followsBarrier ||
      hasStores)
    return false;
  const auto *read = llvm::find_if(run.ops, isLdsRead);
  return read != run.ops.end() && std::none_of(read, run.ops.end(), isMfma) &&
         llvm::none_of(run.ops, isBarrierPart);
}

bool BlockScheduler::admits(Operation *op) {
  if ((isInRelease && isBarrierPart(op)) || startsRelease(op)) {
    isInRelease = !isa<ROCDL::SBarrierOp>(op);
    return hasLoads = true;
  }
  // Stores keep their order, and must not meet loads from global memory.
  if (isa<ROCDL::RawPtrBufferStoreOp>(op)) {
    hasStores |= !hasLoads;
    return !hasLoads;
  }
  // What runs ahead into registers does not end a run either.
  if (isScalarLoad(op) ? !hasStores
                       : (hasLoads || run.followsBarrier) &&
                             isa<ROCDL::RawPtrBufferLoadOp>(op))
    ahead.insert_range(findPassingOn(op));
  if (!ahead.contains(op) && !isa<ROCDL::RawPtrBufferLoadLdsOp>(op))
    return isMovable(op);
  hasLoads |= !hasStores;
  return !hasStores || (isMovable(op) && !touchesMemory(op));
}

/// Moves past a branch the reads that nothing needs before it, and loads that
/// would crowd a few MFMAs. Returns them, with what uses them.
SmallVector<Operation *> BlockScheduler::passOn(Operation *branch,
                                                size_t products) {
  if (!isComputingBranch(branch) || llvm::any_of(run.ops, isBarrierPart))
    return {};
  DenseSet<Operation *> needed;
  auto need = [&](Operation *op) {
    for (Value operand : op->getOperands())
      needed.insert(operand.getDefiningOp());
  };
  branch->walk(need);
  for (Operation *op : llvm::reverse(run.ops))
    if (needed.contains(op) || isMfma(op) ||
        (touchesMemory(op) && !isLdsRead(op)))
      need(op);

  auto isDirect = llvm::IsaPred<ROCDL::RawPtrBufferLoadLdsOp>;
  bool areCrowded = products < 2 * size_t(llvm::count_if(run.ops, isDirect));
  llvm::SetVector<Operation *> passing;
  for (Operation *op : run.ops)
    if ((isLdsRead(op) && !needed.contains(op)) ||
        (areCrowded && isDirect(op)) ||
        llvm::any_of(op->getOperands(), [&](Value operand) {
          return passing.contains(operand.getDefiningOp());
        }))
      passing.insert(op);
  for (Operation *op : llvm::reverse(passing))
    op->moveAfter(branch);
  llvm::erase_if(run.ops, [&](Operation *op) { return passing.contains(op); });
  return passing.takeVector();
}

void BlockScheduler::endRun(Operation *end) {
  auto products = llvm::filter_to_vector(run.ops, isMfma);
  SmallVector<Operation *> passing = passOn(end, products.size());
  auto wait = dyn_cast<ROCDL::SWaitcntOp>(end);
  if (products.size() >= 2 &&
      (!isBarrierPart(end) || llvm::any_of(run.ops, touchesMemory))) {
    run.held = wait ? countHeld(products, kernel.chip) : 0;
    run.ops = scheduleRun(run, end, model);
    if (!isBarrierPart(end))
      for (Operation *op : run.ops)
        op->moveBefore(end);
  }
  // What touches no memory may pass a barrier, to be placed when it is needed.
  if (!isBarrierPart(end) || llvm::any_of(run.ops, touchesMemory))
    run.ops.clear();
  for (Operation *later : llvm::reverse(run.ops))
    later->moveAfter(end);
  run.ops.append(passing);
  run.followsBarrier = isa<ROCDL::SBarrierOp>(end);
  // In a loop, the wait that a run follows is also the next.
  if (wait)
    run.leaving = getLeaving(wait, kernel.chip).value_or(0);
  hasLoads = llvm::any_of(passing, isGlobalLoad);
  hasStores = false;
}

/// A wait for a direct load counts the loads and stores that follow it. Outside
/// the runs that are scheduled, LLVM could start those first.
static void pinDirectLoads(Block &block) {
  Operation *loose = nullptr;
  for (Operation &op : block) {
    if (isa<ROCDL::RawPtrBufferLoadLdsOp>(op)) {
      loose = &op;
    } else if (isa<ROCDL::SchedBarrier, ROCDL::SWaitcntOp>(op)) {
      loose = nullptr;
    } else if (loose && !isMovable(&op)) {
      ImplicitLocOpBuilder b(loose->getLoc(), loose->getNextNode());
      ROCDL::SchedBarrier::create(b, 0);
      loose = nullptr;
    }
  }
}

/// They would be given issue slots.
static void eraseDeadOps(Operation *root) {
  root->walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
    if (isOpTriviallyDead(op))
      op->erase();
  });
}

/// Whether `loop` is a rare one whose vector work on its sums LLVM would give
/// registers as readily as the steady loop's. One with a softmax is not so
/// rare: it takes ragged last trips.
static bool competesForRegisters(scf::ForOp loop) {
  auto ops = llvm::make_pointer_range(*loop.getBody());
  return getDialect(loop).getRareAttrHelper().isAttrPresent(loop) &&
         llvm::any_of(ops, isMfma) && llvm::any_of(ops, countFloatSlots) &&
         llvm::none_of(ops, llvm::IsaPred<ROCDL::ROCDLExp2, math::ExpOp>);
}

/// Decides what each trip does. Returns the loops that `loop` has become.
static SmallVector<scf::ForOp> prepareSteadyLoop(scf::ForOp loop,
                                                 Kernel &kernel) {
  loop = carryEdgeMasks(loop, kernel);
  deferEarlyTrips(loop);
  for (auto wait : llvm::to_vector(loop.getOps<ROCDL::SWaitcntOp>()))
    deferLoads(wait, kernel);
  SmallVector<scf::ForOp> loops = {holdAcrossTrips(loop, kernel)};
  if (scf::ForOp unrolled = unrollRings(loops.front(), kernel))
    loops.push_back(unrolled);
  for (scf::ForOp &each : loops)
    each = carryAddresses(carryRemainders(each));
  return loops;
}

namespace {
struct ScheduleMfmaPass final : pto::impl::ScheduleMfmaBase<ScheduleMfmaPass> {
  void runOnOperation() override {
    auto scheduleKernel = [](Kernel &kernel) {
      eraseDeadOps(kernel.function);
      SmallVector<scf::ForOp> loops;
      auto isSteady = [&](scf::ForOp loop) {
        return kernel.getDialect().getSteadyAttrHelper().isAttrPresent(loop);
      };
      for (scf::ForOp loop :
           llvm::filter_to_vector(kernel.collect<scf::ForOp>(), isSteady))
        loops.append(prepareSteadyLoop(loop, kernel));
      for (scf::ForOp loop : kernel.collect<scf::ForOp>())
        if (competesForRegisters(loop))
          guardRareLoop(loop);
      eraseDeadOps(kernel.function);
      CostModel model(kernel);
      kernel.function->walk(
          [&](Block *block) { BlockScheduler(model).schedule(*block); });
      for (scf::ForOp loop : loops)
        copyHeldFactors(loop);
      kernel.function->walk([&](Block *block) {
        unpackUnderMfmas(*block, model);
        pinDirectLoads(*block);
      });
      return success();
    };
    if (failed(forEachKernel(getOperation(), Needs::Nothing, scheduleKernel)))
      signalPassFailure();
  }
};
} // namespace
